#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "translation/markup/characters.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"
#include "translation/markup/xml_events.h"

namespace xiyi::markup {
namespace {

// A fragment is parsed inside these.
constexpr std::string_view kRootStart = "<xiyi.fragment>";
constexpr std::string_view kRootEnd = "</xiyi.fragment>";
// Those of HTML, DITA and DocBook that are never part of a sentence.
constexpr std::string_view kXmlBlocks =
    " blockquote dd div dl dt entry fig figure itemizedlist li listitem note ol orderedlist p para "
    "row section step steps table tbody td th thead tr ul ";

Translate TranslateOf(const XmlEvent& start) {
  if (IsListed(start.name, " script style pre code ")) return Translate::kNever;
  // Android's resources.
  if (start.Attribute("translatable") == "false") return Translate::kNo;
  for (const std::string_view name : {"translate", "its:translate"}) {
    if (const auto value = start.Attribute(name)) return TranslateFrom(*value);
  }
  return Translate::kInherit;
}

// A reference to an entity is an atom.
class Parser {
 public:
  explicit Parser(std::string_view source)
      : source_(source), parser_([this](const XmlEvent& event) { On(event); }) {}

  void ParseDocument(size_t start) {
    shift_ = start;
    parser_.Feed(source_.substr(start), true);
  }

  // Any declaration lies before `content`.
  void ParseFragment(size_t start, size_t content) {
    shift_ = start - kRootStart.size();
    wrapped_ = true;
    parser_.Feed(source_.substr(start, content - start), false);
    parser_.Feed(kRootStart, false);
    parser_.Feed(source_.substr(content), false);
    parser_.Feed(kRootEnd, true);
  }

  // But for known blocks, an element is inline in mixed content, and so is all that it holds.
  Tokens TakeTokens() {
    std::vector<bool> mixed{mixed_.empty() ? false : wrapped_ && mixed_[0]};
    size_t element = wrapped_ ? 1 : 0;
    for (Token& token : tokens_) {
      if (token.kind == Kind::kClose) mixed.pop_back();
      if (token.kind == Kind::kOpen || token.kind == Kind::kClose) token.block |= !mixed.back();
      if (token.kind == Kind::kOpen) mixed.push_back(mixed_[element++] || !token.block);
    }
    return std::move(tokens_);
  }

  size_t declaration_end = 0;
  bool has_doctype = false;
  bool other_encoding = false;

 private:
  void On(const XmlEvent& event) {
    using enum XmlEvent::Type;
    const text::Span span{event.span.begin + shift_, event.span.end + shift_};
    switch (event.type) {
      case kStart:
        return OnStart(event, span);
      case kEnd:
        return OnEnd(event.name, span);
      case kText:
        return OnText(event.text, span);
      case kCdataStart:
      case kCdataEnd:
        in_section_ = event.type == kCdataStart;
        return tokens_.push_back({.kind = Kind::kAtom,
                                  .span = span,
                                  .block = true,
                                  .place = in_section_ ? Place::kCdata : Place::kXml});
      case kDeclaration:
        declaration_end = span.end;
        other_encoding =
            !event.text.empty() && !IsListed(AsciiLowerCase(event.text), " utf-8 utf8 ");
        return;
      case kDoctype:
        has_doctype = true;
        return;
      case kEntity:
      case kOther:
        if (event.depth > 0)
          tokens_.push_back({Kind::kAtom, span, {.silent = event.type == kOther}});
    }
  }

  void OnStart(const XmlEvent& start, text::Span span) {
    if (!wrapped_ || !open_.empty()) {
      tokens_.push_back(
          {Kind::kOpen, span, {}, TranslateOf(start), IsListed(start.name, kXmlBlocks)});
    }
    open_.push_back(mixed_.size());
    mixed_.push_back(false);
  }

  void OnEnd(std::string_view name, text::Span span) {
    open_.pop_back();
    if (wrapped_ && open_.empty()) return;
    // <this/> has no end tag, and is kept whole.
    if (span.empty()) tokens_.back().translate = Translate::kNever;
    tokens_.push_back({.kind = Kind::kClose, .span = span, .block = IsListed(name, kXmlBlocks)});
  }

  void OnText(std::string_view decoded, text::Span span) {
    if (!text::Trim(decoded).empty()) mixed_[open_.back()] = true;
    Token& token = tokens_.emplace_back(Token{Kind::kCharacter, span});
    if (!in_section_ && source_[span.begin] == '&') token.decoded = decoded;
  }

  std::string_view source_;
  XmlParser parser_;
  size_t shift_ = 0;  // From the parser's offsets to the source's, modulo 2^64.
  bool wrapped_ = false;
  bool in_section_ = false;
  Tokens tokens_;
  std::vector<bool> mixed_;  // For each element, whether it has text of its own.
  std::vector<size_t> open_;
};

}  // namespace

void ReadXml(std::string_view source, size_t start, RunBuilder& builder) {
  std::optional<Parser> parser(source);
  try {
    parser->ParseDocument(start);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument || parser->has_doctype) throw;
    const size_t content = std::max(start, parser->declaration_end);
    parser.emplace(source).ParseFragment(start, content);
  }
  builder.SetPlace(Place::kXml);
  if (parser->other_encoding) builder.SetAscii();
  EmitTranslated(parser->TakeTokens(), source, true, builder);
}

}  // namespace xiyi::markup

#include <expat.h>

#include <exception>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "base/error.h"
#include "translation/markup/characters.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

// A fragment is parsed inside these.
constexpr std::string_view kRootStart = "<xiyi.fragment>";
constexpr std::string_view kRootEnd = "</xiyi.fragment>";
// Those of HTML, DITA and DocBook that are never part of a sentence.
constexpr std::string_view kXmlBlocks =
    " blockquote dd div dl dt entry fig figure itemizedlist li listitem note ol orderedlist p para "
    "row section step steps table tbody td th thead tr ul ";

Translate TranslateOf(std::string_view name, const XML_Char** attributes) {
  if (IsListed(name, " script style pre code ")) return Translate::kNever;
  for (; *attributes != nullptr; attributes += 2) {
    const std::string_view key = attributes[0];
    if (key == "translate" || key == "its:translate") return TranslateFrom(attributes[1]);
    // Android's resources.
    if (key == "translatable" && std::string_view(attributes[1]) == "false") return Translate::kNo;
  }
  return Translate::kInherit;
}

// Expands no entity, and so reads no file: a reference to one is an atom.
class Parser {
 public:
  explicit Parser(std::string_view source)
      : source_(source), parser_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
    XML_Parser parser = parser_.get();
    if (parser == nullptr) throw std::bad_alloc();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, Call<&Parser::OnStart>, Call<&Parser::OnEnd>);
    XML_SetCharacterDataHandler(parser, Call<&Parser::OnText>);
    XML_SetDefaultHandler(parser, Call<&Parser::OnOther>);
    XML_SetXmlDeclHandler(parser, Call<&Parser::OnDeclaration>);
  }

  bool ParseDocument(size_t start) {
    shift_ = start;
    return Feed(source_.substr(start), true);
  }

  // Any declaration lies before `content`.
  bool ParseFragment(size_t start, size_t content) {
    shift_ = start - kRootStart.size();
    wrapped_ = true;
    return Feed(source_.substr(start, content - start), false) && Feed(kRootStart, false) &&
           Feed(source_.substr(content), false) && Feed(kRootEnd, true);
  }

  [[noreturn]] void Refuse() const {
    Invalid("the XML is not well formed at line {}: {}", XML_GetCurrentLineNumber(parser_.get()),
            XML_ErrorString(XML_GetErrorCode(parser_.get())));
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
  // No exception may pass through expat.
  template <auto kHandler, typename... Args>
  static void Call(void* data, Args... args) {
    Parser& self = *static_cast<Parser*>(data);
    if (self.failure_) return;
    try {
      ParseBudget::Step();
      (self.*kHandler)(args...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  bool Feed(std::string_view bytes, bool last) {
    const XML_Status status =
        XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), last);
    if (failure_) std::rethrow_exception(failure_);
    return status == XML_STATUS_OK;
  }

  text::Span Here() const {
    const size_t begin = static_cast<size_t>(XML_GetCurrentByteIndex(parser_.get())) + shift_;
    return {begin, begin + static_cast<size_t>(XML_GetCurrentByteCount(parser_.get()))};
  }

  void OnDeclaration(const XML_Char* /*version*/, const XML_Char* encoding, int /*standalone*/) {
    declaration_end = Here().end;
    other_encoding = encoding != nullptr && !IsListed(AsciiLowerCase(encoding), " utf-8 utf8 ");
  }

  void OnStart(const XML_Char* name, const XML_Char** attributes) {
    if (open_.size() > kMaxDepth) FailTooDeep();
    if (!wrapped_ || !open_.empty()) {
      tokens_.push_back(
          {Kind::kOpen, Here(), {}, TranslateOf(name, attributes), IsListed(name, kXmlBlocks)});
    }
    open_.push_back(mixed_.size());
    mixed_.push_back(false);
  }

  void OnEnd(const XML_Char* name) {
    open_.pop_back();
    if (wrapped_ && open_.empty()) return;
    const text::Span span = Here();
    // <this/> has no end tag, and is kept whole.
    if (span.empty()) tokens_.back().translate = Translate::kNever;
    const size_t end = span.empty() ? tokens_.back().span.end : span.end;
    tokens_.push_back({.kind = Kind::kClose,
                       .span = {end - span.size(), end},
                       .block = IsListed(name, kXmlBlocks)});
  }

  void OnText(const XML_Char* data, int size) {
    const std::string_view decoded(data, static_cast<size_t>(size));
    if (!text::Trim(decoded).empty()) mixed_[open_.back()] = true;
    Token& token = tokens_.emplace_back(Token{Kind::kCharacter, Here()});
    if (!in_section_ && source_[token.span.begin] == '&') token.decoded = decoded;
  }

  void OnOther(const XML_Char* data, int size) {
    const std::string_view bytes(data, static_cast<size_t>(size));
    has_doctype |= bytes == "<!DOCTYPE";
    if (open_.empty()) return;
    if (bytes == "<![CDATA[" || bytes == "]]>") {
      in_section_ = !in_section_;
      tokens_.push_back({.kind = Kind::kAtom,
                         .span = Here(),
                         .block = true,
                         .place = in_section_ ? Place::kCdata : Place::kXml});
    } else {
      tokens_.push_back({Kind::kAtom, Here(), {.silent = !bytes.starts_with('&')}});
    }
  }

  std::string_view source_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  size_t shift_ = 0;  // From expat's offsets to the source's, modulo 2^64.
  bool wrapped_ = false;
  bool in_section_ = false;
  std::exception_ptr failure_;
  Tokens tokens_;
  std::vector<bool> mixed_;  // For each element, whether it has text of its own.
  std::vector<size_t> open_;
};

}  // namespace

void ReadXml(std::string_view source, size_t start, RunBuilder& builder) {
  auto parser = std::make_unique<Parser>(source);
  if (!parser->ParseDocument(start)) {
    if (parser->has_doctype) parser->Refuse();
    const size_t content = std::max(start, parser->declaration_end);
    parser = std::make_unique<Parser>(source);
    if (!parser->ParseFragment(start, content)) parser->Refuse();
  }
  builder.SetPlace(Place::kXml);
  if (parser->other_encoding) builder.SetAscii();
  EmitTranslated(parser->TakeTokens(), source, true, builder);
}

}  // namespace xiyi::markup

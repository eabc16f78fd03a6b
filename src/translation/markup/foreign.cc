#include <algorithm>
#include <array>

#include "translation/markup/characters.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

struct Syntax {
  std::string_view open;
  std::string_view close;
  bool markdown_only = false;
  bool program = false;  // It may hold anything, for any length.
  bool one_line = false;
  bool statement = false;  // On a line of its own it is no part of a sentence.
};

// The first that fits.
constexpr std::array<Syntax, 13> kSyntaxes = {{
    {.open = "{{<", .close = ">}}", .markdown_only = true, .statement = true},
    {.open = "{{%", .close = "%}}", .statement = true},
    {.open = "{{", .close = "}}"},
    {.open = "{%", .close = "%}", .statement = true},
    {.open = "<%=", .close = "%>", .program = true},
    {.open = "<%", .close = "%>", .program = true, .statement = true},
    {.open = "<?=", .close = "?>", .program = true},
    {.open = "<?php", .close = "?>", .program = true, .statement = true},
    {.open = "{:", .close = "}", .markdown_only = true, .one_line = true, .statement = true},
    {.open = "{_", .close = "_}", .markdown_only = true, .one_line = true},
    {.open = "[[", .close = "]]", .markdown_only = true, .one_line = true},
    {.open = "$$", .close = "$$", .markdown_only = true, .statement = true},
    {.open = "$", .close = "$", .markdown_only = true, .one_line = true},
}};

class Masker {
 public:
  Masker(std::string_view source, bool markdown)
      : source_(source), markdown_(markdown), masked_(source) {}

  std::string Mask() && {
    for (size_t at = 0; (at = source_.find_first_of("{<[$:!?", at)) != source_.npos;) {
      ParseBudget::Step();
      at = std::max(at + 1, MaskAt(at));
    }
    return std::move(masked_);
  }

 private:
  // Returns the end of what it masked, or 0.
  size_t MaskAt(size_t at) {
    const std::string_view rest = source_.substr(at);
    if (markdown_ && at > 0 && source_[at - 1] == '\\') return 0;
    if (const size_t size = markdown_ ? DirectiveSize(at) : EmptyRawElementSize(rest)) {
      return Fill({at, at + size}, kMaskedBlock);
    }
    const auto* syntax = std::ranges::find_if(kSyntaxes, [&](const Syntax& one) {
      return rest.starts_with(one.open) && (markdown_ || !one.markdown_only);
    });
    if (syntax == kSyntaxes.end()) return 0;
    const text::Span span{at, EndOf(*syntax, at)};
    if (span.end == 0 || !IsMeant(*syntax, span)) return 0;
    // A line end inside a sentence might be moved.
    const bool block = span.In(source_).find_first_of("\r\n") != rest.npos ||
                       (syntax->statement && StartsLine(span.begin) && EndsLine(span.end));
    return Fill(span, block ? kMaskedBlock : kMaskedAtom);
  }

  // Or 0. It gives up at the next opening, so no byte is read more than once for each syntax.
  size_t EndOf(const Syntax& syntax, size_t begin) const {
    bool quoted = false;
    for (size_t at = begin + syntax.open.size(); at < source_.size(); ++at) {
      const std::string_view rest = source_.substr(at);
      ParseBudget::Step();
      if (syntax.open == "$" && (rest.starts_with("\\$") || rest.starts_with("\\\\"))) {
        ++at;  // An escaped dollar sign closes no formula.
        continue;
      }
      if (rest.starts_with(syntax.close)) {
        const bool triple = source_.substr(begin).starts_with("{{{") && rest.starts_with("}}}");
        return at + syntax.close.size() + triple;
      }
      if (rest.starts_with(syntax.open) || (markdown_ && rest[0] == '`')) return 0;
      if (syntax.program) continue;
      quoted ^= rest[0] == '"' || rest[0] == '\'';
      if (rest[0] == '\n' && (syntax.one_line || EndsLine(at + 1))) return 0;
      if (!quoted && rest.starts_with("</")) return 0;
    }
    return 0;
  }

  // Not prices, %1$s, or a link whose words are in brackets.
  bool IsMeant(const Syntax& syntax, text::Span span) const {
    const auto byte = [&](size_t at) { return at < source_.size() ? source_[at] : ' '; };
    if (syntax.open == "[[") return !IsAmong(byte(span.end), U"([");
    if (syntax.open != "$") return true;
    const std::string_view inside = text::Span{span.begin + 1, span.end - 1}.In(source_);
    if (IsAsciiDigit(byte(span.begin + 1)) && inside.find_first_of("\\^_=+") == inside.npos)
      return false;
    return !IsAsciiWord(byte(span.begin - 1)) && !IsAsciiWord(byte(span.end)) &&
           text::Trim(inside) == inside && !inside.starts_with('{') &&
           std::ranges::all_of(inside, [](unsigned char code) { return code < 0x80; });
  }

  // A line such as ":::note" or "!!! warning".
  size_t DirectiveSize(size_t at) const {
    const std::string_view rest = source_.substr(at);
    const bool opens = rest.starts_with(":::") || rest.starts_with("!!! ") ||
                       rest.starts_with("??? ") || rest.starts_with("???+ ");
    return opens && StartsLine(at) ? std::min(rest.find_first_of("\r\n"), rest.size()) : 0;
  }

  // XHTML's <script/> or <title/>, which in HTML would hold the rest of the page.
  static size_t EmptyRawElementSize(std::string_view rest) {
    if (!rest.starts_with('<')) return 0;
    const std::string_view tag = rest.substr(0, rest.find_first_of("<>", 1) + 1);
    if (!tag.ends_with("/>")) return 0;
    const std::string name = AsciiLowerCase(tag.substr(1, tag.find_first_of(" \t\r\n/") - 1));
    return IsListed(name, " iframe script style textarea title ") ? tag.size() : 0;
  }

  bool StartsLine(size_t at) const {
    const size_t before = source_.substr(0, at).find_last_not_of(" \t");
    return before == source_.npos || IsAmong(source_[before], U"\r\n");
  }

  bool EndsLine(size_t at) const {
    const size_t next = source_.find_first_not_of(" \t", at);
    return next == source_.npos || IsAmong(source_[next], U"\r\n");
  }

  size_t Fill(text::Span span, char mask) {
    for (size_t at = span.begin; at < span.end; ++at) {
      if (source_[at] != '\r' && source_[at] != '\n') masked_[at] = mask;
    }
    return span.end;
  }

  std::string_view source_;
  bool markdown_;
  std::string masked_;
};

}  // namespace

std::string MaskForeignSyntax(std::string_view source, Markup markup) {
  return Masker(source, markup == Markup::kMarkdown).Mask();
}

}  // namespace xiyi::markup

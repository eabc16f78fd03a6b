#include <algorithm>
#include <array>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_mask.h"
#include "translation/markup/pattern.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"
#include "translation/markup/template_blocks.h"

namespace xiyi::markup {
namespace {

struct Syntax {
  std::string_view open;
  std::string_view close;
  bool program = false;  // It may hold anything, for any length.
  bool statement = false;
};

// The first that fits.
constexpr std::array<Syntax, 8> kSyntaxes = {{
    {.open = "{{%", .close = "%}}", .statement = true},
    {.open = "{{", .close = "}}"},
    {.open = "{%", .close = "%}", .statement = true},
    {.open = "{# ", .close = "#}", .statement = true},
    {.open = "<%=", .close = "%>", .program = true},
    {.open = "<%", .close = "%>", .program = true, .statement = true},
    {.open = "<?=", .close = "?>", .program = true},
    {.open = "<?php", .close = "?>", .program = true, .statement = true},
}};

// XHTML's <script/> or <title/>, which in HTML would hold the rest of the page.
size_t EmptyRawElementSize(std::string_view rest) {
  if (!rest.starts_with('<')) return 0;
  const std::string_view tag = rest.substr(0, rest.find_first_of("<>", 1) + 1);
  if (!tag.ends_with("/>")) return 0;
  const std::string name = AsciiLowerCase(tag.substr(1, tag.find_first_of(" \t\r\n/") - 1));
  return IsListed(name, " iframe script style textarea title ") ? tag.size() : 0;
}

bool OnlyBlanksBefore(std::string_view source, size_t at) {
  const size_t before = source.substr(0, at).find_last_not_of(" \t");
  return before == source.npos || IsAmong(source[before], U"\r\n");
}

bool OnlyBlanksAfter(std::string_view source, size_t at) {
  const size_t next = source.find_first_not_of(" \t", at);
  return next == source.npos || IsAmong(source[next], U"\r\n");
}

}  // namespace

// It gives up at the next opening, so no byte is read more than once for each syntax.
Template TemplateAt(std::string_view source, size_t begin) {
  // Elsewhere </ is an end tag of HTML, which ends the search.
  static const Pattern shortcode_end(R"(\{\{</[ \t]*+[\w./-]++[ \t]*+>\}\})");
  const std::string_view whole = source.substr(begin);
  if (whole.starts_with("{{</")) {
    if (const auto match = shortcode_end.At(source, {begin, source.size()})) {
      return {(*match)[0].end, true};
    }
  }
  const auto* syntax = std::ranges::find_if(
      kSyntaxes, [&](const Syntax& one) { return whole.starts_with(one.open); });
  if (syntax == kSyntaxes.end()) return {};
  bool quoted = false;
  for (size_t at = begin + syntax->open.size(); at < source.size(); ++at) {
    const std::string_view rest = source.substr(at);
    ParseBudget::Step();
    if (rest.starts_with(syntax->close)) {
      const bool triple = whole.starts_with("{{{") && rest.starts_with("}}}");
      return {at + syntax->close.size() + triple, syntax->statement};
    }
    if (rest.starts_with(syntax->open)) break;
    if (syntax->program) continue;
    quoted ^= rest[0] == '"' || rest[0] == '\'';
    if (rest[0] == '\n' && OnlyBlanksAfter(source, at + 1)) break;
    if (!quoted && rest.starts_with("</")) break;
  }
  return {};
}

std::string MaskForeignSyntax(std::string_view source, Markup markup) {
  if (markup != Markup::kHtml) {
    return std::string(markdown::MaskExtensions(source, 0, markup == Markup::kMdx).masked());
  }
  std::string masked(source);
  TemplateBlocks blocks(source);
  for (size_t at = 0; (at = source.find_first_of("{<", at)) != source.npos;) {
    ParseBudget::Step();
    const size_t empty_size = EmptyRawElementSize(source.substr(at));
    Template found = empty_size > 0 ? Template{at + empty_size} : TemplateAt(source, at);
    if (found.end == 0) {
      ++at;
      continue;
    }
    if (const auto tag = blocks.Describe({at, found.end}); tag.holds_code) {
      found = {tag.block_end, true};
    }
    // A line end inside a sentence might be moved.
    const bool block =
        empty_size > 0 ||
        text::Span{at, found.end}.In(source).find_first_of("\r\n") != source.npos ||
        (found.statement && OnlyBlanksBefore(source, at) && OnlyBlanksAfter(source, found.end));
    for (; at < found.end; ++at) {
      if (!IsAmong(source[at], U"\r\n")) masked[at] = block ? kMaskedBlock : kMaskedAtom;
    }
  }
  return masked;
}

}  // namespace xiyi::markup

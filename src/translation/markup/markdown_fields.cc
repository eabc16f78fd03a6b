// How the words inside Markdown's syntax are read, and written back.
#include <algorithm>
#include <array>

#include "translation/markup/attributes.h"
#include "translation/markup/characters.h"
#include "translation/markup/markdown_mask.h"
#include "translation/markup/pattern.h"
#include "translation/markup/writer.h"

namespace xiyi::markup::markdown {
namespace {

// Replaces those of `signs` that are more than the source had.
template <typename Replace>
std::string WithoutAdded(std::string_view translation, std::string_view source,
                         std::u32string_view signs, Replace replace) {
  std::array<size_t, 256> allowed{};
  for (const unsigned char byte : source) ++allowed[byte];
  std::string out;
  for (const unsigned char byte : translation) {
    if (IsAmong(byte, signs) && allowed[byte] == 0) {
      replace(byte, out);
    } else {
      allowed[byte] -= allowed[byte] > 0;
      out += static_cast<char>(byte);
    }
  }
  return out;
}

Markup MarkupOf(std::string_view text) {
  static const Pattern markdown(R"((?s).*?(?:`|\]\(|\*\*|<[a-z/]|&#?\w++;|\{[{%]))");
  return markdown.Begins(text) ? Markup::kMarkdown : Markup::kText;
}

// A link's title takes character references. Shortcodes, Liquid and attribute lists have no escapes
// in common, so a sign that would end a parameter gives way to one that looks like it.
Field QuotedField(std::string_view source, Span quoted, bool references) {
  const Span span{quoted.begin + 1, quoted.end - 1};
  const char quote = source[span.end];
  const std::string escaped{'\\', quote};
  const std::string_view own = span.In(source);
  const bool escapes = own.find(escaped) != kAbsent;
  std::string text;
  for (size_t at = 0; at < own.size(); ++at) {
    at += own.substr(at).starts_with(escaped);
    text += own[at];
  }
  const Markup markup = MarkupOf(text);
  const auto encode = [=](std::string_view translation) {
    const auto replace = [&](char32_t sign, std::string& out) {
      constexpr char32_t kToFullWidth = 0xFEE0;
      references ? AppendReference(sign, out) : text::AppendUtf8(sign + kToFullWidth, out);
    };
    // Markdown's writer has escaped the others.
    std::u32string signs = markup == Markup::kText ? U"\\{}|<`" : U"}";
    if (references && markup == Markup::kText) signs += quote == ')' ? U"&*[()" : U"&*[";
    std::string out;
    for (const char byte : WithoutAdded(translation, own, signs, replace)) {
      if (byte != quote || quote == ')') {
        out += byte;
      } else if (escapes) {
        out += escaped;
      } else if (references) {
        AppendReference(byte, out);
      } else {
        const bool opens = out.empty() || IsAmong(out.back(), U" (");
        out += quote == '"' ? (opens ? "“" : "”") : (opens ? "‘" : "’");
      }
    }
    return out.ends_with('\\') ? out + ' ' : out;
  };
  return {span, std::move(text), markup, encode};
}

}  // namespace

void AddField(const Value& value, RunBuilder& builder) {
  using enum Value::Notation;
  const std::string_view source = builder.source();
  std::string_view own = value.span.In(source);
  const bool quoted = value.notation >= kTitle;
  if (own.size() <= (quoted ? 2 : 0)) return;
  if (IsIdentifier(quoted ? own.substr(1, own.size() - 2) : own)) return;
  BudgetVector<Field>& fields = builder.extras().fields;
  const auto same = [](std::string_view translation) { return std::string(translation); };
  switch (value.notation) {
    case kPlain:
      return fields.push_back({value.span, std::string(own), Markup::kText, same});
    case kDescription:
      return fields.push_back({value.span, std::string(own), Markup::kMarkdown, same});
    case kLabel:
      own.remove_suffix(own.ends_with("][]") ? 3 : 1);
      if (own.find_first_of("\r\n") != kAbsent) return;
      return fields.push_back(
          {value.span, std::string(own), Markup::kMarkdown, [own](std::string_view translation) {
             return std::string(translation).append("][").append(own).append("]");
           }});
    case kProperty:
      return ReadAttributeValue(source, value.span, builder);
    case kTitle:
    case kParameter:
      return fields.push_back(QuotedField(source, value.span, value.notation == kTitle));
  }
}

}  // namespace xiyi::markup::markdown

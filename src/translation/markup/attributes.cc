#include "translation/markup/attributes.h"

#include <algorithm>
#include <utility>

#include "translation/markup/characters.h"
#include "translation/markup/formulas.h"
#include "translation/markup/html_tree.h"
#include "translation/markup/readers.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {
namespace html_attributes {

constexpr std::string_view kOnAnyElement =
    " alt aria-braillelabel aria-brailleroledescription aria-description aria-label "
    "aria-placeholder aria-roledescription aria-valuetext placeholder ";
constexpr std::string_view kMetadata =
    " abstract dc.description dc.title dcterms.abstract dcterms.description dcterms.title "
    "description headline keywords og:description og:image:alt og:title subject summary title "
    "twitter:description twitter:image:alt twitter:title ";

bool IsMask(char byte) { return byte == kMaskedAtom || byte == kMaskedBlock; }
bool HasMask(std::string_view bytes) { return std::ranges::any_of(bytes, IsMask); }
std::string Keyword(std::string_view value) { return AsciiLowerCase(text::Trim(value)); }

bool HoldsWords(const StartTag& tag, const std::string& attribute) {
  const std::string& element = tag.name();
  if (attribute == "title") {
    // There it names a set of style sheets.
    return element != "style" && Keyword(tag.Value("rel")).find("stylesheet") == std::string::npos;
  }
  if (attribute == "label") {
    return IsListed(element, " optgroup option track ") || element.find('-') != element.npos;
  }
  if (attribute == "content") {
    const auto names_prose = [&](const char* key) {
      return IsListed(Keyword(tag.Value(key)), kMetadata);
    };
    return element == "meta" &&
           (names_prose("name") || names_prose("property") || names_prose("itemprop"));
  }
  if (attribute == "value") {
    // The form sends the value of a submit button that has a name.
    const std::string type = Keyword(tag.Value("type"));
    return element == "input" &&
           (type == "button" || type == "reset" || (type == "submit" && !tag.MaySet("name")));
  }
  if (attribute == "abbr") return element == "th" || element == "td";
  if (attribute == "summary") return element == "table";
  return IsListed(attribute, kOnAnyElement);
}

// The length of a tag that `rest` starts with, as in a tooltip that a script shows as HTML, or 0.
size_t InnerTagLength(std::string_view rest) {
  const std::string_view tag = rest.substr(0, rest.find_first_of("<>", 1) + 1);
  const bool known = IsListed(TagName(tag), " a b br code div em i kbd p small span strong u ");
  return known && tag.ends_with('>') ? tag.size() : 0;
}

// Reads a value as it is written, so that its references, templates and line ends stay.
void ReadValue(RunBuilder& builder) {
  const std::string bytes = MaskForeignSyntax(builder.source(), Markup::kHtml);
  References references;
  Tokens tokens;
  size_t plain = 0;
  for (size_t at = 0; (at = bytes.find_first_of("&<\\\r\n", at)) != bytes.npos;) {
    const std::string_view rest = std::string_view(bytes).substr(at);
    ParseBudget::Step();
    Token token{Kind::kCharacter, {at, at}};
    if (rest[0] == '&') {
      const References::Found reference = references.At(rest);
      token.span.end += reference.size;
      token.decoded = reference.decoded;
    } else if (rest[0] == '<') {
      token = {Kind::kAtom, {at, at + InnerTagLength(rest)}, {.ordered = true}};
    } else if (rest.starts_with("\\|")) {  // In a Markdown table.
      token = {.span = {at, at + 2}, .decoded = "|"};
    } else if (rest[0] != '\\') {  // The next line may begin with Markdown's quotation markers.
      token = {Kind::kBreak, {at, std::min(bytes.find_first_not_of("\r\n\t >", at), bytes.size())}};
    }
    if (!token.span.empty()) {
      tokens.push_back({Kind::kCharacter, {plain, at}});
      plain = token.span.end;
      tokens.push_back(std::move(token));
    }
    at = std::max(at + 1, plain);
  }
  tokens.push_back({Kind::kCharacter, {plain, bytes.size()}});
  builder.SetPlace(Place::kHtml);
  EmitAroundFormulas(tokens, bytes, builder);
}

// With a reference for each of `signs` outside templates.
std::string Escaped(std::string_view value, std::string_view signs) {
  const std::string masked = MaskForeignSyntax(value, Markup::kHtml);
  std::string escaped;
  for (size_t at = 0; at < value.size(); ++at) {
    if (signs.find(masked[at]) == signs.npos) {
      escaped += value[at];
    } else if (value[at] == '"' || value[at] == '&') {
      escaped += value[at] == '"' ? "&quot;" : "&amp;";
    } else {
      AppendReference(value[at], escaped);
    }
  }
  return escaped;
}

void AddValue(text::Span span, char quote, RunBuilder& builder) {
  const std::string_view value = span.In(builder.source());
  // Without quotes, braces are an expression of JSX or Svelte.
  if (value.empty() || IsIdentifier(value) || (quote == 0 && value.starts_with('{'))) return;
  const auto encode = [value, quote](std::string_view translation) {
    std::string signs(1, quote == 0 ? '"' : quote);
    // Some readers of Markdown find cells, code and links even within a tag.
    for (const char sign : {'|', '`', '['}) {
      if (value.find(sign) == value.npos) signs += sign;
    }
    const std::string escaped = Escaped(translation, signs);
    return quote == 0 ? '"' + escaped + '"' : escaped;
  };
  builder.extras().fields.push_back({span, std::string(value), Markup::kHtml, encode, ReadValue});
}

// An <iframe>'s own page.
void AddSourceDocument(const Attribute& attribute, RunBuilder& builder) {
  const std::string_view value = attribute.value.In(builder.source());
  References references;
  std::string page;
  for (size_t at = 0; at < value.size();) {
    const References::Found reference = references.At(value.substr(at));
    page += reference.size > 0 ? reference.decoded : value.substr(at, 1);
    at += std::max<size_t>(reference.size, 1);
  }
  const std::string signs = {'&', attribute.quote};
  builder.extras().fields.push_back(
      {attribute.value, std::move(page), Markup::kHtml,
       [signs](std::string_view translation) { return Escaped(translation, signs); }});
}

bool IsRightToLeft(std::string_view language) {
  const std::string tag = AsciiLowerCase(language) + '-';
  if (tag.find("-latn-") != tag.npos || tag.find("-cyrl-") != tag.npos) return false;
  return tag.find("-arab-") != tag.npos ||
         IsListed(tag.substr(0, tag.find('-')), " ar ckb dv fa he ps sd ug ur yi ");
}

}  // namespace html_attributes

void ReadAttributes(std::string_view bytes, const StartTag& tag, bool translating,
                    RunBuilder& builder) {
  if (tag.attributes().empty()) return;
  const Translate own = tag.OfAttributes();
  if (own == Translate::kInherit ? !translating : own != Translate::kYes) return;
  // A repeated attribute counts once, unless a template chooses between them.
  const bool templated = html_attributes::HasMask(tag.span().In(bytes));
  std::string seen = " ";
  for (const Attribute& attribute : tag.attributes()) {
    const std::string& name = attribute.name;
    if (IsListed(name, seen)) continue;
    const bool words = html_attributes::HoldsWords(tag, name);
    if (words) html_attributes::AddValue(attribute.value, attribute.quote, builder);
    if (name == "srcdoc" && tag.name() == "iframe" && attribute.quote != 0 && !templated) {
      html_attributes::AddSourceDocument(attribute, builder);
    }
    if (words ? !templated : IsListed(name, " content title value ")) seen.append(name) += ' ';
  }
}

void ReadAttributes(std::string_view bytes, text::Span tag, bool translating, RunBuilder& builder) {
  ReadAttributes(bytes, StartTag(bytes, tag), translating, builder);
}

void ReadAttributeValue(std::string_view /*bytes*/, text::Span value, RunBuilder& builder) {
  const std::string_view written = value.In(builder.source());
  if (written.size() >= 2 && IsAmong(written[0], U"\"'") && written.back() == written[0]) {
    html_attributes::AddValue({value.begin + 1, value.end - 1}, written[0], builder);
  } else {
    html_attributes::AddValue(value, 0, builder);
  }
}

bool IsIdentifier(std::string_view value) {
  value = text::Trim(value);
  if (value.size() < 3 || value.find_first_of(" \t\r\n") != value.npos) return false;
  if (IsListed(AsciiLowerCase(value.substr(value.rfind('.') + 1)),
               " avif gif htm html ico jpeg jpg md mdx mp4 pdf png svg webp ")) {
    return value.find('.') != value.npos;
  }
  const auto in_key = [](char byte) { return IsAsciiWord(byte) || IsAmong(byte, U"_-./:@+"); };
  if (!std::ranges::all_of(value, in_key)) return false;
  if (IsAmong(value[0], U"/@") || value.starts_with("./") || value.starts_with("../")) return true;
  if (value[0] == ':' && value.back() == ':') return true;
  const size_t joint = value.find_first_of("._");
  return joint < value.size() - 1 && IsAsciiWord(value[joint + 1]) && IsAsciiWord(value.back());
}

bool KeepOptionValue(std::string_view bytes, const StartTag& option, std::span<const Token> content,
                     bool closed, RunBuilder& builder) {
  if (content.empty() || option.span().empty() || option.MaySet("value")) return true;
  std::string value;
  size_t end = option.span().end;
  bool blank = false;
  const auto add = [&](char byte, bool in_template) {
    if (!in_template && IsAmong(byte, U" \t\n\r\f")) {
      blank = !value.empty();
      return;
    }
    if (std::exchange(blank, false)) value += ' ';
    const bool escaped = !in_template && IsAmong(byte, U"\"&<");
    value += !escaped      ? std::string(1, byte)
             : byte == '"' ? "&quot;"
             : byte == '&' ? "&amp;"
                           : "&lt;";
  };
  for (const Token& token : content) {
    end = std::max(end, token.span.end);
    if (token.kind == Kind::kBreak) add(' ', false);
    if (token.kind == Kind::kBreak || token.traits.silent) continue;
    // Without an end tag, a template may be the end of a loop around the option.
    const bool templated = html_attributes::HasMask(token.span.In(bytes));
    if (token.kind != Kind::kCharacter || (templated && !closed)) return false;
    for (const char byte : token.decoded) add(byte, false);
    for (size_t at = token.span.begin; token.decoded.empty() && at < token.span.end; ++at) {
      add(builder.source()[at], html_attributes::IsMask(bytes[at]));
    }
  }
  builder.extras().wrappers.push_back(
      {{option.span().end - 1, end}, [value](std::string_view translated) {
         return (" value=\"" + value + '"').append(translated);
       }});
  return true;
}

PageLanguage::PageLanguage(std::string_view bytes, size_t start, std::string_view language,
                           RunBuilder& builder)
    : bytes_(bytes), language_(language), builder_(builder) {
  const auto in_tag = [](char byte) { return IsAsciiWord(byte) || byte == '-'; };
  if (language.empty() || !std::ranges::all_of(language, in_tag)) return;
  // The parser's own root will not do: after a template it is one that the parser made up.
  for (size_t at = start; (at = bytes.find('<', at)) != bytes.npos;) {
    const size_t size = std::max<size_t>(MarkupLength(bytes.substr(at)), 1);
    const StartTag tag(bytes, {at, at + size});
    at += size;
    if (tag.name().empty()) continue;
    if (tag.name() != "html" || tag.OfContent() == Translate::kNo) return;
    old_language_ = html_attributes::Keyword(tag.Value(tag.Find("lang") ? "lang" : "xml:lang"));
    Change(tag, true);
    return;
  }
}

void PageLanguage::SetOn(const StartTag& tag) {
  if (old_language_.empty() || tag.name() == "html") return;
  if (html_attributes::Keyword(tag.Value("lang")) == old_language_) Change(tag, false);
}

void PageLanguage::Change(const StartTag& tag, bool root) {
  BudgetVector<Edit>& edits = builder_.extras().edits;
  // What a template sets is left to it.
  const auto replace = [&](const Attribute& attribute, std::string_view value) {
    if (html_attributes::HasMask(attribute.value.In(bytes_))) return;
    const bool bare =
        attribute.quote == 0 && attribute.value.empty() && bytes_[attribute.value.begin - 1] != '=';
    edits.push_back({attribute.value, (bare ? "=" : "") + std::string(value)});
  };
  // The last place, where it gives way to one that a template writes.
  const auto insert = [&](const std::string& name, std::string_view value) {
    const size_t at = tag.span().end - 1;
    if (bytes_[at] != '>' || bytes_[at - 1] == '/') return;
    edits.push_back({{at, at}, (' ' + name + "=\"").append(value) + '"'});
  };
  for (const Attribute& attribute : tag.attributes()) {
    if (attribute.name == "lang" || attribute.name == "xml:lang") replace(attribute, language_);
  }
  if (root && !tag.MaySet("lang")) insert("lang", language_);
  const bool right_to_left = html_attributes::IsRightToLeft(language_);
  if (html_attributes::Keyword(tag.Value("dir")) == (right_to_left ? "ltr" : "rtl")) {
    replace(*tag.Find("dir"), right_to_left ? "rtl" : "ltr");
  } else if (root && right_to_left && !tag.MaySet("dir")) {
    insert("dir", "rtl");
  }
}

}  // namespace xiyi::markup

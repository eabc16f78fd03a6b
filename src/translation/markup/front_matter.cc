#include "translation/markup/front_matter.h"

#include <algorithm>
#include <array>

#include "translation/markup/attributes.h"
#include "translation/markup/characters.h"
#include "translation/markup/formulas.h"

namespace xiyi::markup {
namespace front_matter {
namespace {

// As Path::key has them.
constexpr std::string_view kProseKeys =
    " abstract alt alttext blurb coveralt details excerpt featuredalt featuredimagealt heroalt "
    "herotext imagealt imgalt actiontext buttontext ctatext intro introduction lead linktext "
    "menutext navlabel paginationlabel sidebarlabel slogan subhead tagline teaser ";
constexpr std::array<std::string_view, 6> kProseEndings = {"title",   "description", "summary",
                                                           "caption", "heading",     "headline"};
// At the top these are names, such as MyST's label for cross-references.
constexpr std::string_view kNestedProseKeys = " answer label question text ";
constexpr std::string_view kMachineKeys =
    " aliases build categories head jupyter jupytext kernelspec match outputs series tags target "
    "taxonomies ";
constexpr size_t kLongestKey = 64;

bool IsProse(const String& string) {
  const Path& path = string.path;
  if (path.machine || IsIdentifier(string.text)) return false;
  // Just the Docs names a page's parent by its title, so the two must change together.
  if (path.depth == 1 && IsListed(path.key, " grandparent parent ")) {
    return string.text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-/.") !=
           std::string::npos;
  }
  const auto ends = [&](std::string_view ending) { return path.key.ends_with(ending); };
  return std::ranges::any_of(kProseEndings, ends) || IsListed(path.key, kProseKeys) ||
         (path.depth > 1 && IsListed(path.key, kNestedProseKeys));
}

// Most themes show a title as it is, so Markdown's escapes are used only where it has Markdown.
bool HasMarkdown(std::string_view text) {
  const auto has = [text](std::string_view part) { return text.find(part) != text.npos; };
  return std::ranges::count(text, '`') > 1 || has("](") || has("**") || has("</") || has("<br") ||
         has("\n- ") || has("\n* ") || has("\n1. ") || has("\n#") || has("&amp;") || has("&nbsp;");
}

// Plain text in which a single line end reads as a space.
void ReadParagraphs(RunBuilder& builder) {
  const std::string_view text = builder.source();
  Tokens tokens;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    tokens.push_back({Kind::kCharacter, {at, end}});
    at = std::min(text.find_first_not_of("\r\n\t ", end), text.size());
    if (std::ranges::count(text::Span{end, at}.In(text), '\n') == 1) {
      tokens.push_back({Kind::kBreak, {end, at}});
    }
  }
  EmitAroundFormulas(tokens, text, builder);
}

// Goes through a text's lines.
struct Lines {
  std::string_view source;
  size_t next = 0;
  size_t begin = 0;  // Of the line that was taken last.

  bool ended() const { return next >= source.size(); }

  // Without blanks at its end.
  std::string_view Take() {
    ParseBudget::Step();
    begin = next;
    const size_t end = std::min(source.find_first_of("\r\n", begin), source.size());
    next = std::min(end + (source.substr(end).starts_with("\r\n") ? 2 : 1), source.size());
    const std::string_view line = source.substr(begin, end - begin);
    return line.substr(0, line.find_last_not_of(" \t") + 1);
  }
};

// Hugo's, which has no fences.
Block ReadBareJson(std::string_view source, size_t start) {
  Block block{start, true};
  if (const size_t end = ReadJson(source, start, block.strings); end != 0) {
    Lines rest{source, end};
    if (rest.Take().empty() && !block.strings.empty())
      return {rest.next, true, std::move(block.strings)};
  }
  Lines lines{source, start};
  if (lines.Take() != "{" || !text::Trim(lines.Take()).starts_with('"')) return {start};
  while (!lines.ended()) {
    const std::string_view line = lines.Take();
    if (line == "}") return {lines.next, true};
    if (line.empty()) break;
  }
  return {start};
}

// Whether the lines after a first --- are front matter, and not text after a rule.
bool LooksLikeData(std::string_view body) {
  Lines lines{body};
  std::string_view first = lines.Take();
  if (first.empty() && !body.empty()) {
    while (first.empty() && !lines.ended()) first = lines.Take();
    const size_t key = first.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_- ");
    return key != 0 && key != first.npos && IsAmong(first[key], U":=");
  }
  if (body.find_first_of(":=") != body.npos) return true;
  // Jekyll works only on files that have front matter, even if it is nothing or comments.
  for (lines.next = 0; !lines.ended();) {
    if (!lines.Take().starts_with('#')) return false;
  }
  return true;
}

}  // namespace

Path Path::Into(std::string_view next) const {
  std::string name = AsciiLowerCase(next.substr(0, kLongestKey));
  std::erase_if(name, [](char byte) { return byte == '_' || byte == '-'; });
  const bool for_programs = machine || IsListed(name, kMachineKeys);
  return {std::move(name), depth + 1, for_programs};
}

Block Read(std::string_view source, size_t start) {
  const std::string_view rest = source.substr(start);
  if (rest.starts_with('{')) return ReadBareJson(source, start);
  if (!rest.starts_with("---") && !rest.starts_with("+++")) return {start};
  Lines lines{source, start};
  const std::string_view opening = lines.Take();
  const std::string_view fence = opening.substr(0, 3);
  // gray-matter lets the first line name a language.
  const std::string_view language = fence == "+++" ? "toml" : opening.substr(3);
  if (opening != fence && !IsListed(opening, " ---js ---json ---toml ---yaml ")) return {start};
  const size_t begin = lines.next;
  while (!lines.ended()) {
    const std::string_view line = lines.Take();
    if (line != fence && (line != "..." || !language.empty())) continue;
    const text::Span body{begin, lines.begin};
    if (language.empty() && !LooksLikeData(body.In(source))) break;
    Block block{lines.next, fence == "+++"};
    const auto parses = [&] {
      if (language == "toml") return ReadToml(source, body, block.strings);
      if (language != "json") return language != "js" && ReadYaml(source, body, block.strings);
      const text::Span object = text::Trim(source, body);
      return ReadJson(source.substr(0, body.end), object.begin, block.strings) == object.end;
    };
    if (!parses()) block.strings.clear();
    return block;
  }
  return {start};
}

bool IsPrintable(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    if (IsControl(character.code) || IsLineEnd(character.code)) return false;
    if (character.code == '\t' || character.code == 0xFEFF) return false;
    at += character.size;
  }
  return true;
}

std::string DoubleQuoted(std::string_view text) {
  std::string quoted = "\"";
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    const std::string_view bytes = text.substr(at, character.size);
    if (const size_t sign = std::string_view("\"\\\n\r\t").find(bytes); sign != bytes.npos) {
      quoted.append({'\\', "\"\\nrt"[sign]});
    } else if (IsPrintable(bytes)) {
      quoted += bytes;
    } else {
      quoted += "\\u";
      for (const int shift : {12, 8, 4, 0})
        quoted += "0123456789ABCDEF"[(character.code >> shift) & 15];
    }
    at += character.size;
  }
  return quoted + '"';
}

}  // namespace front_matter

size_t ReadFrontMatter(std::string_view source, size_t start, RunBuilder& builder) {
  front_matter::Block block = front_matter::Read(source, start);
  for (front_matter::String& string : block.strings) {
    if (!front_matter::IsProse(string)) continue;
    Field field{string.span, std::move(string.text), Markup::kMarkdown, std::move(string.encode)};
    if (!front_matter::HasMarkdown(field.text)) field.read = front_matter::ReadParagraphs;
    builder.extras().fields.push_back(std::move(field));
  }
  return block.end;
}

}  // namespace xiyi::markup

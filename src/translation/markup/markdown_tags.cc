// Tags in Markdown: components of JSX and Vue, which are hidden from the parser, and those of HTML
// that change how the Markdown around them is read.
#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_scanner.h"

namespace xiyi::markup::markdown {

// Or an end tag.
struct Scanner::StartTag {
  Span span;
  std::string_view name{};
  bool closes = false;
  bool empty = false;
  bool jsx = false;  // Each is set by an attribute that HTML does not have.
  bool vue = false;
  bool opts_out = false;
  std::string_view markdown{};  // Its markdown attribute, with the name.
  std::vector<Span> words{};    // Values, with their quotes.
  std::vector<Span> loose{};    // Templates that stand between attributes.
};

size_t Scanner::ReadTag(size_t at) {
  static const Pattern capitalised(R"([A-Z][A-Z\d]*+[a-z])");
  if (Has(at, "<!--")) {
    const size_t end = at == line_.content ? Find("-->", at + 2) : FindInParagraph("-->", at + 2);
    return end == kAbsent ? 0 : end + 3;
  }
  const std::optional<StartTag> tag = ParseTag(at);
  if (!tag) return 0;
  if (!tag->empty) flat_.Count(tag->name, tag->closes);
  mdx_ |= tag->jsx && line_.column < 4;
  // Only CommonMark takes <a_name> for text.
  const bool component = (capitalised.Begins(tag->name) && !IsListed(tag->name, " Br Hr Img ")) ||
                         tag->name.find_first_of("_.") != kAbsent;
  return mdx_ || component || tag->jsx || tag->vue ? ReadComponent(*tag) : ReadHtmlTag(*tag);
}

std::optional<Scanner::StartTag> Scanner::ParseTag(size_t at) {
  static const Pattern opening(R"(<(/)?(?:([A-Za-z][\w.:-]{0,100}+)(?=[\s/>])|(?=>)))");
  static const Pattern part(
      R"re((?x) \s*+ (?: (/?>) | (?=\{)
             | ([\w:@\#.$\[\]-]++) (?: \s*+=\s*+ (?:
                 ( "(?:[^"{]++|(?&template)|\{)*+" | '(?:[^'{]++|(?&template)|\{)*+' | [^\s"'{<>`]++(?<!/) )
               | (?=[{/]) ) )? )
             (?(DEFINE) (?<template> \{\{ [^{}\n]*+ \}\} | \{% [^{}\n]*+ (?<=%) \} )))re");
  // A tag that is never closed must not be sought through the whole document.
  constexpr size_t kLongestPart = 65536;
  const auto start = opening.At(source_, {at, source_.size()});
  if (!start || ((*start)[2].empty() && !mdx_)) return std::nullopt;
  StartTag tag{(*start)[0], (*start)[2].In(source_), !(*start)[1].empty()};
  while (true) {
    const auto match = part.At(source_, {tag.span.end, tag.span.end + kLongestPart});
    if (!match) break;
    const auto& [whole, end, name_span, value_span, unused, spare] = *match;
    const std::string_view name = name_span.In(source_);
    const std::string_view value = value_span.In(source_);
    if (!mdx_ && value.empty() && std::ranges::count(whole.In(source_), '\n') > 1) break;
    tag.span.end = whole.end;
    if (!end.empty()) {
      tag.empty = end.size() == 2;
      return tag;
    }
    if (value.empty() && At(whole.end) == '{') {
      // style={{color: 'red'}} is an object.
      const bool of_template = IsAmong(At(whole.end + 1), U"{%") &&
                               (name != "style" || Find(":", whole.end) > Find("}", whole.end));
      tag.jsx |= !of_template && (!name.empty() || Has(whole.end, "{..."));
      tag.span.end = SkipScript(whole.end, false);
      if (tag.span.end == 0) return std::nullopt;
      if (of_template && name.empty()) tag.loose.push_back({whole.end, tag.span.end});
    }
    tag.jsx |= name == "className";
    tag.vue |= name.find_first_of("@#[") != kAbsent;
    tag.opts_out |= (name == "translate" && value.find("no") != kAbsent) ||
                    (name.starts_with("class") && value.find("notranslate") != kAbsent);
    if (name == "markdown" && value.find('0') == kAbsent) tag.markdown = whole.In(source_);
    if (value.size() > 2 && IsAmong(value[0], U"\"'") && HoldsWords(name)) {
      tag.words.push_back(value_span);
    }
  }
  Spend(tag.span.size());
  return std::nullopt;
}

const HtmlTag& Scanner::Describe(std::string_view name) {
  const auto [entry, is_new] = elements_.try_emplace(name);
  if (is_new && !name.empty()) {
    ParseBudget::Charge(sizeof(*entry));
    entry->second = DescribeTag('<' + std::string(name) + '>');
  }
  return entry->second;
}

size_t Scanner::ReadComponent(const StartTag& tag) {
  const bool html = !tag.name.empty() && IsLowerCase(tag.name[0]);
  const HtmlTag& element = Describe(tag.name);
  const bool block = html && element.block;
  const bool code = (html && element.translate == Translate::kNever) ||
                    IsListed(tag.name, " Code CodeBlock InlineCode Kbd Math Mermaid Pre Script ");
  Mark mark{.span = tag.span, .name = tag.name, .statement = true, .element = true};
  const bool opens = !tag.closes && !tag.empty && !(html && element.empty);
  if (const size_t end = opens && (code || tag.opts_out) ? ElementEnd(tag) : 0) {
    mark.span.end = end;
    flat_.Count(tag.name, true);
    // Inline code may come to stand alone on a line of its sentence.
    mark.statement = !html || block || end > line_.end;
    return block ? mask_.Hide(mark.span) : mask_.Add(mark);
  }
  for (const Span value : tag.words) {
    if (!tag.opts_out) mask_.values.push_back({value, Value::Notation::kProperty});
  }
  const bool closed = opens && Find("</" + std::string(tag.name), tag.span.end) != kAbsent;
  if (closed && !Flat() && tag.span.begin == line_.content && line_.column < 4) {
    flat_ = {tag.name, 1};
  }
  // The end tag of HTML with an attribute of Vue is left to the parser.
  if (closed || tag.closes) mark.kind = tag.closes ? Kind::kClose : Kind::kOpen;
  return block ? mask_.Hide(mark.span) : mask_.Add(mark);
}

size_t Scanner::ReadHtmlTag(const StartTag& tag) {
  const HtmlTag& element = Describe(tag.name);
  const size_t end = tag.span.end;
  for (size_t at = tag.span.begin + 1; at < end; ++at) {
    const size_t template_end = IsAmong(source_[at], U"{<") ? TemplateAt(source_, at).end : 0;
    if (template_end != 0 && template_end < end)
      at = mask_.Hide({at, template_end}, kMaskedAtom) - 1;
  }
  for (const Span loose : tag.loose) mask_.Rewrite(loose, std::string(loose.size(), ' '));
  const bool empty = tag.empty || element.empty;
  const bool opens = !tag.closes && !empty;
  if (opens && element.translate == Translate::kNever) {
    const std::string closing = "</" + std::string(tag.name);
    const bool first = tag.span.begin == line_.content;
    const size_t found = first ? Find(closing, end) : FindInParagraph(closing, end);
    if (found != kAbsent) return found;
  }
  if (end > line_.end) line_.end = LineEnd(end);
  const Line next = EndsLine(end) ? LineAt(NextLine(line_.end), line_.quotes) : Line{};
  const bool followed = next.content < next.end;

  if (opens && element.block && !tag.markdown.empty()) {
    // The parser reads Markdown in an element only after a blank line.
    const bool indented = html_.depth > 0 && line_.column >= 4;
    const bool spans = tag.markdown.find("span") != kAbsent || next.column >= line_.column + 4;
    if (!Flat() && (indented || (spans && line_.column < 4))) flat_ = {tag.name, 1};
    if (followed) AddBlankLine(next.begin);
    if (!EndsLine(end)) {
      Spend(line_.content - line_.begin);
      mask_.Rewrite({end, SkipBlanks(end)}, '\n' + Indentation(line_.quoted) + '\n' +
                                                Indentation(Flat() ? line_.quoted : line_.content));
    }
    html_ = {};
    return end;
  }
  if (!empty) html_.Count(tag.name, tag.closes);
  if (opens && element.block && html_.depth == 0 && tag.span.begin == line_.content) {
    html_ = {tag.name, 1};
  }
  // Python-Markdown and kramdown go on with Markdown right after an element.
  const bool ends_block = element.block ? At(line_.content) == '<'
                                        : empty && after_blank_ && tag.span.begin == line_.content;
  if (!opens && ends_block && html_.depth == 0 && followed && next.column <= line_.column &&
      At(next.content) != '<') {
    AddBlankLine(next.begin);
  }
  return end;
}

size_t Scanner::ElementEnd(const StartTag& tag) {
  const std::string start = '<' + std::string(tag.name);
  const std::string end = "</" + std::string(tag.name) + '>';
  size_t depth = 1;
  for (size_t at = tag.span.end;;) {
    const size_t closing = Find(end, at);
    if (closing == kAbsent) return 0;
    const size_t opening = Find(start, at);
    if (opening < closing) {
      const std::optional<StartTag> inner = ParseTag(opening);
      depth += inner && inner->name == tag.name && !inner->empty;
      at = opening + 1;
    } else if (at = closing + end.size(); --depth == 0) {
      return at;
    }
  }
}

// The end of the JavaScript in the braces at `at`. That of a module is the first blank line outside
// all brackets. It must get through the text of JSX too, where an apostrophe begins no string.
size_t Scanner::SkipScript(size_t at, bool module) {
  static const Pattern skipped(
      R"re((?<![\w\x80-\xff])(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')|(?<=[\s{;])//.*+)re");
  const size_t begin = at;
  std::string open;  // Braces, and the backticks of template strings.
  size_t brackets = 0;
  for (; at < source_.size() && open.size() <= kMaxDepth; ++at) {
    const char byte = source_[at];
    if (open.ends_with('`')) {
      if (byte == '`') open.pop_back();
      if (Has(at, "${")) open += '{';
      at += byte == '\\' || Has(at, "${");
    } else if (byte == '{' || byte == '`') {
      open += byte;
    } else if (byte == '}' && !open.empty()) {
      open.pop_back();
      if (open.empty() && !module) return at + 1;
    } else if (byte == '/' && At(at + 1) == '*' && !IsAsciiWord(At(at - 1)) &&
               Find("*/", at + 2) != kAbsent) {
      at = Find("*/", at + 2) + 1;
    } else if (IsAmong(byte, U"\"'/")) {
      if (const auto match = skipped.At(source_, {at, at + 4096})) at = (*match)[0].end - 1;
    } else if (IsAmong(byte, U"([")) {
      brackets += open.empty();
    } else if (IsAmong(byte, U")]")) {
      brackets -= open.empty() && brackets > 0;
    } else if (module && open.empty() && brackets == 0 && IsAmong(byte, U"\r\n")) {
      if (EndsLine(NextLine(at))) return at;
      at = NextLine(at) - 1;
    }
  }
  if (module && open.empty() && brackets == 0) return source_.size();
  Spend(at - begin);
  return 0;
}

}  // namespace xiyi::markup::markdown

// The extensions' syntax that may stand within a line: formulas, templates and attribute lists.
#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_scanner.h"

namespace xiyi::markup::markdown {
namespace {

// Of what a pattern looks for within a line. Looking no further keeps the search linear.
constexpr size_t kLongestSpan = 1024;

// Not prices, %1$s or variables of a shell.
bool IsDollarFormula(char before, std::string_view inside, char after) {
  if (inside.empty() || text::Trim(inside) != inside || IsAsciiWord(before)) return false;
  const bool signs = inside.find_first_of("\\^_=+") != kAbsent;
  if (IsAsciiWord(after)) {
    return IsAsciiLetter(after) && (inside.size() == 1 || inside.starts_with('\\'));
  }
  if (inside.starts_with('{') && (after == '{' || !signs)) return false;
  if (IsAsciiDigit(inside[0]) && !signs && inside.find(' ') != kAbsent) return false;
  return inside.find_first_of("\\^_") != kAbsent ||
         std::ranges::all_of(inside, [](unsigned char code) { return code < 0x80; });
}

// CommonMark's writers also escape the brackets around ordinary words, as in \(see below\).
bool IsBracketFormula(std::string_view inside, bool round) {
  static const Pattern command(R"((?s).*?(?:\\[A-Za-z]|(?<!\\)[\^_={]))");
  static const Pattern symbols(R"((?:[^A-Za-z\x80-\xff]|[A-Za-z]{1,3}+(?![A-Za-z]))++$)");
  return command.Begins(inside) || (round && symbols.Begins(inside));
}

}  // namespace

bool HoldsWords(std::string_view name) {
  return IsListed(name,
                  " alt aria-label caption description header heading label placeholder subtitle "
                  "summary text title tooltip ");
}

// Up to `limit`, or else to the line's end, which moves on where syntax takes several lines.
size_t Scanner::ReadSpans(size_t at, size_t limit) {
  const bool row = in_table_ || At(at) == '|';
  while (at < std::min(limit, line_.end)) {
    const char byte = source_[at];
    size_t end = 0;
    // Other parsers find tables where cmark-gfm does not.
    if (byte == '|' && row) mask_.Divide({at, at + 1});
    if (IsAsciiPunctuation(byte)) end = ReadSpan(at);
    at = std::max(at + 1, end);
    if (at > line_.end) line_.end = LineEnd(at);
  }
  return at;
}

size_t Scanner::ReadSpan(size_t at) {
  static const Pattern emoji(R"((?x) (?<=[a-z]) : [a-z]++ [_-] [\w-]++ :
      | (?<![A-Za-z0-9/]) : (?: [+-]1 | 100 | [\d_-]*+ [a-z] [\w+-]*+ ) :
        (?! [A-Za-z0-9] | :(?![\w+-]++:) ))");
  static const Pattern keys(
      R"re(\+\+(?:[\w-]++|"[^"]++"|'[^']++')(?:\+(?:[\w-]++|"[^"]++"|'[^']++'))*+\+\+)re");
  static const Pattern wiki_link(R"(\[\[(?:[^\[\]`]|\[[^\[\]]*+\](?=.*\]\]))++\]\](?![(\[]))");
  // The parser would find emphasis in the name of a Python object.
  static const Pattern identifier(R"(\]\[([\w.]*?(?:\._|__)[\w.]*+)\])");
  const Span near{at, std::min(line_.end, at + kLongestSpan)};
  const auto hide = [&](const Pattern& pattern) {
    const auto match = pattern.At(source_, near);
    return match ? mask_.Add({(*match)[0]}) : 0;
  };
  // CriticMarkup's end tags, and the arrow of a substitution.
  for (const std::string_view end : {"++}", "--}", "==}", "~~}", "<<}"}) {
    if (source_[at] != end[0] || !Has(at, end)) continue;
    const std::string_view name = end[0] == '<' ? ">>" : end.substr(0, 2);
    return mask_.Add({.span = {at, at + 3}, .kind = Kind::kClose, .name = name, .statement = true});
  }
  switch (source_[at]) {
    case '`':
      return SkipCode(at);
    case '\\':
      return ReadBackslash(at);
    case '$':
      return ReadDollar(at);
    case '{':
      return ReadBrace(at);
    case '<':
      return IsAmong(At(at + 1), U"%?") ? ReadTemplate(at) : ReadTag(at);
    case ':':
      return hide(emoji);
    case '+':
      return hide(keys);
    case '[':
      return At(at + 1) == '[' ? hide(wiki_link) : 0;
    case '~':
      if (At(at + 1) != '>' || FindInParagraph("~~}", at) == kAbsent) return 0;
      return mask_.Add({.span = {at, at + 2}, .traits = {.ordered = true}});
    case ']':
      if (At(at + 1) != '[') return ReadWrappedLabel(at);
      if (const auto match = identifier.At(source_, {at, std::min(near.end, at + 256)})) {
        return mask_.Hide((*match)[1], kMaskedAtom);
      }
      return 0;
    default:
      return 0;
  }
}

// Python-Markdown lets the label of a link stand on the line after its words, which end at `at`.
size_t Scanner::ReadWrappedLabel(size_t at) {
  static const Pattern label(R"(\]\r?\n[ \t]*+\[([^\[\]^\r\n]++)\](?![(\[:]))");
  static const SearchPattern definition(R"(\[ [^\[\]\r\n]{1,200}+ \]:)");
  const auto match = label.At(source_, {at, at + kLongestSpan});
  if (!match) return 0;
  const size_t opening = Span{line_.begin, at}.In(source_).rfind('[');
  if (!labels_) {
    labels_.emplace();
    definition.ForEach(source_, [&](Span span, std::string_view) {
      ParseBudget::Charge(64 + span.size());
      labels_->insert(AsciiLowerCase(Span{span.begin + 1, span.end - 2}.In(source_)));
    });
  }
  const auto defined = [&](Span span) {
    return labels_->contains(AsciiLowerCase(span.In(source_)));
  };
  // Two labels are two links.
  if (!defined((*match)[1]) || (opening != kAbsent && defined({line_.begin + opening + 1, at})))
    return 0;
  return mask_.Add({.span = {at + 1, (*match)[0].end}, .suffix = true});
}

size_t Scanner::SkipCode(size_t at) {
  const auto run_end = [&](size_t from) {
    return std::min(source_.find_first_not_of('`', from), source_.size());
  };
  const std::string_view ticks = Span{at, run_end(at)}.In(source_);
  for (size_t from = at + ticks.size();;) {
    const size_t found = FindInParagraph(ticks, from);
    if (found == kAbsent) return at + ticks.size();
    from = run_end(found);
    if (from - found == ticks.size()) return from;
  }
}

// \(…\), \[…\], kramdown's \\(…\\), an environment, or else an escape.
size_t Scanner::ReadBackslash(size_t at) {
  static const Pattern environment(R"(\\begin(\{[A-Za-z]++\*?\}))");
  if (const auto match = environment.At(source_, {at, line_.end})) {
    const std::string closing = "\\end" + std::string((*match)[1].In(source_));
    const size_t found = at == line_.content ? Find(closing, at) : FindInParagraph(closing, at);
    if (found != kAbsent)
      return mask_.Add({.span = {at, found + closing.size()}, .statement = true});
  }
  const size_t bracket = at + (At(at + 1) == '\\' ? 2 : 1);
  if (IsAmong(At(bracket), U"([")) {
    const bool round = At(bracket) == '(';
    const std::string closing = std::string(bracket - at, '\\') + (round ? ')' : ']');
    const size_t found = FindInParagraph(closing, bracket);
    if (found != kAbsent) {
      const Span span{at, found + closing.size()};
      const std::string_view inside = Span{bracket + 1, found}.In(source_);
      const bool displayed =
          !round && at == line_.content && EndsLine(span.end) && IsAmong(At(bracket + 1), U" \r\n");
      Spend(span.size());
      if (displayed || IsBracketFormula(inside, round)) {
        return mask_.Add({.span = span, .statement = !round});
      }
    }
  }
  return IsAsciiPunctuation(At(at + 1)) ? at + 2 : 0;
}

size_t Scanner::ReadDollar(size_t at) {
  static const Pattern formula(R"(\$((?:[^$\\`]|\\.)++)\$|\$`[^`]++`\$)");
  if (At(at + 1) == '$') {
    const bool alone = at == line_.content && EndsLine(at + 2);
    size_t found = FindInParagraph("$$", at + 2);
    if (found == kAbsent && alone) {
      found = Find("$$", at + 2);
      if (found != kAbsent && (!EndsLine(found + 2) || Find("```", at) < found)) found = kAbsent;
    }
    if (found == kAbsent || (!alone && Find("`", at) < found)) return at + 2;
    return mask_.Add({.span = {at, found + 2}, .statement = true});
  }
  // A formula may be wrapped once.
  size_t end = line_.end;
  if (end < at + kLongestSpan && Find("$", at + 1) > end) {
    const size_t closing = FindInParagraph("$", at + 1);
    if (closing < at + kLongestSpan && Find("\\", at) < closing) end = closing + 1;
  }
  const auto match = formula.At(source_, {at, std::min(end, at + kLongestSpan)});
  if (!match) return 0;
  const Span span = (*match)[0];
  const bool meant =
      (*match)[1].empty() || IsDollarFormula(At(at - 1), (*match)[1].In(source_), At(span.end));
  return meant ? mask_.Add({span}) : 0;
}

size_t Scanner::ReadBrace(size_t at) {
  // The includes of markdown-include and of FastAPI's pages, and a name in underscores.
  static const Pattern include(R"((\{!.*?!\}|\{\* .*? \*\})|\{_[^{}]*_\})");
  static const Pattern kramdown(R"(\{::(?:comment|nomarkdown)[^}/]*+\})");
  const Span near{at, std::min(line_.end, at + kLongestSpan)};
  for (const std::string_view name : {"++", "--", "==", "~~", ">>"}) {
    if (!Has(at + 1, name)) continue;
    if (Find(std::string(name == ">>" ? "<<" : name) + '}', at) == kAbsent) break;
    return mask_.Add({.span = {at, at + 3}, .kind = Kind::kOpen, .name = name, .statement = true});
  }
  if (IsAmong(At(at + 1), U"{%") && (!mdx_ || !Has(at, "{{") || IsAmong(At(at + 2), U"<%"))) {
    return ReadTemplate(at);
  }
  if (Has(at, "{/*") || Has(at, "{# ") || Has(at, "{#-")) {
    const std::string closing = At(at + 1) == '/' ? "*/}" : "#}";
    const size_t found = Find(closing, at + 2);
    if (found != kAbsent && (!mdx_ || At(at + 1) != '/')) {
      return HideComment({at, found + closing.size()});
    }
  }
  if (kramdown.At(source_, near)) {
    const size_t found = Find("{:/", at);
    const size_t end = found == kAbsent ? kAbsent : Find("}", found);
    if (end != kAbsent) return mask_.Add({.span = {at, end + 1}, .statement = true});
  }
  if (const auto match = include.At(source_, near)) {
    return mask_.Add({.span = (*match)[0], .statement = !(*match)[1].empty()});
  }
  if (const size_t end = ReadAttributeList(at)) return end;
  const size_t end = mdx_ ? SkipScript(at, false) : 0;
  if (end == 0) return 0;
  if (Has(SkipBlanks(at + 1), "/*")) return HideComment({at, end});
  return mask_.Add({.span = {at, end}, .statement = end > line_.end || after_blank_});
}

size_t Scanner::HideComment(Span span) {
  if (span.begin == line_.content || EndsLine(span.end)) return mask_.Hide(span);
  return mask_.Add({.span = span, .traits = {.silent = true}});
}

// { .class #id key=value }, and kramdown's {: …}.
size_t Scanner::ReadAttributeList(size_t at) {
  static const Pattern list(
      R"re((?x) \{ (?: (?<=[)\]`]\{) (?=[\w\ -]++\}) | : | \ *+ (?:[\w-]++\ ++){0,4} (?: [.\#][^\s{}.] | [\w:-]++= ) )
             (?: [^{}"] | "[^"]*+" )*+ \} )re");
  static const Pattern closing(R"([ \t]*+(?:#++[ \t]*+)?(?:$|\|))");
  const auto match = list.At(source_, {at, std::min(line_.end, at + kLongestSpan)});
  if (!match) return 0;
  const Span span = (*match)[0];
  ReadParameters(span);
  const bool last = closing.At(source_, {span.end, line_.end}).has_value();
  const bool heading_id = last && At(line_.content) == '#' && At(at + 1) == '#';
  if (at > line_.content && IsAmong(At(at - 1), U")]`*_:>}~=^+") && !heading_id) {
    return mask_.Add({.span = span, .suffix = true});
  }
  return last ? mask_.Hide(span) : HideComment(span);
}

// A shortcode of Hugo, a tag of Liquid or Jinja, or any template that HTML may have.
size_t Scanner::ReadTemplate(size_t at) {
  // A title may stand first, or after the type of an admonition.
  static const Pattern title(R"(\s*+([a-z]++\s++)?("(?:[^"\\]|\\.)*+"))");
  const bool shortcode = Has(at, "{{<") || Has(at, "{{%");
  Template found = TemplateAt(source_, at);
  if (shortcode) {
    // Its parameters may hold other templates and blank lines.
    const size_t end = Find(At(at + 2) == '<' ? ">}}" : "%}}", at + 3);
    if (end != kAbsent && end < Find(std::string(source_.substr(at, 3)), at + 3)) {
      found = {end + 3, true};
    }
  }
  if (found.end == 0) return 0;
  Mark mark{.span = {at, found.end}, .statement = found.statement};
  const std::string_view tag = mark.span.In(source_);
  if (!shortcode && !found.statement && Find("`", at) < found.end &&
      tag.find_first_of("\"'") == kAbsent) {
    return 0;
  }
  const auto [name, name_end, closes, block_end, holds_code] = blocks_.Describe(mark.span);
  mark.name = name;
  if (shortcode || name.starts_with("include") || block_end != 0) {
    const auto match = name.empty() ? std::nullopt : title.At(source_, {name_end, found.end});
    if (match && IsListed(name, (*match)[1].empty() ? " collapse details expand spoiler tab "
                                                    : " admonition callout hint notice ")) {
      mask_.values.push_back({(*match)[2], Value::Notation::kParameter});
    }
    if (!name.empty() && !holds_code) ReadParameters(mark.span);
  }
  if (holds_code) return mask_.Add({.span = {at, block_end}, .statement = true});
  if (closes || block_end != 0) mark.kind = closes ? Kind::kClose : Kind::kOpen;
  mark.traits.ordered = mark.kind != Kind::kAtom || ControlsFlow(tag);
  return mask_.Add(mark);
}

// Finds the words among name="value" pairs.
void Scanner::ReadParameters(Span span) {
  static const Pattern part(
      R"re((?s)([\w-]++)(?: ?= ?|: )("(?:[^"\\]|\\.)*+"|'[^']*+'|`[^`]*+`)|[\w-]++|"(?:[^"\\]|\\.)*+"|`[^`]*+`|.)re");
  static const Pattern tab(R"(\{\{[<%]\s*+tab\s)");
  const bool is_tab = tab.At(source_, span).has_value();
  for (size_t at = span.begin; at < span.end;) {
    const auto match = part.At(source_, {at, span.end});
    if (!match) return;
    const std::string_view name = (*match)[1].In(source_);
    if (!name.empty() && (HoldsWords(name) || name == (is_tab ? "name" : "content"))) {
      mask_.values.push_back({(*match)[2], Value::Notation::kParameter});
    }
    at = (*match)[0].end;
  }
}

}  // namespace xiyi::markup::markdown

// The extensions' syntax that takes whole lines.
#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_scanner.h"

namespace xiyi::markup::markdown {

size_t Scanner::ReadBlock() {
  static const Pattern alone(R"((?:\[TOC\]|<<<[ \t]*+[@./~\w].*+|\^)[ \t]*+$)");
  static const Pattern alert(R"(\[![\w-]++\][+-]?(?=[ \t]|$)[ \t]*+(.*+))");
  // Python-Markdown needs no space after the marks of a heading.
  static const Pattern heading(R"(#{1,6}+(?![\d\s#.)])(.+?)(?:#++[ \t]*+)?$)");
  const Span rest{line_.content, line_.end};
  // A longer line is no marker, and the patterns for one would take quadratic time.
  constexpr size_t kLongestMarker = 2048;
  if (rest.size() > kLongestMarker && !IsAmong(At(rest.begin), U"`~ie[")) return 0;
  switch (At(rest.begin)) {
    case '`':
    case '~':
      return ReadFence();
    case 'i':
    case 'e':
      return ReadModule();
    case '!':
    case '?':
    case '=':
      return ReadAdmonition();
    case ':':
      return ReadContainer();
    case '/':
      return ReadSlashBlock();
    case '-':
    case ';':
      return ReadSnippet();
    case '*':
      return ReadAbbreviation();
    case '#':
      if (const auto match = heading.At(source_, rest); match && line_.column == 0) {
        return ReadTitle((*match)[1]);
      }
      return 0;
    case '[':
      if (const auto match = alert.At(source_, rest)) return ReadTitle((*match)[1]);
      [[fallthrough]];
    case '<':
    case '^':
      return alone.At(source_, rest) ? mask_.Hide(rest) : 0;
    default:
      return 0;
  }
}

// MDX and SuperFences allow a fence at any indentation, and in HTML.
size_t Scanner::ReadFence() {
  static const Pattern opening(R"((`{3,}+)[^`]*+$|(~{3,}+))");
  static const Pattern after_closing(R"([ \t]*+(?:$|\{%))");
  const auto match = opening.At(source_, {line_.content, line_.end});
  if (!match) return 0;
  const std::string_view fence = std::max((*match)[1], (*match)[2]).In(source_);
  size_t end = line_.end;
  size_t unclosed_end = kAbsent;  // Where its container seems to end.
  while (NextLine(end) < source_.size()) {
    ParseBudget::Step();
    const Line line = LineAt(NextLine(end), line_.quotes);
    if (line.quotes < line_.quotes) break;
    const bool outdented = !Flat() && line.column + 3 < line_.column && line.content < line.end;
    if (outdented) unclosed_end = std::min(unclosed_end, end);
    end = line.end;
    if (!Has(line.content, fence)) continue;
    if (outdented) break;
    const size_t marks_end = std::min(source_.find_first_not_of(fence[0], line.content), end);
    if ((Flat() || line.column <= line_.column + 3) &&
        after_closing.At(source_, {marks_end, end})) {
      unclosed_end = kAbsent;
      break;
    }
  }
  if (unclosed_end != kAbsent) {
    Spend(end - unclosed_end);
    end = unclosed_end;
  }
  // A rule is the shortest block that needs no blank line on either side.
  mask_.Rewrite({line_.content, end}, "___");
  return mask_.Hide({line_.content, end});
}

// An import or export of MDX. In a .md file it must be unlike a sentence.
size_t Scanner::ReadModule() {
  static const Pattern certain(
      R"((?x) import \s++ (?: ["'][^\s"']++["'];?\s*+$ | (?:[\w$]++,\s*+)? \{[\w\s,$]*+$
            | (?: [\w$]++ | (?:[\w$]++,\s*+)? (?: \{[^}]*+\} | \*\s++as\s++\w++ ) ) \s++ from \s++ ["'] )
          | export \s++ (?: (?:const|let|var) \s++ (?: [\w$]++\s*+= | [{\[] ) | (?:\*|\{[^}]*+\})\s++from\s
            | (?:default\s++)? (?:async\s++)? function [\s\w$]*+ \( | default \s*+ [({] ))");
  const size_t at = line_.content;
  if (at != line_.begin || (!Has(at, "import ") && !Has(at, "export "))) return 0;
  const bool begins_block = after_blank_ || term_ends_.empty();
  if (!begins_block || (!mdx_ && !certain.At(source_, {at, line_.end}))) return 0;
  const size_t end = SkipScript(at, true);
  if (end == 0) return 0;
  mdx_ = true;
  return mask_.Hide({at, end});
}

// Python-Markdown's admonitions, details and tabs, whose bodies are indented.
size_t Scanner::ReadAdmonition() {
  static const Pattern marker(R"re((?x)
        (?: (?: !!! | \?\?\?\+? ) (?=\ *+[\w\x80-\xff"]) [\w\x80-\xff\ -]*+ | ===[+!]{0,2}\ ++(?=") )
        (?: "(.*)" )? [ \t]*+ $
      | (?: !!! | \?\?\?\+? ) \ ++ [\w-]++ \ ++ (.++) )re");
  const auto match = marker.At(source_, {line_.content, line_.end});
  const size_t width = 4;
  if (!match || (*match)[0].size() <= width) return 0;
  const Span item{line_.content, line_.content + width};
  const size_t end = ReadTitle(std::max((*match)[1], (*match)[2]));
  MakeItem(item, line_.column);
  AddBlankLine(NextLine(end));
  return end;
}

// :::tip Title and :::tip[Title], and mkdocstrings' ::: package.name with its options.
size_t Scanner::ReadContainer() {
  static const Pattern marker(
      R"((?x) (?: :::++ [ \t]*+ | :: (?=[a-z][\w-]*+(?:[\[{]|$)) | ::$ ) ([\w\x80-\xff.:/-]*+)
          (?: \[(.*)\] (?:\{.*\})? [ \t]*+ $
            | [ \t]++ (?! \{ | [\w-]++[=:]\S | [\w@.-]*+/\S*+$ ) (.+?) (?:[ \t]\{[^{}]*+\})? [ \t]*+ $ )? )");
  static const Pattern option(R"(:[\w-]++:|(?:handler|options|selection|rendering|members):)");
  const Span rest{line_.content, line_.end};
  const auto match = marker.At(source_, rest);
  if (!match) return 0;
  const Span title = std::max((*match)[2], (*match)[3]);
  if (!title.empty()) return ReadTitle(title);
  ReadParameters(rest);
  const Line next = LineAt(NextLine(line_.end), line_.quotes);
  const bool has_options =
      (*match)[1].In(source_).find('.') != kAbsent || option.At(source_, {next.content, next.end});
  return mask_.Hide({rest.begin, has_options ? SkipIndented() : rest.end});
}

// PyMdown's /// name | Title, whose options are indented below it.
size_t Scanner::ReadSlashBlock() {
  static const Pattern marker(R"(///++[ \t]*+(?:([\w-]++)[ \t]*+(?:\|[ \t]*+(?:#++ )?(.*+))?)?$)");
  const auto match = marker.At(source_, {line_.content, line_.end});
  if (!match) return 0;
  const std::string_view name = (*match)[1].In(source_);
  const std::string_view selector = (*match)[2].In(source_);
  const std::string_view element = selector.substr(0, selector.find_first_of(".#[ \t"));
  if (name == "html" && Describe(element).translate == Translate::kNever) {
    const Span fence{line_.content, source_.find_first_not_of('/', line_.content)};
    for (size_t end = line_.end; NextLine(end) < source_.size();) {
      const Line line = LineAt(NextLine(end), line_.quotes);
      Spend(line.end - end);
      end = line.end;
      if (Has(line.content, fence.In(source_)) && EndsLine(line.content + fence.size())) {
        AddBlankLine(NextLine(end));
        return mask_.Hide({line_.content, end});
      }
    }
  }
  const size_t options_end = name.empty() ? line_.end : SkipIndented();
  // The argument of these is a selector or a number.
  const bool titled = name != "html" && !name.ends_with("caption");
  const size_t end = ReadTitle(titled ? (*match)[2] : Span{});
  if (options_end <= end) {
    AddBlankLine(NextLine(end));
    return end;
  }
  AddBlankLine(NextLine(options_end));
  return mask_.Hide({end, options_end});
}

// One --8<-- "file", or the names of files between two such marks.
size_t Scanner::ReadSnippet() {
  static const Pattern marker(R"(;*+-++8<-++(?:[ \t]*+$|([ \t]++["'\[])))");
  const auto match = marker.At(source_, {line_.content, line_.end});
  if (!match) return 0;
  const size_t closing = (*match)[1].empty() ? Find("-8<-", line_.end) : kAbsent;
  return mask_.Hide({line_.content, closing == kAbsent ? line_.end : LineEnd(closing)});
}

size_t Scanner::ReadAbbreviation() {
  static const Pattern definition(R"(\*\[([^\]]{1,100}+)\] ?:[ \t]*+(.*+))");
  // So many may begin with one word. It keeps the search for them linear.
  constexpr size_t kMostAlike = 16;
  const auto match = definition.At(source_, {line_.content, line_.end});
  if (!match) return 0;
  const std::string_view term = text::Trim((*match)[1].In(source_));
  const std::string_view word = term.substr(0, WordLength(term));
  if (!word.empty() && mask_.abbreviations.count(word) < kMostAlike) {
    ParseBudget::Charge(64);
    mask_.abbreviations.emplace(word, term);
  }
  mask_.values.push_back({(*match)[2], Value::Notation::kPlain});
  return mask_.Hide({line_.content, line_.end});
}

// Hides all of the line but its title, which may be empty.
size_t Scanner::ReadTitle(Span title) {
  if (title.empty()) return mask_.Hide({line_.content, line_.end});
  mask_.Hide({line_.content, title.begin});
  const size_t end = ReadSpans(title.begin, title.end);
  if (end < line_.end) mask_.Hide({end, line_.end});
  EndSentenceAt(line_.end);
  return line_.end;
}

// The end of the lines that follow this one without a gap, and are indented further.
size_t Scanner::SkipIndented() {
  size_t end = line_.end;
  while (true) {
    ParseBudget::Step();
    const Line next = LineAt(NextLine(end), line_.quotes);
    if (next.content == next.end || next.column <= line_.column) return end;
    end = next.end;
  }
}

// Other parsers find tables that cmark-gfm takes for a paragraph, such as one whose rule has more
// cells than its head. Notes that a table begins, and returns whether this line is a rule.
bool Scanner::ReadTableRule() {
  static const Pattern rule(R"((?=[^|]*+\|)[|: \t]*+[-=][-=+|: \t]*+$)");
  if (rule.At(source_, {line_.content, line_.end})) {
    mask_.Divide({line_.content, line_.end});
    in_table_ = true;
    return true;
  }
  if (in_table_ || Span{line_.content, line_.end}.In(source_).find('|') == kAbsent) return false;
  const Line next = LineAt(NextLine(line_.end), line_.quotes);
  in_table_ = rule.At(source_, {next.content, next.end}).has_value();
  return false;
}

// Of a link. Only CommonMark forbids it to follow a paragraph's line. The line has been masked.
bool Scanner::ReadDefinition() {
  static const Pattern definition(
      R"(\[[^\[\]]++\]:[ \t]*+(<[^<>]*+>|\S++)(?:[ \t]++(".*"|'.*'|\(.*\)))?[ \t]*+$)");
  if (At(line_.content) != '[') return false;
  const auto match = definition.At(mask_.masked(), {line_.content, line_.end});
  if (!match) return false;
  const std::string_view target = (*match)[1].In(source_);
  const bool address = target.find_first_of("/.#{") != kAbsent;
  if (!after_blank_ && !after_definition_) {
    if (!address) return false;
    AddBlankLine(line_.begin);
  }
  // [//]: # (This is a comment.)
  if (!(*match)[2].empty() && line_.column < 4 && target != "#" && target != "<>") {
    mask_.definition_titles.push_back({(*match)[2], Value::Notation::kTitle});
  }
  return true;
}

}  // namespace xiyi::markup::markdown

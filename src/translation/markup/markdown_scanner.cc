#include "translation/markup/markdown_scanner.h"

#include <algorithm>

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::markup::markdown {
namespace {

constexpr size_t kIndent = 4;
constexpr size_t kMostTerms = 8;
constexpr size_t kRereadsPerByte = 64;
constexpr size_t kLeastRereads = size_t{16} << 20;

}  // namespace

Mask MaskExtensions(std::string_view source, size_t start, bool mdx) {
  Mask mask(source, start);
  Scanner(mask, mdx).Scan(start);
  mask.Finish();
  return mask;
}

Scanner::Scanner(Mask& mask, bool mdx)
    : mask_(mask),
      source_(mask.source()),
      mdx_(mdx),
      spare_bytes_(kLeastRereads + kRereadsPerByte * source_.size()) {}

void Scanner::Scan(size_t start) {
  for (size_t at = start; at < source_.size(); at = NextLine(line_.end)) {
    ParseBudget::Step();
    line_ = LineAt(at, kAbsent);
    ReadMarkers();
    const bool blank = line_.content == line_.end;
    const size_t first_mark = mask_.marks.size();
    in_table_ &= !blank && !line_.item;
    const size_t block_end = blank || ReadTableRule() ? line_.end : ReadBlock();
    if (blank || block_end != 0) {
      line_.end = block_end;
      term_ends_.clear();
    } else {
      line_.end = ReadSpans(line_.content);
      SettleStatements(first_mark);
      if (in_table_) EndSentenceAt(line_.end);
      if (term_ends_.size() == kMostTerms) term_ends_.erase(term_ends_.begin());
      term_ends_.push_back(line_.end);
    }
    after_definition_ = !blank && block_end == 0 && ReadDefinition();
    after_blank_ = blank;
  }
}

size_t Scanner::SkipBlanks(size_t at) const {
  return std::min(source_.find_first_not_of(" \t", at), source_.size());
}

bool Scanner::EndsLine(size_t at) const { return IsAmong(At(SkipBlanks(at)), U"\r\n"); }

size_t Scanner::LineEnd(size_t at) const {
  while (at < source_.size() && source_[at] != '\n' && source_[at] != '\r') ++at;
  return at;
}

size_t Scanner::NextLine(size_t end) const {
  return std::min(end + (Has(end, "\r\n") ? 2 : 1), source_.size());
}

Scanner::Line Scanner::LineAt(size_t begin, size_t quotes) const {
  Line line{.begin = begin, .quoted = begin, .content = SkipBlanks(begin), .end = LineEnd(begin)};
  while (line.quotes < quotes && At(line.content) == '>') {
    ++line.quotes;
    line.quoted = line.content + 1 + (At(line.content + 1) == ' ');
    line.content = SkipBlanks(line.quoted);
  }
  line.column = ColumnAfter({line.quoted, line.content}, 0);
  return line;
}

size_t Scanner::ColumnAfter(Span bytes, size_t column) const {
  for (const char byte : bytes.In(source_)) column += byte == '\t' ? kIndent - column % kIndent : 1;
  return column;
}

void Scanner::Spend(size_t bytes) {
  ParseBudget::Step(bytes / 64 + 1);
  if (bytes > spare_bytes_) {
    Fail(ErrorCode::kLimitExceeded,
         "the Markdown has too many tags, braces or formulas that are never closed");
  }
  spare_bytes_ -= bytes;
}

size_t Scanner::Find(const std::string& needle, size_t from) {
  const auto [entry, is_new] = searches_.try_emplace(needle);
  Span& search = entry->second;
  if (is_new) ParseBudget::Charge(sizeof(*entry) + needle.size());
  if (is_new || from < search.begin || from > search.end) {
    search = {from, source_.find(needle, from)};
    // A search is that much faster than a scan.
    Spend((std::min(search.end, source_.size()) - std::min(from, source_.size())) / 16);
  }
  return search.end;
}

size_t Scanner::FindInParagraph(std::string_view needle, size_t from) {
  const size_t found = Find(std::string(needle), from);
  if (found == kAbsent || found <= line_.end) return found;
  for (size_t end = std::max(line_.end, from); end < found;) {
    const Line next = LineAt(NextLine(LineEnd(end)), line_.quotes);
    Spend(next.end - end);
    if (next.begin > found) break;
    if (next.content == next.end || Has(next.content, "```") || Has(next.content, "~~~")) {
      return kAbsent;
    }
    end = next.end;
  }
  return found;
}

// Those of lists, definitions and footnotes, and of the quotes within them.
void Scanner::ReadMarkers() {
  static const Pattern marker(
      R"((?:([-+*]|\d{1,3}[.)])[ \t]++|(:)[ \t]++(?=.)|(\[\^[^\[\]]{1,200}+\]:)[ \t]*+|(>) ?))");
  // The markers of PyMdown's and Pandoc's lists, such as "a)" and "iv.".
  static const Pattern lettered(R"((?:[a-z#]|[ivx]{2,4})[.)] |(?:[A-Z]|[IVX]{2,4})[.)]  )");
  static const Pattern task(R"(\[[ xX]\](?=[ \t]|$))");
  if (Flat() && line_.column >= kIndent && line_.content < line_.end) {
    const Span indentation{line_.quoted, line_.content};
    mask_.Rewrite(indentation, std::string(std::min(indentation.size(), kIndent - 1), ' '));
  }
  while (IsAmong(At(line_.content), U"-+*0123456789:[>")) {
    const auto match = marker.At(source_, {line_.content, line_.end});
    if (!match) break;
    const auto& [whole, list, definition, footnote, quote, unused] = *match;
    size_t column = ColumnAfter(whole, line_.column);
    line_.content = SkipBlanks(whole.end);
    if (!quote.empty()) {
      ++line_.quotes;
      line_.quoted = whole.end;
      line_.column = ColumnAfter({whole.end, line_.content}, 0);
      continue;
    }
    mask_.Divide(whole);
    if (!definition.empty()) {
      for (const size_t end : term_ends_) EndSentenceAt(end);
    }
    // Python-Markdown indents an item's later blocks by four, however wide its marker is.
    const size_t stop = (line_.column / kIndent + 1) * kIndent;
    const bool wide = column > stop && stop - line_.column > 1 && !line_.item && !Flat() &&
                      whole.end - list.end <= kIndent && whole.end < line_.end;
    if (list.empty() || wide) {
      MakeItem(whole, line_.column);
      column = std::min(column, stop);
    }
    line_.column = column;
    line_.item = true;
    term_ends_.clear();
  }
  if (const auto match = lettered.At(source_, {line_.content, line_.end})) {
    mask_.Divide((*match)[0]);
  }
  if (!line_.item || At(line_.content) != '[') return;
  if (const auto box = task.At(source_, {line_.content, line_.end})) {
    line_.content = SkipBlanks(mask_.Hide((*box)[0]));
  }
}

// Shows the parser a list's item, whose content is at the next tab stop or before it.
void Scanner::MakeItem(Span marker, size_t column) {
  const size_t width = std::min(std::max<size_t>(kIndent - column % kIndent, 2), marker.size());
  std::string item = "-" + std::string(width - 1, ' ');
  // An empty item could not interrupt a paragraph.
  if (EndsLine(marker.end) && width < marker.size()) item += '#';
  mask_.Divide(marker);
  mask_.Rewrite(marker, std::move(item));
}

// What keeps another line in the containers that this one has opened before `end`.
std::string Scanner::Indentation(size_t end) const {
  std::string indentation(Span{line_.begin, end}.In(source_));
  std::ranges::replace_if(indentation, [](char byte) { return byte != '>' && byte != '\t'; }, ' ');
  return indentation;
}

// `at` is the beginning of a line.
void Scanner::AddBlankLine(size_t at) {
  if (at < source_.size()) mask_.Rewrite({at, at}, Indentation(line_.quoted) + " \n");
}

void Scanner::EndSentenceAt(size_t line_end) { mask_.Divide({line_end, NextLine(line_end)}); }

// Takes the tags of a line that has nothing else, or that one element fills, out of the sentence.
void Scanner::SettleStatements(size_t first_mark) {
  BudgetVector<Mark>& marks = mask_.marks;
  const std::span<const Mark> own = std::span(marks).subspan(first_mark);
  if (own.empty()) return;
  const std::string_view line = Span{line_.content, line_.end}.In(mask_.masked());
  if (line.find_first_not_of(" \t\2\3") == kAbsent && std::ranges::all_of(own, &Mark::statement)) {
    for (const Mark& mark : own) mask_.Hide(mark.span);
    marks.resize(first_mark);
    return;
  }
  const Mark& first = own.front();
  const Mark& last = own.back();
  const bool component = !first.element || (!first.name.empty() && !IsLowerCase(first.name[0]));
  if (first.statement && component && first.kind == Kind::kOpen && last.kind == Kind::kClose &&
      first.name == last.name && first.span.begin == line_.content && EndsLine(last.span.end) &&
      std::ranges::count(own, first.name, &Mark::name) == 2) {
    mask_.Hide(first.span);
    mask_.Hide(last.span);
    marks.pop_back();
    marks.erase(marks.begin() + static_cast<ptrdiff_t>(first_mark));
  }
}

}  // namespace xiyi::markup::markdown

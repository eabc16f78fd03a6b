#include "translation/markup/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.h"
#include "translation/markup/budget.h"

namespace xiyi::markup {
namespace {

const pcre2_code* CompileExpression(std::string_view pattern, uint32_t options) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  const pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                    options | PCRE2_DOLLAR_ENDONLY, &error, &offset, nullptr);
  if (code == nullptr) Fail(ErrorCode::kInternal, "PCRE2's error {} at {}", error, offset);
  return code;
}

}  // namespace

// Without the last option, each try would first search ahead for a byte that the match needs.
Pattern::Pattern(std::string_view pattern)
    : code_(CompileExpression(pattern, PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE)) {}

std::optional<Pattern::Match> Pattern::At(std::string_view bytes, text::Span within) const {
  Match match;
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(match.size(), nullptr), pcre2_match_data_free);
  if (data == nullptr) throw std::bad_alloc();
  ParseBudget::Step();
  const int count =
      pcre2_match(code_, reinterpret_cast<PCRE2_SPTR>(bytes.data()),
                  std::min(within.end, bytes.size()), within.begin, 0, data.get(), nullptr);
  if (count <= 0) return std::nullopt;
  const PCRE2_SIZE* found = pcre2_get_ovector_pointer(data.get());
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    if (found[2 * i] != PCRE2_UNSET) match[i] = {found[2 * i], found[2 * i + 1]};
  }
  return match;
}

SearchPattern::SearchPattern(std::string_view pattern)
    : code_(CompileExpression(pattern, PCRE2_EXTENDED)) {}

void SearchPattern::ForEach(std::string_view subject, const Found& found) const {
  if (subject.empty()) return;
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (match == nullptr) throw std::bad_alloc();
  for (size_t from = 0; from < subject.size();) {
    const int result = pcre2_match(code_, reinterpret_cast<PCRE2_SPTR>(subject.data()),
                                   subject.size(), from, PCRE2_NOTEMPTY, match.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) return;
    if (result < 0) Fail(ErrorCode::kLimitExceeded, "a message has too much syntax to be read");
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    const auto* mark = reinterpret_cast<const char*>(pcre2_get_mark(match.get()));
    from = ends[1];
    found({ends[0], ends[1]}, mark == nullptr ? "" : mark);
  }
}

bool SearchPattern::IsIn(std::string_view subject) const {
  bool any = false;
  ForEach(subject, [&](text::Span /*span*/, std::string_view /*mark*/) { any = true; });
  return any;
}

}  // namespace xiyi::markup

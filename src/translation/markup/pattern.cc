#include "translation/markup/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>
#include <new>

#include "translation/markup/budget.h"

namespace xiyi::markup {

Pattern::Pattern(std::string_view pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  // Without the last option, each try would first search ahead for a byte that the match needs.
  code_ = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                        PCRE2_ANCHORED | PCRE2_DOLLAR_ENDONLY | PCRE2_NO_START_OPTIMIZE, &error,
                        &offset, nullptr);
  if (code_ == nullptr) throw std::bad_alloc();
}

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

}  // namespace xiyi::markup

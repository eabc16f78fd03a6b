#include "translation/formats/messages/byte_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <memory>
#include <new>

#include "base/error.h"

namespace xiyi::formats {

BytePattern::BytePattern(std::string_view pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_ = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                        PCRE2_EXTENDED | PCRE2_DOLLAR_ENDONLY, &error, &offset, nullptr);
  if (code_ == nullptr) Fail(ErrorCode::kInternal, "PCRE2's error {} at {}", error, offset);
}

void BytePattern::ForEach(std::string_view subject, const Found& found) const {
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

bool BytePattern::IsIn(std::string_view subject) const {
  bool any = false;
  ForEach(subject, [&](text::Span /*span*/, std::string_view /*mark*/) { any = true; });
  return any;
}

}  // namespace xiyi::formats

#include "analysis/task/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string>

#include "analysis/task/words/lists.h"
#include "base/error.h"

namespace xiyi::task {
namespace {

// How far back a suffix is looked for, so that dropping suffixes one by one stays linear.
constexpr size_t kMaxSuffixBytes = 160;
constexpr std::string_view kOutsideWord = R"((?!(?<=\w)\w|(?<=[a-z])-[a-z]|(?<=[a-z]-)[a-z]))";

std::string Expand(std::string_view source) {
  std::string expanded;
  for (size_t open = source.find('{'); open != std::string_view::npos; open = source.find('{')) {
    const size_t close = source.find('}', open);
    const std::string_view name = source.substr(open + 1, close - open - 1);
    const auto* list = std::ranges::find(words::kLists, name, &words::List::name);
    if (list != std::end(words::kLists)) {
      expanded.append(source.substr(0, open)).append("(?:" + Expand(list->words) + ")");
    } else if (name.front() >= '0' && name.front() <= '9') {
      expanded.append(source.substr(0, close + 1));
    } else {
      Fail(ErrorCode::kInternal, "there is no word list named {}", name);
    }
    source.remove_prefix(close + 1);
  }
  return expanded.append(source);
}

pcre2_code* Compile(std::string_view source) {
  const std::string whole = Formatted("{0}(?:{1}){0}", kOutsideWord, Expand(source));
  int error = 0;
  size_t offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(whole.data()), whole.size(),
                    PCRE2_UTF | PCRE2_NO_UTF_CHECK | PCRE2_NO_AUTO_CAPTURE | PCRE2_DUPNAMES |
                        PCRE2_DOLLAR_ENDONLY | PCRE2_NO_AUTO_POSSESS,
                    &error, &offset, nullptr);
  if (code == nullptr) Fail(ErrorCode::kInternal, "PCRE2 error {} in the rule {}", error, source);
  return code;
}

pcre2_match_data* MatchData() {
  using Owner = std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)>;
  thread_local Owner data(nullptr, pcre2_match_data_free);
  if (data == nullptr) data.reset(pcre2_match_data_create(1, nullptr));
  if (data == nullptr) throw std::bad_alloc();
  return data.get();
}

}  // namespace

std::optional<text::Span> Pattern::Match(std::string_view subject, Anchor anchor,
                                         size_t from) const {
  if (from >= subject.size()) return std::nullopt;
  std::call_once(once_, [this] { code_ = Compile(source_); });

  uint32_t options = PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY;
  if (anchor == Anchor::kStart || anchor == Anchor::kBoth) options |= PCRE2_ANCHORED;
  if (anchor == Anchor::kEnd || anchor == Anchor::kBoth) options |= PCRE2_ENDANCHORED;
  if (anchor == Anchor::kEnd && subject.size() - from > kMaxSuffixBytes) {
    from = subject.size() - kMaxSuffixBytes;
    while ((static_cast<unsigned char>(subject[from]) & 0xC0) == 0x80) ++from;
  }
  pcre2_match_data* data = MatchData();
  const int status = pcre2_match(code_, reinterpret_cast<PCRE2_SPTR>(subject.data()),
                                 subject.size(), from, options, data, nullptr);
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) Fail(ErrorCode::kInternal, "PCRE2 error {} in the rule {}", status, source_);
  const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data);
  return text::Span{offsets[0], offsets[1]};
}

}  // namespace xiyi::task

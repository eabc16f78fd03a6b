// A user's regular expression, held to linear time.
//
// PCRE2's own match limit starts again at each position and does not count what a repeat scans.
// So a callout before each item charges one budget for the whole text, and the few constructs
// that can work without reaching a callout are refused. RE2 would add 40 libraries to every start,
// and takes quadratic time to find all matches of some patterns.

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <charconv>
#include <cstdint>
#include <new>

#include "analysis/identifiers/characters.h"
#include "analysis/identifiers/user_forms.h"
#include "base/error.h"

namespace xiyi::analysis::identifiers {
namespace {

// A step is a byte scanned.
constexpr size_t kStepsForAnItem = 4;
constexpr size_t kStepsForAByte = 1'000;
constexpr size_t kStepsForAnyText = 4'000'000;
constexpr size_t kMostCompiledBytes = 32 << 10;
constexpr uint32_t kMostHeapKibibytes = 8 << 10;
constexpr uint32_t kMostLookbehind = 255;

template <typename T>
std::unique_ptr<T, void (*)(T*)> Owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

// Valid UTF-8 with full-width letters and digits in ASCII. Punctuation stays, since a pattern may
// name it. `offsets` gets the place in `text` of each byte, and of the end.
std::string WithAsciiAlphanumerics(std::string_view text, std::vector<size_t>& offsets) {
  std::string folded;
  folded.reserve(text.size());
  offsets.reserve(text.size() + 1);
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    const char32_t half = HalfWidth(character.code);
    text::AppendUtf8(IsAlphanumeric(half) ? half : character.code, folded);
    offsets.resize(folded.size(), at);
    at += character.size;
  }
  offsets.push_back(text.size());
  return folded;
}

class UserPattern final : public UserForm {
 public:
  explicit UserPattern(std::string_view pattern) {
    std::vector<size_t> offsets;
    source_ = WithAsciiAlphanumerics(pattern, offsets);
    const auto context = Owned(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
    pcre2_set_max_pattern_compiled_length(context.get(), kMostCompiledBytes);
    // \u4e00 is how most people write a Chinese character.
    pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX * HasUnicodeEscape());
    int error = 0;
    size_t offset = 0;
    code_.reset(pcre2_compile(
        reinterpret_cast<PCRE2_SPTR>(source_.data()), source_.size(),
        PCRE2_UTF | PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE | PCRE2_NEVER_BACKSLASH_C, &error,
        &offset, context.get()));
    if (code_ == nullptr) {
      PCRE2_UCHAR reason[200] = {};
      pcre2_get_error_message(error, reason, sizeof reason);
      Invalid("the pattern is not valid after {} characters: {}",
              text::CountCodePoints(std::string_view(source_).substr(0, offset)),
              reinterpret_cast<const char*>(reason));
    }
    if (Info(PCRE2_INFO_BACKREFMAX) > 0) Invalid("a pattern cannot refer back to a group");
    if (Info(PCRE2_INFO_MAXLOOKBEHIND) > kMostLookbehind) {
      Invalid("a pattern can look behind by at most {} characters", kMostLookbehind);
    }
    steps_.resize(source_.size() + 1, kStepsForAnItem);
    if (pcre2_callout_enumerate(code_.get(), PriceItem, this) != 0) {
      Invalid(R"(a pattern cannot use \X, \K, recursion or (*…))");
    }
  }

  std::vector<Identifier> Find(std::string_view text) const override {
    std::vector<size_t> offsets;
    const std::string subject = WithAsciiAlphanumerics(text, offsets);
    Budget budget{steps_.data(), kStepsForAnyText + kStepsForAByte * subject.size()};
    const auto context = Owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    pcre2_set_callout(context.get(), Charge, &budget);
    pcre2_set_heap_limit(context.get(), kMostHeapKibibytes);
    const auto data = Owned(pcre2_match_data_create(2, nullptr), pcre2_match_data_free);
    const PCRE2_SIZE* match = pcre2_get_ovector_pointer(data.get());

    std::vector<Identifier> found;
    for (size_t at = 0; at < subject.size(); at = match[1]) {
      const int groups =
          pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(subject.data()), subject.size(), at,
                      PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, data.get(), context.get());
      if (groups == PCRE2_ERROR_NOMATCH) break;
      if (groups < 0) {
        Fail(ErrorCode::kLimitExceeded,
             "the pattern {} needs too much time or memory on this text; give its repeats upper "
             "bounds, and put none inside another",
             source_);
      }
      const PCRE2_SIZE* value = groups != 1 && match[2] != PCRE2_UNSET ? match + 2 : match;
      found.push_back(
          {{offsets[match[0]], offsets[match[1]]}, subject.substr(value[0], value[1] - value[0])});
    }
    return found;
  }

 private:
  struct Budget {
    const size_t* steps;
    size_t left;
    size_t position = 0;
  };

  static int Charge(pcre2_callout_block* block, void* data) {
    Budget& budget = *static_cast<Budget*>(data);
    const size_t now = block->current_position;
    const size_t steps = budget.steps[block->pattern_position] + std::max(now, budget.position) -
                         std::min(now, budget.position);
    if (steps > budget.left) return PCRE2_ERROR_CALLOUT;
    budget.left -= steps;
    budget.position = now;
    return 0;
  }

  // a{500} may scan 499 characters and fail, with no callout to show how far it went.
  static int PriceItem(pcre2_callout_enumerate_block* block, void* data) {
    UserPattern& self = *static_cast<UserPattern*>(data);
    const std::string_view item =
        std::string_view(self.source_).substr(block->pattern_position, block->next_item_length);
    for (const std::string_view start : {"\\X", "\\K", "\\g", "(*", "(?R", "(?&", "(?P>", "(?+"}) {
      if (item.starts_with(start)) return 1;
    }
    if (item.starts_with("(?") && item.size() > 3 && IsDigit(item[item[2] == '-' ? 3 : 2]))
      return 1;
    size_t most = 0;
    for (size_t at = item.find('{'); at != item.npos; at = item.find('{', at + 1)) {
      const size_t digits = std::min(item.find_first_not_of(" \t", at + 1), item.size());
      uint16_t count = 0;
      if (at > 1 && item[at - 2] == '\\' && Among(item[at - 1], U"xou")) continue;
      std::from_chars(item.data() + digits, item.data() + item.size(), count);
      most = std::max<size_t>(most, count);
    }
    self.steps_[block->pattern_position] = kStepsForAnItem + most;
    return 0;
  }

  // PCRE2 reads \x{…} or \u…, but not both.
  bool HasUnicodeEscape() const { return source_.find("\\u") != std::string::npos; }

  uint32_t Info(uint32_t what) const {
    uint32_t answer = 0;
    pcre2_pattern_info(code_.get(), what, &answer);
    return answer;
  }

  std::string source_;
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_{nullptr, pcre2_code_free};
  std::vector<size_t> steps_;  // To try the item that starts at each byte of the source.
};

}  // namespace

std::shared_ptr<const UserForm> CompilePattern(std::string_view pattern) {
  return std::make_shared<const UserPattern>(pattern);
}

}  // namespace xiyi::analysis::identifiers

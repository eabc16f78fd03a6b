#include "translation/formats/subtitles/gaps.h"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::subtitles {
namespace {

using markup::IsAmong;

// No line ends with the first kind or begins with the second.
constexpr std::u32string_view kOpeningSigns = U"([«‹¿¡“‘（【《〈「『";
constexpr std::u32string_view kClosingSigns = U")]»›!?:;,%”）】》〉」』，。、；：！？ー々";
constexpr std::u32string_view kQuotes = U"\"'”’»«›)]）】》〉」』";

size_t ColumnsOf(char32_t code) {
  if (code < 0x300) return 1;
  const auto point = static_cast<UChar32>(code);
  if ((U_GET_GC_MASK(point) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int32_t width = u_getIntPropertyValue(point, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

bool IsBreakingSpace(char32_t code) {
  return text::IsSpace(code) && !IsAmong(code, U"\u00A0\u2007\u202F");
}

// Asks ICU's dictionaries, but only of a text that needs them.
class WordBoundaries {
 public:
  explicit WordBoundaries(std::string_view words) : words_(words) {}

  // Offsets must not decrease.
  bool Has(size_t offset) {
    if (breaks_.isNull()) Open();
    while (next_ != UBRK_DONE && static_cast<size_t>(next_) < offset) {
      next_ = ubrk_next(breaks_.getAlias());
    }
    return static_cast<size_t>(next_) == offset;
  }

 private:
  void Open() {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUTextPointer characters(
        utext_openUTF8(nullptr, words_.data(), static_cast<int64_t>(words_.size()), &status));
    breaks_.adoptInstead(ubrk_open(UBRK_WORD, "", nullptr, 0, &status));
    if (U_SUCCESS(status)) ubrk_setUText(breaks_.getAlias(), characters.getAlias(), &status);
    if (U_FAILURE(status)) Fail(ErrorCode::kInternal, "ICU failed: {}", u_errorName(status));
  }

  std::string_view words_;
  icu::LocalUBreakIteratorPointer breaks_;
  int32_t next_ = 0;
};

Gap::Kind KindAfter(char32_t sign, char32_t next, bool spaced) {
  if (IsAmong(sign, U"。！？؟۔।")) return Gap::kSentence;
  if (IsAmong(sign, U".!?")) return markup::IsLowerCase(next) ? Gap::kClause : Gap::kSentence;
  if (IsAmong(sign, U",;:…—–，、；：،؛")) return Gap::kClause;
  // Thai ends a clause with a space, and so do Chinese subtitles.
  return spaced && IsUnspaced(sign) && IsUnspaced(next) ? Gap::kClause : Gap::kWord;
}

// Calls `visit` with the gap before each character but the first, and the characters beside it.
template <typename Visit>
void ForEachGap(std::string_view words, const Visit& visit) {
  char32_t previous = 0;
  size_t previous_end = 0;
  size_t size = 0;
  for (size_t at = 0; at < words.size();) {
    const text::Character character = text::Decode(words, at);
    if (!IsBreakingSpace(character.code)) {
      visit(Gap{{previous_end, at}, size}, previous, character.code);
      previous = character.code;
      previous_end = at + character.size;
      size += ColumnsOf(character.code);
    }
    at += character.size;
  }
}

}  // namespace

bool IsUnspaced(char32_t code) {
  return markup::IsSpaceless(code) ||
         (code >= 0xE00 && u_getIntPropertyValue(static_cast<UChar32>(code), UCHAR_LINE_BREAK) ==
                               U_LB_COMPLEX_CONTEXT) ||
         (code >= 0xF00 && code <= 0xFFF);  // Tibetan.
}

size_t SizeOf(std::string_view words) {
  size_t size = 0;
  ForEachGap(words, [&](const Gap&, char32_t, char32_t code) { size += ColumnsOf(code); });
  return size;
}

size_t WidthOf(std::string_view words) { return SizeOf(words) + std::ranges::count(words, ' '); }

std::vector<Gap> GapsBetweenWords(std::string_view words) {
  std::vector<Gap> gaps;
  WordBoundaries boundaries(words);
  bool has_word = false;  // Since the last gap.
  char32_t sign = 0;      // The last character that is no closing quote.
  ForEachGap(words, [&](Gap gap, char32_t previous, char32_t next) {
    const bool spaced = !gap.span.empty();
    const bool allowed =
        previous != 0 && !IsAmong(previous, kOpeningSigns) && !IsAmong(next, kClosingSigns) &&
        (spaced || ((IsUnspaced(previous) || IsUnspaced(next)) &&
                    (markup::IsWordCharacter(next) || IsAmong(next, kOpeningSigns)) &&
                    // An ellipsis after a space stays with the words that it leads.
                    (has_word || !IsAmong(previous, U".…")) &&
                    // A number stays with its measure word.
                    !markup::IsAsciiDigit(previous) && boundaries.Has(gap.span.end)));
    if (allowed && (has_word || !gaps.empty())) {
      gap.kind = KindAfter(sign, next, spaced);
      if (!has_word) {
        gap.kind = std::min(gap.kind, gaps.back().kind);
        gaps.pop_back();
      }
      gaps.push_back(gap);
      has_word = false;
    }
    has_word |= markup::IsWordCharacter(next);
    if (!IsAmong(next, kQuotes)) sign = next;
  });
  if (!has_word && !gaps.empty()) gaps.pop_back();
  return gaps;
}

std::vector<Gap> GapsBetweenCharacters(std::string_view words) {
  std::vector<Gap> gaps;
  ForEachGap(words, [&](const Gap& gap, char32_t previous, char32_t next) {
    if (previous != 0 && (!gap.span.empty() || !markup::Cling(previous, next))) gaps.push_back(gap);
  });
  return gaps;
}

std::vector<Gap> ChooseGaps(std::span<const Gap> gaps, size_t size, std::span<const size_t> shares,
                            double reach) {
  if (gaps.size() < shares.size()) return {gaps.begin(), gaps.end()};
  const double scale =
      static_cast<double>(size) / std::max(1.0, std::accumulate(shares.begin(), shares.end(), 0.0));
  std::vector<Gap> chosen;
  chosen.reserve(shares.size());
  double aim = 0;
  size_t next = 0;
  for (size_t cut = 1; cut < shares.size(); ++cut) {
    aim += scale * static_cast<double>(shares[cut - 1]);
    const double step = reach * scale * static_cast<double>(std::min(shares[cut - 1], shares[cut]));
    size_t best = next;
    double least = HUGE_VAL;
    for (size_t i = next; i + shares.size() - cut <= gaps.size(); ++i) {
      const Gap& gap = gaps[i];
      const double distance = static_cast<double>(gap.size_before) - aim;
      if (distance > least) break;
      const double steps = (gap.kind == Gap::kWord ? 1.3 : 0) +
                           (gap.kind == Gap::kClause ? 0.3 : 0) + (gap.in_pair ? 1 : 0);
      const double cost = std::abs(distance) + steps * step;
      if (cost < least) best = i;
      least = std::min(least, cost);
    }
    chosen.push_back(gaps[best]);
    next = best + 1;
  }
  return chosen;
}

}  // namespace xiyi::formats::subtitles

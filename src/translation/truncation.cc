#include "translation/truncation.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <set>

#include "translation/folding.h"
#include "translation/scripts.h"

namespace xiyi::translation {
namespace {

bool NamesDollars(std::u32string_view folded) {
  constexpr std::array<std::u32string_view, 12> kNames = {U"dollar", U"dolar", U"dólar", U"usd",
                                                          U"美元",   U"美金",  U"ドル",  U"달러",
                                                          U"доллар", U"долар", U"دولار", U"डॉलर"};
  return std::ranges::any_of(
      kNames, [&](std::u32string_view name) { return folded.find(name) != folded.npos; });
}

// One that has separators, as 1,000.50 has, counts once.
size_t CountNumbers(std::u32string_view text) {
  size_t count = 0;
  bool inside = false;
  for (const char32_t code : text) {
    const bool digit = u_isdigit(static_cast<UChar32>(code)) != 0;
    count += digit && !inside ? 1 : 0;
    inside = digit || (inside && (code == U',' || code == U'.'));
  }
  return count;
}

}  // namespace

bool StopsAtDollar(std::string_view answer, std::string_view source) {
  const std::u32string made = Folded(Normalised(answer));
  const std::u32string given = Folded(Normalised(source));
  const bool has_sign = source.find('$') != source.npos;
  if (made.empty() || made.find(U'$') != made.npos || NamesDollars(made)) return false;
  if (!has_sign && !NamesDollars(given)) return false;
  const size_t numbers = CountNumbers(given);
  if (numbers > 0 ? CountNumbers(made) >= numbers : !has_sign) return false;
  // The amount may have been put into words.
  const bool ended = u_hasBinaryProperty(static_cast<UChar32>(made.back()), UCHAR_S_TERM) != 0;
  return !ended || 4 * WeightOf(answer) < 3 * WeightOf(source);
}

bool IsFragment(std::string_view answer, std::string_view source) {
  constexpr size_t kLongSource = 150;
  constexpr size_t kMostShrinking = 12;
  // A source with fewer is laughter or the like, which a word may render.
  constexpr size_t kLeastDifferentCharacters = 16;
  if (answer.find('}') < answer.find('{') && source.find('}') == source.npos) return true;
  const size_t weight = WeightOf(source);
  if (weight < kLongSource || kMostShrinking * WeightOf(answer) >= weight) return false;
  const std::u32string characters = Normalised(source);
  return std::set(characters.begin(), characters.end()).size() >= kLeastDifferentCharacters;
}

}  // namespace xiyi::translation

#include "translation/formats/office/language.h"

#include <unicode/uchar.h>
#include <unicode/uloc.h>

#include <algorithm>
#include <array>

#include "base/text/unicode.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {

Language::Language(const std::string& target) {
  using Name = std::array<char, ULOC_FULLNAME_CAPACITY>;
  Name locale{};
  UErrorCode status = U_ZERO_ERROR;
  if (target.empty() || target == "und") return;
  uloc_addLikelySubtags(target.c_str(), locale.data(), locale.size() - 1, &status);
  const auto subtag = [&](const auto& get) {
    Name name{};
    get(locale.data(), name.data(), name.size() - 1, &status);
    return std::string(name.data());
  };
  const std::string letters = subtag(uloc_getScript);
  const std::string region = subtag(uloc_getCountry);
  const std::string language = subtag(uloc_getLanguage);
  if (U_FAILURE(status) != 0 || region.empty()) return;
  // Office knows Cantonese only as the Chinese of Hong Kong.
  tag = (language == "yue" ? "zh" : language) + '-' + region;
  right_to_left = uloc_isRightToLeft(locale.data()) != 0;
  if (markup::IsListed(letters, " Hans Hant Jpan Kore ")) {
    script = Script::kEastAsian;
  } else if (right_to_left ||
             markup::IsListed(letters,
                              " Beng Deva Gujr Guru Khmr Knda Laoo Mlym Mymr Orya Sinh Taml Telu"
                              " Thai Tibt ")) {
    script = Script::kComplex;
  }
}

bool HasRightToLeft(std::string_view words) {
  return std::ranges::any_of(SplitByDirection(words, false), &DirectedWords::right_to_left);
}

std::vector<DirectedWords> SplitByDirection(std::string_view words, bool paragraph_right_to_left) {
  std::vector<DirectedWords> split;
  size_t given = 0;
  const auto give = [&](size_t end, bool right_to_left) {
    if (end > given) split.push_back({words.substr(given, end - given), right_to_left});
    given = end;
  };
  // The end of the latest letter against the paragraph's direction, until one with it comes.
  size_t against = 0;
  for (size_t at = 0; at < words.size();) {
    const text::Character character = text::Decode(words, at);
    const UCharDirection direction = u_charDirection(static_cast<UChar32>(character.code));
    const bool leftwards = direction == U_RIGHT_TO_LEFT || direction == U_RIGHT_TO_LEFT_ARABIC;
    const bool letter = leftwards || direction == U_LEFT_TO_RIGHT;
    const bool follows = direction == U_EUROPEAN_NUMBER || direction == U_DIR_NON_SPACING_MARK;
    if (letter && leftwards == paragraph_right_to_left) {
      if (against > 0) give(against, !paragraph_right_to_left);
      against = 0;
    } else if (letter || (follows && against > 0)) {
      if (against == 0) give(at, paragraph_right_to_left);
      against = at + character.size;
    }
    at += character.size;
  }
  if (against > 0) give(against, !paragraph_right_to_left);
  give(words.size(), paragraph_right_to_left);
  return split;
}

}  // namespace xiyi::formats::office

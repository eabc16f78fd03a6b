#include "translation/folding.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::translation {
namespace {

bool IsPartOfSpacedWord(char32_t character) {
  const auto code = static_cast<UChar32>(character);
  if ((U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)) == 0) return false;
  const auto script = static_cast<UScriptCode>(u_getIntPropertyValue(code, UCHAR_SCRIPT));
  // Letters of no one script are such as the Japanese long-vowel sign.
  if (script == USCRIPT_COMMON) return u_isdigit(code) != 0;
  return uscript_breaksBetweenLetters(script) == 0 && script != USCRIPT_HANGUL &&
         script != USCRIPT_TIBETAN;
}

}  // namespace

std::u32string Normalised(std::string_view text) {
  if (text.size() > INT32_MAX) Fail(ErrorCode::kLimitExceeded, "the text is longer than 2 GiB");
  // Fetched once, since the thread sanitizer cannot see how ICU orders its own first use.
  static UErrorCode loading = U_ZERO_ERROR;
  static const icu::Normalizer2* const nfkc = icu::Normalizer2::getNFKCInstance(loading);
  UErrorCode status = loading;
  icu::UnicodeString units =
      icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
  if (U_SUCCESS(status)) units = nfkc->normalize(units, status);
  if (U_FAILURE(status)) Fail(ErrorCode::kInternal, "ICU failed: {}", u_errorName(status));

  std::u32string normalised;
  for (int32_t at = 0; at < units.length(); at = units.moveIndex32(at, 1)) {
    const auto code = static_cast<char32_t>(units.char32At(at));
    if (!text::IsSpace(code)) {
      normalised += code == U'’' ? U'\'' : code;
    } else if (!normalised.empty() && normalised.back() != U' ') {
      normalised += U' ';
    }
  }
  if (normalised.ends_with(U' ')) normalised.pop_back();
  return normalised;
}

std::u32string Folded(std::u32string text) {
  for (char32_t& code : text) {
    // Turkish İ has no simple folding.
    code = code == U'İ' ? U'i' : u_foldCase(static_cast<UChar32>(code), U_FOLD_CASE_DEFAULT);
  }
  return text;
}

bool AreJoined(char32_t before, char32_t after) {
  return IsPartOfSpacedWord(before) && IsPartOfSpacedWord(after);
}

}  // namespace xiyi::translation

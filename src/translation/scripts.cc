#include "translation/scripts.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text/unicode.h"
#include "translation/folding.h"

namespace xiyi::translation {
namespace {

// Languages that are also written in a second script.
constexpr std::array<std::pair<std::string_view, UScriptCode>, 8> kSecondScripts = {{
    {"sr", USCRIPT_LATIN},
    {"az", USCRIPT_CYRILLIC},
    {"uz", USCRIPT_CYRILLIC},
    {"tk", USCRIPT_CYRILLIC},
    {"tt", USCRIPT_LATIN},
    {"ku", USCRIPT_ARABIC},
    {"pa", USCRIPT_ARABIC},
    {"sd", USCRIPT_DEVANAGARI},
}};

// Not normalised, since the width of a punctuation mark tells whose it is.
std::u32string CodePointsOf(std::string_view text) {
  std::u32string codes;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    codes += character.code;
    at += character.size;
  }
  return codes;
}

bool Is(char32_t code, UProperty property) {
  return u_hasBinaryProperty(static_cast<UChar32>(code), property) != 0;
}

// USCRIPT_COMMON for all but letters.
UScriptCode ScriptOfLetter(char32_t code) {
  const int script = u_getIntPropertyValue(static_cast<UChar32>(code), UCHAR_SCRIPT);
  if (!Is(code, UCHAR_ALPHABETIC) || script == USCRIPT_INHERITED) return USCRIPT_COMMON;
  return static_cast<UScriptCode>(script);
}

bool IsWide(char32_t code) {
  const int width = u_getIntPropertyValue(static_cast<UChar32>(code), UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH;
}

size_t LetterWeight(char32_t code) {
  if (ScriptOfLetter(code) == USCRIPT_COMMON) return 0;
  return IsWide(code) && !Is(code, UCHAR_CASED) ? 3 : 1;
}

size_t SumOfWeights(std::u32string_view text) {
  size_t weight = 0;
  for (const char32_t code : text) weight += LetterWeight(code);
  return weight;
}

bool IsCaseless(char32_t code) { return LetterWeight(code) > 0 && !Is(code, UCHAR_CASED); }

// A wide mark ends Chinese or Japanese, and a narrow one the others.
bool EndsASentence(std::u32string_view text) {
  char32_t letter = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (LetterWeight(text[at]) > 0) letter = text[at];
    if (letter == 0 || !Is(text[at], UCHAR_S_TERM)) continue;
    const bool wide = IsWide(letter) && ScriptOfLetter(letter) != USCRIPT_HANGUL;
    const bool last = at + 1 == text.size() || LetterWeight(text[at + 1]) == 0;
    if (IsWide(text[at]) == wide && (wide || last)) return true;
  }
  return false;
}

// In scripts with capitals: mostly words in small letters, and unlike a command's.
bool IsCasedProse(std::u32string text) {
  const bool sentence = EndsASentence(text);
  std::ranges::replace_if(
      text, [](char32_t code) { return text::IsSpace(code) || IsCaseless(code) || IsWide(code); },
      U' ');
  size_t words = 0;
  size_t small = 0;
  size_t others = 0;
  bool unlike_command = sentence;
  for (const auto piece : std::views::split(text, U' ')) {
    std::u32string word(piece.begin(), piece.end());
    word.erase(0, word.find_first_not_of(U"(\"'“‘«¿¡"));
    word.erase(word.find_last_not_of(U")\"'”’».,:;!?…") + 1);
    if (word.find_first_of(U"=_{}[]<>|\\/(") != word.npos || word.starts_with(U'-')) {
      others += 2;
    } else if (SumOfWeights(word) > 0) {
      const auto is_capital = [](char32_t code) { return Is(code, UCHAR_UPPERCASE); };
      const bool name =
          std::ranges::any_of(word, is_capital) || word.find_first_of(U".0123456789") != word.npos;
      if (words++ == 0 && (is_capital(word[0]) || ScriptOfLetter(word[0]) != USCRIPT_LATIN)) {
        unlike_command = true;
      }
      if (word.size() == 1) continue;
      ++(name ? others : small);
    }
  }
  return words >= 3 && small >= 2 && small > others &&
         (unlike_command || (words >= 5 && ReadsAsProse(text)));
}

// Without capitals only its length tells prose from a name, or the mark after a whole answer.
bool IsProse(std::u32string_view text, bool alone) {
  constexpr size_t kLongerThanAName = 15;
  constexpr size_t kShortestSentence = 6;
  size_t caseless = 0;
  for (const char32_t code : text) caseless += IsCaseless(code) ? LetterWeight(code) : 0;
  return caseless >= (alone && EndsASentence(text) ? kShortestSentence : kLongerThanAName) ||
         IsCasedProse(std::u32string(text));
}

std::u32string WithoutQuotations(std::u32string text) {
  constexpr std::u32string_view kOpening = U"“„«「『《（(\"`";
  constexpr std::u32string_view kClosing = U"”“»」』》）)\"`";
  for (size_t at = 0; (at = text.find_first_of(kOpening, at)) != text.npos; ++at) {
    const size_t end = text.find(kClosing[kOpening.find(text[at])], at + 1);
    if (end != text.npos) text.replace(at, end + 1 - at, 1, U' ');
  }
  return text;
}

std::u32string WithoutTargets(std::u32string text, std::span<const Term> terms) {
  const std::u32string folded = Folded(text);
  for (const Term& term : terms) {
    const std::u32string target = Folded(CodePointsOf(term.target));
    for (size_t at = 0; (at = folded.find(target, at)) != folded.npos; at += target.size()) {
      text.replace(at, target.size(), target.size(), U' ');
    }
  }
  return text;
}

std::u32string LettersOf(std::u32string text) {
  std::erase_if(text, [](char32_t code) { return LetterWeight(code) == 0; });
  return text;
}

}  // namespace

size_t WeightOf(std::string_view text) { return SumOfWeights(CodePointsOf(text)); }

TargetScripts::TargetScripts(const Language& target, Generation generation) : code_(target.code) {
  const std::string name = ScriptOf(target);
  if (name == "Jpan") {
    scripts_ = {USCRIPT_HAN, USCRIPT_HIRAGANA, USCRIPT_KATAKANA};
  } else if (name == "Kore") {
    scripts_ = {USCRIPT_HANGUL};
  } else if (IsChinese(code_)) {
    scripts_ = {USCRIPT_HAN, USCRIPT_BOPOMOFO};
  } else {
    scripts_ = {static_cast<UScriptCode>(u_getPropertyValueEnum(UCHAR_SCRIPT, name.c_str()))};
  }
  for (const auto& [code, script] : kSecondScripts) {
    if (code == code_) scripts_.push_back(script);
  }
  // Only the third generation's prompts name the script of these.
  if (generation != Generation::k3 && (code_ == "kk" || code_ == "mn")) {
    scripts_.push_back(USCRIPT_CYRILLIC);
  }
}

bool TargetScripts::Include(UScriptCode script) const {
  return std::ranges::count(scripts_, script) > 0;
}

bool TargetScripts::AreMissedBy(std::string_view answer, std::string_view source,
                                std::span<const Term> terms) const {
  std::u32string text = WithoutTargets(CodePointsOf(answer), terms);
  std::u32string unquoted = WithoutQuotations(text);
  const bool other_han =
      HasCharactersOfAnotherLanguage(SumOfWeights(unquoted) > 0 ? unquoted : text, code_);
  const auto is_own = [&](char32_t code) {
    const UScriptCode script = ScriptOfLetter(code);
    return Include(script) && (!other_han || script != USCRIPT_HAN);
  };
  const bool alone = std::ranges::none_of(text, is_own);
  const size_t total = SumOfWeights(text);
  if (std::ranges::any_of(unquoted, is_own)) text = std::move(unquoted);

  const std::u32string source_letters = LettersOf(CodePointsOf(source));
  size_t foreign = 0;
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if(begin, text.end(), is_own);
    const std::u32string_view run(begin, end);
    begin = std::find_if_not(end, text.end(), is_own);
    if (!IsProse(run, alone)) continue;
    // A phrase that a sentence carries over from the source is a name or a citation.
    const std::u32string letters = LettersOf(std::u32string(run));
    const bool carried = !alone && !EndsASentence(run) && letters.size() < source_letters.size() &&
                         source_letters.find(letters) != letters.npos;
    if (!carried) foreign += SumOfWeights(run);
  }
  return foreign > 0 && 4 * foreign >= total;
}

bool TargetScripts::IsOtherLanguage(std::string_view text) const {
  return IsProse(CodePointsOf(text), true) && HasWordsOfAnotherLanguage(text, code_);
}

bool TargetScripts::BeginsWell(std::string_view beginning) const {
  constexpr size_t kLeastLetters = 5;
  size_t right = 0;
  size_t wrong = 0;
  for (const char32_t code : CodePointsOf(beginning)) {
    (Include(ScriptOfLetter(code)) || Is(code, UCHAR_UPPERCASE) ? right : wrong) +=
        LetterWeight(code);
  }
  return right >= kLeastLetters && right > wrong;
}

}  // namespace xiyi::translation

#include "translation/detection.h"

#include <unicode/uchar.h>
#include <unicode/uniset.h>
#include <unicode/ures.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>

#include "translation/common_words.h"
#include "translation/folding.h"
#include "translation/languages.h"

// ICU tells a letter's script and a language's alphabet. Its n-gram detector is not used: that is
// in libicui18n, with which a program built by an older compiler could not load libxiyi.
namespace xiyi {
namespace {

using translation::Generation;

constexpr size_t kSampleBytes = 16384;
// A Chinese, Japanese or Korean character says about as much as this many letters.
constexpr size_t kCharacterWeight = 3;

UScriptCode ScriptOfCode(char32_t code) {
  return static_cast<UScriptCode>(u_getIntPropertyValue(static_cast<UChar32>(code), UCHAR_SCRIPT));
}

size_t CountInScript(std::u32string_view text, UScriptCode script) {
  return static_cast<size_t>(std::ranges::count(text, script, ScriptOfCode));
}

// Chinese, Japanese and Korean borrow from one another's scripts, so those count as one.
UScriptCode Merged(int script) {
  switch (script) {
    case USCRIPT_SIMPLIFIED_HAN:
    case USCRIPT_TRADITIONAL_HAN:
    case USCRIPT_JAPANESE:
    case USCRIPT_HIRAGANA:
    case USCRIPT_KATAKANA:
    case USCRIPT_KOREAN:
    case USCRIPT_HANGUL:
      return USCRIPT_HAN;
    default:
      return static_cast<UScriptCode>(script);
  }
}

UScriptCode MergedScriptOf(const Language& language) {
  return Merged(u_getPropertyValueEnum(UCHAR_SCRIPT, translation::ScriptOf(language).c_str()));
}

// The letters that ICU lists for a locale, with the rarer ones.
icu::UnicodeSet Exemplars(const char* locale) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUResourceBundlePointer bundle(ures_open(nullptr, locale, &status));
  icu::UnicodeSet letters;
  for (const char* key : {"ExemplarCharacters", "AuxExemplarCharacters"}) {
    int32_t size = 0;
    const UChar* pattern = ures_getStringByKey(bundle.getAlias(), key, &size, &status);
    if (U_SUCCESS(status))
      letters.addAll(icu::UnicodeSet(icu::UnicodeString(pattern, size), status));
  }
  return letters;
}

// The simplified or traditional characters of `text` that "zh", "zh-Hant" or "ja" does not use.
size_t CountForeignHan(std::u32string_view text, std::string_view code) {
  static const icu::UnicodeSet kSimplified = Exemplars("zh");
  static const icu::UnicodeSet kTraditional = Exemplars("zh_Hant");
  static const icu::UnicodeSet kJapanese = Exemplars("ja");
  const icu::UnicodeSet& own = code == "ja" ? kJapanese : code == "zh" ? kSimplified : kTraditional;
  return static_cast<size_t>(std::ranges::count_if(text, [&](char32_t character) {
    const auto letter = static_cast<UChar32>(character);
    return !own.contains(letter) && (kSimplified.contains(letter) || kTraditional.contains(letter));
  }));
}

// The language that a script's `letters` identify, or nothing if several languages share it.
std::string LanguageOfScript(UScriptCode script, std::u32string_view letters) {
  if (script == USCRIPT_HAN) {
    const size_t hangul = CountInScript(letters, USCRIPT_HANGUL);
    const size_t kana =
        CountInScript(letters, USCRIPT_HIRAGANA) + CountInScript(letters, USCRIPT_KATAKANA);
    // Chinese may quote a Japanese or Korean name.
    if (4 * std::max(hangul, kana) >= letters.size()) return hangul > kana ? "ko" : "ja";
    return CountForeignHan(letters, "zh") > CountForeignHan(letters, "zh-Hant") ? "zh-Hant" : "zh";
  }
  static const auto kLanguages = [] {
    std::map<UScriptCode, std::string> languages;
    for (const Language& language : translation::LanguagesOf(Generation::k3)) {
      const auto [entry, first] = languages.emplace(MergedScriptOf(language), language.code);
      if (!first) entry->second.clear();
    }
    return languages;
  }();
  const auto found = kLanguages.find(script);
  return found == kLanguages.end() ? "" : found->second;
}

// The letters of `text` in each script, case-folded, with a space before each word but in Han.
std::map<UScriptCode, std::u32string> LettersByScript(std::string_view text) {
  std::map<UScriptCode, std::u32string> letters;
  UScriptCode previous = USCRIPT_COMMON;
  for (const char32_t letter : translation::Folded(translation::Normalised(text))) {
    const bool is_letter =
        (U_GET_GC_MASK(static_cast<UChar32>(letter)) & (U_GC_L_MASK | U_GC_M_MASK)) != 0;
    const UScriptCode script = is_letter ? Merged(ScriptOfCode(letter)) : USCRIPT_COMMON;
    if (script == USCRIPT_INHERITED) continue;
    if (script != USCRIPT_COMMON) {
      if (script != previous && script != USCRIPT_HAN) letters[script] += U' ';
      letters[script] += letter;
    }
    previous = script;
  }
  return letters;
}

// The codes of the languages that have `word` among their function words.
std::span<const std::string_view> UsersOf(const std::u32string& word) {
  static const auto kUsers = [] {
    std::unordered_map<std::u32string, std::vector<std::string_view>> users;
    for (const auto& [code, words] : translation::kCommonWords) {
      const std::u32string folded = translation::Folded(translation::Normalised(words));
      for (const auto one : std::views::split(folded, U' ')) {
        users[{one.begin(), one.end()}].push_back(code);
      }
    }
    return users;
  }();
  const auto found = kUsers.find(word);
  if (found == kUsers.end()) return {};
  return found->second;
}

}  // namespace

std::vector<DetectedLanguage> DetectLanguage(std::string_view text) {
  std::map<UScriptCode, std::u32string> scripts;
  for (size_t at = 0; scripts.empty() && at < text.size(); at += kSampleBytes) {
    scripts = LettersByScript(text.substr(at, kSampleBytes));
  }
  std::vector<DetectedLanguage> guesses;
  float total = 0;
  for (const auto& [script, letters] : scripts) {
    const auto count = static_cast<float>(letters.size() - std::ranges::count(letters, U' '));
    guesses.push_back({LanguageOfScript(script, letters),
                       script == USCRIPT_HAN ? kCharacterWeight * count : count});
    total += guesses.back().confidence;
  }
  for (DetectedLanguage& guess : guesses) guess.confidence /= total;
  std::ranges::stable_sort(guesses, std::greater(), &DetectedLanguage::confidence);
  // A name in another script does not identify the text around it.
  if (!guesses.empty() && guesses.front().code.empty()) return {};
  std::erase_if(guesses, [](const DetectedLanguage& guess) { return guess.code.empty(); });
  return guesses;
}

namespace translation {

bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code) {
  // Short lists do not tell these apart.
  constexpr std::array<std::string_view, 6> kRelatives = {" ms id ",    " da nb nn ", " cs sk ",
                                                          " sr hr sl ", " es gl pt ", " nl af "};
  if (std::ranges::count(kCommonWords, code, &CommonWords::code) == 0) return false;
  const std::u32string letters = LettersByScript(text)[MergedScriptOf(*FindLanguage(code))];
  std::vector<std::span<const std::string_view>> words;
  std::map<std::string_view, size_t> counts;
  for (const auto word : std::views::split(letters, U' ')) {
    words.push_back(UsersOf({word.begin(), word.end()}));
    for (const std::string_view user : words.back()) ++counts[user];
  }
  std::string other(code);
  size_t most = counts[code];
  for (const auto& [user, count] : counts) {
    if (count <= most) continue;
    other = user;
    most = count;
  }
  for (const std::string_view group : kRelatives) {
    if (group.find(' ' + other + ' ') != group.npos &&
        group.find(' ' + std::string(code) + ' ') != group.npos) {
      return false;
    }
  }
  size_t own_words = 0;
  size_t other_words = 0;
  for (const auto users : words) {
    const bool own = std::ranges::count(users, code) > 0;
    if (own != (std::ranges::count(users, other) > 0)) ++(own ? own_words : other_words);
  }
  return other_words >= 2 && other_words > 4 * own_words;
}

bool HasCharactersOfAnotherLanguage(std::u32string_view text, std::string_view code) {
  // Fewer may be a name's.
  constexpr size_t kLeastCharacters = 3;
  constexpr size_t kLeastHiragana = 4;
  const size_t han = CountInScript(text, USCRIPT_HAN);
  const size_t hiragana = CountInScript(text, USCRIPT_HIRAGANA);
  if (IsChinese(code) && hiragana >= kLeastHiragana && 2 * hiragana >= han) return true;
  if (code == "ja" ? hiragana + CountInScript(text, USCRIPT_KATAKANA) > 0
                   : code != "zh" && code != "zh-Hant") {
    return false;
  }
  const size_t foreign = CountForeignHan(text, code);
  return foreign >= kLeastCharacters && 5 * foreign >= han;
}

bool IsFunctionWord(const std::u32string& word) {
  return !UsersOf(word).empty() && ScriptOfCode(word.front()) == USCRIPT_LATIN;
}

}  // namespace translation

}  // namespace xiyi

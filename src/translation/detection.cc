#include <unicode/uchar.h>
#include <unicode/uniset.h>
#include <unicode/ures.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <span>

// CLD2's header needs <cstdio> before it.
#include <cld2/public/compact_lang_det.h>
#include <cld2/public/encodings.h>

#include "base/text/unicode.h"
#include "translation/folding.h"
#include "translation/scripts.h"

// ICU tells a letter's script and a language's alphabet. CLD2 tells apart the languages that share
// a script.
namespace xiyi {
namespace {

using translation::Generation;

constexpr size_t kSampleBytes = 16384;
// A Chinese, Japanese or Korean character says about as much as this many letters.
constexpr size_t kCharacterWeight = 3;

// The languages that share a script and are not in CLD2's smaller tables.
constexpr std::array<std::string_view, 16> kUnknownToCld2 = {
    "ug", "kk", "ps", "sd", "ckb", "tt", "ba", "mn-Cyrl",
    "as", "sa", "nn", "lb", "eo",  "tk", "so", "war"};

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

// The letters that ICU lists for a locale, with the rarer ones. Empty if ICU lacks the locale.
icu::UnicodeSet Exemplars(const char* locale) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUResourceBundlePointer bundle(ures_open(nullptr, locale, &status));
  icu::UnicodeSet letters;
  if (status == U_USING_DEFAULT_WARNING) return letters;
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

std::string LanguageOfHan(std::u32string_view letters) {
  const size_t hangul = CountInScript(letters, USCRIPT_HANGUL);
  const size_t kana =
      CountInScript(letters, USCRIPT_HIRAGANA) + CountInScript(letters, USCRIPT_KATAKANA);
  // Chinese may quote a Japanese or Korean name.
  if (4 * std::max(hangul, kana) >= letters.size()) return hangul > kana ? "ko" : "ja";
  return CountForeignHan(letters, "zh") > CountForeignHan(letters, "zh-Hant") ? "zh-Hant" : "zh";
}

// Their codes, with the commonest first.
std::span<const std::string> LanguagesIn(UScriptCode script) {
  static const auto kLanguages = [] {
    std::map<UScriptCode, std::vector<std::string>> languages;
    for (const Language& language : translation::LanguagesOf(Generation::k3)) {
      languages[MergedScriptOf(language)].push_back(language.code);
    }
    return languages;
  }();
  const auto found = kLanguages.find(script);
  if (found == kLanguages.end()) return {};
  return found->second;
}

// Empty for a language that no model translates.
std::string CodeOfCld2(CLD2::Language language) {
  switch (language) {
    case CLD2::KAZAKH:
      return "kk-Cyrl";
    case CLD2::MONGOLIAN:  // Its tables have this only in Latin letters.
      return "";
    case CLD2::JAVANESE:
      return "jv";
    // CLD2 often takes Croatian and Hindi for these, which are not listed.
    case CLD2::BOSNIAN:
      return "hr";
    case CLD2::BIHARI:
      return "hi";
    default:
      return translation::FindLanguage(CLD2::LanguageCode(language)).value_or(Language{}).code;
  }
}

struct Cld2Result {
  std::vector<DetectedLanguage> shares;  // Of the text. The largest is first.
  double score = 0;                      // Of the first, for each KiB of text.
  bool reliable = false;
};

// `words` come from LettersByScript, so CLD2 gets only well-formed letters. It favours the language
// `hint`, if that is not null.
Cld2Result RunCld2(std::u32string_view words, const char* hint, int flags = 0) {
  std::string bytes;
  for (const char32_t letter : words.substr(0, kSampleBytes)) text::AppendUtf8(letter, bytes);
  bytes += ' ';  // CLD2 looks at the character after a word.
  const CLD2::CLDHints hints{hint, nullptr, CLD2::UNKNOWN_ENCODING, CLD2::UNKNOWN_LANGUAGE};
  std::array<CLD2::Language, 3> languages{};
  std::array<int, 3> percents{};
  std::array<double, 3> scores{};
  int letter_bytes = 0;
  Cld2Result result;
  CLD2::ExtDetectLanguageSummary(bytes.data(), static_cast<int>(bytes.size()),
                                 /*is_plain_text=*/true, &hints, flags, languages.data(),
                                 percents.data(), scores.data(), nullptr, &letter_bytes,
                                 &result.reliable);
  for (size_t at = 0; at < languages.size(); ++at) {
    if (languages[at] == CLD2::UNKNOWN_LANGUAGE || percents[at] <= 0) continue;
    result.shares.push_back({CodeOfCld2(languages[at]), static_cast<float>(percents[at]) / 100});
  }
  result.score = scores[0];
  result.reliable = result.reliable && !result.shares.empty();
  return result;
}

size_t CountOutsideAlphabet(std::u32string_view words, const std::string& code) {
  const icu::UnicodeSet alphabet = Exemplars(code == "kk" ? "kk_Arab" : code.c_str());
  return static_cast<size_t>(std::ranges::count_if(words, [&](char32_t letter) {
    return letter != U' ' && !alphabet.contains(static_cast<UChar32>(letter));
  }));
}

// The language whose alphabet fits `words` much better than that of `guess`, or else nothing. This
// finds Uyghur and others that CLD2 lacks.
std::string LanguageOfAlphabet(UScriptCode script, std::u32string_view words,
                               const std::string& guess) {
  // Latin alphabets borrow too many letters from one another.
  if (script == USCRIPT_LATIN) return "";
  const size_t outside = CountOutsideAlphabet(words, guess);
  if (25 * outside < words.size()) return "";
  std::string best;
  size_t fewest = (outside + 3) / 4;
  for (const std::string& code : LanguagesIn(script)) {
    if (const size_t count = CountOutsideAlphabet(words, code); count < fewest) {
      best = code;
      fewest = count;
    }
  }
  return best;
}

// The languages of `words`, which are all in `script`. An empty code stands for an unknown one.
std::vector<DetectedLanguage> LanguagesOfWords(UScriptCode script, std::u32string_view words) {
  if (script == USCRIPT_HAN) return {{LanguageOfHan(words), 1}};
  const std::span<const std::string> candidates = LanguagesIn(script);
  if (candidates.empty()) return {{"", 1}};
  if (candidates.size() == 1) return {{candidates.front(), 1}};
  Cld2Result result = RunCld2(words, nullptr);
  if (!result.reliable) {
    result = RunCld2(words, candidates.front().c_str(), CLD2::kCLDFlagBestEffort);
    for (DetectedLanguage& guess : result.shares) guess.confidence /= 2;
  }
  if (result.shares.empty()) result.shares = {{"", 1}};
  const std::string& first = result.shares.front().code;
  const std::string other =
      LanguageOfAlphabet(script, words, first.empty() ? candidates[0] : first);
  if (!other.empty()) return {{other, 0.5F}};
  return result.shares;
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

}  // namespace

std::vector<DetectedLanguage> DetectLanguage(std::string_view text) {
  std::map<UScriptCode, std::u32string> scripts;
  for (size_t at = 0; scripts.empty() && at < text.size(); at += kSampleBytes) {
    scripts = LettersByScript(text.substr(at, kSampleBytes));
  }
  std::map<std::string, float> weights;
  float total = 0;
  for (const auto& [script, letters] : scripts) {
    const auto count = static_cast<float>(letters.size() - std::ranges::count(letters, U' '));
    const float weight = script == USCRIPT_HAN ? kCharacterWeight * count : count;
    total += weight;
    for (const auto& [code, share] : LanguagesOfWords(script, letters)) {
      weights[code] += share * weight;
    }
  }
  std::vector<DetectedLanguage> guesses;
  guesses.reserve(weights.size());
  for (const auto& [code, weight] : weights)
    guesses.push_back({code, std::min(weight / total, 1.F)});
  std::ranges::stable_sort(guesses, std::greater(), &DetectedLanguage::confidence);
  // A name in another script does not identify the text around it.
  if (!guesses.empty() && guesses.front().code.empty()) return {};
  std::erase_if(guesses, [](const DetectedLanguage& guess) { return guess.code.empty(); });
  return guesses;
}

namespace translation {

bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code) {
  // CLD2 confuses these in a sentence or two.
  constexpr std::array<std::string_view, 8> kRelatives = {
      " ms id jv su ", " da nb sv ", " cs sk sl hr sr ", " ru bg mk sr ",
      " es gl pt ",    " nl af ",    " tl ceb ",         " ga gd "};
  // English terms and keywords draw other languages' sentences towards English, with low scores.
  constexpr double kLeastEnglishScore = 900;
  constexpr float kLeastShare = 0.8F;
  const UScriptCode script = MergedScriptOf(*FindLanguage(code));
  if (script == USCRIPT_HAN || std::ranges::count(kUnknownToCld2, code) > 0) return false;
  const std::string own(code);
  const Cld2Result result =
      RunCld2(LettersByScript(text.substr(0, kSampleBytes))[script], own.c_str());
  if (!result.reliable) return false;
  const DetectedLanguage& other = result.shares.front();
  if (other.code.empty() || other.code == own || other.confidence < kLeastShare) return false;
  if (other.code == "en" && result.score < kLeastEnglishScore) return false;
  return std::ranges::none_of(kRelatives, [&](std::string_view group) {
    return group.find(' ' + other.code + ' ') != group.npos &&
           group.find(' ' + own + ' ') != group.npos;
  });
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

bool ReadsAsProse(std::u32string_view text) {
  // A command's words score lower, even when they are English.
  constexpr double kLeastScore = 1200;
  std::string bytes;
  for (const char32_t code : text.substr(0, kSampleBytes)) text::AppendUtf8(code, bytes);
  const Cld2Result result = RunCld2(LettersByScript(bytes)[USCRIPT_LATIN], nullptr);
  return result.reliable && result.score >= kLeastScore;
}

}  // namespace translation

}  // namespace xiyi

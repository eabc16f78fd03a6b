#include "translation/detection.h"

#include <unicode/uchar.h>
#include <unicode/uniset.h>
#include <unicode/ures.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>

#include "translation/common_words.h"
#include "translation/folding.h"
#include "translation/language_list.h"
#include "translation/languages.h"

// ICU tells a letter's script and a language's alphabet. Its n-gram detector is not used: that is
// in libicui18n, with which a program built by an older compiler could not load libxiyi.
namespace xiyi {
namespace {

using translation::Generation;

constexpr size_t kSampleBytes = 16384;
constexpr size_t kMostGuesses = 5;
constexpr double kLeastConfidence = 0.01;

// Scores are logarithms of odds.
constexpr double kFirstOfItsScript = 3;
constexpr double kEarlyLanguage = 1.5;
constexpr double kCommonWord = 3.5;
constexpr double kLoanLetter = -3;
constexpr double kForeignLetter = -6;

// A Chinese, Japanese or Korean character says about as much as this many letters.
constexpr size_t kCharacterWeight = 3;

struct Profile {
  std::string code;
  double prior = 0;
  icu::UnicodeSet alphabet{};
  icu::UnicodeSet loan_letters{};
};

// The languages that share a script.
struct Family {
  std::vector<Profile> profiles;
  std::unordered_map<std::u32string, std::vector<size_t>> users_of_word;
};

// What a text has in one script.
struct Sample {
  size_t weight = 0;
  std::map<char32_t, size_t> letters;
  std::vector<std::u32string> words;
};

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

// Empty if ICU lacks the language, where it would answer with the user's own.
icu::UnicodeSet Exemplars(const std::string& code, const char* key) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUResourceBundlePointer bundle(ures_open(nullptr, code.c_str(), &status));
  if (status == U_USING_DEFAULT_WARNING) return {};
  int32_t size = 0;
  const UChar* pattern = ures_getStringByKey(bundle.getAlias(), key, &size, &status);
  if (U_FAILURE(status)) return {};
  return {icu::UnicodeString(pattern, size), status};
}

void AddLanguage(const Language& language, bool early, Family& family) {
  const std::string locale = language.code == "kk" ? "kk_Arab" : language.code;
  Profile profile{language.code, early ? kEarlyLanguage : 0,
                  Exemplars(locale, "ExemplarCharacters"),
                  Exemplars(locale, "AuxExemplarCharacters")};
  if (family.profiles.empty()) profile.prior = kFirstOfItsScript;
  for (const auto& [code, words] : translation::kCommonWords) {
    if (code != language.code) continue;
    const std::u32string folded = translation::Folded(translation::Normalised(words));
    for (const auto word : std::views::split(folded, U' ')) {
      for (const char32_t letter : word) profile.alphabet.add(static_cast<UChar32>(letter));
      family.users_of_word[{word.begin(), word.end()}].push_back(family.profiles.size());
    }
  }
  family.profiles.push_back(std::move(profile));
}

const std::map<UScriptCode, Family>& Families() {
  static const auto kFamilies = [] {
    std::map<UScriptCode, Family> families;
    for (size_t index = 0; const Language& language : translation::LanguagesOf(Generation::k3)) {
      const std::string name = translation::ScriptOf(language);
      AddLanguage(language, index++ < translation::kEarlyLanguages,
                  families[Merged(u_getPropertyValueEnum(UCHAR_SCRIPT, name.c_str()))]);
    }
    return families;
  }();
  return kFamilies;
}

std::map<UScriptCode, Sample> SamplesOf(std::string_view text) {
  std::map<UScriptCode, Sample> samples;
  UScriptCode previous = USCRIPT_COMMON;
  for (const char32_t letter : translation::Folded(translation::Normalised(text))) {
    const auto code = static_cast<UChar32>(letter);
    UScriptCode script = USCRIPT_COMMON;
    if ((U_GET_GC_MASK(code) & (U_GC_L_MASK | U_GC_M_MASK)) != 0) {
      script = Merged(u_getIntPropertyValue(code, UCHAR_SCRIPT));
    }
    if (script == USCRIPT_INHERITED) continue;
    if (script != USCRIPT_COMMON) {
      Sample& sample = samples[script];
      sample.weight += script == USCRIPT_HAN ? kCharacterWeight : 1;
      ++sample.letters[letter];
      if (script != previous || script == USCRIPT_HAN) sample.words.emplace_back();
      sample.words.back() += letter;
    }
    previous = script;
  }
  return samples;
}

// Japanese and Korean are told from Chinese by their own letters, and not by a rare character.
bool LacksOwnLetters(const Profile& profile, const Sample& sample) {
  const auto is_han = [](const auto& letter) {
    return u_getIntPropertyValue(static_cast<UChar32>(letter.first), UCHAR_SCRIPT) == USCRIPT_HAN;
  };
  return (profile.code == "ja" || profile.code == "ko") &&
         std::ranges::all_of(sample.letters, is_han);
}

// They add up to 1.
std::vector<double> Likelihoods(const Family& family, const Sample& sample) {
  std::vector<double> scores;
  for (const Profile& profile : family.profiles) {
    double& score =
        scores.emplace_back(LacksOwnLetters(profile, sample) ? -HUGE_VAL : profile.prior);
    for (const auto& [letter, count] : sample.letters) {
      const auto code = static_cast<UChar32>(letter);
      if (profile.alphabet.contains(code)) continue;
      score += static_cast<double>(count) *
               (profile.loan_letters.contains(code) ? kLoanLetter : kForeignLetter);
    }
  }
  for (const std::u32string& word : sample.words) {
    const auto users = family.users_of_word.find(word);
    if (users == family.users_of_word.end()) continue;
    for (const size_t user : users->second) scores[user] += kCommonWord;
  }
  const double best = std::ranges::max(scores);
  double sum = 0;
  for (double& score : scores) {
    score = std::exp(score - best);
    sum += score;
  }
  for (double& score : scores) score /= sum;
  return scores;
}

}  // namespace

std::vector<DetectedLanguage> DetectLanguage(std::string_view text) {
  std::map<UScriptCode, Sample> samples;
  for (size_t at = 0; samples.empty() && at < text.size(); at += kSampleBytes) {
    samples = SamplesOf(text.substr(at, kSampleBytes));
  }
  double total = 0;
  for (const auto& [script, sample] : samples) total += static_cast<double>(sample.weight);

  std::vector<DetectedLanguage> guesses;
  for (const auto& [script, sample] : samples) {
    const auto family = Families().find(script);
    if (family == Families().end()) continue;
    const double share = static_cast<double>(sample.weight) / total;
    for (size_t index = 0; const double likelihood : Likelihoods(family->second, sample)) {
      guesses.push_back(
          {family->second.profiles[index++].code, static_cast<float>(share * likelihood)});
    }
  }
  std::ranges::stable_sort(guesses, std::greater(), &DetectedLanguage::confidence);
  while (guesses.size() > kMostGuesses ||
         (guesses.size() > 1 && guesses.back().confidence < kLeastConfidence)) {
    guesses.pop_back();
  }
  return guesses;
}

namespace translation {

bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code) {
  // Short lists do not tell these apart.
  constexpr std::array<std::string_view, 6> kRelatives = {" ms id ",    " da nb nn ", " cs sk ",
                                                          " sr hr sl ", " es gl pt ", " nl af "};
  const std::vector<DetectedLanguage> guesses = DetectLanguage(text);
  if (guesses.empty() || std::ranges::count(kCommonWords, code, &CommonWords::code) == 0) {
    return false;
  }
  const std::string& other = guesses.front().code;
  for (const std::string_view group : kRelatives) {
    if (group.find(' ' + other + ' ') != group.npos &&
        group.find(' ' + std::string(code) + ' ') != group.npos) {
      return false;
    }
  }
  size_t own_words = 0;
  size_t other_words = 0;
  for (const auto& [script, sample] : SamplesOf(text)) {
    const auto found = Families().find(script);
    if (script == USCRIPT_HAN || found == Families().end()) continue;
    const Family& family = found->second;
    if (std::ranges::count(family.profiles, code, &Profile::code) == 0) continue;
    for (const std::u32string& word : sample.words) {
      const auto users = family.users_of_word.find(word);
      if (users == family.users_of_word.end()) continue;
      const auto is_used_by = [&](std::string_view language) {
        return std::ranges::any_of(
            users->second, [&](size_t user) { return family.profiles[user].code == language; });
      };
      if (is_used_by(code) != is_used_by(other)) ++(is_used_by(code) ? own_words : other_words);
    }
  }
  return other_words >= 2 && other_words > 4 * own_words;
}

bool HasCharactersOfAnotherLanguage(std::u32string_view text, std::string_view code) {
  // Fewer may be a name's.
  constexpr size_t kLeastCharacters = 3;
  constexpr size_t kLeastHiragana = 4;
  const std::vector<Profile>& profiles = Families().at(USCRIPT_HAN).profiles;
  const auto count = [&](UScriptCode script) {
    return static_cast<size_t>(std::ranges::count_if(text, [&](char32_t letter) {
      return u_getIntPropertyValue(static_cast<UChar32>(letter), UCHAR_SCRIPT) == script;
    }));
  };
  const size_t han = count(USCRIPT_HAN);
  const size_t hiragana = count(USCRIPT_HIRAGANA);
  if (IsChinese(code) && hiragana >= kLeastHiragana && 2 * hiragana >= han) return true;
  if (code == "ja" ? hiragana + count(USCRIPT_KATAKANA) > 0 : code != "zh" && code != "zh-Hant") {
    return false;
  }
  const auto profile = [&](std::string_view language) -> const Profile& {
    return *std::ranges::find(profiles, language, &Profile::code);
  };
  const auto foreign = static_cast<size_t>(std::ranges::count_if(text, [&](char32_t character) {
    const auto letter = static_cast<UChar32>(character);
    return !profile(code).alphabet.contains(letter) &&
           !profile(code).loan_letters.contains(letter) &&
           (profile("zh").alphabet.contains(letter) ||
            profile("zh-Hant").alphabet.contains(letter));
  }));
  return foreign >= kLeastCharacters && 5 * foreign >= han;
}

bool IsFunctionWord(const std::u32string& word) {
  return Families().at(USCRIPT_LATIN).users_of_word.contains(word);
}

}  // namespace translation

}  // namespace xiyi

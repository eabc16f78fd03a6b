#include "translation/languages.h"

#include <unicode/uloc.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "translation/language_list.h"

namespace xiyi::translation {
namespace {

bool IsLetter(char byte) { return byte >= 'a' && byte <= 'z'; }
bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }

std::string KeyOf(std::string_view name) {
  std::string key(text::Trim(name));
  for (char& byte : key) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
    if (byte == '_') byte = '-';
  }
  return key;
}

// Positions in kListedLanguages, by every name.
const std::unordered_map<std::string, size_t>& Positions() {
  static const auto kPositions = [] {
    std::unordered_map<std::string, size_t> positions;
    for (size_t position = 0; const ListedLanguage& language : kListedLanguages) {
      for (const auto name : {language.code, language.english_name, language.chinese_name}) {
        positions.emplace(KeyOf(name), position);
      }
      ++position;
    }
    for (const auto& [code, names] : kLanguageAliases) {
      const size_t position = positions.at(KeyOf(code));
      for (const auto name : std::views::split(names, '|')) {
        positions.emplace(std::string(name.begin(), name.end()), position);
      }
    }
    return positions;
  }();
  return kPositions;
}

// Without a region, or with the usual word for "language".
std::string Plainer(std::string key) {
  for (const auto& [ending, usual] :
       {std::pair<std::string_view, std::string_view>{" language", ""},
        {"文", "语"},
        {"語", "语"}}) {
    if (key.ends_with(ending)) return key.replace(key.size() - ending.size(), ending.size(), usual);
  }
  const size_t dash = key.rfind('-');
  if (dash == std::string::npos) return key;
  const std::string_view region = std::string_view(key).substr(dash + 1);
  if ((region.size() == 2 && std::ranges::all_of(region, IsLetter)) ||
      (region.size() == 3 && std::ranges::all_of(region, IsDigit))) {
    key.resize(dash);
  }
  return key;
}

std::string CodesOf(Generation generation) {
  std::string codes;
  for (const Language& language : LanguagesOf(generation)) {
    codes.append(codes.empty() ? "" : ", ").append(language.code);
  }
  return codes;
}

}  // namespace

std::optional<Generation> NamedGeneration(std::string_view setting, std::string_view model) {
  if (setting == "1.5") return Generation::k1p5;
  if (setting == "2") return Generation::k2;
  if (setting == "3") return Generation::k3;
  if (!setting.empty()) {
    Invalid("generation must be 1.5, 2 or 3, not {}", rows::Quoted(setting));
  }
  std::string name = KeyOf(model);
  std::erase_if(name, [](char byte) { return !IsLetter(byte) && !IsDigit(byte); });
  // Of a path's folders the innermost counts.
  constexpr std::string_view kFamily = "hymt";
  for (size_t at = 0; (at = name.rfind(kFamily)) != std::string::npos; name.resize(at)) {
    const std::string_view version = std::string_view(name).substr(at + kFamily.size());
    if (version.starts_with("15") || version.starts_with("1p5")) return Generation::k1p5;
    if (version.starts_with('2')) return Generation::k2;
    if (version.starts_with('3')) return Generation::k3;
  }
  return std::nullopt;
}

Generation GenerationOf(std::string_view setting, std::string_view model) {
  return NamedGeneration(setting, model).value_or(Generation::k2);
}

const std::vector<Language>& LanguagesOf(Generation generation) {
  static const auto kLists = [] {
    std::vector<Language> all;
    for (const auto& [code, english, chinese] : kListedLanguages) {
      all.push_back({std::string(code), std::string(english), std::string(chinese)});
    }
    const std::vector<Language> early(all.begin(), all.begin() + kEarlyLanguages);
    // The third generation also knows these in Cyrillic, and so names their scripts.
    all[Positions().at("kk")] = {"kk", "Arabic Kazakh", "阿拉伯字母哈萨克语"};
    all[Positions().at("mn")] = {"mn", "Traditional Mongolian", "传统蒙古语"};
    return std::array{early, all};
  }();
  return kLists[generation == Generation::k3 ? 1 : 0];
}

std::optional<Language> FindLanguage(std::string_view name, Generation generation) {
  const std::string key = KeyOf(name);
  auto found = Positions().find(key);
  if (found == Positions().end()) found = Positions().find(Plainer(key));
  const std::vector<Language>& languages = LanguagesOf(generation);
  if (found == Positions().end() || found->second >= languages.size()) return std::nullopt;
  return languages[found->second];
}

Language TargetLanguage(std::string_view name, Generation generation) {
  if (std::optional<Language> language = FindLanguage(name, generation)) return *language;
  std::string cause = Formatted("the target language {} is unknown", rows::Quoted(name));
  if (text::Trim(name).empty()) cause = "no target language is given";
  if (const std::optional<Language> later = FindLanguage(name)) {
    cause = Formatted(
        "the target language {} ({}) needs a model of generation 3, such as "
        "tencent/Hy-MT3-1.8B",
        later->code, later->english_name);
  }
  Invalid("{}; this model knows these, by code or by name in English or Chinese: {}", cause,
          CodesOf(generation));
}

std::optional<Language> SourceLanguage(std::string_view name) {
  if (const std::string key = KeyOf(name); key.empty() || key == "auto") return std::nullopt;
  if (std::optional<Language> language = FindLanguage(name)) return language;
  Invalid("the source language {} is unknown; give a code such as en or zh, a name, or auto",
          rows::Quoted(name));
}

bool IsChinese(std::string_view code) { return code == "zh" || code == "zh-Hant" || code == "yue"; }

std::string ScriptOf(const Language& language) {
  // Elsewhere these two codes stand for the Cyrillic forms.
  if (language.code == "kk") return "Arab";
  if (language.code == "mn") return "Mong";
  std::array<char, ULOC_FULLNAME_CAPACITY> locale{};
  std::array<char, ULOC_SCRIPT_CAPACITY> script{};
  UErrorCode status = U_ZERO_ERROR;
  uloc_addLikelySubtags(language.code.c_str(), locale.data(), locale.size(), &status);
  uloc_getScript(locale.data(), script.data(), script.size(), &status);
  if (U_FAILURE(status)) Fail(ErrorCode::kInternal, "ICU failed: {}", u_errorName(status));
  return script.data();
}

}  // namespace xiyi::translation

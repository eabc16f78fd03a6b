#include "translation/languages.h"

#include <unicode/uloc.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"

namespace xiyi::translation {
namespace {

// The languages that HY-MT's makers list, under the names that its prompts use.

struct ListedLanguage {
  std::string_view code;
  std::string_view english_name;
  std::string_view chinese_name;
};

// Generations 1.5 and 2 know this many of them.
constexpr size_t kEarlyLanguages = 38;

constexpr ListedLanguage kListedLanguages[] = {
    {"zh", "Chinese", "中文"},
    {"en", "English", "英语"},
    {"fr", "French", "法语"},
    {"pt", "Portuguese", "葡萄牙语"},
    {"es", "Spanish", "西班牙语"},
    {"ja", "Japanese", "日语"},
    {"tr", "Turkish", "土耳其语"},
    {"ru", "Russian", "俄语"},
    {"ar", "Arabic", "阿拉伯语"},
    {"ko", "Korean", "韩语"},
    {"th", "Thai", "泰语"},
    {"it", "Italian", "意大利语"},
    {"de", "German", "德语"},
    {"vi", "Vietnamese", "越南语"},
    {"ms", "Malay", "马来语"},
    {"id", "Indonesian", "印尼语"},
    {"tl", "Filipino", "菲律宾语"},
    {"hi", "Hindi", "印地语"},
    {"zh-Hant", "Traditional Chinese", "繁体中文"},
    {"pl", "Polish", "波兰语"},
    {"cs", "Czech", "捷克语"},
    {"nl", "Dutch", "荷兰语"},
    {"km", "Khmer", "高棉语"},
    {"my", "Burmese", "缅甸语"},
    {"fa", "Persian", "波斯语"},
    {"gu", "Gujarati", "古吉拉特语"},
    {"ur", "Urdu", "乌尔都语"},
    {"te", "Telugu", "泰卢固语"},
    {"mr", "Marathi", "马拉地语"},
    {"he", "Hebrew", "希伯来语"},
    {"bn", "Bengali", "孟加拉语"},
    {"ta", "Tamil", "泰米尔语"},
    {"uk", "Ukrainian", "乌克兰语"},
    {"bo", "Tibetan", "藏语"},
    {"kk", "Kazakh", "哈萨克语"},
    {"mn", "Mongolian", "蒙古语"},
    {"ug", "Uyghur", "维吾尔语"},
    {"yue", "Cantonese", "粤语"},
    // New in generation 3.
    {"el", "Greek", "希腊语"},
    {"ro", "Romanian", "罗马尼亚语"},
    {"hu", "Hungarian", "匈牙利语"},
    {"bg", "Bulgarian", "保加利亚语"},
    {"sr", "Serbian", "塞尔维亚语"},
    {"hr", "Croatian", "克罗地亚语"},
    {"sk", "Slovak", "斯洛伐克语"},
    {"sl", "Slovenian", "斯洛文尼亚语"},
    {"sq", "Albanian", "阿尔巴尼亚语"},
    {"mk", "Macedonian", "马其顿语"},
    {"be", "Belarusian", "白俄罗斯语"},
    {"lt", "Lithuanian", "立陶宛语"},
    {"lv", "Latvian", "拉脱维亚语"},
    {"et", "Estonian", "爱沙尼亚语"},
    {"fi", "Finnish", "芬兰语"},
    {"sv", "Swedish", "瑞典语"},
    {"da", "Danish", "丹麦语"},
    {"nb", "Norwegian", "挪威语"},
    {"nn", "Norwegian Nynorsk", "新挪威语"},
    {"is", "Icelandic", "冰岛语"},
    {"ga", "Irish", "爱尔兰语"},
    {"gd", "Scottish Gaelic", "苏格兰盖尔语"},
    {"cy", "Welsh", "威尔士语"},
    {"ca", "Catalan", "加泰罗尼亚语"},
    {"gl", "Galician", "加利西亚语"},
    {"eu", "Basque", "巴斯克语"},
    {"af", "Afrikaans", "南非荷兰语"},
    {"lb", "Luxembourgish", "卢森堡语"},
    {"mt", "Maltese", "马耳他语"},
    {"eo", "Esperanto", "世界语"},
    {"yi", "Yiddish", "意第绪语"},
    {"hy", "Armenian", "亚美尼亚语"},
    {"ka", "Georgian", "格鲁吉亚语"},
    {"az", "Azerbaijani", "阿塞拜疆语"},
    {"uz", "Uzbek", "乌兹别克语"},
    {"ky", "Kyrgyz", "吉尔吉斯语"},
    {"tk", "Turkmen", "土库曼语"},
    {"tg", "Tajik", "塔吉克语"},
    {"tt", "Tatar", "鞑靼语"},
    {"ba", "Bashkir", "巴什基尔语"},
    {"ku", "Kurdish", "库尔德语"},
    {"ckb", "Central Kurdish", "中库尔德语"},
    {"ps", "Pashto", "普什图语"},
    {"ne", "Nepali", "尼泊尔语"},
    {"si", "Sinhala", "僧伽罗语"},
    {"pa", "Punjabi", "旁遮普语"},
    {"sd", "Sindhi", "信德语"},
    {"as", "Assamese", "阿萨姆语"},
    {"or", "Odia", "奥里亚语"},
    {"kn", "Kannada", "卡纳达语"},
    {"ml", "Malayalam", "马拉雅拉姆语"},
    {"sa", "Sanskrit", "梵语"},
    {"lo", "Lao", "老挝语"},
    {"jv", "Javanese", "爪哇语"},
    {"su", "Sundanese", "巽他语"},
    {"ceb", "Cebuano", "宿务语"},
    {"war", "Waray", "瓦瑞语"},
    {"sw", "Swahili", "斯瓦希里语"},
    {"am", "Amharic", "阿姆哈拉语"},
    {"so", "Somali", "索马里语"},
    {"mg", "Malagasy", "马达加斯加语"},
    {"ht", "Haitian Creole", "海地克里奥尔语"},
    {"kk-Cyrl", "Cyrillic Kazakh", "西里尔哈萨克语"},
    {"mn-Cyrl", "Cyrillic Mongolian", "西里尔蒙古语"},
};

struct LanguageAliases {
  std::string_view code;
  std::string_view names;  // In lower case, between bars.
};

// A region after a code (pt-BR) needs no entry unless it changes the script, nor does 英文 for
// 英语.
constexpr LanguageAliases kLanguageAliases[] = {
    {"zh",
     "zh-hans|zh-chs|zho|simplified chinese|chinese simplified|chinese (simplified)|mandarin|"
     "简体中文|簡體中文|中文（简体）|简体|汉语|漢語|普通话"},
    {"zh-Hant",
     "zt|zh-tw|zh-hk|zh-mo|zh-tr|zh-cht|chinese traditional|chinese (traditional)|"
     "traditional chinese (taiwan)|traditional chinese (hong kong)|繁體中文|正體中文|"
     "中文（繁体）|繁体|繁體"},
    {"yue", "zh-yue|粵語|广东话|廣東話"},
    {"pt", "pb|brazilian portuguese|portuguese (brazil)|portuguese (portugal)"},
    {"ja", "日本语"},
    {"ko", "朝鲜语|韩国语"},
    {"id", "印度尼西亚语"},
    {"tl", "fil|tagalog|他加禄语"},
    {"km", "cambodian|柬埔寨语"},
    {"my", "myanmar"},
    {"fa", "farsi"},
    {"he", "iw"},
    {"bn", "bangla"},
    {"ug", "uighur"},
    {"kk", "kk-arab|arabic kazakh|阿拉伯字母哈萨克语"},
    {"mn", "mn-mong|traditional mongolian|传统蒙古语"},
    {"kk-Cyrl", "kk-kz|kazakh (cyrillic)"},
    {"mn-Cyrl", "mn-mn|mongolian (cyrillic)"},
    {"nb", "no|norwegian bokmål"},
    {"sr", "sr-cyrl"},
    {"sl", "slovene"},
    {"or", "oriya"},
};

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

std::string LanguageTag(std::string_view name) {
  const std::string code = FindLanguage(name).value_or(Language{}).code;
  std::string tag(text::Trim(name));
  std::ranges::replace(tag, '_', '-');
  std::array<char, ULOC_FULLNAME_CAPACITY> locale{};
  std::array<char, ULOC_FULLNAME_CAPACITY> spelt{};
  UErrorCode status = U_ZERO_ERROR;
  int32_t parsed = 0;
  uloc_forLanguageTag(tag.c_str(), locale.data(), locale.size() - 1, &parsed, &status);
  uloc_toLanguageTag(locale.data(), spelt.data(), spelt.size() - 1, 1, &status);
  const bool regional =
      U_SUCCESS(status) && std::cmp_equal(parsed, tag.size()) && tag.find('-') <= 3;
  return regional ? spelt.data() : code;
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

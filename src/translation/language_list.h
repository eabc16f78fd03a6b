#pragma once

#include <cstddef>
#include <string_view>

// The languages that HY-MT's makers list, under the names that its prompts use.
namespace xiyi::translation {

struct ListedLanguage {
  std::string_view code;
  std::string_view english_name;
  std::string_view chinese_name;
};

// Generations 1.5 and 2 know this many of them.
inline constexpr size_t kEarlyLanguages = 38;

inline constexpr ListedLanguage kListedLanguages[] = {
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
inline constexpr LanguageAliases kLanguageAliases[] = {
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

}  // namespace xiyi::translation

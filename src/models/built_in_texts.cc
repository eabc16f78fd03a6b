#include "models/built_in_texts.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>

namespace xiyi::models {
namespace {

constexpr std::array<std::string_view, 12> kChineseCalibration = {
    "您好，我前天下单的两箱牛奶到现在还没发货，能帮我查一下吗？",
    "市气象台发布暴雨橙色预警，预计今夜到明晨局部降水量超过120毫米。",
    "下一步由产品组在5月17日前整理需求，老郑负责联系供应商确认报价。",
    "面条筋道，汤头也鲜，就是周末人太多，等位等了四十分钟。",
    "彭嘉宁，女，硕士学历，曾任江南船舶设计院副总工程师。",
    "帮我把明早七点的闹钟关掉",
    "研究人员发现，这种蛋白质在低温下仍能保持活性，相关论文已于近期发表。",
    "App升级到v4.2以后一登录就闪退，WiFi和5G都试过了！",
    "The board approved the budget, but asked for a revised schedule by Friday.",
    "这段话讲的是旅游。",
    "账户安全：密码、验证码、异常登录",
    "公司名称"};

constexpr std::array<std::string_view, 12> kEnglishCalibration = {
    "Hi, I ordered two boxes of printer paper on Tuesday and they still haven't shipped. Any news?",
    "Forecasters warned that up to 120 mm of rain could fall on northern Italy before Sunday "
    "night.",
    "Priya Raman, 52, who ran the Toronto office of Halden & Co., will become its chief executive.",
    "The first hour drags, and the jokes are tired, but the ending is moving and beautifully shot.",
    "how long does it take to renew a passport",
    "The enzyme stays active at low temperatures, according to a study published this month.",
    "Ever since the update to v4.2 the app crashes when I log in (on both WiFi and 5G)!",
    "\"We were outplayed,\" the coach said after Porto lost 3-1 to Ajax in Amsterdam.",
    "Great little place. Friendly staff, fair prices, and we'll definitely be back.",
    "A tenant may end the lease by giving thirty days' notice in writing to the landlord.",
    "Account security: passwords, codes and unusual sign-ins",
    "turn off my alarm"};

constexpr std::array<std::string_view, 6> kChineseCheck = {
    "韩雪梅上周三从沈阳出发，到苏州的启明医疗参加了两天培训。",
    "这台空气净化器用了不到一个月就有异响，客服一直没有回复，很失望。",
    "远航物流9月宣布以3.2亿元收购位于合肥的恒通仓储。",
    "昨晚的决赛中，广东队以102比97战胜辽宁队。",
    "房间很干净，前台也热情，明年还住这家。",
    "公积金怎么提取"};

constexpr std::array<std::string_view, 6> kEnglishCheck = {
    "Anna Weber said on Monday that Brightline will open an office in Shenzhen.",
    "The fan began to rattle within a month, and nobody has answered my emails. Very disappointed.",
    "Shares of the Danish shipper fell 4.8% after it cut its forecast for the year.",
    "Whales are mammals, so they must come to the surface to breathe.",
    "Clean room, comfortable bed, and a lovely view of the harbour.",
    "what is a fixed rate mortgage"};

// A model cannot read a language that it takes for one unknown token, or byte by byte.
bool CanRead(const Framer& framer, std::span<const std::string_view> sentences) {
  std::map<int32_t, size_t> counts;
  size_t tokens = 0;
  size_t commonest = 0;
  size_t bytes = 0;
  for (const std::string_view sentence : sentences) {
    bytes += sentence.size();
    for (const text::Token& token : framer.tokenize(sentence)) {
      ++tokens;
      commonest = std::max(commonest, ++counts[token.id]);
    }
  }
  return 3 * commonest < tokens && 2 * tokens < bytes;
}

void AddSequences(std::span<const std::string_view> sentences, const Framer& framer,
                  std::vector<nn::Sequence>& sequences) {
  for (const std::string_view sentence : sentences) {
    std::vector<int32_t> ids = framer.before;
    for (const text::Token& token : framer.tokenize(sentence)) ids.push_back(token.id);
    ids.resize(std::min(ids.size(), framer.max_tokens - framer.after.size()));
    ids.insert(ids.end(), framer.after.begin(), framer.after.end());
    if (ids.empty()) continue;
    nn::Sequence& sequence = sequences.emplace_back();
    const nn::TokenRange all = sequence.Append(ids, 0);
    sequence.segments.push_back({all, {all}});
    sequence.Read(all);
  }
}

}  // namespace

std::vector<nn::Sequence> BuiltInSequences(Sentences sentences, const Framer& framer) {
  using Texts = std::span<const std::string_view>;
  const bool check = sentences == Sentences::kCheck;
  const bool english = sentences != Sentences::kChinese && CanRead(framer, kEnglishCalibration);
  std::vector<nn::Sequence> sequences;
  if (!english || CanRead(framer, kChineseCalibration)) {
    AddSequences(check ? Texts(kChineseCheck) : kChineseCalibration, framer, sequences);
  }
  if (english) AddSequences(check ? Texts(kEnglishCheck) : kEnglishCalibration, framer, sequences);
  return sequences;
}

}  // namespace xiyi::models

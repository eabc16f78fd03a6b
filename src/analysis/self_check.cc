#include "analysis/self_check.h"

#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/jobs.h"
#include "base/format.h"

namespace xiyi::analysis {
namespace {

constexpr std::array<std::string_view, 6> kSentences = {
    "韩雪梅上周三从沈阳出发，到苏州的启明医疗参加了两天培训。",
    "这台空气净化器用了不到一个月就有异响，客服一直没有回复，很失望。",
    "远航物流9月宣布以3.2亿元收购位于合肥的恒通仓储，董事长罗建平出席签约。",
    "昨晚的决赛中，广东队以102比97战胜辽宁队，徐磊得到28分。",
    "房间很干净，前台小周也热情，明年去厦门还住这家。",
    "Anna Weber said on Monday that Brightline will open an office in Shenzhen."};

std::array<Task, 2> Tasks() {
  return {Task::FromLabels(
              {{"人物"}, {"地理位置"}, {"组织机构"}, {.name = "时间", .type = ValueType::kText}},
              TaskKind::kExtract),
          Task::FromLabels({{"正向情感"}, {"负向情感"}, {"财经"}, {"体育"}}, TaskKind::kClassify,
                           true)};
}

// Comparing confidences, not decisions, keeps a span at 0.49 and 0.51 from counting as a change.
constexpr float kLowestConfidence = 0.2F;
constexpr float kLargeGap = 0.1F;
constexpr double kTolerableShare = 0.1;

// By sentence, label and span: the confidence in int8 and in fp32.
using Confidences = std::map<std::tuple<size_t, std::string, size_t, size_t>, std::array<float, 2>>;

void Collect(const Runner& runner, const Task& task, size_t side, Confidences& confidences) {
  for (size_t i = 0; i < kSentences.size(); ++i) {
    Options options;
    options.threshold = kLowestConfidence;
    const Outcome outcome = runner(kSentences[i], task, options);
    if (outcome.error) throw Error(*outcome.error);
    for (const ExtractionResult& result : outcome.results) {
      const auto entry = confidences.try_emplace({i, result.type, result.start_pos, result.end_pos},
                                                 std::array{kLowestConfidence, kLowestConfidence});
      entry.first->second[side] = result.confidence;
    }
  }
}

}  // namespace

std::optional<std::string> CompareAnswers(const Runner& int8, const Runner& fp32) {
  Confidences confidences;
  for (const Task& task : Tasks()) {
    Collect(int8, task, 0, confidences);
    Collect(fp32, task, 1, confidences);
  }
  size_t changed = 0;
  for (const auto& [answer, pair] : confidences) {
    if (!(std::abs(pair[0] - pair[1]) <= kLargeGap)) ++changed;
  }
  if (static_cast<double>(changed) <= kTolerableShare * static_cast<double>(confidences.size())) {
    return std::nullopt;
  }
  return Formatted(
      "with these weights int8 differs much from fp32, in {} of {} answers on built-in sentences; "
      "consider --precision fp32",
      changed, confidences.size());
}

std::vector<Sample> BuiltInSamples(const models::Model& model, const kernels::Kernels& kernels) {
  const Config usual;
  std::vector<Sample> samples;
  for (const Task& task : Tasks()) {
    for (const std::string_view sentence : {kSentences[2], kSentences[5]}) {
      Query query(sentence, task, {}, usual, kernels);
      const std::unique_ptr<scheduling::Step> first = Analyse(model, query).Advance();
      auto& pass = static_cast<Pass&>(*first);
      samples.push_back({pass.encoder, std::move(pass.sequence)});
    }
  }
  return samples;
}

}  // namespace xiyi::analysis

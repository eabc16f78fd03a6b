#include "analysis/samples.h"

#include <array>

#include "analysis/heads/framing.h"
#include "analysis/jobs.h"

namespace xiyi::analysis {
namespace {

constexpr std::array<std::string_view, 2> kSentences = {
    "远航物流9月宣布以3.2亿元收购位于合肥的恒通仓储，董事长罗建平出席签约。",
    "Anna Weber said on Monday that Brightline will open an office in Shenzhen."};

std::array<Task, 2> Tasks() {
  return {Task::FromLabels(
              {{"人物"}, {"地理位置"}, {"组织机构"}, {.name = "时间", .type = ValueType::kText}},
              TaskKind::kExtract),
          Task::FromLabels({{"正向情感"}, {"负向情感"}, {"财经"}, {"体育"}}, TaskKind::kClassify,
                           true)};
}

}  // namespace

std::vector<Sample> BuiltInSamples(const models::Model& model, const kernels::Kernels& kernels) {
  const Config usual;
  std::vector<Sample> samples;
  for (const Task& task : Tasks()) {
    for (const std::string_view sentence : kSentences) {
      Query query(sentence, task, {}, usual, kernels);
      const std::unique_ptr<scheduling::Step> first = Analyse(model, query).Advance();
      auto& pass = static_cast<Pass&>(*first);
      samples.push_back({pass.encoder, std::move(pass.sequence)});
    }
  }
  return samples;
}

std::vector<Sample> BuiltInSamples(const models::FineTunedModel& model) {
  const auto start_of = [&](std::string_view sentence) {
    std::vector<text::Token> tokens = model.tokenizer.text->Encode(sentence);
    tokens.resize(std::min(tokens.size(), heads::RoomForPair(model) / 2));
    return tokens;
  };
  const std::vector<text::Token> first = start_of(kSentences[0]);
  const std::vector<text::Token> second = start_of(kSentences[1]);
  std::vector<Sample> samples = {{&model.encoder, heads::Frame(model, first)},
                                 {&model.encoder, heads::Frame(model, second)},
                                 {&model.encoder, heads::FramePair(model, first, second)}};
  for (Sample& sample : samples) sample.sequence.Read({0, sample.sequence.size()});
  return samples;
}

}  // namespace xiyi::analysis

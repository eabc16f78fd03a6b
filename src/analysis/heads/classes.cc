#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/heads/framing.h"
#include "analysis/heads/jobs.h"
#include "analysis/heads/projection.h"
#include "analysis/heads/token_reader.h"
#include "analysis/query.h"

namespace xiyi::analysis::heads {
namespace {

std::vector<float> ScoresOf(Scoring scoring, std::vector<float> logits) {
  if (scoring == Scoring::kSigmoid) std::ranges::transform(logits, logits.begin(), Sigmoid);
  if (scoring != Scoring::kSoftmax) return logits;
  const float highest = std::ranges::max(logits);
  for (float& value : logits) value = std::exp(value - highest);
  const float sum = std::accumulate(logits.begin(), logits.end(), 0.0F);
  for (float& value : logits) value /= sum;
  return logits;
}

// One value for each label, over a text's windows. A single window's come back unchanged.
class JoinedWindows {
 public:
  explicit JoinedWindows(Scoring scoring) : takes_highest_(scoring == Scoring::kSigmoid) {}

  void Add(std::span<const float> values, size_t tokens) {
    const auto weight = static_cast<double>(std::max<size_t>(tokens, 1));
    joined_.resize(values.size(), takes_highest_ ? -HUGE_VAL : 0);
    for (size_t i = 0; i < values.size(); ++i) {
      joined_[i] = takes_highest_ ? std::max<double>(joined_[i], values[i])
                                  : joined_[i] + weight * values[i];
    }
    weights_ += weight;
  }

  float operator[](size_t label) const {
    return static_cast<float>(takes_highest_ ? joined_[label] : joined_[label] / weights_);
  }

 private:
  const bool takes_highest_;
  std::vector<double> joined_;
  double weights_ = 0;
};

std::vector<ExtractionResult> BestClasses(const Request& request, const JoinedWindows& scores,
                                          const JoinedWindows& logits) {
  const ModelInfo& info = request.model.info;
  const PredictOptions& options = request.options;
  const bool multi = info.scoring == Scoring::kSigmoid && info.labels.size() > 1;
  const float threshold = options.threshold.value_or(multi ? kDefaultThreshold : 0);
  std::vector<size_t> kept;
  for (size_t label = 0; label < info.labels.size(); ++label) {
    // 0 keeps all, of a regression's negative values too.
    if (threshold == 0 || scores[label] >= threshold) kept.push_back(label);
  }
  const JoinedWindows& shown = options.raw_scores ? logits : scores;
  std::ranges::stable_sort(kept, std::greater(), [&](size_t label) { return shown[label]; });
  const size_t usual = info.scoring == Scoring::kSoftmax ? 1 : kept.size();
  std::vector<ExtractionResult> results(
      std::min(kept.size(), options.top > 0 ? options.top : usual));
  for (size_t i = 0; i < results.size(); ++i) {
    results[i].type = info.labels[kept[i]];
    results[i].confidence = shown[kept[i]];
  }
  return results;
}

// Neither has been read beyond `room` tokens for certain, so past that their bytes decide.
bool IsShorter(const TokenReader& one, const TokenReader& other, size_t room) {
  const bool both_long = one.count() > room && other.count() > room;
  return both_long ? one.bytes() < other.bytes() : one.count() < other.count();
}

}  // namespace

scheduling::Job Classify(const Request& request, Input input, Prediction& prediction) {
  const models::FineTunedModel& model = request.model;
  TokenReader first(*model.tokenizer.text, input.text);
  // As in transformers, an empty second half makes no pair.
  TokenReader second(*model.tokenizer.text, input.pair.value_or(""));
  const bool is_pair = second.bytes() > 0;
  const size_t room = is_pair ? RoomForPair(model) : RoomForText(model);
  while (!first.Fill(room + 1) || !second.Fill(room + 1)) co_yield scheduling::NotYet();

  const bool moves_second = is_pair && IsShorter(first, second, room);
  TokenReader& moving = moves_second ? second : first;
  TokenReader& fixed = moves_second ? first : second;
  // It leaves the windows at least a quarter of the room, or a long pair would take too many.
  const size_t fixed_room = room - room / 4;
  CheckCut(request, "the shorter half of the pair", fixed.count(), fixed_room);
  while (!fixed.KeepFirst(fixed_room)) co_yield scheduling::NotYet();
  const Tokens beside = fixed.tokens();

  JoinedWindows scores(model.info.scoring);
  JoinedWindows logits(model.info.scoring);
  for (TokenWindows windows(moving, room - beside.size()); !windows.done();) {
    const std::optional<TokenWindow> window = windows.Next();
    if (!window) {
      co_yield scheduling::AwaitSteps();
      co_yield scheduling::NotYet();
      continue;
    }
    Pass pass(&model.encoder,
              !is_pair       ? Frame(model, window->tokens)
              : moves_second ? FramePair(model, beside, window->tokens)
                             : FramePair(model, window->tokens, beside),
              [&, weight = window->owned().size()](const nn::Sequence&, nn::Output output) {
                std::vector<float> own = Project(request, output[0]);
                own.resize(model.info.labels.size());
                logits.Add(own, weight);
                scores.Add(ScoresOf(model.info.scoring, std::move(own)), weight);
              });
    pass.sequence.Read({0, 1});
    co_yield pass;
  }
  co_yield scheduling::AwaitSteps();

  prediction.results = BestClasses(request, scores, logits);
  prediction.tokens = model.info.max_tokens - room + moving.count() + beside.size();
  prediction.tokens_cut = fixed.count() - beside.size();
}

}  // namespace xiyi::analysis::heads

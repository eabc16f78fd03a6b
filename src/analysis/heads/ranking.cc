#include <strings.h>

#include <algorithm>
#include <array>

#include "analysis/heads/framing.h"
#include "analysis/heads/jobs.h"
#include "analysis/heads/projection.h"
#include "analysis/heads/token_reader.h"
#include "analysis/query.h"

namespace xiyi::analysis::heads {
namespace {

// How many tokens of each half fit, as by the tokenizers' "longest_first": a half that needs no
// more than its share stays whole, and an odd token goes to the longer, or else to the second.
std::pair<size_t, size_t> ShareRoom(size_t first, size_t second, size_t room) {
  const size_t shorter = std::min({first, second, room / 2});
  const size_t longer = std::min(std::max(first, second), room - shorter);
  return first > second ? std::pair(longer, shorter) : std::pair(shorter, longer);
}

// Of two. By custom it is the second.
size_t PositiveLabel(const ModelInfo& info) {
  constexpr std::array kNames = {"positive",  "pos",        "relevant", "entailment", "equivalent",
                                 "duplicate", "paraphrase", "similar",  "match",      "yes",
                                 "true",      "1",          "label_1",  "相关",       "相似",
                                 "匹配",      "是"};
  const auto is_first = [&](const char* name) {
    return strcasecmp(name, info.labels[0].c_str()) == 0;
  };
  return std::ranges::any_of(kNames, is_first) ? 0 : 1;
}

// Its sigmoid is the positive label's probability.
float RelevanceLogit(const ModelInfo& info, std::span<const float> logits) {
  if (info.labels.size() == 1) return logits[0];
  const size_t positive = PositiveLabel(info);
  return logits[positive] - (info.scoring == Scoring::kSoftmax ? logits[1 - positive] : 0);
}

}  // namespace

scheduling::Job Rerank(const Request& request, Input input, Prediction& prediction) {
  const models::FineTunedModel& model = request.model;
  const size_t room = RoomForPair(model);
  const Tokens query = request.query;
  TokenReader reader(*model.tokenizer.text, input.text);
  for (;;) {
    const bool at_end = reader.KeepFirst(room);
    CheckCut(request, "the text with the query", query.size() + reader.count(), room);
    if (at_end) break;
    co_yield scheduling::NotYet();
  }

  const std::pair<size_t, size_t> kept = ShareRoom(query.size(), reader.count(), room);
  Pass pass(&model.encoder,
            FramePair(model, query.first(kept.first), reader.tokens().first(kept.second)),
            [&](const nn::Sequence&, nn::Output output) {
              const float logit = RelevanceLogit(model.info, Project(request, output[0]));
              prediction.score = request.options.raw_scores ? logit : Sigmoid(logit);
            });
  pass.sequence.Read({0, 1});
  prediction.tokens = pass.sequence.size();
  prediction.tokens_cut = query.size() - kept.first + reader.count() - kept.second;
  co_yield pass;
  co_yield scheduling::AwaitSteps();
}

}  // namespace xiyi::analysis::heads

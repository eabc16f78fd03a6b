#include <algorithm>
#include <cmath>

#include "analysis/heads/framing.h"
#include "analysis/heads/jobs.h"
#include "analysis/heads/projection.h"
#include "analysis/heads/token_reader.h"

namespace xiyi::analysis::heads {
namespace {

using models::Pooling;

// The tokens of a sequence whose states go into its embedding.
nn::TokenRange TokensToPool(const Request& request, uint32_t size) {
  if (request.options.token_states) return {0, size};
  const std::vector<Pooling>& poolings = request.model.poolings;
  const uint32_t first = std::min(static_cast<uint32_t>(request.unpooled), size - 1);
  if (poolings.size() == 1 && poolings[0] == Pooling::kFirst) return {first, first + 1};
  if (poolings.size() == 1 && poolings[0] == Pooling::kLast) return {size - 1, size};
  return {first, size};
}

// `states` has a row for each of `tokens`.
void Pool(Pooling pooling, std::span<const uint32_t> tokens, nn::Output states,
          std::span<float> pooled) {
  if (pooling == Pooling::kFirst || pooling == Pooling::kLast) {
    std::ranges::copy(states[pooling == Pooling::kFirst ? 0 : tokens.size() - 1], pooled.begin());
    return;
  }
  std::ranges::fill(pooled, pooling == Pooling::kMax ? -HUGE_VALF : 0);
  float weights = 0;
  for (size_t row = 0; row < tokens.size(); ++row) {
    const std::span<const float> state = states[row];
    const float weight =
        pooling == Pooling::kWeightedMean ? static_cast<float>(tokens[row] + 1) : 1;
    if (pooling == Pooling::kMax) {
      RequireNumbers(state);  // A maximum would hide what is none.
      for (size_t i = 0; i < pooled.size(); ++i) pooled[i] = std::max(pooled[i], state[i]);
    } else {
      for (size_t i = 0; i < pooled.size(); ++i) pooled[i] += weight * state[i];
    }
    weights += weight;
  }
  if (pooling == Pooling::kMax) return;
  const float divisor = pooling == Pooling::kMeanOverRoot ? std::sqrt(weights) : weights;
  for (float& value : pooled) value /= divisor;
}

void ScaleToUnitLength(std::span<float> vector) {
  constexpr double kShortest = 1e-12;  // As in PyTorch, so that a vector of zeros stays one.
  double squares = 0;
  for (const double value : vector) squares += value * value;
  const double scale = 1 / std::max(std::sqrt(squares), kShortest);
  for (float& value : vector) value = static_cast<float>(value * scale);
}

std::vector<float> EmbeddingOf(const Request& request, std::span<const uint32_t> tokens,
                               nn::Output states) {
  const PredictOptions& options = request.options;
  if (options.token_states) {
    const std::span<const float> all(states.first, tokens.size() * states.width);
    RequireNumbers(all);
    return {all.begin(), all.end()};
  }
  std::vector<float> pooled(request.model.poolings.size() * states.width);
  for (size_t i = 0; const Pooling pooling : request.model.poolings) {
    Pool(pooling, tokens, states, std::span(pooled).subspan(i++ * states.width, states.width));
  }
  std::vector<float> embedding = Project(request, pooled);
  const ModelInfo& info = request.model.info;
  if (options.dimensions > 0) embedding.resize(options.dimensions);
  // A model's own truncate_dim follows its normalising, as in sentence-transformers.
  if (info.normalizes) ScaleToUnitLength(embedding);
  embedding.resize(std::min(embedding.size(), info.dimensions));
  if (options.normalize) ScaleToUnitLength(embedding);
  return embedding;
}

}  // namespace

scheduling::Job Embed(const Request& request, Input input, Prediction& prediction) {
  const models::FineTunedModel& model = request.model;
  // They are tokenised as one, since a prompt's last space may belong to the text's first token.
  std::string prompted;
  if (!request.prompt.empty()) input.text = (prompted = request.prompt) += input.text;
  TokenReader reader(*model.tokenizer.text, input.text);
  for (const size_t room = RoomForText(model);;) {
    const bool at_end = reader.KeepFirst(room);
    CheckCut(request, "the text", reader.count(), room);
    if (at_end) break;
    co_yield scheduling::NotYet();
  }

  Pass pass(&model.encoder, Frame(model, reader.tokens()),
            [&](const nn::Sequence& sequence, nn::Output output) {
              prediction.embedding = EmbeddingOf(request, sequence.outputs, output);
            });
  pass.sequence.Read(TokensToPool(request, pass.sequence.size()));
  prediction.tokens = pass.sequence.size();
  prediction.tokens_cut = reader.count() - reader.tokens().size();
  co_yield pass;
  co_yield scheduling::AwaitSteps();
}

}  // namespace xiyi::analysis::heads

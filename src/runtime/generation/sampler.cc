#include "runtime/generation/sampler.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "runtime/generation/generator.h"

namespace xiyi::generation {
namespace {

// Tokens whose scaled logit is this far below the best are dropped before sorting. A million of
// them together would be drawn once in ten million times.
constexpr float kNegligible = -30;

}  // namespace

void Check(const Sampling& sampling) {
  const auto check = [](bool valid, std::string_view name, std::string_view range, float value) {
    if (!valid) Invalid("{} must be {}, not {}", name, range, value);
  };
  check(sampling.temperature >= 0 && sampling.temperature <= 100, "temperature", "from 0 to 100",
        sampling.temperature);
  check(sampling.top_p >= 0 && sampling.top_p <= 1, "top_p", "from 0 to 1", sampling.top_p);
  check(sampling.repetition_penalty >= 0.01F && sampling.repetition_penalty <= 100,
        "repetition_penalty", "from 0.01 to 100", sampling.repetition_penalty);
}

void Sampler::Penalize(std::span<float> logits, std::span<const int32_t> earlier) const {
  const float penalty = sampling_.repetition_penalty;
  std::vector<bool> done(logits.size());
  for (const int32_t id : earlier) {
    if (done[id]) continue;
    done[id] = true;
    logits[id] = logits[id] < 0 ? logits[id] * penalty : logits[id] / penalty;
  }
}

int32_t Sampler::Draw(std::span<const float> logits, float highest) {
  std::vector<Candidate> candidates;
  for (size_t id = 0; id < logits.size(); ++id) {
    const float odds = (logits[id] - highest) / sampling_.temperature;
    if (odds > kNegligible) candidates.push_back({odds, static_cast<int32_t>(id)});
  }
  const size_t count =
      std::min(candidates.size(), sampling_.top_k > 0 ? sampling_.top_k : SIZE_MAX);
  std::ranges::partial_sort(candidates, candidates.begin() + static_cast<ptrdiff_t>(count),
                            std::greater(),
                            [](const Candidate& c) { return std::pair(c.weight, -c.id); });
  candidates.resize(count);
  double total = 0;
  for (Candidate& candidate : candidates) total += candidate.weight = std::exp(candidate.weight);

  size_t kept = 1;
  double mass = candidates[0].weight;
  while (kept < count && mass < sampling_.top_p * total) mass += candidates[kept++].weight;
  // Not std::uniform_real_distribution, whose values differ between standard libraries.
  double point = mass * static_cast<double>(random_() >> 11) * 0x1p-53;
  size_t chosen = 0;
  while (chosen + 1 < kept && (point -= candidates[chosen].weight) >= 0) ++chosen;
  return candidates[chosen].id;
}

int32_t Sampler::Next(std::span<float> logits, std::span<const int32_t> earlier) {
  if (sampling_.repetition_penalty != 1) Penalize(logits, earlier);
  const auto best = std::ranges::max_element(logits);
  if (!std::isfinite(*best)) Fail(ErrorCode::kModel, "the model's output is not a number");
  return sampling_.temperature > 0 ? Draw(logits, *best)
                                   : static_cast<int32_t>(best - logits.begin());
}

}  // namespace xiyi::generation

#pragma once

#include <cstdint>
#include <random>
#include <span>

#include "xiyi/translator_config.h"

namespace xiyi::generation {

// Samples one sequence's tokens. It applies the repetition penalty, temperature, top-k and top-p in
// that order, as transformers does.
class Sampler {
 public:
  explicit Sampler(const Sampling& sampling) : sampling_(sampling), random_(sampling.seed) {}

  // Overwrites `logits`. Throws Error(kModel) if they are not numbers.
  int32_t Next(std::span<float> logits, std::span<const int32_t> earlier);

 private:
  struct Candidate {
    float weight;
    int32_t id;
  };

  void Penalize(std::span<float> logits, std::span<const int32_t> earlier) const;
  int32_t Draw(std::span<const float> logits, float highest);

  const Sampling sampling_;
  std::mt19937_64 random_;
};

}  // namespace xiyi::generation

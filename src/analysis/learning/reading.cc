#include "analysis/learning/reading.h"

#include <random>

namespace xiyi::learning {

void StateSums::AddText(std::span<const float> middle, std::span<const float> upper,
                        size_t tokens) {
  const size_t width = middle.size();
  sums_.resize(kStateParts * width);
  tokens_ += tokens;
  for (size_t i = 0; i < width; ++i) {
    sums_[kMiddleLayer * width + i] += static_cast<float>(tokens) * middle[i];
    sums_[kUpperLayer * width + i] += static_cast<float>(tokens) * upper[i];
  }
}

void StateSums::AddClass(size_t number, std::span<const float> state, size_t tokens) {
  // The standard fixes this generator's numbers. The first few of like seeds are alike.
  std::linear_congruential_engine<uint64_t, 6364136223846793005, 1442695040888963407, 0> random(
      number);
  random.discard(2);
  float* sums = &sums_[kClassStates * state.size()];
  for (size_t i = 0; i < state.size(); ++i) {
    const float sign = static_cast<float>(random() >> 63) * 2 - 1;
    sums[i] += sign * static_cast<float>(tokens) * state[i];
  }
}

std::vector<float> StateSums::Means() && {
  for (float& sum : sums_) sum /= static_cast<float>(tokens_);
  return std::move(sums_);
}

}  // namespace xiyi::learning

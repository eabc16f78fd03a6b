#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace xiyi::nn {

struct Encoder;

uint64_t NextEncoderSerial();

// Caches labels' hidden states after an encoder's separate layers. A cached state is bit-identical
// to a recomputed one. Not thread-safe.
class LabelStates {
 public:
  // About 10,000 tokens of the default model.
  static constexpr size_t kDefaultBytes = size_t{32} << 20;

  explicit LabelStates(size_t most_bytes = kDefaultBytes) : most_bytes_(most_bytes) {}

  // A row for each id, or null. Valid until Trim().
  const float* Find(const Encoder& encoder, std::span<const int32_t> ids) const;
  void Keep(const Encoder& encoder, std::span<const int32_t> ids, std::span<const float> states);
  // Clears the cache if it is over its limit. Labels still in use are cached again by their next
  // batch.
  void Trim();

  size_t bytes() const { return bytes_; }

 private:
  using ByIds = std::map<std::string, std::vector<float>, std::less<>>;

  size_t most_bytes_;
  size_t bytes_ = 0;
  std::map<std::pair<const Encoder*, uint64_t>, ByIds> states_;
};

}  // namespace xiyi::nn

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

// The states of labels after an encoder's separate layers, kept from batch to batch. A kept state
// has the bits that computing it again would give. Not thread-safe.
class LabelStates {
 public:
  // About 10,000 tokens of the default model.
  static constexpr size_t kDefaultBytes = size_t{32} << 20;

  explicit LabelStates(size_t most_bytes = kDefaultBytes) : most_bytes_(most_bytes) {}

  // A row for each id, or null. Valid until Trim().
  const float* Find(const Encoder& encoder, std::span<const int32_t> ids) const;
  void Keep(const Encoder& encoder, std::span<const int32_t> ids, std::span<const float> states);
  // Forgets everything if it has grown too large. Labels in use return with their next batch.
  void Trim();

  size_t bytes() const { return bytes_; }

 private:
  using ByIds = std::map<std::string, std::vector<float>, std::less<>>;

  size_t most_bytes_;
  size_t bytes_ = 0;
  std::map<std::pair<const Encoder*, uint64_t>, ByIds> states_;
};

}  // namespace xiyi::nn

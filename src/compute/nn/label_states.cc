#include "compute/nn/label_states.h"

#include <atomic>

#include "compute/nn/encoder.h"

namespace xiyi::nn {
namespace {

std::string_view Key(std::span<const int32_t> ids) {
  return {reinterpret_cast<const char*>(ids.data()), ids.size_bytes()};
}

}  // namespace

uint64_t NextEncoderSerial() {
  static std::atomic<uint64_t> next = 0;
  return next++;
}

const float* LabelStates::Find(const Encoder& encoder, std::span<const int32_t> ids) const {
  const auto labels = states_.find({&encoder, encoder.serial});
  if (labels == states_.end()) return nullptr;
  const auto label = labels->second.find(Key(ids));
  return label == labels->second.end() ? nullptr : label->second.data();
}

void LabelStates::Keep(const Encoder& encoder, std::span<const int32_t> ids,
                       std::span<const float> states) {
  if (states_[{&encoder, encoder.serial}]
          .try_emplace(std::string(Key(ids)), states.begin(), states.end())
          .second) {
    bytes_ += states.size_bytes();
  }
}

void LabelStates::Trim() {
  if (bytes_ <= most_bytes_) return;
  states_.clear();
  bytes_ = 0;
}

}  // namespace xiyi::nn

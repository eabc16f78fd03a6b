#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "compute/kernels/attention.h"

namespace xiyi::nn {

using kernels::Segment;
using kernels::TokenRange;

inline constexpr uint32_t kNoToken = std::numeric_limits<uint32_t>::max();
inline constexpr size_t kPooledRows = 2;

// What the layers read of a Sequence, borrowed.
struct SequenceView {
  std::span<const int32_t> ids;
  std::span<const int32_t> positions;
  std::span<const Segment> segments;
  std::span<const uint32_t> outputs{};
  uint32_t second_type_begin = kNoToken;
  TokenRange pooled{};
};

// One input of an encoder, with no padding.
struct Sequence {
  uint32_t size() const { return static_cast<uint32_t>(ids.size()); }
  SequenceView view() const {
    return {ids, positions, segments, outputs, second_type_begin, pooled};
  }

  // Appends tokens whose positions count on from `position`, and returns where they lie.
  TokenRange Append(std::span<const int32_t> tokens, int32_t position) {
    const uint32_t begin = size();
    ids.insert(ids.end(), tokens.begin(), tokens.end());
    while (positions.size() < ids.size()) positions.push_back(position++);
    return {begin, size()};
  }

  // Adds these tokens to `outputs`. They must come after those already added.
  void Read(TokenRange tokens) {
    for (uint32_t token = tokens.begin; token < tokens.end; ++token) outputs.push_back(token);
  }

  std::vector<int32_t> ids;
  std::vector<int32_t> positions;
  // The attention mask. The segments cover all tokens, in order.
  std::vector<Segment> segments;
  // The labels' tokens, in order. In an encoder's separate layers each label attends only to
  // itself, with positions from 0, and the remaining tokens attend to each other.
  std::vector<TokenRange> labels;
  // The tokens that get a row of output. The last layer computes no others.
  std::vector<uint32_t> outputs;
  // Tokens from here on have type 1, for encoders that embed token types.
  uint32_t second_type_begin = kNoToken;
  // Unless it is empty, the first kPooledRows rows of output are replaced by the mean states of
  // these tokens, as they enter the encoder's PooledLayers(). The head must keep the states' width,
  // and the sequence have at least four tokens.
  TokenRange pooled{};
};

// The rows for Sequence::outputs. They are scratch memory, which a decoder may overwrite.
struct Output {
  std::span<float> operator[](size_t row) const { return {first + row * width, width}; }
  Output From(size_t row) const { return {first + row * width, width}; }

  float* first;
  size_t width;
};

}  // namespace xiyi::nn

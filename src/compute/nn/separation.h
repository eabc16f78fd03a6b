#pragma once

#include <span>

#include "base/arena.h"
#include "compute/nn/encoder.h"

namespace xiyi::nn {

// Splits a batch for an encoder's separate layers into independent sequences (pieces): each text
// without its labels, and each label whose states are not cached.
class Separation {
 public:
  Separation(const Encoder& encoder, std::span<const Sequence* const> batch, LabelStates& known,
             Arena& arena);

  std::span<const SequenceView> pieces() const { return {pieces_, piece_count_}; }

  // Assembles the whole batch's states from the pieces' and the cache. The two arrays must not
  // overlap.
  void Join(const float* piece_states, float* batch_states);

 private:
  void AddPiece(std::span<const int32_t> ids, std::span<const int32_t> positions);
  void AddText(const Sequence& sequence);
  void AddLabel(std::span<const int32_t> ids);

  const Encoder& encoder_;
  std::span<const Sequence* const> batch_;
  LabelStates& known_;
  Arena& arena_;
  SequenceView* pieces_;
  size_t piece_count_ = 0;
  // For each label of the batch: its known states, or null if it is a piece.
  const float** found_;
};

}  // namespace xiyi::nn

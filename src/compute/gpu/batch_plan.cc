#include "compute/gpu/batch_plan.h"

#include <algorithm>

#include "base/arena.h"

namespace xiyi::gpu {
namespace {

constexpr size_t kAlignment = 16;

template <typename Number>
int32_t Narrowed(Number number) {
  return static_cast<int32_t>(number);
}

template <typename T>
size_t RoomFor(const std::vector<T>& values) {
  return RoundUp(values.size() * sizeof(T), kAlignment);
}

}  // namespace

// No tile spans two sequences, so that a sequence's results are the same in any batch.
void BatchPlan::Queries::AddTiles(size_t first_token, const nn::Sequence& sequence,
                                  size_t first_query) {
  for (; first_query < queries.size(); first_query += kTile) {
    tiles.push_back({Narrowed(first_token), Narrowed(sequence.size()), Narrowed(first_query),
                     std::min(kTile, Narrowed(queries.size() - first_query))});
  }
}

int32_t BatchPlan::AddMask(const nn::Sequence& sequence) {
  const size_t mask = masks_.size();
  masks_.resize(mask + CeilDiv(sequence.size(), kTile));
  return Narrowed(mask);
}

void BatchPlan::Mark(int32_t mask, nn::TokenRange keys, bool seen) {
  while (keys.begin < keys.end) {
    const uint32_t first = keys.begin % kTile;
    const uint32_t count = std::min(kTile - first, keys.end - keys.begin);
    const uint32_t bits = ((1U << count) - 1) << first;
    uint16_t& word = masks_[mask + keys.begin / kTile];
    word = static_cast<uint16_t>(seen ? word | bits : word & ~bits);
    keys.begin += count;
  }
}

void BatchPlan::AddJoint(const nn::Sequence& sequence) {
  positions_.insert(positions_.end(), sequence.positions.begin(), sequence.positions.end());
  for (const nn::Segment& segment : sequence.segments) {
    const int32_t mask = AddMask(sequence);
    for (const nn::TokenRange keys : segment.keys) Mark(mask, keys, true);
    for (uint32_t token = segment.tokens.begin; token < segment.tokens.end; ++token) {
      all_.queries.push_back({Narrowed(token), mask});
    }
  }
}

// For the separate layers, the CPU encodes labels on their own so as to cache them. Here an
// attention mask has the same effect.
void BatchPlan::AddSeparate(const nn::Sequence& sequence) {
  const size_t first = separate_queries_.size();
  const int32_t text = AddMask(sequence);
  Mark(text, {0, sequence.size()}, true);
  separate_positions_.insert(separate_positions_.end(), sequence.positions.begin(),
                             sequence.positions.end());
  for (uint32_t token = 0; token < sequence.size(); ++token) {
    separate_queries_.push_back({Narrowed(token), text});
  }
  for (const nn::TokenRange label : sequence.labels) {
    const int32_t own = AddMask(sequence);
    Mark(own, label, true);
    Mark(text, label, false);
    for (uint32_t token = label.begin; token < label.end; ++token) {
      separate_queries_[first + token].mask = own;
      separate_positions_[first + token] = Narrowed(token - label.begin);
    }
  }
}

void BatchPlan::Make(std::span<const nn::Sequence* const> batch, bool separate) {
  [](auto&... arrays) { (arrays.clear(), ...); }(
      tokens_, positions_, separate_positions_, masks_, all_.queries, all_.tiles, separate_queries_,
      outputs_.queries, outputs_.tiles, output_tokens_, pooled_, pooled_outputs_);
  for (const nn::Sequence* sequence : batch) {
    const size_t first = tokens_.size();
    for (uint32_t token = 0; token < sequence->size(); ++token) {
      tokens_.push_back({sequence->ids[token], token < sequence->second_type_begin ? 0 : 1,
                         Narrowed(token), Narrowed(sequence->size() - 1 - token)});
    }
    AddJoint(*sequence);
    if (separate) AddSeparate(*sequence);
    all_.AddTiles(first, *sequence, first);

    const size_t first_output = output_tokens_.size();
    for (const uint32_t token : sequence->outputs) {
      output_tokens_.push_back(Narrowed(first + token));
      outputs_.queries.push_back(all_.queries[first + token]);
    }
    outputs_.AddTiles(first, *sequence, first_output);

    const auto [begin, end] = sequence->pooled;
    if (end == 0) continue;
    pooled_.push_back(
        {Narrowed(first + begin), Narrowed(end - begin), Narrowed(pooled_outputs_.size())});
    for (size_t row = 0; row < nn::kPooledRows; ++row) {
      pooled_outputs_.push_back(
          {Narrowed(pooled_outputs_.size()), 1, Narrowed(first_output + row)});
    }
  }
}

// locate(array) returns the address that the array will have.
template <typename Locate>
Batch BatchPlan::Arrange(const Locate& locate) const {
  const AttentionMask joint_mask{locate(all_.tiles), Narrowed(all_.tiles.size()),
                                 locate(all_.queries), locate(positions_), locate(masks_)};
  return {.tokens = locate(tokens_),
          .token_count = Narrowed(tokens_.size()),
          .separate_mask = {joint_mask.tiles, joint_mask.tile_count, locate(separate_queries_),
                            locate(separate_positions_), joint_mask.masks},
          .joint_mask = joint_mask,
          .outputs = {locate(outputs_.tiles), Narrowed(outputs_.tiles.size()),
                      locate(outputs_.queries), joint_mask.positions, joint_mask.masks},
          .output_tokens = locate(output_tokens_),
          .output_count = Narrowed(output_tokens_.size()),
          .pooled = locate(pooled_),
          .pooled_outputs = locate(pooled_outputs_),
          .pooled_count = Narrowed(pooled_.size())};
}

size_t BatchPlan::bytes() const {
  size_t bytes = 0;
  Arrange([&](const auto& values) {
    bytes += RoomFor(values);
    return values.data();
  });
  return bytes;
}

Batch BatchPlan::Write(std::byte* block, const std::byte* copy) const {
  size_t used = 0;
  return Arrange([&]<typename T>(const std::vector<T>& values) {
    const size_t at = used;
    used += RoomFor(values);
    std::ranges::copy(std::as_bytes(std::span(values)), block + at);
    return reinterpret_cast<const T*>(copy + at);
  });
}

}  // namespace xiyi::gpu

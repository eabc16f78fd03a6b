#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/cuda/operations.h"
#include "compute/nn/sequence.h"

namespace xiyi::gpu {

// A batch as the kernels read it.
struct Batch {
  const Token* tokens;
  int token_count;
  AttentionMask separate_mask;  // For an encoder's separate layers.
  AttentionMask joint_mask;     // For the other layers.
  AttentionMask outputs;        // For the last layer, whose only queries are the output tokens.
  const int32_t* output_tokens;
  int output_count;
  // For each sequence that pools: its tokens, and the way of its means from scratch to the output.
  const RowRange* pooled;
  const RowRange* pooled_outputs;  // nn::kPooledRows times as many.
  int pooled_count;
};

// Lays a batch out in one block, so that it is uploaded in one copy. It reuses its buffers from
// batch to batch.
class BatchPlan {
 public:
  // Without `separate` there is no Batch::separate_mask.
  void Make(std::span<const nn::Sequence* const> batch, bool separate);

  size_t tokens() const { return tokens_.size(); }
  size_t outputs() const { return output_tokens_.size(); }
  size_t bytes() const;
  // Writes the host block, and returns a Batch that points into its device copy at `copy`.
  Batch Write(std::byte* block, const std::byte* copy) const;

 private:
  struct Queries {
    void AddTiles(size_t first_token, const nn::Sequence& sequence, size_t first_query);

    std::vector<Query> queries;
    std::vector<QueryTile> tiles;
  };

  int32_t AddMask(const nn::Sequence& sequence);
  void Mark(int32_t mask, nn::TokenRange keys, bool seen);
  void AddJoint(const nn::Sequence& sequence);
  void AddSeparate(const nn::Sequence& sequence);
  template <typename Locate>
  Batch Arrange(const Locate& locate) const;

  std::vector<Token> tokens_;
  std::vector<int32_t> positions_;
  std::vector<int32_t> separate_positions_;
  std::vector<uint16_t> masks_;
  Queries all_;
  std::vector<Query> separate_queries_;
  Queries outputs_;
  std::vector<int32_t> output_tokens_;
  std::vector<RowRange> pooled_;
  std::vector<RowRange> pooled_outputs_;
};

}  // namespace xiyi::gpu

#pragma once

#include <array>
#include <functional>
#include <string>

#include "models/architecture.h"
#include "models/checkpoint.h"
#include "models/pack.h"
#include "nn/encoder.h"

// An encoder's way from a checkpoint into a pack, and from the pack into an nn::Encoder.
namespace xiyi::models {

// One of a layer's linear maps, under its name in a checkpoint.
struct Linear {
  std::string name;
  size_t outputs;
  size_t inputs;
};

// Query, key, value, the attention's output, and the feed-forward's two.
std::array<Linear, 6> LinearsOf(const Architecture& architecture, size_t layer);

class EncoderPacker {
 public:
  // Changes a Linear's row-major weights before they are rounded.
  using Patch = std::function<void(const Linear& linear, std::vector<float>& weights)>;

  // The checkpoint's encoder has names that begin with `prefix`.
  EncoderPacker(const Checkpoint& checkpoint, std::string prefix, const Architecture& architecture,
                Precision precision, kernels::Device& device, PackWriter& writer)
      : checkpoint_(checkpoint),
        prefix_(std::move(prefix)),
        architecture_(architecture),
        precision_(precision),
        device_(device),
        writer_(writer) {}

  // All but the head. The embeddings must have a row for each of `vocabulary_size` ids.
  void PackEncoder(size_t vocabulary_size, const ProgressCallback& progress);
  // Only a layer's matrices, as a variant that ReadEncoder finds under `variant`.
  void PackLayerMatrices(const std::string& variant, size_t layer, const Patch& patch);
  // A head stays in fp32: it is small, and its scores decide by their sign.
  void PackHead(const std::string& name, std::span<const float> weights,
                std::span<const float> bias);

 private:
  std::vector<float> Weights(const Linear& linear) const;
  std::vector<float> Bias(const Linear& linear) const;
  void PackMatrix(const std::string& name, std::span<const float> weights,
                  std::span<const float> bias, Precision precision, size_t block);
  void PackNorm(const std::string& name, const std::string& source);
  void PackEmbeddings(size_t vocabulary_size);
  void PackConvolution();
  std::vector<float> RelativeTable() const;
  void PackDistances(size_t layer, std::span<const float> relative_table);

  const Checkpoint& checkpoint_;
  std::string prefix_;
  const Architecture& architecture_;
  Precision precision_;
  kernels::Device& device_;
  PackWriter& writer_;
};

kernels::Matrix ReadMatrix(const Pack& pack, const std::string& name);

// Without a head.
nn::Encoder ReadEncoder(const Pack& pack);

// Replaces the matrices of the layers that `pack` has a variant of.
void ReadVariant(const Pack& pack, const std::string& variant, nn::Encoder& encoder);

const Architecture& ReadArchitecture(const Pack& pack);

}  // namespace xiyi::models

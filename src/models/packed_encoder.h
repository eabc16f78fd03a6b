#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>

#include "compute/nn/encoder.h"
#include "models/architecture.h"
#include "models/balancing.h"
#include "models/checkpoint.h"
#include "models/pack.h"

// Packs an encoder's checkpoint, and reads the pack as an nn::Encoder.
namespace xiyi::models {

// One of a layer's linear maps, under its name in a checkpoint.
struct Linear {
  std::string name;
  size_t outputs;
  size_t inputs;
};

// Query, key, value, attention output, FFN up and FFN down.
std::array<Linear, 6> LinearsOf(const Architecture& architecture, size_t layer);

// One of a layer's matrices: its name in a pack, and how many of its inputs share a scale in int8
// if its depth allows.
struct LayerMatrix {
  const char* name;
  size_t block;
  kernels::Matrix nn::Layer::* member;
};

// Attention has a task for each block of its output, and three would not share out among threads.
inline constexpr PerMatrix<LayerMatrix> kLayerMatrices = {{
    {"qkv", 256, &nn::Layer::qkv},
    {"attention_output", 128, &nn::Layer::attention_output},
    {"expand", 256, &nn::Layer::ffn_up},
    {"contract", 256, &nn::Layer::ffn_down},
}};

// What the names of a layer's arrays begin with, in a pack.
std::string LayerName(const std::string& variant, size_t layer);

// The name of a kind of pack that depends on the precision.
std::string KindOfPack(std::string_view content, Precision precision);

// An encoder without a head, whose matrices are in memory.
struct Fp32Encoder {
  nn::Encoder encoder;
  std::deque<std::pair<kernels::PackedWeights, std::vector<float>>> weights_and_biases{};
};

class EncoderPacker {
 public:
  // The matrices of an encoder's first layers, under a name that ReadMatrices finds them by.
  struct Variant {
    std::string name;
    size_t layers;
    // Selects the layers to pack. If empty, this is the base model: all layers are packed, and also
    // the weights that adapters never change.
    std::function<bool(size_t layer)> differs{};
    // Changes a Linear's row-major weights before they are rounded.
    std::function<void(const Linear& linear, std::vector<float>& weights)> patch{};
  };

  // The checkpoint's encoder has names that begin with `prefix`.
  EncoderPacker(const Checkpoint& checkpoint, std::string prefix, const Architecture& architecture,
                Precision precision, kernels::Device& device, PackWriter& writer)
      : checkpoint_(checkpoint),
        prefix_(std::move(prefix)),
        architecture_(architecture),
        precision_(precision),
        device_(device),
        writer_(writer) {}

  // Packs the encoder's part of CommonWeights. The embeddings must have at least `vocabulary_size`
  // rows.
  void PackCommonWeights(size_t vocabulary_size);
  void PackMatrices(const CommonWeights& common, const Variant& variant,
                    const ProgressCallback& progress);
  // What PackMatrices would make in fp32.
  Fp32Encoder InFp32(const CommonWeights& common, const Variant& variant) const;
  // A head stays in fp32: it is small, and its scores decide by their sign.
  void PackHead(const std::string& name, DenseMatrix matrix);

 private:
  std::vector<float> Weights(const Linear& linear) const;
  std::vector<float> Bias(const Linear& linear) const;
  PerMatrix<DenseMatrix> MatricesOf(const Variant& variant, size_t layer) const;
  std::optional<DenseMatrix> ConvolutionTaps() const;
  void PackMatrix(const std::string& name, DenseMatrix matrix, Precision precision, size_t block,
                  kernels::Balance balance);
  void PackNorm(const std::string& name, const std::string& source);
  void PackPositions();
  void PackEmbeddings(size_t vocabulary_size);
  std::vector<float> RelativeTable() const;
  void PackDistances(size_t layer, std::span<const float> relative_table);
  void PackInt16Distances(const std::string& name, const nn::Layer& layer);

  const Checkpoint& checkpoint_;
  std::string prefix_;
  const Architecture& architecture_;
  Precision precision_;
  kernels::Device& device_;
  PackWriter& writer_;
};

// Returns an encoder that has no matrices or head yet.
nn::Encoder ReadCommonWeights(const Pack& pack);

// Sets the matrices, and the 16-bit distance tables, that `pack` has under the name of `variant`.
void ReadMatrices(const Pack& pack, const std::string& variant, nn::Encoder& encoder);

const Architecture& ReadArchitecture(const Pack& pack);

}  // namespace xiyi::models

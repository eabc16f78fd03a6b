#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/file.h"
#include "compute/kernels/matmul.h"
#include "compute/nn/label_states.h"
#include "compute/nn/sequence.h"

namespace xiyi::nn {

using kernels::Activation;
using kernels::Matrix;
using kernels::Norm;

struct Embeddings {
  // A row for each id, of halves or floats as the checkpoint had them. It is most of a model, so
  // rows are copied from its file and it never becomes resident.
  const MappedFile* file = nullptr;
  std::string_view table;
  bool halves = false;
  std::span<const float> types;      // Two rows, or none.
  std::span<const float> positions;  // A row for each position, or none.
  Norm norm;
};

// Each matrix is of floats or of rotated bytes.
struct Layer {
  Matrix qkv;  // For each head in turn its q, k and v.
  std::vector<kernels::DistanceTables>
      distances;  // One for each head, or none for plain attention.
  Matrix attention_output;
  Norm attention_norm;
  Matrix ffn_up;
  Matrix ffn_down;
  Norm output_norm;
};

// Over the embeddings of neighbouring tokens, added after the first layer.
struct Convolution {
  Matrix taps;  // Its input is the neighbours' rows, side by side.
  Activation activation;
  Norm norm;
};

// What turns a token's last state into its row of output. With a matrix of no columns, and no norm,
// that row is the state itself.
struct Head {
  std::optional<Norm> norm;
  Matrix matrix;
  Activation activation = Activation::kNone;
};

// A copy of an encoder's weights on another device, such as a GPU.
struct Replica {
  virtual ~Replica() = default;
};

// The weights of a BERT or DeBERTa-v2, borrowed. With a convolution there are at least two layers.
struct Encoder {
  size_t width = 0;
  size_t heads = 0;
  Activation activation = Activation::kGelu;  // Of the feed-forward networks.
  Embeddings embeddings;
  std::vector<Layer> layers;
  // How many of the first layers keep Sequence::labels apart from the text. Fewer than all, and 0
  // with token types or a convolution.
  size_t separate_layers = 0;
  std::optional<Convolution> convolution;
  Head head;
  // A unique id for caches, since a new encoder may reuse an old one's address.
  uint64_t serial = NextEncoderSerial();
  std::vector<std::shared_ptr<const Replica>> replicas{};
};

// For Sequence::pooled. Above these, states tell less of the text and more of the answer.
inline std::array<size_t, kPooledRows> PooledLayers(const Encoder& encoder) {
  const size_t layers = encoder.layers.size();
  return {std::max(layers * 7 / 12, encoder.separate_layers),
          std::max(layers * 10 / 12, encoder.separate_layers)};
}

// Runs the sequences as one packed batch and returns their rows, one sequence after another, in
// the device's arena. A warm call, whose labels are known, allocates nothing.
Output Encode(kernels::Device& device, const Encoder& encoder,
              std::span<const Sequence* const> batch, LabelStates& known);

// Takes `state`, a row for each token, through one layer, and returns the rows that its four
// matrices multiplied. The first layer starts from the embeddings. Only this layer needs matrices,
// in fp32, and every token must be an output.
std::array<std::vector<float>, 4> TraceLayer(kernels::Device& device, const Encoder& encoder,
                                             size_t layer, std::span<const Sequence> batch,
                                             std::vector<float>& state);

// What one thread runs encoders on.
class Backend {
 public:
  virtual ~Backend() = default;

  // As nn::Encode. The rows are valid until the next call.
  virtual Output Encode(const Encoder& encoder, std::span<const Sequence* const> batch) = 0;
  // Whether it has failed permanently. Safe from any thread.
  virtual bool Lost() const { return false; }
};

// The calling thread is the first to touch the scratch memory, which is therefore allocated on that
// thread's NUMA node.
class CpuBackend final : public Backend {
 public:
  CpuBackend(kernels::Isa isa, size_t threads, std::span<const Core> cores = {})
      : device_(isa, threads, cores) {}

  size_t threads() const { return device_.pool.size(); }

  Output Encode(const Encoder& encoder, std::span<const Sequence* const> batch) override {
    return nn::Encode(device_, encoder, batch, label_states_);
  }

 private:
  kernels::Device device_;
  LabelStates label_states_;
};

}  // namespace xiyi::nn

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "compute/kernels/blocks.h"
#include "compute/nn/decoder.h"
#include "models/checkpoint.h"

namespace xiyi::gguf {
class Reader;
}

// What a decoder's files hold, whatever their format. Whatever is wrong with them, or is not
// implemented, is thrown as Error(kModel) that names it.
namespace xiyi::models {

class Settings;

enum class Role {
  // A model has one of each of these.
  kEmbeddings,
  kHead,
  kFinalNorm,
  // Each layer has one of each of these.
  kAttentionNorm,
  kQuery,
  kKey,
  kValue,
  kQueryNorm,
  kKeyNorm,
  kAttentionOutput,
  kFfnNorm,
  kGate,
  kUp,
  kDown,
};

inline constexpr size_t kRoles = static_cast<size_t>(Role::kDown) + 1;

inline bool IsOfLayer(Role role) { return role >= Role::kAttentionNorm; }

// A matrix with a row for each output, or a vector as one row. It is read some rows at a time.
struct StoredTensor {
  size_t BlocksInRow() const { return CeilDiv(depth, kernels::kBlockInputs); }
  std::vector<float> Floats(size_t first, size_t count) const;

  size_t rows;
  size_t depth;
  // Either it has floats of this type, whose bytes `floats` gives,
  ElementType type = ElementType::kOther;
  std::function<std::string(size_t first, size_t count)> floats{};
  // or blocks of so many bits.
  size_t bits = 0;
  std::function<std::vector<kernels::Block>(size_t first, size_t count)> blocks{};
};

struct DecoderSource {
  // Fills `tensors` with those that the other members call for. `find` checks the shape.
  void FindTensors(const std::function<StoredTensor(Role, size_t layer, const Shape&)>& find);
  const StoredTensor& Get(Role role, size_t layer = 0) const { return tensors.at({role, layer}); }

  nn::DecoderShape shape;
  bool norms_heads;
  bool ties_embeddings;  // It then has no kHead.
  // RoPE's inverse frequencies. In queries and keys, row i of a head goes with i + head_width / 2.
  std::vector<float> frequencies;
  std::vector<int32_t> end_tokens;
  // Returns text::ByteBpe's tables, with no more tokens than the model has.
  std::function<std::string()> compile_tokenizer;
  std::map<std::pair<Role, size_t>, StoredTensor> tensors{};
};

// These read settings and headers, and leave what is slow to the source's functions.
DecoderSource OpenSafetensorsDecoder(const fs::path& folder);
DecoderSource OpenGgufDecoder(const std::shared_ptr<const gguf::Reader>& reader);

// A format's keys for a decoder's sizes, with what each is if absent. 0 means that it must be
// given.
struct ShapeKeys {
  struct Key {
    std::string name;
    int absent = 0;
  };

  Key layers, width, ffn_width, heads, positions;
  std::string kv_heads, head_width, epsilon;
};

// Leaves the vocabulary and the cache's type to its caller.
nn::DecoderShape ReadDecoderShape(const Settings& settings, const ShapeKeys& keys,
                                  double absent_epsilon);

// The inverse frequencies of plain RoPE. Hunyuan's `alpha` raises the base, and 1 leaves it.
std::vector<double> RopeFrequencies(size_t head_width, double base, double alpha);

}  // namespace xiyi::models

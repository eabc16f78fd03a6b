#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "compute/gpu/device.h"
#include "compute/nn/encoder.h"

namespace xiyi::gpu {

struct Matrix {
  const Half* weights;
  int columns;
  int depth;
  // Only one is set, in the precision of the product's output.
  const Half* half_bias = nullptr;
  const float* bias = nullptr;
};

// An nn::Encoder's weights on one device.
struct Replica final : nn::Replica {
  struct Layer {
    Matrix qkv;
    const Half* distances;  // Null for plain attention.
    int reach;
    Matrix attention_output;
    Norm attention_norm;
    Matrix ffn_up;
    Matrix ffn_down;
    Norm output_norm;
  };

  const Device* device = nullptr;
  const void* embeddings = nullptr;
  const float* types = nullptr;
  const float* positions = nullptr;
  Norm embedding_norm;
  std::vector<Layer> layers;
  Matrix taps{};
  Norm convolution_norm;
  Norm head_norm;
  Matrix head{};  // It may have no columns.
  // Owns the memory that the pointers above refer to.
  std::vector<std::shared_ptr<const Buffer>> buffers;
};

// Uploads encoders to a device. Weights that several have in common are stored once.
class Replicator {
 public:
  // Returns a key that is equal for two addresses only if they hold the same weights.
  using NameOf = std::function<std::string(const void* weights)>;

  explicit Replicator(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  // The encoder must be in fp32. Safe from any thread, also while the device computes; `queue` is
  // held whenever it queues work. Throws Error(kModel) for a shape that the kernels do not take.
  std::shared_ptr<const Replica> Replicate(const nn::Encoder& encoder, const NameOf& name_of,
                                           Mutex& queue);

 private:
  class Upload;
  using BuffersByName = std::map<std::string, std::weak_ptr<const Buffer>>;

  const std::shared_ptr<Device> device_;
  Mutex mutex_;
  BuffersByName uploaded_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::gpu

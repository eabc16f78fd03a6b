#include "compute/gpu/replica.h"

namespace xiyi::gpu {

// One call of Replicate. Weights are converted to fp16 on the device, which is far faster.
class Replicator::Upload {
 public:
  Upload(Replicator& owner, BuffersByName& uploaded, const NameOf& name_of, Mutex& queue)
      : owner_(owner),
        uploaded_(uploaded),
        device_(*owner.device_),
        name_of_(name_of),
        queue_(queue) {}

  std::shared_ptr<const Replica> Of(const nn::Encoder& encoder) {
    width_ = encoder.width;
    const nn::Embeddings& embeddings = encoder.embeddings;
    replica_->device = &device_;
    replica_->embeddings = Copy(embeddings.table.data(), embeddings.table.size());
    replica_->types = Copy(embeddings.types.data(), embeddings.types.size());
    replica_->positions = Copy(embeddings.positions.data(), embeddings.positions.size());
    replica_->embedding_norm = Copy(embeddings.norm);
    for (const nn::Layer& layer : encoder.layers) {
      const int reach = layer.distances.empty() ? 0 : static_cast<int>(layer.distances[0].reach);
      replica_->layers.push_back({ToHalves(layer.qkv), Distances(layer), reach,
                                  ToFloats(layer.attention_output), Copy(layer.attention_norm),
                                  ToHalves(layer.ffn_up), ToFloats(layer.ffn_down),
                                  Copy(layer.output_norm)});
    }
    if (encoder.convolution) {
      replica_->taps = ToFloats(encoder.convolution->taps);
      replica_->convolution_norm = Copy(encoder.convolution->norm);
    }
    if (encoder.head.norm) replica_->head_norm = Copy(*encoder.head.norm);
    if (encoder.head.matrix.columns > 0) replica_->head = ToFloats(encoder.head.matrix);
    return replica_;
  }

 private:
  // The device's copy of the weights at `source`. If there is none yet, fill(address) makes it.
  template <typename T, typename Fill>
  const T* Shared(const void* source, size_t count, const Fill& fill) {
    std::weak_ptr<const Buffer>& present = uploaded_[name_of_(source)];
    std::shared_ptr<const Buffer> buffer = present.lock();
    if (!buffer) {
      buffer = std::make_shared<Buffer>(owner_.device_, Memory::kDevice, count * sizeof(T));
      fill(buffer->As<T>());
      present = buffer;
    }
    return replica_->buffers.emplace_back(std::move(buffer))->template As<T>();
  }

  void Send(void* to, const void* from, size_t bytes) {
    device_.Check(channel_->Send(to, from, bytes));
    device_.Check(channel_->Wait());
  }

  template <typename T>
  const T* Copy(const T* values, size_t count) {
    if (values == nullptr || count == 0) return nullptr;
    return Shared<T>(values, count, [&](T* to) { Send(to, values, count * sizeof(T)); });
  }

  Norm Copy(const Norm& norm) {
    return {Copy(norm.gain, width_), Copy(norm.bias, width_), norm.epsilon};
  }

  void SendNarrowed(Half* to, const void* strips, size_t columns, size_t depth, size_t piece) {
    staging_.Reserve(columns * depth * sizeof(float));
    Send(staging_.As<float>(), strips, columns * depth * sizeof(float));
    {
      const MutexLock lock(queue_);
      device_.Queue(Narrow{staging_.As<float>(), static_cast<int>(columns), static_cast<int>(depth),
                           static_cast<int>(piece), to});
      // So that the next copy into staging_ waits for it.
      device_.Check(channel_->Fetch(nullptr, nullptr, 0));
    }
    device_.Check(channel_->Wait());
  }

  const Half* Narrowed(const void* strips, size_t columns, size_t depth) {
    return Shared<Half>(strips, columns * depth,
                        [&](Half* to) { SendNarrowed(to, strips, columns, depth, depth); });
  }

  Matrix WithoutBias(const kernels::Matrix& matrix) {
    return {Narrowed(matrix.strips, matrix.columns, matrix.depth), static_cast<int>(matrix.columns),
            static_cast<int>(matrix.depth)};
  }

  Matrix ToHalves(const kernels::Matrix& source) {
    Matrix matrix = WithoutBias(source);
    matrix.half_bias = Narrowed(source.bias, source.columns, 1);
    return matrix;
  }

  Matrix ToFloats(const kernels::Matrix& source) {
    Matrix matrix = WithoutBias(source);
    matrix.bias = Copy(source.bias, source.columns);
    return matrix;
  }

  const Half* Distances(const nn::Layer& layer) {
    if (layer.distances.empty()) return nullptr;
    const kernels::DistanceTables& first = layer.distances.front();
    const size_t head_width = width_ / layer.distances.size();
    const size_t size = 2 * first.reach * head_width;
    return Shared<Half>(first.keys.strips, 2 * layer.distances.size() * size, [&](Half* to) {
      for (const kernels::DistanceTables& tables : layer.distances) {
        for (const kernels::DistanceTable& table : {tables.keys, tables.queries}) {
          SendNarrowed(to, table.strips, 2 * tables.reach, head_width,
                       TablePiece(static_cast<int>(head_width)));
          to += size;
        }
      }
    });
  }

  Replicator& owner_;
  BuffersByName& uploaded_;
  Device& device_;
  const NameOf& name_of_;
  Mutex& queue_;
  const std::shared_ptr<Replica> replica_ = std::make_shared<Replica>();
  const std::unique_ptr<Channel> channel_ = device_.OpenChannel();
  Buffer staging_{owner_.device_, Memory::kDevice};
  size_t width_ = 0;
};

std::shared_ptr<const Replica> Replicator::Replicate(const nn::Encoder& encoder,
                                                     const NameOf& name_of, Mutex& queue) {
  const size_t head_width = encoder.width / encoder.heads;
  if ((head_width != 16 && head_width != 32 && head_width != 64) ||
      encoder.width > kGreatestWidth) {
    throw Error(ErrorCode::kModel,
                "a GPU takes models up to " + std::to_string(kGreatestWidth) +
                    " wide whose attention heads are 16, 32 or 64 wide, but this one is " +
                    std::to_string(encoder.width) + " wide with heads of " +
                    std::to_string(head_width) + "; the CPU can run it");
  }
  const MutexLock lock(mutex_);
  std::erase_if(uploaded_, [](const auto& entry) { return entry.second.expired(); });
  return Upload(*this, uploaded_, name_of, queue).Of(encoder);
}

}  // namespace xiyi::gpu

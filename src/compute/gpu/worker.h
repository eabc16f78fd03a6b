#pragma once

#include <atomic>
#include <memory>

#include "base/mutex.h"
#include "compute/gpu/batch_plan.h"
#include "compute/gpu/replica.h"
#include "compute/nn/encoder.h"

namespace xiyi::gpu {

// One card: its copy of the weights, its scratch memory, and its queue, in which the batches of
// its Feeders run one after another.
class Worker {
 public:
  Worker(std::shared_ptr<Device> device, size_t batch_tokens);

  const Device& device() const { return *device_; }
  // Falls below the configured size if the GPU runs out of memory.
  size_t batch_tokens() const { return batch_tokens_; }

  // Gives an fp32 encoder a replica on this card. Safe while other encoders run.
  void Load(nn::Encoder& encoder, const Replicator::NameOf& name_of);

 private:
  friend class Feeder;

  const Replica& WeightsOf(const nn::Encoder& encoder) const;
  // Halves the batch size after memory ran out at `tokens`. Returns false if it cannot be smaller.
  bool Shrink(size_t tokens);

  const std::shared_ptr<Device> device_;
  Replicator replicator_;
  std::atomic<size_t> batch_tokens_;
  Mutex queue_;
  Buffer scratch_ XIYI_GUARDED_BY(queue_);
};

// One thread's back end on a GPU. It has its own pinned buffers and copy channel, so while one
// feeder's batch is computed, the others tokenise, copy and decode.
class Feeder final : public nn::Backend {
 public:
  explicit Feeder(Worker& worker);

  // Allocates all that full batches of a loaded encoder need, and warms its products up.
  void Prepare(const nn::Encoder& encoder);

  // A batch past the worker's size runs in parts. If an activation is too large for a half it
  // throws Error(kModel), and never returns rows that are not numbers.
  nn::Output Encode(const nn::Encoder& encoder,
                    std::span<const nn::Sequence* const> batch) override;
  bool Lost() const override { return worker_.device().lost(); }

 private:
  template <typename Attempt>
  void ShrinkUntilItFits(size_t fewest_tokens, const Attempt& attempt);
  void Reserve(const nn::Encoder& encoder, size_t tokens, size_t plan_bytes);
  void Run(const nn::Encoder& encoder, size_t tokens, float* output);
  template <typename Queue>
  void QueueAndWait(const nn::Encoder& encoder, size_t tokens, const Queue& queue);

  Worker& worker_;
  Device& device_;
  const std::unique_ptr<Channel> channel_;
  BatchPlan plan_;
  Buffer host_input_;
  Buffer input_;
  Buffer output_;
  Buffer host_output_;
};

}  // namespace xiyi::gpu

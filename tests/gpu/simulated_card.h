#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>

#include "base/mutex.h"
#include "compute/cuda/card.h"

namespace xiyi::testing {

// A card on the host, with the kernels' own source. It is as unkind as a real one may be: new
// memory holds NaN, and nothing is done until somebody waits for it.
class SimulatedCard final : public gpu::Card {
 public:
  const char* name() const override { return "simulated"; }
  gpu::Status Allocate(gpu::Memory memory, size_t bytes, void*& address) override;
  void Free(gpu::Memory memory, void* address) override;
  gpu::Status OpenChannel(gpu::Channel*& channel) override;
  gpu::Status Queue(const gpu::Operation& operation) override;
  gpu::Status Queue(const gpu::Multiply& product) override;

  // Of device memory.
  std::atomic<size_t> capacity = SIZE_MAX;
  std::atomic<size_t> used = 0;
  std::atomic<size_t> allocations = 0;
  std::atomic<size_t> fetched_bytes = 0;
  // Asked before anything is queued. After Fault::kLost, everything fails.
  std::function<gpu::Fault(const gpu::Operation& operation)> fault_of;
  // What products are multiplied by.
  float gain = 1;
  // Leaves out the products that come between two batches. Here they would take seconds.
  bool skips_warm_up = false;

 private:
  class SimulatedChannel;

  gpu::Status State() const;
  // Returns how much work has been queued so far.
  size_t Defer(std::function<void()> work);
  void RunUntil(size_t count);
  void RunPending(size_t count) XIYI_REQUIRES(mutex_);

  std::atomic<bool> lost_ = false;
  std::atomic<bool> in_batch_ = false;
  Mutex mutex_;
  std::map<void*, size_t> sizes_ XIYI_GUARDED_BY(mutex_);
  std::deque<std::function<void()>> pending_ XIYI_GUARDED_BY(mutex_);
  size_t done_ XIYI_GUARDED_BY(mutex_) = 0;
};

}  // namespace xiyi::testing

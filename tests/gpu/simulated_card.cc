#include "gpu/simulated_card.h"

#include <numeric>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "compute/cuda/dispatch.h"

namespace xiyi::testing {
namespace {

using gpu::Fault;
using gpu::Status;

constexpr std::align_val_t kAlignment{256};
constexpr int kNotANumber = 0xFF;

void Compute(const gpu::Operation& operation) {
  gpu::Dispatch(operation, []<typename Kernel>(const Kernel& kernel) {
    for (int warp = 0; warp < kernel.warps(); ++warp) {
      typename Kernel::Shared shared;
      std::memset(static_cast<void*>(&shared), kNotANumber, sizeof shared);
      kernel(warp, shared);
    }
  });
}

// Like a real one it writes whole groups of rows, but makes no sense of those past the
// last.
void Compute(const gpu::Multiply& product, float gain) {
  const size_t depth = product.depth;
  const size_t columns = product.columns;
  const size_t rows = RoundUp(product.rows, gpu::kRowGroup);
  if (product.halves != nullptr) std::memset(product.halves, kNotANumber, rows * columns * 2);
  if (product.floats != nullptr) std::memset(product.floats, kNotANumber, rows * columns * 4);

  std::vector<float> weights(columns * depth);
  std::transform(product.weights, product.weights + weights.size(), weights.begin(), gpu::Low);
  std::vector<float> input(depth);
  for (size_t row = 0; std::cmp_less(row, product.rows); ++row) {
    std::transform(product.input + row * depth, product.input + (row + 1) * depth, input.begin(),
                   gpu::Low);
    for (size_t i = 0; i < columns; ++i) {
      const float sum =
          gain * std::transform_reduce(input.begin(), input.end(), &weights[i * depth], 0.0F);
      if (product.floats != nullptr) {
        product.floats[row * columns + i] = sum;
      } else {
        product.halves[row * columns + i] =
            static_cast<gpu::Half>(gpu::Pair(sum + gpu::Low(product.bias[i]), 0));
      }
    }
  }
}

}  // namespace

class SimulatedCard::SimulatedChannel final : public gpu::Channel {
 public:
  explicit SimulatedChannel(SimulatedCard& card) : card_(card) {}

  Status Send(void* device, const void* host, size_t bytes) override {
    return Copy(device, host, bytes);
  }

  Status Fetch(void* host, const void* device, size_t bytes) override {
    card_.fetched_bytes += bytes;
    card_.in_batch_ = false;
    return Copy(host, device, bytes);
  }

  Status Wait() override {
    card_.RunUntil(last_copy_);
    return card_.State();
  }

 private:
  Status Copy(void* to, const void* from, size_t bytes) {
    last_copy_ = card_.Defer([=] {
      if (bytes > 0) std::memcpy(to, from, bytes);
    });
    return card_.State();
  }

  SimulatedCard& card_;
  size_t last_copy_ = 0;
};

Status SimulatedCard::State() const {
  return lost_ ? Status(Fault::kLost, "a lost card") : Status();
}

size_t SimulatedCard::Defer(std::function<void()> work) {
  const MutexLock lock(mutex_);
  pending_.push_back(std::move(work));
  return done_ + pending_.size();
}

void SimulatedCard::RunUntil(size_t count) {
  const MutexLock lock(mutex_);
  RunPending(count);
}

void SimulatedCard::RunPending(size_t count) {
  for (; done_ < count; ++done_) {
    if (!lost_) pending_.front()();
    pending_.pop_front();
  }
}

Status SimulatedCard::Allocate(gpu::Memory memory, size_t bytes, void*& address) {
  const MutexLock lock(mutex_);
  if (lost_) return State();
  const size_t counted = memory == gpu::Memory::kDevice ? bytes : 0;
  if (counted > 0 && used + counted > capacity) return {Fault::kOutOfMemory, "out of memory"};
  address = std::memset(::operator new(bytes, kAlignment), kNotANumber, bytes);
  used += sizes_[address] = counted;
  ++allocations;
  return {};
}

void SimulatedCard::Free(gpu::Memory /*memory*/, void* address) {
  const MutexLock lock(mutex_);
  RunPending(done_ + pending_.size());
  used -= sizes_.extract(address).mapped();
  ::operator delete(address, kAlignment);
}

Status SimulatedCard::OpenChannel(gpu::Channel*& channel) {
  if (!lost_) channel = new SimulatedChannel(*this);
  return State();
}

Status SimulatedCard::Queue(const gpu::Operation& operation) {
  const Fault fault = fault_of ? fault_of(operation) : Fault::kNone;
  if (fault == Fault::kLost) lost_ = true;
  if (fault != Fault::kNone) return {fault, "a planted fault"};
  in_batch_ = true;
  Defer([operation] { Compute(operation); });
  return State();
}

Status SimulatedCard::Queue(const gpu::Multiply& product) {
  if (in_batch_ || !skips_warm_up) Defer([product, this] { Compute(product, gain); });
  return State();
}

}  // namespace xiyi::testing

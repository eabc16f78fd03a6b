#include "gpu/simulated_card.h"

#include <vector>

#include "base/arena.h"
#include "kernels/gpu/dispatch.h"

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

// Like a real one it reads and writes whole groups of rows, but it makes no sense of the last.
void Compute(const gpu::Multiply& product, float gain) {
  const size_t depth = product.depth;
  const size_t columns = product.columns;
  const size_t rows = RoundUp(product.rows, gpu::kRowGroup);
  std::vector<float> weights(depth * columns);
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i % depth * columns + i / depth] = gain * gpu::Low(product.weights[i]);
  }
  for (size_t row = 0; row < rows; ++row) {
    std::vector<float> sums(columns, row < static_cast<size_t>(product.rows) ? 0 : NAN);
    for (size_t k = 0; k < depth; ++k) {
      const float value = gpu::Low(product.input[row * depth + k]);
      if (std::isnan(sums[0])) continue;
      for (size_t i = 0; i < columns; ++i) sums[i] += value * weights[k * columns + i];
    }
    for (size_t i = 0; i < columns; ++i) {
      if (product.halves == nullptr) {
        product.floats[row * columns + i] = sums[i];
      } else {
        const float sum = sums[i] + gpu::Low(product.bias[i]);
        product.halves[row * columns + i] = static_cast<gpu::Half>(gpu::Pair(sum, 0));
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

Status SimulatedCard::State() const { return lost_ ? Status(Fault::kLost, "a lost card") : Status(); }

size_t SimulatedCard::Defer(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  pending_.push_back(std::move(work));
  return done_ + pending_.size();
}

void SimulatedCard::RunUntil(size_t count) {
  const std::scoped_lock lock(mutex_);
  for (; done_ < count; ++done_) {
    if (!lost_) pending_.front()();
    pending_.pop_front();
  }
}

Status SimulatedCard::Allocate(gpu::Memory memory, size_t bytes, void*& address) {
  const std::scoped_lock lock(mutex_);
  if (lost_) return State();
  const size_t counted = memory == gpu::Memory::kDevice ? bytes : 0;
  if (counted > 0 && used + counted > capacity) return {Fault::kOutOfMemory, "out of memory"};
  address = std::memset(::operator new(bytes, kAlignment), kNotANumber, bytes);
  used += sizes_[address] = counted;
  ++allocations;
  return {};
}

void SimulatedCard::Free(gpu::Memory /*memory*/, void* address) {
  const std::scoped_lock lock(mutex_);
  RunUntil(done_ + pending_.size());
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
  Defer([operation] { Compute(operation); });
  return State();
}

Status SimulatedCard::Queue(const gpu::Multiply& product) {
  Defer([product, this] { Compute(product, gain); });
  return State();
}

}  // namespace xiyi::testing

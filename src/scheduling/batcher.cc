#include "scheduling/batcher.h"

#include <algorithm>
#include <format>

#include "scheduling/worker.h"

namespace xiyi::scheduling {

Batcher::Batcher(kernels::Isa isa, std::span<const Place> places, size_t batch_tokens,
                 size_t capacity)
    : isa_(isa), capacity_(capacity) {
  for (const Place& place : places) {
    workers_.push_back(std::make_unique<Worker>(isa, place, batch_tokens, unfinished_));
  }
}

// All at once, so that they finish their batches side by side.
Batcher::~Batcher() {
  for (const auto& worker : workers_) worker->RequestStop();
}

bool Batcher::Admit(WhenFull when_full) {
  for (uint32_t count = unfinished_;;) {
    if (count < capacity_) {
      if (unfinished_.compare_exchange_weak(count, count + 1)) return true;
    } else if (when_full == WhenFull::kRefuse) {
      return false;
    } else {
      unfinished_.wait(count);
      count = unfinished_;
    }
  }
}

void Batcher::Submit(Request request, WhenFull when_full) {
  if (!Admit(when_full)) {
    return Finish(
        std::move(request),
        Error(ErrorCode::kOverloaded,
              std::format("{} requests are waiting already (queue_capacity)", capacity_)));
  }
  // Of idle workers the first, whose caches are the most likely to be warm.
  (*std::ranges::min_element(workers_, {}, &Worker::load))->Accept(std::move(request));
}

bool Batcher::OnWorkerThread() const { return std::ranges::any_of(workers_, &Worker::IsCaller); }

Statistics Batcher::GetStatistics() const {
  Statistics statistics{.instruction_set = std::string(kernels::IsaName(isa_))};
  for (const auto& worker : workers_) worker->AddTo(statistics);
  return statistics;
}

}  // namespace xiyi::scheduling

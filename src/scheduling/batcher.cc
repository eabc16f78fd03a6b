#include "scheduling/batcher.h"

#include <algorithm>

#include "base/format.h"
#include "scheduling/lane.h"

namespace xiyi::scheduling {

Batcher::Batcher(const Policy& policy, std::vector<Crew> crews) : capacity_(policy.capacity) {
  for (Crew& crew : crews) {
    workers_ += crew.size();
    lanes_.push_back(std::make_unique<Lane>(policy, std::move(crew), unfinished_));
  }
}

// All at once, so that they finish their batches side by side.
Batcher::~Batcher() {
  for (const auto& lane : lanes_) lane->SetPace(Lane::Pace::kStop);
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
    return Finish(std::move(request),
                  Error(ErrorCode::kOverloaded,
                        Formatted("{} requests are waiting already (queue_capacity)", capacity_)));
  }
  // Of idle ones the first, whose caches are the most likely to be warm. One that is lost fails its
  // requests at once, and so always has the least to do.
  const auto burden = [](const auto& lane) { return std::pair(lane->Lost(), lane->load()); };
  (*std::ranges::min_element(lanes_, {}, burden))->Accept(std::move(request));
}

bool Batcher::Lost() const { return std::ranges::all_of(lanes_, &Lane::Lost); }

void Batcher::Hurry() {
  for (const auto& lane : lanes_) lane->SetPace(Lane::Pace::kHurry);
}

void Batcher::Drain() {
  Hurry();
  while (const uint32_t count = unfinished_) unfinished_.wait(count);
}

bool Batcher::OnWorkerThread() const { return std::ranges::any_of(lanes_, &Lane::IsCaller); }

}  // namespace xiyi::scheduling

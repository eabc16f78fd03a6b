#include "runtime/scheduling/queue.h"

#include <algorithm>

#include "base/error.h"

namespace xiyi::scheduling {
namespace {

constexpr auto kSweepInterval = std::chrono::milliseconds(1);
// Each kind of batch that waits costs a walk through the queue. With more, the oldest runs.
constexpr size_t kMostWaitingKinds = 32;
constexpr size_t kMaxDelayMicroseconds = size_t{3600} * 1'000'000;

void EndIfUnwanted(Active& active, Clock::time_point now) {
  const Request& request = active.request;
  if (active.error) return;
  active.error = request.context.Ended(now);
  if (active.error || now < request.options.start_by.value_or(Clock::time_point::max())) return;
  if (request.options.yields_when_late) {
    active.late = true;
  } else {
    active.error = Error(ErrorCode::kOverloaded, "Request timeout expired in the queue");
  }
}

}  // namespace

void Check(const Policy& policy) {
  const Batching& batching = policy.batching;
  CheckRange("the queue delay in microseconds", batching.queue_delay_microseconds, 0,
             kMaxDelayMicroseconds);
  for (const size_t size : batching.preferred_batch_sizes) {
    if (size >= 1 && size <= batching.max_batch_size) continue;
    Invalid("a preferred batch size must be from 1 to max_batch_size, which is {}, not {}",
            batching.max_batch_size, size);
  }
}

Step* Active::Peek(size_t index) {
  try {
    awaiting = awaiting && !ready.empty();
    while (index >= ready.size() && !awaiting && !Finished()) {
      std::unique_ptr<Step> step = request.job.Advance();
      if (request.job.held()) break;
      awaiting = !step && !ready.empty();
      if (step) ready.push_back(std::move(step));
    }
  } catch (...) {
    error = CurrentError();
  }
  return index < ready.size() && !error ? ready[index].get() : nullptr;
}

Queue::Queue(Policy policy)
    : policy_(std::move(policy)),
      max_rows_(policy_.batching.max_batch_size > 0 ? policy_.batching.max_batch_size : SIZE_MAX),
      largest_preferred_(policy_.batching.preferred_batch_sizes.empty()
                             ? max_rows_
                             : std::ranges::max(policy_.batching.preferred_batch_sizes)),
      delay_(std::chrono::microseconds(policy_.batching.queue_delay_microseconds)) {}

void Queue::Add(std::list<Active>& requests) {
  while (!requests.empty()) {
    Active& active = requests.front();
    const int64_t priority = active.request.context.priority;
    active.eligible = EligibleAt(priority, std::max(active.arrived, now_));
    std::list<Active>& rank = ranks_[{priority, active.late}];
    rank.splice(rank.end(), requests, requests.begin());
  }
}

void Queue::OrderRanks() {
  order_.clear();
  for (auto& [rank, waiting] : ranks_) {
    if (!waiting.empty()) order_.push_back(&waiting);
  }
  if (order_.empty() || !turns_.OldestIsNext()) return;
  const auto oldest = std::ranges::min_element(
      order_, {}, [](const std::list<Active>* waiting) { return waiting->front().eligible; });
  if ((*oldest)->front().eligible <= now_) std::rotate(order_.begin(), oldest, oldest + 1);
}

const Step* Queue::NextStep(Active& active) {
  EndIfUnwanted(active, now_);
  const Step* step = active.Peek(active.picked);
  if (active.Finished()) next_sweep_ = now_;
  return step;
}

const Step* Queue::NextLeader() {
  for (std::list<Active>* waiting : order_) {
    for (Active& active : *waiting) {
      if (active.deferred_in == round_) continue;
      if (const Step* step = NextStep(active)) return step;
    }
  }
  return nullptr;
}

void Queue::Offer(Pick pick, Plan& plan) {
  const Step* step = NextStep(*pick.active);
  if (step == nullptr || (step != plan.first && !step->Joins(*plan.first))) return;
  const size_t rows = plan.rows + step->Rows();
  const size_t cost = plan.cost + step->Cost();
  plan.full = rows >= max_rows_ || cost >= policy_.max_cost;
  if (!picks_.empty() && (rows > max_rows_ || cost > policy_.max_cost)) return;

  if (rows > largest_preferred_ && plan.rows < largest_preferred_ && plan.preferred_picks == 0) {
    plan.preferred_picks = picks_.size();
  }
  picks_.push_back(pick);
  if (std::ranges::count(policy_.batching.preferred_batch_sizes, rows) > 0) {
    plan.preferred_picks = picks_.size();
  }
  plan.rows = rows;
  plan.cost = cost;
  plan.oldest = std::min(plan.oldest, pick.active->arrived);
  ++pick.active->picked;
}

Queue::Plan Queue::Gather(const Step& first) {
  Plan plan{&first};
  picks_.clear();
  for (std::list<Active>* waiting : order_) {
    size_t turn = picks_.size();
    for (auto active = waiting->begin(); active != waiting->end() && !plan.full; ++active) {
      Offer({waiting, active}, plan);
    }
    while (turn < picks_.size() && !plan.full) Offer(picks_[turn++], plan);
  }
  for (const Pick& pick : picks_) {
    pick.active->picked = 0;
    pick.active->deferred_in = round_;
  }
  return plan;
}

// Triton's rules.
size_t Queue::PicksToRun(const Plan& plan, bool flush) const {
  const bool waits = delay_ > Clock::duration::zero();
  if (flush || (waits && now_ - plan.oldest >= delay_)) return picks_.size();
  if (plan.preferred_picks > 0) return plan.preferred_picks;
  return !waits || plan.full || plan.rows >= largest_preferred_ ? picks_.size() : 0;
}

void Queue::Take(size_t count, Batch& batch) {
  for (const auto& [rank, active] : std::span(picks_).first(count)) {
    batch.steps.push_back(std::move(active->ready.front()));
    active->ready.erase(active->ready.begin());
    batch.owners.push_back(&*active);
    if (active->picked++ == 0) batch.members.splice(batch.members.end(), *rank, active);
  }
  for (Active& member : batch.members) {
    member.picked = 0;
    member.request.options.start_by.reset();
  }
}

void Queue::Sweep(Batch& batch) {
  next_sweep_ = now_ + kSweepInterval;
  std::list<Active> demoted;
  for (auto& [rank, waiting] : ranks_) {
    for (auto next = waiting.begin(); next != waiting.end();) {
      const auto active = next++;
      EndIfUnwanted(*active, now_);
      if (active->Finished()) {
        batch.ended.splice(batch.ended.end(), waiting, active);
      } else if (active->late != rank.second) {
        demoted.splice(demoted.end(), waiting, active);
      }
    }
  }
  Add(demoted);
}

Clock::time_point Queue::Form(Clock::time_point now, bool flush, Batch& batch) {
  now_ = now;
  if (now_ >= next_sweep_) Sweep(batch);
  Clock::time_point due = next_sweep_;
  OrderRanks();
  ++round_;
  for (size_t kinds = 1; const Step* leader = NextLeader(); ++kinds) {
    const Plan plan = Gather(*leader);
    if (const size_t count = PicksToRun(plan, flush); count > 0) {
      Take(count, batch);
      turns_.Count(order_.size() > 1);
      break;
    }
    if (!picks_.empty()) due = std::min(due, plan.oldest + delay_);
    if (kinds == kMostWaitingKinds) {
      flush = true;
      ++round_;
    }
  }
  if (now_ >= next_sweep_) Sweep(batch);
  std::erase_if(ranks_, [](const auto& rank) { return rank.second.empty(); });
  return due;
}

void Queue::EndAll(const Error& error, Batch& batch) {
  for (auto& [rank, waiting] : ranks_) {
    for (Active& active : waiting) active.error = error;
    batch.ended.splice(batch.ended.end(), waiting);
  }
  ranks_.clear();
}

}  // namespace xiyi::scheduling

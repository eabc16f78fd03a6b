#pragma once

#include <functional>
#include <limits>
#include <list>
#include <map>
#include <vector>

#include "base/call_context.h"
#include "runtime/scheduling/job.h"
#include "runtime/scheduling/priority.h"
#include "xiyi/batching.h"

namespace xiyi::scheduling {

struct Policy {
  // A max_batch_size of 0 sets no limit. A step that is past a limit by itself runs alone.
  Batching batching{};
  size_t max_cost = std::numeric_limits<size_t>::max();
};

// Throws Error(kInvalidArgument), naming the setting.
void Check(const Policy& policy);

struct QueueOptions {
  // If no step has run by then the request ends with kOverloaded, or else goes behind the punctual
  // requests of its priority.
  std::optional<Clock::time_point> start_by{};
  bool yields_when_late = false;
  // Called just before its first step runs.
  std::function<void()> on_start{};
};

struct Request {
  Job job;
  CallContext context{};
  // Called once, after the job is destroyed. What it throws is ignored.
  std::function<void(std::optional<Error>)> done{};
  // A guess at its work, in any unit that all requests share.
  size_t weight = 1;
  QueueOptions options{};
};

// A request that has been admitted.
struct Active {
  // Its step at `index` among those that have not run, resuming the job as far as needed. Null if
  // it has no such step yet. None of its steps may be running.
  Step* Peek(size_t index);
  bool Finished() const { return error || request.job.done(); }

  Request request;
  Clock::time_point arrived;
  std::vector<std::unique_ptr<Step>> ready{};
  bool awaiting = false;  // For the steps in `ready`.
  bool late = false;      // Past its start_by, and kept.
  std::optional<Error> error{};

  // The queue's own, while it plans.
  Clock::time_point eligible{};
  size_t picked = 0;
  uint64_t deferred_in = 0;
};

// What a worker takes out of a queue.
struct Batch {
  std::vector<std::unique_ptr<Step>> steps;
  std::vector<Active*> owners;  // Of each step.
  std::list<Active> members;    // Each owner once.
  std::list<Active> ended;      // Those that the queue found finished, late or cancelled.
};

// Decides which waiting steps run together, and when. It has no clock, thread or lock of its own.
//
// The first request of the best priority leads a batch, and those that can join it take turns, a
// step each, until it is full. A batch that should wait to fill holds up none of another kind.
// Turns are given as priority.h says.
class Queue {
 public:
  explicit Queue(Policy policy);

  bool empty() const { return ranks_.empty(); }

  // Takes them all, each behind those of its priority.
  void Add(std::list<Active>& requests);
  // Fills the empty `batch`, or leaves it without steps and returns when to ask again. `flush`
  // overrules the delay.
  Clock::time_point Form(Clock::time_point now, bool flush, Batch& batch);
  void EndAll(const Error& error, Batch& batch);

 private:
  using Rank = std::pair<int64_t, bool>;  // The priority, and whether it is late.
  struct Pick {
    std::list<Active>* rank;
    std::list<Active>::iterator active;
  };
  // The batch that picks_ would make.
  struct Plan {
    const Step* first;
    size_t rows = 0;
    size_t cost = 0;
    size_t preferred_picks = 0;  // The most that make a preferred size.
    bool full = false;
    Clock::time_point oldest = Clock::time_point::max();
  };

  void OrderRanks();
  const Step* NextStep(Active& active);
  const Step* NextLeader();
  void Offer(Pick pick, Plan& plan);
  Plan Gather(const Step& first);
  size_t PicksToRun(const Plan& plan, bool flush) const;
  void Take(size_t count, Batch& batch);
  void Sweep(Batch& batch);

  const Policy policy_;
  const size_t max_rows_;
  const size_t largest_preferred_;
  const Clock::duration delay_;

  std::map<Rank, std::list<Active>> ranks_;
  std::vector<std::list<Active>*> order_;  // Of the ranks, for the batch being formed.
  TurnCounter turns_;
  Clock::time_point now_;
  Clock::time_point next_sweep_;
  uint64_t round_ = 0;
  std::vector<Pick> picks_;
};

}  // namespace xiyi::scheduling

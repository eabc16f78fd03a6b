#include "runtime/scheduling/batcher.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/mutex.h"
#include "base/thread_pool.h"

namespace xiyi::scheduling {
namespace {

enum class Mode { kNormal, kFlushing, kClosed };

Error Closed() { return {ErrorCode::kCancelled, "the model was closed"}; }

void Finish(Request request, std::optional<Error> error) {
  {
    const Job ended = std::move(request.job);
  }
  try {
    request.done(std::move(error));
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
  }
}

void RunSteps(Runner& runner, std::span<Step* const> steps, std::span<Active* const> owners) {
  bool ran = false;
  try {
    runner.Run(steps);
    ran = true;
  } catch (...) {
    if (steps.size() == 1) owners[0]->error = CurrentError();
  }
  if (!ran && steps.size() > 1) {
    const size_t half = steps.size() / 2;
    RunSteps(runner, steps.first(half), owners.first(half));
    return RunSteps(runner, steps.subspan(half), owners.subspan(half));
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    try {
      if (!owners[i]->error) runner.Deliver(*steps[i], i);
    } catch (...) {
      owners[i]->error = CurrentError();
    }
  }
}

}  // namespace

// A queue and the workers that draw on it. There is no scheduler's thread: an idle worker forms its
// own next batch, while the other idle ones wait for the queue's lock.
class Batcher::Group {
 public:
  // `unfinished` is counted down, and notified, just before a request is done.
  Group(const Policy& policy, std::vector<Worker> workers, std::atomic<uint32_t>& unfinished)
      : workers_(std::move(workers)), unfinished_(unfinished), queue_(policy) {
    try {
      for (const Worker& worker : workers_) {
        threads_.emplace_back([this, &worker] {
          PinThisThread(worker.core);
          Serve(*worker.runner);
        });
      }
    } catch (...) {
      SetMode(Mode::kClosed);
      throw;
    }
  }
  ~Group() { SetMode(Mode::kClosed); }

  void Accept(Request request) {
    std::list<Active> one;
    Request& listed = one.emplace_back(std::move(request), Clock::now()).request;
    {
      const MutexLock lock(intake_mutex_);
      if (mode_ != Mode::kClosed) {
        load_ += listed.weight;
        ++unfinished_;
        intake_.splice(intake_.end(), one);
      }
    }
    one.empty() ? arrival_.NotifyOne() : Finish(std::move(listed), Closed());
  }

  void SetMode(Mode mode) {
    const MutexLock lock(intake_mutex_);
    mode_ = std::max(mode_, mode);
    arrival_.NotifyOne();
  }

  // The weight of its unfinished requests.
  size_t load() const { return load_; }
  bool Lost() const {
    return std::ranges::any_of(workers_,
                               [](const Worker& worker) { return worker.runner->Lost(); });
  }
  bool IsCaller() const {
    return std::ranges::count(threads_, std::this_thread::get_id(), &std::jthread::get_id) > 0;
  }

 private:
  // Returns false when the group is closed and has no request left.
  bool AwaitBatch(Batch& batch) {
    const MutexLock leading(queue_mutex_);
    for (Clock::time_point due{}; batch.steps.empty() && batch.ended.empty();) {
      std::list<Active> arrived;
      const Mode mode = TakeIntake(queue_.empty() ? Clock::time_point::max() : due, arrived);
      queue_.Add(arrived);
      if (mode == Mode::kClosed) {
        queue_.EndAll(Closed(), batch);
        return !batch.ended.empty();
      }
      due = queue_.Form(Clock::now(), mode == Mode::kFlushing, batch);
    }
    return true;
  }

  Mode TakeIntake(Clock::time_point wait_until, std::list<Active>& arrived) {
    const MutexLock lock(intake_mutex_);
    while (intake_.empty() && mode_ != Mode::kClosed && Clock::now() < wait_until) {
      arrival_.WaitUntil(intake_mutex_, wait_until);
    }
    arrived.swap(intake_);
    return mode_;
  }

  void Serve(Runner& runner) {
    std::vector<Step*> steps;
    for (Batch batch; AwaitBatch(batch);) {
      Retire(batch.ended);
      if (batch.steps.empty()) continue;
      for (Active& member : batch.members) {
        if (const auto notify = std::exchange(member.request.options.on_start, {})) notify();
      }
      steps.resize(batch.steps.size());
      std::ranges::transform(batch.steps, steps.begin(), [](auto& step) { return step.get(); });
      {
        const CoreClaim cores(runner.threads());
        RunSteps(runner, steps, batch.owners);
      }
      batch.steps.clear();
      batch.owners.clear();
      // Now, so that a request with no more steps is answered before the next batch.
      for (Active& member : batch.members) member.Peek(0);
      Retire(batch.members);
      if (batch.members.empty()) continue;
      const MutexLock lock(intake_mutex_);
      intake_.splice(intake_.end(), batch.members);
      arrival_.NotifyOne();
    }
  }

  void Retire(std::list<Active>& requests) {
    requests.remove_if([&](Active& active) {
      if (!active.Finished()) return false;
      load_ -= active.request.weight;
      if (--unfinished_ == 0) unfinished_.notify_all();
      active.ready.clear();
      Finish(std::move(active.request), std::move(active.error));
      return true;
    });
  }

  const std::vector<Worker> workers_;
  std::atomic<uint32_t>& unfinished_;
  std::atomic<size_t> load_ = 0;

  // Held only to splice, so that no caller ever waits for a job's tokenising.
  Mutex intake_mutex_;
  ConditionVariable arrival_;
  std::list<Active> intake_ XIYI_GUARDED_BY(intake_mutex_);
  Mode mode_ XIYI_GUARDED_BY(intake_mutex_) = Mode::kNormal;

  Mutex queue_mutex_;
  Queue queue_ XIYI_GUARDED_BY(queue_mutex_);

  std::vector<std::jthread> threads_;
};

Batcher::Batcher(const Policy& policy, std::vector<std::vector<Worker>> groups) {
  // Read here, since a pinned worker would see only its own core.
  CoreClaim::SetBudget(ReadTopology().UsableCores());
  for (std::vector<Worker>& workers : groups) {
    workers_ += workers.size();
    groups_.push_back(std::make_unique<Group>(policy, std::move(workers), unfinished_));
  }
}

// All groups are closed before any is joined, so that they finish their batches side by side.
Batcher::~Batcher() { Close(); }

void Batcher::Submit(Request request) {
  // Of idle groups the first, whose caches are the most likely to be warm. One that is lost fails
  // its requests at once, and so would always have the least to do.
  const auto burden = [](const auto& group) { return std::pair(group->Lost(), group->load()); };
  (*std::ranges::min_element(groups_, {}, burden))->Accept(std::move(request));
}

void Batcher::Flush() {
  for (const auto& group : groups_) group->SetMode(Mode::kFlushing);
}

void Batcher::Drain() {
  Flush();
  while (const uint32_t count = unfinished_) unfinished_.wait(count);
}

void Batcher::Close() {
  for (const auto& group : groups_) group->SetMode(Mode::kClosed);
}

bool Batcher::OnWorkerThread() const { return std::ranges::any_of(groups_, &Group::IsCaller); }

bool Batcher::Lost() const { return std::ranges::all_of(groups_, &Group::Lost); }

}  // namespace xiyi::scheduling

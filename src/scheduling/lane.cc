#include "scheduling/lane.h"

#include <algorithm>

namespace xiyi::scheduling {
namespace {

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

Lane::Lane(const Policy& policy, Crew crew, std::atomic<uint32_t>& unfinished)
    : crew_(std::move(crew)), unfinished_(unfinished), queue_(policy) {
  try {
    for (const Worker& worker : crew_) {
      threads_.emplace_back([this, &worker] {
        PinThisThread(worker.core);
        Serve(*worker.runner);
      });
    }
  } catch (...) {
    SetPace(Pace::kStop);
    throw;
  }
}

Lane::~Lane() { SetPace(Pace::kStop); }

void Lane::SetPace(Pace pace) {
  const std::scoped_lock lock(intake_mutex_);
  pace_ = pace;
  arrival_.notify_one();
}

void Lane::Accept(Request request) {
  load_ += request.weight;
  std::list<Active> one;
  one.push_back({std::move(request), Clock::now()});
  Enqueue(one);
}

void Lane::Enqueue(std::list<Active>& requests) {
  {
    const std::scoped_lock lock(intake_mutex_);
    intake_.splice(intake_.end(), requests);
  }
  arrival_.notify_one();
}

bool Lane::Lost() const {
  return std::ranges::any_of(crew_, [](const Worker& worker) { return worker.runner->Lost(); });
}

bool Lane::IsCaller() const {
  return std::ranges::count(threads_, std::this_thread::get_id(), &std::jthread::get_id) > 0;
}

bool Lane::AwaitBatch(Batch& batch) {
  const std::scoped_lock leading(queue_mutex_);
  const auto news = [this] { return !intake_.empty() || pace_ == Pace::kStop; };
  for (std::optional<Clock::time_point> due; batch.steps.empty() && batch.ended.empty();) {
    std::unique_lock lock(intake_mutex_);
    if (queue_.empty()) {
      arrival_.wait(lock, news);
    } else if (due) {
      arrival_.wait_until(lock, *due, news);
    }
    std::list<Active> arrived = std::exchange(intake_, {});
    const Pace pace = pace_;
    lock.unlock();

    queue_.Add(arrived);
    if (pace == Pace::kStop) {
      queue_.EndAll(Error(ErrorCode::kCancelled, "the model was closed"), batch);
      return !batch.ended.empty();
    }
    due = queue_.Form(Clock::now(), pace == Pace::kHurry, batch);
  }
  return true;
}

void Lane::Serve(Runner& runner) {
  std::vector<Step*> steps;
  for (Batch batch; AwaitBatch(batch);) {
    Retire(batch.ended);
    if (batch.steps.empty()) continue;
    for (Active& member : batch.members) {
      if (const auto notify = std::exchange(member.request.terms.on_start, {})) notify();
    }
    steps.resize(batch.steps.size());
    std::ranges::transform(batch.steps, steps.begin(), [](auto& step) { return step.get(); });
    RunSteps(runner, steps, batch.owners);
    batch.steps.clear();
    batch.owners.clear();
    // Now, so that one that has no more to do is answered before the next batch.
    for (Active& member : batch.members) member.Peek(0);
    Retire(batch.members);
    if (!batch.members.empty()) Enqueue(batch.members);
  }
}

void Lane::Retire(std::list<Active>& requests) {
  requests.remove_if([&](Active& active) {
    if (!active.Finished()) return false;
    // First, so that a callback which submits the next request finds room.
    load_ -= active.request.weight;
    --unfinished_;
    unfinished_.notify_all();
    active.ready.clear();
    Finish(std::move(active.request), std::move(active.error));
    return true;
  });
}

}  // namespace xiyi::scheduling

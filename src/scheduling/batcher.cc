#include "scheduling/batcher.h"

#include <boost/lockfree/queue.hpp>
#include <format>
#include <list>
#include <thread>

namespace xiyi::scheduling {
namespace {

// A request that has been admitted.
struct Active {
  Request request;
  std::optional<Pass> next{};  // Made, but not yet in a batch.
  bool in_batch = false;
  bool awaiting = false;  // For its passes in the batch.
  std::optional<Error> error{};

  bool Finished() const { return error || request.job.done(); }
};

void Finish(Request request, std::optional<Error> error) {
  {
    const Job ended = std::move(request.job);
  }
  try {
    request.done(std::move(error));
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
  }
}

std::optional<Error> ReasonToStop(const Request& request,
                                  std::chrono::steady_clock::time_point now) {
  if (request.cancelled && *request.cancelled) {
    return Error(ErrorCode::kCancelled, "the request was cancelled");
  }
  if (request.deadline && now >= *request.deadline) {
    return Error(ErrorCode::kDeadlineExceeded, "the request's deadline has passed");
  }
  return std::nullopt;
}

}  // namespace

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kLimitExceeded, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an unknown exception"};
  }
}

class Batcher::Worker {
 public:
  Worker(std::unique_ptr<kernels::Device> device, size_t batch_tokens, size_t capacity)
      : device_(std::move(device)),
        batch_tokens_(batch_tokens),
        capacity_(capacity),
        intake_(capacity),
        thread_([this] { Serve(); }) {}

  ~Worker() {
    stopping_ = true;
    Wake();
    thread_.join();
  }

  bool IsCaller() const { return std::this_thread::get_id() == thread_.get_id(); }

  void Submit(Request request, WhenFull when_full) {
    auto active = std::make_unique<Active>(std::move(request));
    if (!Admit(when_full)) {
      return Finish(
          std::move(active->request),
          Error(ErrorCode::kOverloaded,
                std::format("{} requests are waiting already (queue_capacity)", capacity_)));
    }
    // It has a node for each admitted request, so this cannot fail.
    intake_.bounded_push(active.release());
    Wake();
  }

 private:
  struct Slot {
    Active* owner;
    Pass pass;
  };

  bool Admit(WhenFull when_full) {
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

  void Wake() {
    ++wakes_;
    wakes_.notify_one();
  }

  void Serve() {
    for (;;) {
      const uint32_t seen = wakes_;
      const bool stopping = stopping_;
      intake_.consume_all([&](Active* active) { active_.emplace_back(active); });
      if (active_.empty()) {
        if (stopping) return;
        wakes_.wait(seen);
        continue;
      }
      const auto now = std::chrono::steady_clock::now();
      for (const auto& active : active_) {
        active->error = stopping ? Error(ErrorCode::kCancelled, "the analyzer was closed")
                                 : ReasonToStop(active->request, now);
      }
      Retire();
      FillBatch();
      RunBatch();
      Retire();
    }
  }

  static void Advance(Active& active) {
    try {
      active.next = active.request.job.Advance();
      // With none of its passes outstanding, a job has nothing to wait for.
      while (!active.next && !active.in_batch && !active.request.job.done()) {
        active.next = active.request.job.Advance();
      }
      active.awaiting = !active.next;
    } catch (...) {
      active.error = CurrentError();
    }
  }

  // A request that gets a pass in goes to the back. One for another encoder stays at the front,
  // and so leads the next batch.
  void FillBatch() {
    size_t tokens = 0;
    for (auto turn = active_.begin(); turn != active_.end();) {
      Active& active = **turn;
      if (!active.next && !active.awaiting && !active.Finished()) Advance(active);
      if (!active.next || (!batch_.empty() && active.next->encoder != batch_[0].pass.encoder)) {
        ++turn;
        continue;
      }
      tokens += active.next->sequence.size();
      if (tokens > batch_tokens_ && !batch_.empty()) break;
      batch_.push_back({&active, *std::exchange(active.next, std::nullopt)});
      active.in_batch = true;
      if (std::next(turn) != active_.end()) active_.splice(active_.end(), active_, turn++);
    }
  }

  void RunBatch() {
    if (batch_.empty()) return;
    nn::Output output{};
    try {
      sequences_.clear();
      for (const Slot& slot : batch_) sequences_.push_back(&slot.pass.sequence);
      output = nn::Encode(*device_, *batch_[0].pass.encoder, sequences_, label_states_);
    } catch (...) {
      for (const Slot& slot : batch_) slot.owner->error = CurrentError();
    }
    size_t row = 0;
    for (const auto& [owner, pass] : batch_) {
      try {
        if (!owner->error) pass.decode(pass.sequence, output.From(row));
      } catch (...) {
        owner->error = CurrentError();
      }
      row += pass.sequence.outputs.size();
    }
    for (const Slot& slot : batch_) {
      Active& active = *slot.owner;
      active.in_batch = false;
      // Now, so that one that has no more to do is answered before the next batch.
      if (active.awaiting && !active.Finished()) Advance(active);
      active.awaiting = false;
    }
    batch_.clear();
  }

  void Retire() {
    active_.remove_if([&](const std::unique_ptr<Active>& active) {
      if (!active->Finished()) return false;
      // First, so that a callback which submits the next request finds room.
      --unfinished_;
      unfinished_.notify_all();
      active->next.reset();
      Finish(std::move(active->request), std::move(active->error));
      return true;
    });
  }

  const std::unique_ptr<kernels::Device> device_;
  const size_t batch_tokens_;
  const size_t capacity_;

  boost::lockfree::queue<Active*, boost::lockfree::fixed_sized<true>> intake_;
  std::atomic<uint32_t> unfinished_ = 0;
  std::atomic<uint32_t> wakes_ = 0;
  std::atomic<bool> stopping_ = false;

  // The worker thread's own.
  std::list<std::unique_ptr<Active>> active_;
  std::vector<Slot> batch_;
  std::vector<const nn::Sequence*> sequences_;
  nn::LabelStates label_states_;

  std::thread thread_;
};

Batcher::Batcher(std::unique_ptr<kernels::Device> device, size_t batch_tokens, size_t capacity)
    : worker_(std::make_unique<Worker>(std::move(device), batch_tokens, capacity)) {}

Batcher::~Batcher() = default;

void Batcher::Submit(Request request, WhenFull when_full) {
  worker_->Submit(std::move(request), when_full);
}

bool Batcher::OnWorkerThread() const { return worker_->IsCaller(); }

}  // namespace xiyi::scheduling

#include "scheduling/worker.h"

namespace xiyi::scheduling {
namespace {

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

// A request that has been admitted.
struct Worker::Active {
  Request request;
  std::optional<Pass> next{};  // Made, but not yet in a batch.
  bool in_batch = false;
  bool awaiting = false;  // For its passes in the batch.
  std::optional<Error> error{};
  Active* accepted_before = nullptr;

  bool Finished() const { return error || request.job.done(); }
};

Worker::Worker(kernels::Isa isa, const Place& place, size_t batch_tokens,
               std::atomic<uint32_t>& unfinished)
    : batch_tokens_(batch_tokens),
      unfinished_(unfinished),
      device_(isa, place.threads, place.cores),
      thread_([this, core = place.cores.empty() ? Core() : place.cores.front()] {
        PinThisThread(core);
        Serve();
      }) {}

Worker::~Worker() {
  RequestStop();
  thread_.join();
}

void Worker::RequestStop() {
  stopping_ = true;
  Wake();
}

void Worker::Accept(Request request) {
  load_ += request.weight;
  auto* active = new Active{std::move(request)};
  while (!intake_.compare_exchange_weak(active->accepted_before, active)) {
  }
  Wake();
}

bool Worker::IsCaller() const { return std::this_thread::get_id() == thread_.get_id(); }

void Worker::AddTo(Statistics& statistics) const {
  ++statistics.workers;
  statistics.threads += device_.pool.size();
  statistics.batches += batches_;
  statistics.tokens += tokens_;
  statistics.encoder_seconds += encoder_seconds_;
}

void Worker::Wake() {
  ++wakes_;
  wakes_.notify_one();
}

void Worker::TakeIntake() {
  auto oldest = active_.end();
  for (Active* active = intake_.exchange(nullptr); active != nullptr;
       active = active->accepted_before) {
    oldest = active_.emplace(oldest, active);
  }
}

void Worker::Serve() {
  for (;;) {
    const uint32_t seen = wakes_;
    const bool stopping = stopping_;
    TakeIntake();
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

void Worker::Advance(Active& active) {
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
void Worker::FillBatch() {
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

nn::Output Worker::EncodeBatch() {
  sequences_.clear();
  for (const Slot& slot : batch_) {
    sequences_.push_back(&slot.pass.sequence);
    tokens_ += slot.pass.sequence.size();
  }
  const auto start = std::chrono::steady_clock::now();
  const nn::Output output = nn::Encode(device_, *batch_[0].pass.encoder, sequences_, label_states_);
  encoder_seconds_ +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++batches_;
  return output;
}

void Worker::RunBatch() {
  if (batch_.empty()) return;
  nn::Output output{};
  try {
    output = EncodeBatch();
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

void Worker::Retire() {
  active_.remove_if([&](const std::unique_ptr<Active>& active) {
    if (!active->Finished()) return false;
    // First, so that a callback which submits the next request finds room.
    load_ -= active->request.weight;
    --unfinished_;
    unfinished_.notify_all();
    active->next.reset();
    Finish(std::move(active->request), std::move(active->error));
    return true;
  });
}

}  // namespace xiyi::scheduling

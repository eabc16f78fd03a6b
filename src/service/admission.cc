#include "service/admission.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace xiyi::service {

struct Admission::Running : Call {
  explicit Running(Call call) : Call(std::move(call)) {}

  size_t next_item = 0;
  size_t running_items = 0;
  bool starting = false;  // A thread is in Advance.
  std::optional<Error> error;
};

Admission::Admission(Load limits, std::string full) : limits_(limits), full_(std::move(full)) {}

void Admission::Drain() {
  Close();
  const MutexLock lock(mutex_);
  while (busy_ > 0) changed_.Wait(mutex_);
}

size_t Admission::places_used() const {
  const MutexLock lock(mutex_);
  return used_.places;
}

void Admission::Run(Call call) {
  // A call that is larger than the whole budget runs when it has the budget to itself.
  call.bytes = std::min(call.bytes, limits_.bytes);
  const auto running = std::make_shared<Running>(std::move(call));
  const MutexLock lock(mutex_);
  ++busy_;
  if (closed_) return End(*running, ModelClosed());
  const bool waits = running->when_full == WhenFull::kWait;
  if ((!waits || waiting_.empty()) && Admit(*running)) return Advance(running);
  if (!waits) return End(*running, Error(ErrorCode::kOverloaded, full_));

  waiting_.push_back(running);
  if (running->context.deadline.value_or(next_expiry_) >= next_expiry_) return;
  next_expiry_ = *running->context.deadline;
  if (!timer_.joinable()) timer_ = std::jthread([this] { ExpireWaiting(); });
  changed_.NotifyAll();
}

void Admission::Close() {
  const MutexLock lock(mutex_);
  closed_ = true;
  changed_.NotifyAll();
  for (const Pointer& call : std::exchange(waiting_, {})) End(*call, ModelClosed());
}

bool Admission::Admit(const Call& call) {
  const auto fits = [&](Load held, Load most) {
    return held.places < most.places && (call.bytes == 0 || held.bytes + call.bytes <= most.bytes);
  };
  if (!fits(used_, limits_)) {
    const auto own = clients_.find(call.context.client);
    const bool known = own != clients_.end();
    const size_t clients = clients_.size() + (known ? 0 : 1);
    if (!fits(known ? own->second : Load(), {limits_.places / clients, limits_.bytes / clients}) ||
        !fits(used_, {2 * limits_.places, 2 * limits_.bytes})) {
      return false;
    }
  }
  ++admitted_;
  Charge(call.context.client, {1, call.bytes});
  return true;
}

void Admission::Charge(uint64_t client, Load load) {
  for (Load* total : {&used_, &clients_[client]}) {
    total->places += load.places;
    total->bytes += load.bytes;
  }
}

void Admission::Refund(uint64_t client, Load load) {
  Load& own = clients_[client];
  for (Load* total : {&used_, &own}) {
    total->places -= load.places;
    total->bytes -= load.bytes;
  }
  if (own.places == 0) clients_.erase(client);
}

bool Admission::MayStartItem(const Running& call) const {
  if (call.error || call.next_item == call.items) return false;
  const size_t half = limits_.places / 2;
  return call.running_items == 0 ||
         (used_.places < half && call.running_items < std::min(call.width, half / admitted_));
}

// An rvalue `start` is destroyed here, without the lock, since its captures may call back.
template <typename Start>
void Admission::StartItem(const Pointer& call, Start&& start, size_t item) {
  const MutexUnlock unlock(mutex_);
  const Start own = std::forward<Start>(start);
  const Finish finish = [this, call](std::optional<Error> error) {
    FinishItem(call, std::move(error));
  };
  try {
    own(item, finish);
  } catch (...) {
    finish(CurrentError());
  }
}

// One thread at a time starts a call's items, so items that finish at once do not recurse.
void Admission::Advance(const Pointer& call) {
  if (std::exchange(call->starting, true)) return;
  while (MayStartItem(*call)) {
    if (closed_) {
      call->error = ModelClosed();
      break;
    }
    if (call->running_items++ > 0) Charge(call->context.client, {1, 0});
    const size_t item = call->next_item++;
    if (call->next_item < call->items) {
      StartItem(call, call->start, item);
      continue;
    }
    // Whoever finishes the last item ends the call, so `done` does not run on its submitter.
    call->starting = false;
    ++busy_;
    StartItem(call, std::exchange(call->start, nullptr), item);
    AdmitWaiting();
    return Leave();
  }
  call->starting = false;
  const bool ended = call->running_items == 0;
  if (ended) {
    --admitted_;
    Refund(call->context.client, {1, call->bytes});
  }
  ++busy_;
  AdmitWaiting();
  if (ended) End(*call, std::move(call->error));
  Leave();
}

void Admission::FinishItem(const Pointer& call, std::optional<Error> error) {
  const MutexLock lock(mutex_);
  if (!call->error) call->error = std::move(error);
  if (--call->running_items > 0) Refund(call->context.client, {1, 0});
  Advance(call);
}

void Admission::End(Running& call, std::optional<Error> error) {
  {
    const MutexUnlock unlock(mutex_);
    call.start = nullptr;
    try {
      std::exchange(call.done, nullptr)(std::move(error));
    } catch (...) {  // NOLINT(bugprone-empty-catch): it runs on a worker, which must go on.
    }
  }
  Leave();
}

void Admission::Leave() {
  if (--busy_ == 0 && closed_) changed_.NotifyAll();
}

void Admission::AdmitWaiting() {
  if (waiting_.empty() || std::exchange(admitting_, true)) return;
  while (!waiting_.empty() && Admit(*waiting_.front())) {
    const Pointer call = std::move(waiting_.front());
    waiting_.pop_front();
    call->error = call->context.Ended();
    Advance(call);
  }
  admitting_ = false;
}

void Admission::ExpireWaiting() {
  const MutexLock lock(mutex_);
  while (!closed_) {
    if (changed_.WaitUntil(mutex_, next_expiry_)) continue;
    next_expiry_ = Clock::time_point::max();
    std::vector<Pointer> expired;
    waiting_.remove_if([&](const Pointer& call) {
      call->error = call->context.Ended();
      if (call->error) expired.push_back(call);
      return call->error.has_value();
    });
    for (const Pointer& call : waiting_) {
      next_expiry_ = std::min(next_expiry_, call->context.deadline.value_or(next_expiry_));
    }
    for (const Pointer& call : expired) End(*call, std::move(call->error));
  }
}

}  // namespace xiyi::service

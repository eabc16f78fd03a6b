#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <unordered_map>

#include "base/call_context.h"
#include "base/mutex.h"

namespace xiyi::service {

// A batcher looks through its queue each millisecond, for requests that are late or cancelled.
inline constexpr size_t kMaxQueueCapacity = 65'000;

inline Error ModelClosed() { return {ErrorCode::kCancelled, "the model was closed"}; }

enum class WhenFull { kRefuse, kWait };

// Decides which calls run on a model, and starts their items (texts, usually) a few at a time.
//
// An admitted call holds one place until it ends, and so always finishes. It runs more items at
// once only within an equal share of the first half of the places, so batches cannot fill the
// queue. When the queue is full, a client that holds less than an equal share is still admitted,
// up to twice the limits. Safe from any thread.
class Admission {
 public:
  struct Load {
    size_t places = 0;
    size_t bytes = 0;
  };

  // Ends an item. An error also ends its call: no further item starts.
  using Finish = std::function<void(std::optional<Error>)>;

  struct Call {
    CallContext context;
    WhenFull when_full = WhenFull::kRefuse;
    size_t items = 1;
    size_t width = 1;  // The most items that may run at once.
    size_t bytes = 0;  // The memory that it holds until it ends.
    // Must not block. Unless it throws, it must lead to one call of `finish`, on any thread.
    std::function<void(size_t item, const Finish& finish)> start{};
    // Called once, after the call's places are free, with the first error or a refusal.
    std::function<void(std::optional<Error>)> done{};
  };

  // `full` is the message of a refusal, whose code is kOverloaded.
  Admission(Load limits, std::string full);
  ~Admission() { Drain(); }

  // Never blocks or throws. A call that waits does so in order and without a thread. It ends at its
  // deadline, or when its turn comes if it has been cancelled.
  void Run(Call call);

  // Ends waiting and later calls with kCancelled, and starts no further item.
  void Close();
  // Closes, and waits until no call or callback is running.
  void Drain();

  size_t places_used() const;

 private:
  struct Running;
  using Pointer = std::shared_ptr<Running>;

  bool Admit(const Call& call) XIYI_REQUIRES(mutex_);
  void Charge(uint64_t client, Load load) XIYI_REQUIRES(mutex_);
  void Refund(uint64_t client, Load load) XIYI_REQUIRES(mutex_);
  bool MayStartItem(const Running& call) const XIYI_REQUIRES(mutex_);
  template <typename Start>
  void StartItem(const Pointer& call, Start&& start, size_t item) XIYI_REQUIRES(mutex_);
  void Advance(const Pointer& call) XIYI_REQUIRES(mutex_);
  void FinishItem(const Pointer& call, std::optional<Error> error);
  void End(Running& call, std::optional<Error> error) XIYI_REQUIRES(mutex_);
  void Leave() XIYI_REQUIRES(mutex_);
  void AdmitWaiting() XIYI_REQUIRES(mutex_);
  void ExpireWaiting();

  const Load limits_;
  const std::string full_;

  mutable Mutex mutex_;
  ConditionVariable changed_;
  Load used_ XIYI_GUARDED_BY(mutex_);
  std::unordered_map<uint64_t, Load> clients_ XIYI_GUARDED_BY(mutex_);
  size_t admitted_ XIYI_GUARDED_BY(mutex_) = 0;
  // Calls, and callbacks that have the lock released. The destructor waits for them.
  size_t busy_ XIYI_GUARDED_BY(mutex_) = 0;
  std::list<Pointer> waiting_ XIYI_GUARDED_BY(mutex_);
  bool admitting_ XIYI_GUARDED_BY(mutex_) = false;
  bool closed_ XIYI_GUARDED_BY(mutex_) = false;
  Clock::time_point next_expiry_ XIYI_GUARDED_BY(mutex_) = Clock::time_point::max();
  std::jthread timer_;  // Started for the first call that waits with a deadline.
};

}  // namespace xiyi::service

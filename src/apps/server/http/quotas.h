#pragma once

#include <algorithm>
#include <thread>
#include <unordered_map>

#include "base/call_context.h"
#include "base/quota.h"

namespace xiyi::http {

struct Limits {
  size_t max_connections = 4096;
  size_t max_body_bytes = size_t{64} << 20;
  // To send a request or take a response. Each 16 KiB adds a second, but neither may stall for
  // longer than this.
  Clock::duration client_timeout = std::chrono::seconds(10);

  Clock::duration TimeFor(size_t bytes) const {
    return client_timeout + std::chrono::milliseconds(bytes * 1000 / (16 << 10));
  }
  Clock::duration IdleTimeout() const { return 8 * client_timeout; }
  // How far a stream of events may run ahead of its client.
  size_t BacklogBytes() const { return std::max<size_t>(max_body_bytes, 1 << 20); }
};

// What all of a process's connections draw on, whatever their protocol. Safe from any thread.
class Quotas {
 public:
  static constexpr const char* kTooManyRequestBytes = "the server holds too many bytes of requests";
  static constexpr const char* kTooManyReplyBytes =
      "the server holds too many bytes of replies that have not been read";

  // The bytes that one connection or gRPC call has yet to send. One caller at a time.
  class Unread {
   public:
    explicit Unread(Quotas& quotas) : quotas_(quotas) {}
    Unread(const Unread&) = delete;
    ~Unread() { std::ignore = Resize(0, client_); }

    // It may grow while `client` holds less than is still free, so a client gets half of the budget
    // at most. One that holds nothing gets a reply of any size, up to twice the budget.
    [[nodiscard]] bool Resize(size_t bytes, uint64_t client);

   private:
    Quotas& quotas_;
    uint64_t client_ = 0;
    size_t charged_ = 0;
  };

  explicit Quotas(const Limits& chosen);
  ~Quotas();

  // If that was much, free memory goes back to the system when no more has come for a second.
  void NoteFreed(size_t bytes);

  const Limits limits;
  Quota request_bytes{16 * limits.max_body_bytes};
  // The part of them for requests that have not yet shown a key.
  Quota unauthenticated_bytes{2 * limits.max_body_bytes};
  // One for each request from its first byte until its response is sent. Closed to drain.
  Quota requests;

 private:
  void TrimWhenIdle();

  Mutex mutex_;
  size_t unread_ XIYI_GUARDED_BY(mutex_) = 0;
  std::unordered_map<uint64_t, size_t> unread_by_client_ XIYI_GUARDED_BY(mutex_);
  std::optional<Clock::time_point> trim_at_ XIYI_GUARDED_BY(mutex_);
  bool ending_ XIYI_GUARDED_BY(mutex_) = false;
  ConditionVariable changed_;
  std::jthread trimmer_;
};

}  // namespace xiyi::http

#pragma once

#include <string>
#include <string_view>

#include "apps/server/http/quotas.h"

namespace xiyi::http {

// Server-sent events on their way from any thread to a connection. Their sender never waits.
class EventQueue {
 public:
  explicit EventQueue(Quotas& quotas) : limit_(quotas.limits.BacklogBytes()), unread_(quotas) {}

  // `data` is one line. Returns whether the connection must be told.
  bool Add(std::string_view data, uint64_t client) {
    const MutexLock lock(mutex_);
    if (ended_) return false;
    const size_t waiting = bytes_.size();
    begun_ = true;
    ended_ = overflowed_ = waiting > limit_ || !unread_.Resize(waiting + data.size(), client);
    if (!overflowed_) Append(data);
    return overflowed_ || waiting == 0;
  }

  // Adds the last, unless there was no other, and returns whether there was. Later ones are lost.
  bool End(std::string_view data) {
    const MutexLock lock(mutex_);
    if (!std::exchange(ended_, true) && begun_) Append(data);
    return begun_;
  }

  std::string Take() {
    const MutexLock lock(mutex_);
    std::ignore = unread_.Resize(0, 0);
    return std::exchange(bytes_, {});
  }

  bool overflowed() const {
    const MutexLock lock(mutex_);
    return overflowed_;
  }

 private:
  void Append(std::string_view data) XIYI_REQUIRES(mutex_) {
    bytes_.append("data: ").append(data).append("\n\n");
  }

  const size_t limit_;
  mutable Mutex mutex_;
  Quotas::Unread unread_ XIYI_GUARDED_BY(mutex_);
  std::string bytes_ XIYI_GUARDED_BY(mutex_);
  bool begun_ XIYI_GUARDED_BY(mutex_) = false;
  bool ended_ XIYI_GUARDED_BY(mutex_) = false;
  bool overflowed_ XIYI_GUARDED_BY(mutex_) = false;
};

}  // namespace xiyi::http

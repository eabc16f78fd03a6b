#include "http/event_queue.h"

#include <utility>

namespace xiyi::http {

bool EventQueue::Add(std::string_view data) {
  const std::scoped_lock lock(mutex_);
  if (ended_) return false;
  if (bytes_.size() > limit_) {
    ended_ = overflowed_ = true;
    return true;
  }
  begun_ = true;
  const bool first_to_wait = bytes_.empty();
  Append(data);
  return first_to_wait;
}

bool EventQueue::End(std::string_view data) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(ended_, true) && begun_) Append(data);
  return begun_;
}

std::string EventQueue::Take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(bytes_, {});
}

bool EventQueue::overflowed() const {
  const std::scoped_lock lock(mutex_);
  return overflowed_;
}

void EventQueue::Append(std::string_view data) {
  bytes_.append("data: ").append(data).append("\n\n");
}

}  // namespace xiyi::http

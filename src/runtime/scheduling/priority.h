#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <utility>

#include "base/call_context.h"

// A lower priority number goes first, but starves nobody: while several priorities wait, every
// fourth turn goes to the request that has waited longest.
namespace xiyi::scheduling {

// From when a request competes for those turns. One that asked to yield to the default priority
// first waits 10 ms for each level.
inline Clock::time_point EligibleAt(int64_t priority, Clock::time_point queued) {
  return queued + std::clamp<int64_t>(priority, 0, 1000) * std::chrono::milliseconds(10);
}

class TurnCounter {
 public:
  bool OldestIsNext() const { return contended_turns_ % 4 == 3; }
  void Count(bool contended) { contended_turns_ = contended ? contended_turns_ + 1 : 0; }

 private:
  uint64_t contended_turns_ = 0;
};

// Requests that are started one at a time, by that rule.
template <typename Value>
class PriorityQueue {
 public:
  struct Entry {
    Value value;
    Clock::time_point eligible;
  };
  using Iterator = std::multimap<int64_t, Entry>::iterator;

  bool empty() const { return entries_.empty(); }
  Iterator begin() { return entries_.begin(); }
  Iterator end() { return entries_.end(); }

  Iterator Push(int64_t priority, Value value, Clock::time_point now = Clock::now()) {
    return entries_.emplace(priority, Entry{std::move(value), EligibleAt(priority, now)});
  }

  // It must not be empty.
  Iterator Next(Clock::time_point now = Clock::now()) {
    auto next = begin();
    if (!turns_.OldestIsNext()) return next;
    for (auto head = begin(); head != end(); head = entries_.upper_bound(head->first)) {
      if (head->second.eligible <= std::min(now, next->second.eligible)) next = head;
    }
    return next;
  }

  // Removes an entry that starts.
  Value Take(Iterator entry) {
    turns_.Count(entries_.begin()->first != entries_.rbegin()->first);
    return std::move(entries_.extract(entry).mapped().value);
  }
  // Removes one that never will.
  Iterator Erase(Iterator entry) { return entries_.erase(entry); }

 private:
  std::multimap<int64_t, Entry> entries_;
  TurnCounter turns_;
};

}  // namespace xiyi::scheduling

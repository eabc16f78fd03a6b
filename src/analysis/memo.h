#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/mutex.h"

namespace xiyi::analysis {

// The answers for the most recently used keys, up to a total size. Safe from any thread.
template <typename Answer>
class Memo {
 public:
  explicit Memo(size_t most_bytes) : most_bytes_(most_bytes) {}

  std::shared_ptr<const Answer> Find(std::string_view key) {
    const MutexLock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->answer;
  }

  // `bytes` is about how much the answer holds.
  void Keep(std::string key, std::shared_ptr<const Answer> answer, size_t bytes) {
    constexpr size_t kBytesOfAnEntry = 256;
    const MutexLock lock(mutex_);
    if (places_.contains(key)) return;
    entries_.push_front({std::move(key), std::move(answer), bytes + kBytesOfAnEntry});
    places_.emplace(entries_.front().key, entries_.begin());
    for (bytes_ += entries_.front().bytes; bytes_ > most_bytes_; entries_.pop_back()) {
      bytes_ -= entries_.back().bytes;
      places_.erase(entries_.back().key);
    }
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Answer> answer;
    size_t bytes;
  };

  const size_t most_bytes_;
  Mutex mutex_;
  std::list<Entry> entries_ XIYI_GUARDED_BY(mutex_);  // The latest first.
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> places_
      XIYI_GUARDED_BY(mutex_);
  size_t bytes_ XIYI_GUARDED_BY(mutex_) = 0;
};

}  // namespace xiyi::analysis

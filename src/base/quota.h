#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/mutex.h"

namespace xiyi {

// A bounded amount, such as of bytes or connections, that any thread may take shares of.
class Quota {
 public:
  // Given back when it is destroyed, which must be before its quota is.
  class Share {
   public:
    explicit Share(Quota& quota) : quota_(&quota) {}
    Share(Share&& other) noexcept : quota_(other.quota_), size_(std::exchange(other.size_, 0)) {}
    Share& operator=(Share&&) = delete;
    ~Share() { Release(); }

    size_t size() const { return size_; }

    [[nodiscard]] bool Grow(size_t amount) {
      for (size_t used = quota_->used_; used + amount <= quota_->limit_;) {
        if (!quota_->used_.compare_exchange_weak(used, used + amount)) continue;
        // Afterwards, so that whoever closes the quota and then finds it unused is right.
        if (quota_->closed_) {
          quota_->Return(amount);
          return false;
        }
        size_ += amount;
        return true;
      }
      return false;
    }

    void Release() {
      if (size_ > 0) quota_->Return(std::exchange(size_, 0));
    }

   private:
    Quota* quota_;
    size_t size_ = 0;
  };

  explicit Quota(size_t limit = SIZE_MAX / 2) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }
  bool closed() const { return closed_; }

  // No share grows from now on.
  void Close() { closed_ = true; }

  // False if some is still in use at `deadline`.
  bool AwaitUnused(std::chrono::steady_clock::time_point deadline =
                       std::chrono::steady_clock::time_point::max()) const {
    const MutexLock lock(mutex_);
    while (used_ > 0 && unused_.WaitUntil(mutex_, deadline)) continue;
    return used_ == 0;
  }

 private:
  // The last share goes back under the lock, so that a waiter may destroy the quota at once.
  void Return(size_t amount) {
    for (size_t used = used_; used > amount;) {
      if (used_.compare_exchange_weak(used, used - amount)) return;
    }
    const MutexLock lock(mutex_);
    if (used_.fetch_sub(amount) == amount) unused_.NotifyAll();
  }

  mutable Mutex mutex_;
  mutable ConditionVariable unused_;
  const size_t limit_;
  std::atomic<size_t> used_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace xiyi

#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

// The standard mutex and condition variable, annotated for clang's thread-safety analysis.
#ifdef __clang__
#define XIYI_ANNOTATE(annotation) __attribute__((annotation))
#else
#define XIYI_ANNOTATE(annotation)
#endif
#define XIYI_GUARDED_BY(mutex) XIYI_ANNOTATE(guarded_by(mutex))
#define XIYI_REQUIRES(mutex) XIYI_ANNOTATE(requires_capability(mutex))

namespace xiyi {

class XIYI_ANNOTATE(capability("mutex")) Mutex {
 public:
  void Lock() XIYI_ANNOTATE(acquire_capability()) { mutex_.lock(); }
  void Unlock() XIYI_ANNOTATE(release_capability()) { mutex_.unlock(); }

 private:
  friend class ConditionVariable;
  std::mutex mutex_;
};

class XIYI_ANNOTATE(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) XIYI_ANNOTATE(acquire_capability(mutex)) : mutex_(mutex) {
    mutex_.Lock();
  }
  ~MutexLock() XIYI_ANNOTATE(release_capability()) { mutex_.Unlock(); }
  MutexLock(const MutexLock&) = delete;

 private:
  Mutex& mutex_;
};

// Releases a mutex that is held, for the length of a scope.
class XIYI_ANNOTATE(scoped_lockable) MutexUnlock {
 public:
  explicit MutexUnlock(Mutex& mutex) XIYI_ANNOTATE(release_capability(mutex)) : mutex_(mutex) {
    mutex_.Unlock();
  }
  ~MutexUnlock() XIYI_ANNOTATE(release_capability()) { mutex_.Lock(); }
  MutexUnlock(const MutexUnlock&) = delete;

 private:
  Mutex& mutex_;
};

// Waits may end early, so call them in a loop. They take no predicate, since the analysis cannot
// see that a lambda runs under the lock.
class ConditionVariable {
 public:
  void Wait(Mutex& mutex) XIYI_REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    variable_.wait(lock);
    lock.release();
  }

  // Returns false if the deadline has passed.
  bool WaitUntil(Mutex& mutex, std::chrono::steady_clock::time_point deadline)
      XIYI_REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    // A far deadline overflows where the library converts it to the system's clock.
    const auto latest = std::chrono::steady_clock::now() + std::chrono::hours(24);
    const std::cv_status status = variable_.wait_until(lock, std::min(deadline, latest));
    lock.release();
    return status == std::cv_status::no_timeout || deadline > latest;
  }

  void NotifyOne() { variable_.notify_one(); }
  void NotifyAll() { variable_.notify_all(); }

 private:
  std::condition_variable variable_;
};

}  // namespace xiyi

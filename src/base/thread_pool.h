#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

#include "base/arena.h"
#include "base/topology.h"

namespace xiyi {

// One budget of cores for all of a process's models. A worker claims its threads for the length of
// a batch. A model that is busy alone has all that it asks for. When the claims together pass the
// usable cores, each thread pool lets a share of its threads sleep, so nobody waits for a batch of
// another model and no thread spins against another's work.
class CoreClaim {
 public:
  static void SetBudget(size_t cores);

  explicit CoreClaim(size_t threads);
  ~CoreClaim();
  CoreClaim(const CoreClaim&) = delete;

  // How many of a claim's `threads` may compute now. At least 1.
  static size_t ShareOf(size_t threads);

 private:
  size_t threads_;
};

// Persistent threads for the short parallel loops of an encoder pass.
//
// Each thread starts on its own contiguous share of the tasks, which keeps neighbouring data in
// one core's cache, and then takes from the far end of the others' shares. A loop ends when its
// tasks have, not when every thread has shown up, so a thread that the system has put aside holds
// nobody up. Threads spin between the loops of a pass and sleep when idle.
class ThreadPool {
 public:
  // `threads` counts the caller of ParallelFor. With `cores`, one for each thread, the others stay
  // on theirs; the first is left for the caller.
  explicit ThreadPool(size_t threads, std::span<const Core> cores = {});
  ~ThreadPool();

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  size_t size() const { return shares_.size(); }

  // Where a thread's own share of `count` tasks begins, and the previous thread's ends.
  size_t FirstTask(size_t count, size_t thread) const { return CeilDiv(count * thread, size()); }

  // Calls body(task, thread) for each task < count, with thread < size(). One caller at a time;
  // `body` must not throw. Allocates nothing.
  template <typename Body>
  void ParallelFor(size_t count, const Body& body) {
    Run(count, &body, [](const void* context, size_t task, size_t thread) {
      (*static_cast<const Body*>(context))(task, thread);
    });
  }

 private:
  using Function = void (*)(const void* context, size_t task, size_t thread);

  // Aligned, so that clang too makes its atomic a single instruction.
  struct alignas(8) Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  struct alignas(kCacheLine) Share {
    std::atomic<Range> unclaimed{Range{0, 0}};
  };

  void Run(size_t count, const void* context, Function function);
  void Work(size_t thread);
  void Serve(size_t thread);
  void Stop();

  std::vector<Share> shares_;
  // Read only by a thread that holds a task, so never while the next loop writes them.
  const void* context_ = nullptr;
  Function function_ = nullptr;
  alignas(kCacheLine) std::atomic<uint32_t> unfinished_ = 0;
  alignas(kCacheLine) std::atomic<uint32_t> generation_ = 0;
  std::atomic<uint32_t> awake_;  // Threads from this one on sit loops out; see CoreClaim.
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace xiyi

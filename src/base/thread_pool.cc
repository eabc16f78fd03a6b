#include "base/thread_pool.h"

#include <hwy/cache_control.h>
#include <pthread.h>

#include <algorithm>
#include <chrono>

namespace xiyi {
namespace {

// Longer than the gap between two passes of a busy engine; waking a sleeper costs about 50 µs.
constexpr auto kSpinTime = std::chrono::microseconds(300);

std::atomic<size_t> claimed_threads = 0;
std::atomic<size_t> budget = 1;
// A child of fork has none of the workers that made the claims.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { claimed_threads = 0; });

// Returns once `value` differs from `old`.
void AwaitChange(const std::atomic<uint32_t>& value, uint32_t old) {
  const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < 256; ++spin) {
      if (value.load(std::memory_order_acquire) != old) return;
      hwy::Pause();
    }
    std::this_thread::yield();  // The thread we wait for may need this very core.
  } while (std::chrono::steady_clock::now() < give_up);
  value.wait(old);
}

}  // namespace

void CoreClaim::SetBudget(size_t cores) { budget = cores; }

CoreClaim::CoreClaim(size_t threads) : threads_(threads) { claimed_threads += threads; }

CoreClaim::~CoreClaim() { claimed_threads -= threads_; }

size_t CoreClaim::ShareOf(size_t threads) {
  const size_t claimed = claimed_threads.load(std::memory_order_relaxed);
  const size_t cores = budget.load(std::memory_order_relaxed);
  return claimed <= std::max(threads, cores) ? threads
                                             : std::max<size_t>(1, threads * cores / claimed);
}

ThreadPool::ThreadPool(size_t threads, std::span<const Core> cores)
    : shares_(std::max<size_t>(threads, 1)), awake_(static_cast<uint32_t>(size())) {
  try {
    for (size_t thread = 1; thread < size(); ++thread) {
      threads_.emplace_back([this, thread, core = cores.empty() ? Core() : cores[thread]] {
        PinThisThread(core);
        Serve(thread);
      });
    }
  } catch (...) {
    Stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { Stop(); }

void ThreadPool::Stop() {
  stopping_ = true;
  awake_ = UINT32_MAX;
  awake_.notify_all();
  ++generation_;
  generation_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Run(size_t count, const void* context, Function function) {
  const auto awake = static_cast<uint32_t>(CoreClaim::ShareOf(size()));
  if (awake != awake_.load(std::memory_order_relaxed)) {
    awake_ = awake;
    awake_.notify_all();
  }
  if (count <= 1 || awake == 1) {
    for (size_t task = 0; task < count; ++task) function(context, task, 0);
    return;
  }
  context_ = context;
  function_ = function;
  unfinished_.store(static_cast<uint32_t>(count), std::memory_order_relaxed);
  const auto edge = [&](size_t thread) { return static_cast<uint32_t>(FirstTask(count, thread)); };
  for (size_t thread = 0; thread < size(); ++thread) {
    shares_[thread].unclaimed.store({edge(thread), edge(thread + 1)}, std::memory_order_release);
  }
  ++generation_;
  generation_.notify_all();

  Work(0);
  while (const uint32_t left = unfinished_.load(std::memory_order_acquire)) {
    AwaitChange(unfinished_, left);
  }
}

void ThreadPool::Work(size_t thread) {
  uint32_t finished = 0;
  for (size_t step = 0; step < size(); ++step) {
    std::atomic<Range>& unclaimed = shares_[(thread + step) % size()].unclaimed;
    const bool own = step == 0;
    Range range = unclaimed.load(std::memory_order_relaxed);
    while (range.begin < range.end) {
      const Range rest =
          own ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
      if (!unclaimed.compare_exchange_weak(range, rest, std::memory_order_acquire)) continue;
      function_(context_, own ? range.begin : rest.end, thread);
      ++finished;
      range = rest;
    }
  }
  if (finished > 0 && unfinished_.fetch_sub(finished) == finished) unfinished_.notify_one();
}

void ThreadPool::Serve(size_t thread) {
  for (uint32_t seen = 0;;) {
    AwaitChange(generation_, seen);
    for (uint32_t awake = awake_; thread >= awake; awake = awake_) awake_.wait(awake);
    seen = generation_.load();
    if (stopping_) return;
    Work(thread);
  }
}

}  // namespace xiyi

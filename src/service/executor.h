#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace xiyi::service {

// Threads for work that would hold up an event loop or a model's worker. Light and heavy work have
// threads of their own, so that each holds up only its like. They start on first use.
//
// A cost is in bytes of JSON that would take as long to read. Work must not throw.
class Executor {
 public:
  // `threads` of each kind.
  explicit Executor(size_t threads);
  ~Executor();

  void Post(size_t cost, std::function<void()> work);
  // The same, but work that takes microseconds runs at once on the caller's thread.
  template <typename Work>
  void Dispatch(size_t cost, Work work) {
    cost <= kTrivialCost ? work() : Post(cost, std::move(work));
  }

  // Returns when all is done. What is posted later never runs.
  void Finish();

  static constexpr size_t kTrivialCost = 16 << 10;
  static constexpr size_t kLightCost = 1 << 20;

 private:
  struct Pools;
  std::unique_ptr<Pools> pools_;
};

}  // namespace xiyi::service

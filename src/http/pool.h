#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace xiyi::http {

// Threads for what would hold up an event loop, or a model's worker.
class Pool {
 public:
  explicit Pool(size_t threads);
  ~Pool();

  // `work` must not throw.
  void Post(std::function<void()> work);
  // Returns when all is done. What is posted later never runs.
  void Finish();

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace xiyi::http

#include "service/executor.h"

#include <malloc.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <mutex>
#include <optional>

namespace xiyi::service {

struct Executor::Pools {
  struct Pool {
    std::once_flag once;
    std::optional<boost::asio::thread_pool> threads;
  };

  size_t threads;
  Pool light{};
  Pool heavy{};
};

Executor::Executor(size_t threads) : pools_(std::make_unique<Pools>(threads)) {}

Executor::~Executor() { Finish(); }

void Executor::Post(size_t cost, std::function<void()> work) {
  // glibc would keep what large work has freed in its thread's arena, for good.
  constexpr size_t kCostWorthTrimming = 8 << 20;
  Pools::Pool& pool = cost <= kLightCost ? pools_->light : pools_->heavy;
  std::call_once(pool.once, [&] { pool.threads.emplace(pools_->threads); });
  if (!pool.threads) return;
  boost::asio::post(pool.threads->get_executor(), [cost, work = std::move(work)]() mutable {
    std::exchange(work, nullptr)();
    if (cost >= kCostWorthTrimming) malloc_trim(0);
  });
}

void Executor::Finish() {
  for (Pools::Pool* pool : {&pools_->heavy, &pools_->light}) {
    std::call_once(pool->once, [] {});
    if (pool->threads) pool->threads->join();
  }
}

}  // namespace xiyi::service

#include "http/pool.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace xiyi::http {

struct Pool::Threads : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

Pool::Pool(size_t threads) : threads_(std::make_unique<Threads>(threads)) {}

Pool::~Pool() = default;

void Pool::Post(std::function<void()> work) {
  boost::asio::post(threads_->get_executor(), std::move(work));
}

void Pool::Finish() { threads_->join(); }

}  // namespace xiyi::http

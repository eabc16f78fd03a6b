#include "apps/server/http/server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <thread>

#include "apps/server/http/connection.h"
#include "base/error.h"

namespace xiyi::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// A connection stays on one loop, so it needs no lock.
struct Loop {
  asio::io_context context{1};
  asio::executor_work_guard<Executor> work{context.get_executor()};
  std::jthread thread;
};

struct Listener {
  tcp::acceptor acceptor;
  asio::steady_timer pause;
};

}  // namespace

struct Server::State {
  State(Quotas& quotas, size_t threads) : site(quotas), loops(threads) {}

  void Accept(size_t index) {
    const Executor executor = loops[accepted++ % loops.size()].context.get_executor();
    listeners[index].acceptor.async_accept(executor, [=, this](error_code error, Socket socket) {
      if (error) {
        // Out of descriptors, most likely. Trying again at once would spin.
        listeners[index].pause.expires_after(std::chrono::milliseconds(20));
        listeners[index].pause.async_wait([=, this](error_code) { Accept(index); });
        return;
      }
      asio::post(executor, [=, this, socket = std::move(socket)]() mutable {
        Serve(std::move(socket), site, index);
      });
      Accept(index);
    });
  }

  Site site;
  std::deque<Loop> loops;
  std::deque<Listener> listeners;
  size_t accepted = 0;
};

Server::Server(Quotas& quotas, size_t threads) : state_(std::make_unique<State>(quotas, threads)) {}

Server::~Server() {
  Stop();
  // An unfinished accept, on the first loop, holds a socket of another.
  state_->listeners.clear();
  while (!state_->loops.empty()) state_->loops.pop_front();
}

uint16_t Server::Listen(const std::string& host, uint16_t port) {
  asio::io_context& context = state_->loops.front().context;
  try {
    const auto found =
        tcp::resolver(context).resolve(host, std::to_string(port), tcp::resolver::numeric_service);
    tcp::acceptor acceptor(context, found.begin()->endpoint());
    return state_->listeners.emplace_back(std::move(acceptor), asio::steady_timer(context))
        .acceptor.local_endpoint()
        .port();
  } catch (const boost::system::system_error& error) {
    Fail(ErrorCode::kNetwork, "cannot listen on {} port {}: {}", host, port,
         error.code().message());
  }
}

bool Server::OnLoopback() const {
  const asio::ip::address address = state_->listeners.front().acceptor.local_endpoint().address();
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address.is_loopback();
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).is_loopback();
}

void Server::Start(Handler& handler) {
  state_->site.handler = &handler;
  for (size_t i = 0; i < state_->listeners.size(); ++i) state_->Accept(i);
  for (Loop& loop : state_->loops) {
    loop.thread = std::jthread([&loop] {
      while (!loop.context.stopped()) {
        try {
          loop.context.run();
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it costs one connection.
        }
      }
    });
  }
}

void Server::Stop() {
  for (Loop& loop : state_->loops) {
    loop.context.stop();
    loop.thread = {};
  }
}

size_t Server::connections() const { return state_->site.connections.used(); }

}  // namespace xiyi::http

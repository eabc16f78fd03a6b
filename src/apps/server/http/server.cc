#include "apps/server/http/server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/status.hpp>
#include <deque>
#include <random>
#include <thread>

#include "apps/server/http/connection.h"
#include "base/error.h"
#include "base/format.h"
#include "base/json_string.h"

namespace xiyi::http {
namespace {

namespace beast = boost::beast::http;

std::string NewId() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return Formatted("{:016x}", random());
}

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

std::string IdOf(const Request& request) {
  constexpr size_t kLongestId = 128;
  const std::string_view id = request.Header("x-request-id").value_or("");
  const bool fit = !id.empty() && id.size() <= kLongestId &&
                   std::ranges::all_of(id, [](char c) { return c > ' ' && c <= '~'; });
  return fit ? std::string(id) : NewId();
}

std::string HeadOf(const Response& response, const Request& request, bool keep_alive) {
  std::string head = Formatted(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nConnection: {}\r\n"
      "X-Content-Type-Options: nosniff\r\nX-Request-Id: {}\r\n",
      response.status,
      std::string_view(beast::obsolete_reason(beast::int_to_status(response.status))),
      response.content_type, keep_alive ? "keep-alive" : "close",
      request.id.empty() ? NewId() : request.id);
  for (const Headers* headers : {&response.headers, &request.reply_headers}) {
    for (const auto& [name, value] : *headers) {
      head.append(name).append(": ").append(value).append("\r\n");
    }
  }
  return head.append("\r\n");
}

std::string InLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::optional<std::string_view> Request::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return std::nullopt;
}

Response ErrorResponse(int status, std::string_view message) {
  Response response{status, R"({"error":)" + JsonString(message) + "}"};
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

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

#pragma once

#include <any>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/server/http/quotas.h"

namespace xiyi::http {

// Values are sent as they are, so they must hold no line break.
using Headers = std::vector<std::pair<std::string_view, std::string>>;

// Of ASCII's letters alone.
std::string InLowerCase(std::string_view text);

struct Response {
  int status = 200;
  std::string body{};
  std::string_view content_type = "application/json";
  Headers headers{};
};

// {"error":…}, with Retry-After where trying again may help.
Response ErrorResponse(int status, std::string_view message);

struct Request {
  // `name` is in lower case.
  std::optional<std::string_view> Header(std::string_view name) const;

  std::string id;
  std::string peer;     // The address, without its port.
  size_t listener = 0;  // In the order of Server::Listen.
  std::string method;   // HEAD comes as GET.
  std::string path;     // Without its query, and not decoded.
  std::string query;    // Without its "?", and not decoded.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  Clock::time_point received;
  // Whether the server was still taking work when its first byte came.
  bool admitted = false;

  // The rest is for Handler::Screen to set.
  std::any route;
  uint64_t client = 0;  // As in CallContext.
  // Puts an error in the words that this route's clients know.
  Response (*refusal)(int status, std::string_view message) = ErrorResponse;
  Headers reply_headers;  // For whatever response it gets.
  // Whether its key has yet to be found in its body.
  bool unauthenticated = false;
};

// The request's own X-Request-Id if that is fit to be sent back, or else a new one.
std::string IdOf(const Request& request);

// The status line and headers, with the empty line that ends them.
std::string HeadOf(const Response& response, const Request& request, bool keep_alive);

// A request that awaits its response. Its methods are safe from any thread.
class Exchange {
 public:
  explicit Exchange(Quotas& quotas)
      : memory(quotas.request_bytes), unauthenticated_memory(quotas.unauthenticated_bytes) {}
  virtual ~Exchange() = default;

  // Only the first counts. After SendEvent its body, if it has one, is the last event, and its
  // status is only observed.
  virtual void Respond(Response response) = 0;
  // A server-sent event of one line. The first begins a response with status 200. It never waits:
  // a client that falls too far behind is dropped, as if it had left.
  virtual void SendEvent(std::string_view data) = 0;
  // Answers with 504 then, if there is no response yet.
  virtual void SetDeadline(Clock::time_point deadline) = 0;

  Request request;
  // The body's part of what all bodies may take.
  Quota::Share memory;
  // The same again for an unauthenticated request, until the handler releases it.
  Quota::Share unauthenticated_memory;
  // Set when the client has left.
  std::atomic<bool> abandoned = false;
};

// Called on the threads that serve all connections, so nothing here may take long or throw.
class Handler {
 public:
  virtual ~Handler() = default;

  // Before the body is read. A response refuses the request.
  virtual std::optional<Response> Screen(Request& head) = 0;
  virtual void Handle(const std::shared_ptr<Exchange>& exchange) = 0;
  // For each response that is sent, whoever made it.
  virtual void Observe(const Request& request, int status) = 0;
};

inline constexpr size_t kMaxHeaderBytes = 16 << 10;

// HTTP/1.1 on a few event loops: a request that waits costs no thread. It must outlive its
// exchanges.
class Server {
 public:
  Server(Quotas& quotas, size_t threads);
  ~Server();

  // Returns the port, which matters if 0 was asked for. Clients wait until Start. Throws
  // Error(kNetwork).
  uint16_t Listen(const std::string& host, uint16_t port);
  // Whether the first listener can be reached only from this machine.
  bool OnLoopback() const;
  void Start(Handler& handler);
  // Afterwards the handler is not called, and responses go nowhere.
  void Stop();

  size_t connections() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::http

#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/quota.h"

namespace xiyi::http {

using Clock = std::chrono::steady_clock;

struct Request {
  // `name` is in lower case.
  std::optional<std::string_view> Header(std::string_view name) const;

  std::string id;
  size_t listener = 0;  // In the order of Server::Listen.
  std::string method;   // HEAD comes as GET.
  std::string path;     // Without its query, and not decoded.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  Clock::time_point received;
  // Whether the server was still taking work when its first byte came.
  bool admitted = false;
  // For the handler to set: what a log may call it.
  std::string_view route = "-";
};

struct Response {
  int status = 200;
  std::string body{};
  std::string_view content_type = "application/json";
  // Values are sent as they are, so they must hold no line break.
  std::vector<std::pair<std::string_view, std::string>> headers{};
};

// {"error":…}, with Retry-After where trying again may help.
Response ErrorResponse(int status, std::string_view message);

// A request that awaits its response. Its methods are safe from any thread.
class Exchange {
 public:
  explicit Exchange(Quota& bytes) : memory(bytes) {}
  virtual ~Exchange() = default;

  // Only the first counts.
  virtual void Respond(Response response) = 0;
  // Answers with 504 then, if there is no response yet.
  virtual void SetDeadline(Clock::time_point deadline) = 0;

  Request request;
  // The body's part of what all bodies may take.
  Quota::Share memory;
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

}  // namespace xiyi::http

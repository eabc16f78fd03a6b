#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace xiyi::hub {

struct Server {
  std::string endpoint;  // Without a trailing slash.
  std::string token;     // Sent to the endpoint's own scheme, host and port alone.
  // What error messages tell the user to set.
  std::string_view endpoint_variable;
  std::string_view token_variable;

  std::chrono::milliseconds connect_timeout{8000};
  std::chrono::seconds stall_timeout{20};
  std::chrono::milliseconds retry_pause{500};  // Doubles with each attempt that gains nothing.
};

// Where a body goes. An exception from any method stops the request and reaches its caller.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // The bytes held so far. A request asks for those that follow.
  virtual uint64_t Size() const = 0;
  // The server is sending the body from its start: drop what is held.
  virtual void Restart(std::optional<uint64_t> announced_size) = 0;
  virtual void Append(std::string_view bytes) = 0;
  // Without a Content-Length, a dropped connection looks like the end of the body.
  virtual bool ExpectsMore() const { return false; }
  // Called about once a second or more often, whether or not bytes arrive.
  virtual void Tick() {}
};

// Gets `target`, a path and query under the endpoint, retrying and resuming after failures that may
// pass. Returns also if the server has nothing beyond what `receiver` holds.
void Get(const Server& server, std::string_view target, Receiver& receiver);

// For answers small enough to hold in memory.
std::string GetText(const Server& server, std::string_view target, size_t max_size);

// Throws Error(kNetwork) with the URL, the cause and the ways out.
[[noreturn]] void FailDownload(const Server& server, std::string_view target,
                               std::string_view cause);

// Percent-encodes for a path or a query value. Slashes stay.
std::string EscapeUrl(std::string_view text);

}  // namespace xiyi::hub

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "http/message.h"

namespace xiyi::http {

inline constexpr size_t kMaxHeaderBytes = 16 << 10;

struct Limits {
  size_t max_connections = 4096;
  size_t max_body_bytes = size_t{64} << 20;
  // To send a request or take a response. Each 16 KiB adds a second, but neither may stall for
  // longer than this.
  Clock::duration client_timeout = std::chrono::seconds(10);

  Clock::duration TimeFor(size_t bytes) const {
    return client_timeout + std::chrono::milliseconds(bytes * 1000 / (16 << 10));
  }
  Clock::duration IdleTimeout() const { return 8 * client_timeout; }
  // How far a stream of events may run ahead of its client.
  size_t BacklogBytes() const { return std::max<size_t>(max_body_bytes, 1 << 20); }
};

// What all of a process's connections draw on, whatever their protocol.
struct Admission {
  explicit Admission(const Limits& chosen)
      : limits(chosen),
        bytes(16 * chosen.max_body_bytes),
        unproven_bytes(2 * chosen.max_body_bytes) {}

  const Limits limits;
  Quota bytes;
  // Those of them that strangers may hold, so that they cannot use up the bytes of all.
  Quota unproven_bytes;
  // One for each request from its first byte until its response is sent. Closed to drain.
  Quota requests;
};

// HTTP/1.1 on a few event loops: a request that waits costs no thread. It must outlive its
// exchanges.
class Server {
 public:
  Server(Admission& admission, size_t threads);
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

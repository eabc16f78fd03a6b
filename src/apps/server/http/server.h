#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "apps/server/http/message.h"

namespace xiyi::http {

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

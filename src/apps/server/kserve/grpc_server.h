#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "apps/server/services.h"

namespace xiyi::server {

// KServe v2 over gRPC, through callbacks: a call that waits costs no thread.
class GrpcServer {
 public:
  // Throws Error(kNetwork) if it cannot listen.
  GrpcServer(const Services& services, const std::string& host, uint16_t port);
  // Cancels the calls that are left, and waits for their ends.
  ~GrpcServer();

  uint16_t port() const;
  // For grpc.health.v1.
  void SetServing(bool serving);
  // gRPC does not show how much of a reply was read, so from now on each has only client_timeout.
  void BeginDrain();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// "host:port", with brackets around an IPv6 address.
std::string Address(const std::string& host, uint16_t port);

}  // namespace xiyi::server

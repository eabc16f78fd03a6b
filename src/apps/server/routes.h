#pragma once

#include "apps/server/http/server.h"
#include "apps/server/services.h"

namespace xiyi::server {

struct WebFile {
  std::string_view name;
  std::string_view bytes;
};

// Those of web/, inside the binary.
std::span<const WebFile> WebFiles();

// HTTP's routes. The first listener has them all, and any other only the metrics, without a key.
class Routes final : public http::Handler {
 public:
  // `log`, if there is one, gets a line for each request.
  Routes(const Services& services, const http::Server& server, kserve::Repository::Log log);

  std::optional<http::Response> Screen(http::Request& head) override;
  void Handle(const std::shared_ptr<http::Exchange>& exchange) override;
  void Observe(const http::Request& request, int status) override;

 private:
  const Services& services_;
  const http::Server& server_;
  const kserve::Repository::Log log_;
};

}  // namespace xiyi::server

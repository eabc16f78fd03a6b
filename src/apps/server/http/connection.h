#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "apps/server/http/server.h"

namespace xiyi::http {

// Bound to its event loop's type, which spares each operation a type-erased executor.
using Executor = boost::asio::io_context::executor_type;
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, Executor>;

// What a server's connections share.
struct Site {
  // Those that are being told that there are too many.
  static constexpr size_t kMostRefused = 1024;
  static constexpr size_t kMostSideConnections = 64;

  explicit Site(Quotas& shared) : quotas(shared), connections(shared.limits.max_connections) {}

  Quotas& quotas;
  Handler* handler = nullptr;
  Quota connections;
  // Of the listeners after the first, so that a full server can still be watched.
  Quota side_connections{kMostSideConnections};
  Quota refused{kMostRefused};
};

// Serves the socket until either side is done. Call it on the socket's event loop.
void Serve(Socket socket, Site& site, size_t listener);

}  // namespace xiyi::http

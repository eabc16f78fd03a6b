#pragma once

#include <string>
#include <vector>

#include "http/message.h"

namespace xiyi::server {

// The other sites whose pages may call the server, by CORS.
class AllowedOrigins {
 public:
  static constexpr std::string_view kRefusal =
      "another site's page may not post here, unless --allow-origin names it";

  // Each is as "https://example.com", or "*" for all. Throws for any other form.
  explicit AllowedOrigins(const std::vector<std::string>& origins);

  // Whether the request is from one of them. If so its page is let read the reply.
  bool Admit(http::Request& head) const;

 private:
  std::vector<std::string> origins_;
};

// A browser's question whether it may send a request, and the answer that it may.
bool IsPreflight(const http::Request& head);
http::Response AnswerPreflight(const http::Request& head);

}  // namespace xiyi::server

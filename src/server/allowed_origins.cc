#include "server/allowed_origins.h"

#include <algorithm>

#include "base/error.h"

namespace xiyi::server {

AllowedOrigins::AllowedOrigins(const std::vector<std::string>& origins) {
  constexpr std::string_view kAfterScheme = "://";
  for (std::string_view origin : origins) {
    if (origin.ends_with('/')) origin.remove_suffix(1);
    const size_t scheme = origin.find(kAfterScheme);
    const bool well_formed =
        scheme != std::string_view::npos &&
        origin.find_first_of("/*, ", scheme + kAfterScheme.size()) == std::string_view::npos;
    if (!well_formed && origin != "*") {
      Fail(ErrorCode::kInvalidArgument,
           "--allow-origin takes * or one origin, such as https://example.com:8443, not \"{}\"",
           origin);
    }
    origins_.push_back(http::InLowerCase(origin));
  }
}

bool AllowedOrigins::Admit(http::Request& head) const {
  if (origins_.empty()) return false;
  head.reply_headers.emplace_back("Vary", "Origin");
  const std::optional<std::string_view> origin = head.Header("origin");
  const bool all = std::ranges::count(origins_, "*") > 0;
  if (!origin || (!all && std::ranges::count(origins_, http::InLowerCase(*origin)) == 0)) {
    return false;
  }
  head.reply_headers.emplace_back("Access-Control-Allow-Origin", all ? "*" : *origin);
  head.reply_headers.emplace_back("Access-Control-Expose-Headers", "*");
  return true;
}

bool IsPreflight(const http::Request& head) {
  return head.method == "OPTIONS" && head.Header("access-control-request-method");
}

http::Response AnswerPreflight(const http::Request& head) {
  http::Response response{200, "", "text/plain"};
  response.headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                      {"Access-Control-Allow-Private-Network", "true"},
                      {"Access-Control-Max-Age", "600"}};
  // By name, since * would not cover Authorization.
  if (const auto asked = head.Header("access-control-request-headers")) {
    response.headers.emplace_back("Access-Control-Allow-Headers", *asked);
  }
  return response;
}

}  // namespace xiyi::server

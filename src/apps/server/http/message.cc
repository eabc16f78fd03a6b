#include "apps/server/http/message.h"

#include <boost/beast/http/status.hpp>
#include <random>

#include "base/format.h"
#include "base/json_string.h"

namespace xiyi::http {
namespace {

namespace beast = boost::beast::http;

std::string NewId() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return Formatted("{:016x}", random());
}

bool SuitsAsId(std::string_view id) {
  constexpr size_t kLongestId = 128;
  return !id.empty() && id.size() <= kLongestId &&
         std::ranges::all_of(id, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

std::string IdOf(const Request& request) {
  const std::string_view id = request.Header("x-request-id").value_or("");
  return SuitsAsId(id) ? std::string(id) : NewId();
}

std::string HeadOf(const Response& response, const Request& request, bool keep_alive) {
  std::string head = Formatted(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nConnection: {}\r\n"
      "X-Content-Type-Options: nosniff\r\nX-Request-Id: {}\r\n",
      response.status,
      std::string_view(beast::obsolete_reason(beast::int_to_status(response.status))),
      response.content_type, keep_alive ? "keep-alive" : "close",
      request.id.empty() ? NewId() : request.id);
  for (const Headers* headers : {&response.headers, &request.reply_headers}) {
    for (const auto& [name, value] : *headers) {
      head.append(name).append(": ").append(value).append("\r\n");
    }
  }
  return head.append("\r\n");
}

std::string InLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::optional<std::string_view> Request::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return std::nullopt;
}

Response ErrorResponse(int status, std::string_view message) {
  Response response{status, R"({"error":)" + JsonString(message) + "}"};
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace xiyi::http

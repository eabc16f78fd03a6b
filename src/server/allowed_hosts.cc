#include "server/allowed_hosts.h"

#include <arpa/inet.h>

#include "base/error.h"

namespace xiyi::server {
namespace {

// In lower case, and without a port or a last dot.
std::string HostNameOf(std::string_view host) {
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  if (host.ends_with('.')) host.remove_suffix(1);
  return http::InLowerCase(host);
}

bool IsAddress(const std::string& name) {
  in6_addr address{};
  if (!name.starts_with('[')) return inet_pton(AF_INET, name.c_str(), &address) == 1;
  return name.ends_with(']') &&
         inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
}

}  // namespace

AllowedHosts::AllowedHosts(const std::vector<std::string>& named, std::string_view own,
                           bool loopback)
    : names_{"localhost", http::InLowerCase(own)}, loopback_(loopback) {
  for (const std::string& host : named) {
    if (host != "*" && (host.empty() || host.find_first_of("/*, ") != std::string::npos)) {
      Fail(ErrorCode::kInvalidArgument,
           "--allow-host takes * or one name, such as example.com or example.com:8443, not \"{}\"",
           host);
    }
    named_.insert(http::InLowerCase(host));
    names_.insert(HostNameOf(host));
  }
}

bool AllowedHosts::Admit(const http::Request& head, bool keyed) const {
  if (named_.empty() ? keyed || !loopback_ : named_.contains("*")) return true;
  const std::string_view host = head.Header("host").value_or("");
  if (host.empty()) return true;  // No browser leaves it out.
  const std::string name = HostNameOf(host);
  return IsAddress(name) || names_.contains(name) || name.ends_with(".localhost");
}

// Any page may have its visitor's browser post to a server inside their network. Browsers say so
// outright only to localhost and over TLS.
bool AllowedHosts::FromAnotherSite(const http::Request& head) const {
  constexpr std::string_view kAfterScheme = "://";
  if (const auto site = head.Header("sec-fetch-site")) {
    return site != "same-origin" && site != "none";
  }
  const std::optional<std::string_view> origin = head.Header("origin");
  if (!origin) return false;
  const size_t scheme = origin->find(kAfterScheme);
  if (scheme == std::string_view::npos) return true;
  // A proxy may have rewritten Host.
  const std::string_view page = origin->substr(scheme + kAfterScheme.size());
  return page != head.Header("host") && !named_.contains(page);
}

}  // namespace xiyi::server

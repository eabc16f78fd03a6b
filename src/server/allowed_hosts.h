#pragma once

#include <set>
#include <string>
#include <vector>

#include "http/message.h"

namespace xiyi::server {

// The names by which the server may be called. A page whose own name was pointed at the server (DNS
// rebinding) is of the same site to its browser, and only its Host header gives it away.
class AllowedHosts {
 public:
  static constexpr std::string_view kRefusal =
      "this server does not answer for that Host, unless --allow-host names it";

  // Each of `named` is as "example.com" or "example.com:8443", or "*" for all. Throws for any other
  // form. `own` is what the server listens on, and `loopback` whether that is a loopback address.
  AllowedHosts(const std::vector<std::string>& named, std::string_view own, bool loopback);

  // Addresses and localhost, which no page's owner can point elsewhere, always pass. With none
  // named, so does all that comes to a port which is `keyed` or is meant for other machines.
  bool Admit(const http::Request& head, bool keyed) const;

  // Whether a browser sent it for a page that is not the server's own.
  bool FromAnotherSite(const http::Request& head) const;

 private:
  std::set<std::string, std::less<>> named_;
  std::set<std::string, std::less<>> names_;  // Without ports, and with the server's own.
  bool loopback_;
};

}  // namespace xiyi::server

#pragma once

#include <set>
#include <string>
#include <vector>

#include "apps/server/http/server.h"

namespace xiyi::server {

struct AccessOptions {
  std::vector<std::string> api_keys;
  std::string api_key_file;          // A key on each line.
  std::vector<std::string> hosts;    // As "example.com" or "example.com:8443", or "*" for all.
  std::vector<std::string> origins;  // As "https://example.com", or "*" for all.
  std::string public_url;            // Under which clients reach the server through a proxy.
};

// Who may call the server: by API key, by Host header, and from which sites' pages (CORS).
class Access {
 public:
  static constexpr const char* kNeedsKey =
      "this server needs an API key, as Authorization: Bearer KEY or X-API-Key: KEY";

  // `own_host` is what the server listens on. Throws for a malformed name, and for a blank key or
  // file, which would leave the server open by mistake.
  Access(const AccessOptions& options, std::string_view own_host, bool loopback);

  bool needs_key() const { return !digests_.empty(); }

  // The client's identity, from its address and the key in either header. Nothing if it lacks a key
  // that it needs. An open server ignores keys, so that a client cannot pose as many.
  std::optional<uint64_t> Authenticate(std::string_view address,
                                       std::optional<std::string_view> authorization,
                                       std::optional<std::string_view> api_key) const;

  // Only Host gives away a page whose own name was pointed at the server (DNS rebinding). Addresses
  // and localhost always pass. With no host named, so does all that comes to a port which needs a
  // key or is meant for other machines.
  bool AllowsHost(const http::Request& head) const;
  // If it does, it adds the headers that let the page read the reply.
  bool AllowsOrigin(http::Request& head) const;
  // Whether a browser sent it for a page that is not the server's own.
  bool FromAnotherSite(const http::Request& head) const;

  // What a link to the server begins with, for this client alone. It has no last slash. Throws if
  // the request does not tell.
  std::string BaseUrl(const http::Request& head) const;

 private:
  using Names = std::set<std::string, std::less<>>;

  Names digests_;  // Of the keys, so that the time of a comparison tells nothing of one.
  Names hosts_;
  Names host_names_;  // Without ports, and with the server's own.
  Names origins_;
  std::string public_url_;
  bool loopback_;
};

// The answer that a browser may send the request that it asks about.
http::Response AnswerPreflight(const http::Request& head);

}  // namespace xiyi::server

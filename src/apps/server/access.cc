#include "apps/server/access.h"

#include <arpa/inet.h>
#include <openssl/sha.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "base/text/bom.h"
#include "base/text/unicode.h"

namespace xiyi::server {
namespace {

constexpr std::string_view kAfterScheme = "://";

std::string DigestOf(std::string_view key) {
  key = text::Trim(key);
  std::string digest(SHA256_DIGEST_LENGTH, 0);
  if (SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(),
             reinterpret_cast<unsigned char*>(digest.data())) == nullptr) {
    Fail(ErrorCode::kInternal, "OpenSSL cannot compute SHA-256");
  }
  return digest;
}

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

// Whether it is a name or an address, perhaps with a port, and nothing more.
bool IsAuthority(std::string_view host) {
  return !host.empty() && http::InLowerCase(host).find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyz0123456789-._:[]") == std::string::npos;
}

std::string CheckedPublicUrl(std::string_view url) {
  if (url.empty()) return {};
  const bool web = url.starts_with("http://") || url.starts_with("https://");
  const std::string_view rest = web ? url.substr(url.find(kAfterScheme) + kAfterScheme.size()) : "";
  const auto is_unfit = [](unsigned char c) { return c <= ' ' || c > '~' || c == '?' || c == '#'; };
  if (!IsAuthority(rest.substr(0, rest.find('/'))) || std::ranges::any_of(rest, is_unfit)) {
    Invalid("--public-url takes an address such as https://example.com/xiyi, not \"{}\"", url);
  }
  return std::string(url.substr(0, url.find_last_not_of('/') + 1));
}

}  // namespace

Access::Access(const AccessOptions& options, std::string_view own_host, bool loopback)
    : host_names_{"localhost", http::InLowerCase(own_host)},
      public_url_(CheckedPublicUrl(options.public_url)),
      loopback_(loopback) {
  constexpr size_t kMaxFileBytes = 16 << 20;
  if (const std::string& file = options.api_key_file; !file.empty()) {
    const std::string content = ReadFile(file, kMaxFileBytes);
    if (content.find('\0') != std::string::npos) {
      Invalid("{} is not UTF-8 text", file);
    }
    for (const auto line : std::views::split(text::WithoutBom(content), '\n')) {
      const std::string_view key = text::Trim(std::string_view(line.begin(), line.end()));
      if (!key.empty() && !key.starts_with('#')) digests_.insert(DigestOf(key));
    }
    if (digests_.empty()) Invalid("{} holds no API key", file);
  }
  for (const std::string& key : options.api_keys) {
    if (text::Trim(key).empty()) {
      Invalid(
          "an API key is blank; give one, or for an open server unset XIYI_API_KEY and leave out "
          "--api-key");
    }
    digests_.insert(DigestOf(key));
  }
  for (const std::string& host : options.hosts) {
    if (host != "*" && (host.empty() || host.find_first_of("/*, ") != std::string::npos)) {
      Invalid(
          "--allow-host takes * or one name, such as example.com or example.com:8443, not \"{}\"",
          host);
    }
    hosts_.insert(http::InLowerCase(host));
    host_names_.insert(HostNameOf(host));
  }
  for (std::string_view origin : options.origins) {
    if (origin.ends_with('/')) origin.remove_suffix(1);
    const size_t scheme = origin.find(kAfterScheme);
    const bool well_formed =
        scheme != std::string_view::npos &&
        origin.find_first_of("/*, ", scheme + kAfterScheme.size()) == std::string_view::npos;
    if (!well_formed && origin != "*") {
      Invalid("--allow-origin takes * or one origin, such as https://example.com:8443, not \"{}\"",
              origin);
    }
    origins_.insert(http::InLowerCase(origin));
  }
}

std::optional<uint64_t> Access::Authenticate(std::string_view address,
                                             std::optional<std::string_view> authorization,
                                             std::optional<std::string_view> api_key) const {
  constexpr std::string_view kScheme = "bearer ";
  constexpr std::string_view kMappedToV6 = "::ffff:";
  const std::hash<std::string_view> hash;
  if (address.starts_with(kMappedToV6)) address.remove_prefix(kMappedToV6.size());
  if (digests_.empty()) return hash(address);
  auto key = api_key ? digests_.find(DigestOf(*api_key)) : digests_.end();
  if (key == digests_.end() && authorization &&
      http::InLowerCase(authorization->substr(0, kScheme.size())) == kScheme) {
    key = digests_.find(DigestOf(authorization->substr(kScheme.size())));
  }
  return key != digests_.end() ? std::optional(hash(address) ^ hash(*key)) : std::nullopt;
}

bool Access::AllowsHost(const http::Request& head) const {
  const bool keyed = head.listener == 0 && needs_key();
  if (hosts_.empty() ? keyed || !loopback_ : hosts_.contains("*")) return true;
  const std::string_view host = head.Header("host").value_or("");
  if (host.empty()) return true;  // No browser leaves it out.
  const std::string name = HostNameOf(host);
  return IsAddress(name) || host_names_.contains(name) || name.ends_with(".localhost");
}

// Any page may have its visitor's browser post to a server inside their network. Browsers say so
// outright only to localhost and over TLS.
bool Access::FromAnotherSite(const http::Request& head) const {
  if (const auto site = head.Header("sec-fetch-site")) {
    return site != "same-origin" && site != "none";
  }
  const std::optional<std::string_view> origin = head.Header("origin");
  if (!origin) return false;
  const size_t scheme = origin->find(kAfterScheme);
  if (scheme == std::string_view::npos) return true;
  // A proxy may have rewritten Host.
  const std::string_view page = origin->substr(scheme + kAfterScheme.size());
  return page != head.Header("host") && !hosts_.contains(page);
}

bool Access::AllowsOrigin(http::Request& head) const {
  if (origins_.empty()) return false;
  head.reply_headers.emplace_back("Vary", "Origin");
  const std::optional<std::string_view> origin = head.Header("origin");
  const bool all = origins_.contains("*");
  if (!origin || (!all && !origins_.contains(http::InLowerCase(*origin)))) {
    return false;
  }
  head.reply_headers.emplace_back("Access-Control-Allow-Origin", all ? "*" : *origin);
  head.reply_headers.emplace_back("Access-Control-Expose-Headers", "*");
  return true;
}

// Any client can write X-Forwarded-Host, and proxies pass it on, so it is ignored.
// X-Forwarded-Proto can only make the link use TLS.
std::string Access::BaseUrl(const http::Request& head) const {
  if (!public_url_.empty()) return public_url_;
  const std::string_view host = head.Header("host").value_or("");
  if (!IsAuthority(host)) Invalid("send the server's name as Host, or start it with --public-url");
  const std::string scheme = http::InLowerCase(head.Header("x-forwarded-proto").value_or(""));
  return Formatted("{}://{}", scheme.starts_with("https") ? "https" : "http", host);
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

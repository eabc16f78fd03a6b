#include "models/hub/http.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

#include "base/error.h"
#include "models/hub/environment.h"

namespace xiyi::hub {
namespace {

using Kind = HttpFailure::Kind;

constexpr size_t kLongestRefusal = 64 << 10;

void StartCurl() {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted != CURLE_OK) Fail(ErrorCode::kInternal, "libcurl cannot start");
}

curl_socket_t OpenSocket(void* /*data*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

// Closing alone would not end a connection of which a forked child has a copy.
int CloseSocket(void* /*data*/, curl_socket_t connection) {
  shutdown(connection, SHUT_RDWR);
  return close(connection);
}

// Reads a parameter from one item of a RateLimit header, such as "api";r=0;t=55.
std::optional<uint32_t> Parameter(std::string_view item, std::string_view name) {
  for (const auto part : std::views::split(item, ';')) {
    const std::string text = Trimmed({part.begin(), part.end()});
    if (uint32_t value = 0;
        text.starts_with(name) &&
        std::from_chars(&text[name.size()], &text[text.size()], value).ec == std::errc()) {
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

Url::Url(const std::string& text) {
  curl_url_set(parts_.get(), CURLUPART_URL, text.c_str(), CURLU_GUESS_SCHEME);
}

bool Url::IsHttp() const {
  return Part(CURLUPART_SCHEME) == "http" || Part(CURLUPART_SCHEME) == "https";
}

std::string Url::Part(CURLUPart part, unsigned flags) const {
  char* text = nullptr;
  curl_url_get(parts_.get(), part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

void Url::Remove(CURLUPart part) { curl_url_set(parts_.get(), part, nullptr, 0); }

std::string Url::Origin() const {
  const std::string port = Part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  std::string origin = Formatted("{}://{}{}{}", Part(CURLUPART_SCHEME), Part(CURLUPART_HOST),
                                 port.empty() ? "" : ":", port);
  for (char& c : origin) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return origin;
}

std::string EscapeUrl(std::string_view text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, std::string(text).c_str(), 0), curl_free);
  if (!escaped) throw std::bad_alloc();
  std::string result = escaped.get();
  for (size_t at = 0; (at = result.find("%2F", at)) != std::string::npos;) {
    result.replace(at, 3, "/");
  }
  return result;
}

void CheckToken(std::string_view token, std::string_view what) {
  if (std::ranges::all_of(token, [](char byte) { return byte >= ' ' && byte <= '~'; })) return;
  Invalid("{} must be printable ASCII on one line", what);
}

std::optional<std::chrono::milliseconds> HttpFailure::RetryDelay(int attempts,
                                                                 const RetryPolicy& retry_policy,
                                                                 Kind least) const {
  if (kind < least || attempts >= retry_policy.attempts || wait > retry_policy.longest_wait) {
    return std::nullopt;
  }
  return std::max<std::chrono::milliseconds>(retry_policy.first_backoff * (1 << attempts) / 2,
                                             wait);
}

Multi MakeMulti() {
  StartCurl();
  Multi multi(curl_multi_init(), curl_multi_cleanup);
  if (!multi) Fail(ErrorCode::kInternal, "libcurl cannot start");
  return multi;
}

Transfer::Transfer(Request request, const RetryPolicy& retry_policy)
    : request_(std::move(request)), stall_(retry_policy.stall) {
  StartCurl();
  curl_.reset(curl_easy_init());
  if (!curl_) throw std::bad_alloc();
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle(), option, value);
  };
  const auto set_if_given = [&](CURLoption option, const std::string& value) {
    if (!value.empty()) set(option, value.c_str());
  };
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, long{request_.follows_redirects});
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_USERAGENT, XIYI_USER_AGENT);
  set(CURLOPT_NOSIGNAL, 1L);  // Leaves the process's handlers alone; sends use MSG_NOSIGNAL.
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(retry_policy.connect.count()));
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_OPENSOCKETFUNCTION, &OpenSocket);
  set(CURLOPT_CLOSESOCKETFUNCTION, &CloseSocket);
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_WRITEFUNCTION, &OnBytes);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_XFERINFOFUNCTION, &OnTick);
  set(CURLOPT_XFERINFODATA, this);
  set(CURLOPT_NOPROGRESS, 0L);
  // libcurl, unlike the curl program, reads none of these by itself.
  set_if_given(CURLOPT_CAINFO, CertificateFile());
  set_if_given(CURLOPT_CAPATH, Variable({"SSL_CERT_DIR"}));
  if (!request_.uses_proxy) set(CURLOPT_PROXY, "");
  if (!request_.token.empty()) {  // libcurl withholds it after a redirect to another origin.
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, request_.token.c_str());
  }
  // Not CURLOPT_RESUME_FROM, which fails when the server ignores ranges.
  if (request_.first_byte > 0) set(CURLOPT_RANGE, Formatted("{}-", request_.first_byte).c_str());
  if (request_.json.empty()) {
    set(CURLOPT_BUFFERSIZE, 1L << 18);
    return;
  }
  for (const char* header : {"Content-Type: application/json", "Expect:"}) {
    headers_.reset(curl_slist_append(headers_.release(), header));
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_POSTFIELDS, request_.json.c_str());
}

std::optional<uint64_t> Transfer::AnnouncedSize() const {
  const auto size = Info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  return size < 0 ? std::nullopt : std::optional<uint64_t>(size);
}

std::optional<HttpFailure> Transfer::FailureOf(CURLcode code) const {
  if (thrown_) std::rethrow_exception(thrown_);
  if (const long proxy = Info<long>(CURLINFO_HTTP_CONNECTCODE); proxy >= 400) {
    return HttpFailure{Formatted("the proxy refused the connection (HTTP {})", proxy),
                       Kind::kUnreachable};
  }
  const bool has_answer = code == CURLE_OK || code == CURLE_WRITE_ERROR || Status() >= 400;
  if (has_answer && !IsAccepted()) return Refusal();
  const std::string detail = detail_.front() == '\0' ? curl_easy_strerror(code) : detail_.data();
  switch (code) {
    case CURLE_OK:
      return std::nullopt;
    case CURLE_ABORTED_BY_CALLBACK:
      return HttpFailure{Formatted("it sent nothing for {} seconds",
                                   std::chrono::duration<double>(stall_).count()),
                         Kind::kStalled};
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
      return HttpFailure{detail, Kind::kUnreachable};
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return HttpFailure{Formatted("the connection was dropped ({})", detail), Kind::kTransient};
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return HttpFailure{detail + "; SSL_CERT_FILE names the certificates to trust"};
    default:
      return HttpFailure{detail};
  }
}

HttpFailure Transfer::Refusal() const {
  const long status = Status();
  const bool transient = status == 408 || status == 429 || status >= 500;
  const std::chrono::seconds wait = transient ? WaitAskedFor() : std::chrono::seconds(0);
  std::string cause = Formatted("HTTP {}", status);
  if (wait.count() > 0) cause += Formatted(", with a wait of {} seconds", wait.count());
  return {cause, transient ? Kind::kTransient : Kind::kPermanent, status, refusal_, wait};
}

std::chrono::seconds Transfer::WaitAskedFor() const {
  auto seconds = Info<curl_off_t>(CURLINFO_RETRY_AFTER);
  curl_header* header = nullptr;
  for (size_t i = 0;
       curl_easy_header(handle(), "RateLimit", i, CURLH_HEADER, -1, &header) == CURLHE_OK; ++i) {
    for (const auto part : std::views::split(std::string_view(header->value), ',')) {
      const std::string_view item(part.begin(), part.end());
      const std::optional<uint32_t> reset = Parameter(item, "t=");
      // Only a quota that is used up counts. Its time may have been rounded down.
      if (reset && Parameter(item, "r=") == 0U) seconds = std::max(seconds, curl_off_t{*reset} + 1);
    }
  }
  return std::chrono::seconds(seconds);
}

// Exceptions must not unwind through libcurl.
bool Transfer::Succeeds(const std::function<void()>& action) {
  try {
    if (action && !thrown_) action();
  } catch (...) {
    thrown_ = std::current_exception();
  }
  return !thrown_;
}

size_t Transfer::OnBytes(char* bytes, size_t /*one*/, size_t size, void* data) {
  auto& self = *static_cast<Transfer*>(data);
  const bool taken = self.Succeeds([&] {
    if (!self.IsAccepted()) return void(self.refusal_.append(bytes, size));
    self.request_.on_bytes({bytes, size});
    self.began_ = true;
    if (self.request_.server_heard != nullptr) *self.request_.server_heard = Clock::now();
  });
  self.heard_ = Clock::now();
  return taken && self.refusal_.size() < kLongestRefusal ? size : CURL_WRITEFUNC_ERROR;
}

int Transfer::OnTick(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  auto& self = *static_cast<Transfer*>(data);
  if (!self.began_ && self.request_.server_heard != nullptr) {
    self.heard_ = std::max(self.heard_, *self.request_.server_heard);
  }
  return Clock::now() - self.heard_ <= self.stall_ && self.Succeeds(self.request_.on_tick) ? 0 : 1;
}

}  // namespace xiyi::hub

#include "generation/upstream_exchange.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "generation/upstream_protocol.h"
#include "hub/environment.h"
#include "text/unicode.h"

namespace xiyi::generation {
namespace {

using Clock = std::chrono::steady_clock;
using Url = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::string PartOf(const Url& url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, 0);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

// Most servers' routes are under /v1, but some are under such as /api/paas/v4 or /v1beta/openai.
std::string BasePath(std::string path) {
  constexpr std::string_view kRoute = "/chat/completions";
  while (path.ends_with('/')) path.pop_back();
  if (path.ends_with(kRoute)) return path.substr(0, path.size() - kRoute.size());
  for (size_t at = 0; (at = path.find("/v", at)) != std::string::npos; ++at) {
    if (path[at + 2] >= '0' && path[at + 2] <= '9') return path;
  }
  return path + "/v1";
}

}  // namespace

UpstreamServer::UpstreamServer(std::string_view url, std::string_view key,
                               const UpstreamPatience& patience)
    : key_(text::Trim(key)), patience_(patience) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kStarted != CURLE_OK) Fail(ErrorCode::kInternal, "libcurl cannot start");
  if (!std::ranges::all_of(key_, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    Fail(ErrorCode::kInvalidArgument, "the upstream key must be printable ASCII on one line");
  }
  const Url parts(curl_url(), curl_url_cleanup);
  const CURLUcode code =
      curl_url_set(parts.get(), CURLUPART_URL, std::string(text::Trim(url)).c_str(),
                   CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME);
  const std::string scheme = PartOf(parts, CURLUPART_SCHEME);
  if (code != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    Fail(ErrorCode::kInvalidArgument,
         "the upstream must be an http or https URL, such as http://localhost:8000/v1{}",
         code == CURLUE_OK ? "" : Formatted(" ({})", curl_url_strerror(code)));
  }
  if (const std::string query = PartOf(parts, CURLUPART_QUERY); !query.empty())
    query_ = '?' + query;
  const std::string path = BasePath(PartOf(parts, CURLUPART_PATH));
  const auto without = [&](std::initializer_list<CURLUPart> unwanted) {
    for (const CURLUPart part : unwanted) curl_url_set(parts.get(), part, nullptr, 0);
    std::string origin = PartOf(parts, CURLUPART_URL);
    if (origin.ends_with('/')) origin.pop_back();
    return origin + path;
  };
  base_ = without({CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT});
  shown_ = without({CURLUPART_USER, CURLUPART_PASSWORD});
}

std::string UpstreamServer::UrlOf(std::string_view route) const {
  return Formatted("{}{}{}", base_, route, query_);
}

Error UpstreamServer::ErrorFor(std::string cause) const {
  constexpr size_t kLongestCause = 400;
  constexpr std::string_view kHidden = "***";
  for (size_t at = 0; !key_.empty() && (at = cause.find(key_, at)) < kLongestCause * 4;
       at += kHidden.size()) {
    cause.replace(at, key_.size(), kHidden);
  }
  const size_t end = text::SkipCodePoints(cause, 0, kLongestCause);
  if (end < cause.size()) cause = cause.substr(0, end) + "…";
  return {ErrorCode::kNetwork,
          Formatted("the upstream server {} failed: {}", shown_, text::ToValidUtf8(cause))};
}

std::optional<std::chrono::milliseconds> UpstreamFailure::Pause(
    int attempts, const UpstreamPatience& patience) const {
  if (!may_pass || attempts >= patience.attempts || retry_after > patience.longest_retry_after) {
    return std::nullopt;
  }
  return std::max<std::chrono::milliseconds>(patience.first_pause * (1 << (attempts - 1)),
                                             retry_after);
}

UpstreamExchange::UpstreamExchange(const UpstreamServer& server, std::string_view route,
                                   const std::string& body, size_t most_bytes)
    : server_(server), most_bytes_(most_bytes) {
  curl_.reset(curl_easy_init());
  if (!curl_) Fail(ErrorCode::kInternal, "libcurl cannot start");
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle(), option, value);
  };
  const auto set_if_given = [&](CURLoption option, const std::string& value) {
    if (!value.empty()) set(option, value.c_str());
  };
  const auto add_header = [&](const std::string& header) {
    headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
  };
  // Redirects are not followed: the text and the key go only where the user said.
  set(CURLOPT_URL, server.UrlOf(route).c_str());
  set(CURLOPT_USERAGENT, XIYI_USER_AGENT);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(server.patience().connect.count()));
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_WRITEFUNCTION, &OnBytes);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_XFERINFOFUNCTION, &OnTick);
  set(CURLOPT_XFERINFODATA, this);
  set(CURLOPT_NOPROGRESS, 0L);
  set_if_given(CURLOPT_CAINFO, hub::CertificateFile());
  set_if_given(CURLOPT_CAPATH, hub::Variable({"SSL_CERT_DIR"}));
  if (!server.key().empty()) add_header("Authorization: Bearer " + server.key());
  if (!body.empty()) {
    add_header("Content-Type: application/json");
    add_header("Expect:");
    set(CURLOPT_COPYPOSTFIELDS, body.c_str());
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
}

std::string UpstreamExchange::TakeBytes() {
  return Status() == 200 ? std::exchange(bytes_, {}) : std::string();
}

std::optional<UpstreamFailure> UpstreamExchange::FailureOf(CURLcode code) const {
  if (Status() > 200) return Refusal();
  const std::string detail = detail_.front() == '\0' ? curl_easy_strerror(code) : detail_.data();
  switch (code) {
    case CURLE_OK:
      return std::nullopt;
    case CURLE_WRITE_ERROR:
      return UpstreamFailure{Formatted("the answer is longer than {} bytes", most_bytes_)};
    case CURLE_ABORTED_BY_CALLBACK:
      return UpstreamFailure{
          Formatted("it sent nothing for {} seconds",
                    std::chrono::duration<double>(server_.patience().stall).count())};
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return UpstreamFailure{detail, true};
    case CURLE_PEER_FAILED_VERIFICATION:
      return UpstreamFailure{detail + "; SSL_CERT_FILE names the certificates to trust"};
    default:
      return UpstreamFailure{detail};
  }
}

UpstreamFailure UpstreamExchange::Refusal() const {
  const long status = Status();
  std::string_view advice;
  if (status == 401 || status == 403) advice = " (check --upstream-key)";
  if (status == 404) advice = " (check the URL and --model)";
  if (status < 400) advice = " (if it redirects, give the final URL)";
  const std::string message = RefusalMessage(bytes_);
  curl_off_t retry_after = 0;
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &retry_after);
  return {Formatted("HTTP {}{}{}{}", status, advice, message.empty() ? "" : ": ", message),
          status == 408 || status == 429 || status >= 500, std::chrono::seconds(retry_after)};
}

long UpstreamExchange::Status() const {
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

size_t UpstreamExchange::OnBytes(char* bytes, size_t /*one*/, size_t size, void* data) {
  auto& self = *static_cast<UpstreamExchange*>(data);
  self.last_heard_ = Clock::now();
  self.total_bytes_ += size;
  if (self.total_bytes_ > self.most_bytes_) return CURL_WRITEFUNC_ERROR;
  try {
    self.bytes_.append(bytes, size);
  } catch (const std::bad_alloc&) {  // It must not unwind through libcurl.
    return CURL_WRITEFUNC_ERROR;
  }
  return size;
}

int UpstreamExchange::OnTick(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  const auto& self = *static_cast<UpstreamExchange*>(data);
  return Clock::now() - self.last_heard_ > self.server_.patience().stall ? 1 : 0;
}

}  // namespace xiyi::generation

#include "runtime/generation/upstream_server.h"

#include "base/error.h"
#include "base/text/unicode.h"
#include "runtime/generation/upstream_protocol.h"

namespace xiyi::generation {
namespace {

bool IsLoopback(std::string_view host) {
  return host == "localhost" || host == "[::1]" || host == "0.0.0.0" ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string_view AdviceFor(const hub::HttpFailure& failure) {
  if (failure.kind == hub::HttpFailure::Kind::kStalled)
    return " (if it is busy, lower --max-streams)";
  if (failure.status == 401 || failure.status == 403) return " (check --upstream-key)";
  if (failure.status == 404) return " (check the URL and --model)";
  return failure.status / 100 == 3 ? " (if it redirects, give the final URL)" : "";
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
                               const hub::RetryPolicy& retry_policy)
    : key_(text::Trim(key)), retry_policy_(retry_policy) {
  hub::CheckToken(key_, "the upstream key");
  hub::Url parts{std::string(text::Trim(url))};
  if (!parts.IsHttp()) {
    Invalid("the upstream must be an http or https URL, such as http://localhost:8000/v1");
  }
  if (const std::string query = parts.Part(CURLUPART_QUERY); !query.empty()) query_ = '?' + query;
  const std::string path = BasePath(parts.Part(CURLUPART_PATH));
  for (const CURLUPart part : {CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT})
    parts.Remove(part);
  base_ = parts.Part(CURLUPART_URL);
  if (base_.ends_with('/')) base_.pop_back();
  base_ += path;
  shown_ = parts.Origin() + path;
  is_local_ = IsLoopback(parts.Part(CURLUPART_HOST));
}

// The text and the key go only to the configured URL: redirects are not followed, and no proxy is
// used for a loopback address.
hub::Transfer::Request UpstreamServer::RequestFor(std::string_view route, std::string& answer,
                                                  size_t most_bytes) const {
  return {
      .url = Formatted("{}{}{}", base_, route, query_),
      .token = key_,
      .uses_proxy = !is_local_,
      .on_bytes = [this, &answer, most_bytes, total = size_t{0}](std::string_view bytes) mutable {
        total += bytes.size();
        if (total > most_bytes)
          throw ErrorFor(Formatted("the answer is longer than {} bytes", most_bytes));
        answer += bytes;
      }};
}

std::chrono::milliseconds UpstreamServer::RetryDelayAfter(const hub::HttpFailure& failure,
                                                          int attempts) const {
  if (const auto pause =
          failure.RetryDelay(attempts, retry_policy_, hub::HttpFailure::Kind::kUnreachable))
    return *pause;
  const std::string message = RefusalMessage(failure.refusal);
  throw ErrorFor(Formatted("{}{}{}{}", failure.cause, AdviceFor(failure),
                           message.empty() ? "" : ": ", message));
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

}  // namespace xiyi::generation

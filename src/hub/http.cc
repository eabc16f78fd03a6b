#include "hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <thread>

#include "base/error.h"
#include "hub/environment.h"

namespace xiyi::hub {
namespace {

constexpr int kMaxFruitlessAttempts = 4;
constexpr std::chrono::seconds kLongestRetryAfter{10};

enum class Retry {
  kNever,
  kIfReachedBefore,  // At first contact this means no network, which should fail quickly.
  kAlways,
};

struct Failure {
  std::string cause;
  Retry retry = Retry::kNever;
  std::chrono::seconds retry_after{0};
};

Failure StatusFailure(long status, const Server& server) {
  const auto failure = [&](std::string_view cause, Retry retry = Retry::kNever) {
    return Failure{Formatted("{} (HTTP {})", cause, status), retry};
  };
  switch (status) {
    case 401:
      return failure(server.token.empty()
                         ? Formatted("the server wants a token in {}", server.token_variable)
                         : Formatted("the server rejected the token; renew or remove {} or the "
                                     "saved login",
                                     server.token_variable));
    case 403:
      return failure(Formatted("access is forbidden; check {} and any proxy or firewall",
                               server.token_variable));
    case 404:
      return failure("the server has no such model, revision or file");
    case 407:
      return failure("the proxy wants a valid user name and password");
    case 408:
      return failure("the server timed out", Retry::kAlways);
    case 429:
      return failure("the server is limiting requests; try again later", Retry::kAlways);
    default:
      return status >= 500 ? failure("the server failed; try again later", Retry::kAlways)
                           : failure("the server gave an unexpected answer");
  }
}

Failure TransportFailure(CURLcode code, std::string_view detail) {
  std::string cause(detail.empty() ? curl_easy_strerror(code) : detail);
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
      return {cause, Retry::kIfReachedBefore};
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return {Formatted("the connection was dropped ({})", cause), Retry::kAlways};
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return {cause + "; SSL_CERT_FILE names the certificates to trust"};
    default:
      return {cause};
  }
}

// One attempt.
class Request {
 public:
  Request(const Server& server, std::string_view target, Receiver& receiver)
      : server_(server), receiver_(receiver) {
    static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (kStarted == CURLE_OK) curl_.reset(curl_easy_init());
    if (!curl_) Fail(ErrorCode::kInternal, "libcurl cannot start");

    Set(CURLOPT_URL, (server.endpoint + std::string(target)).c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_FOLLOWLOCATION, 1L);
    Set(CURLOPT_MAXREDIRS, 10L);
    Set(CURLOPT_USERAGENT, XIYI_USER_AGENT);
    Set(CURLOPT_NOSIGNAL, 1L);  // Leaves the process's handlers alone; sends use MSG_NOSIGNAL.
    Set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(server.connect_timeout.count()));
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(server.stall_timeout.count()));
    Set(CURLOPT_BUFFERSIZE, 1L << 18);
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    Set(CURLOPT_WRITEFUNCTION, &OnBytes);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &OnTick);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
    // libcurl, unlike the curl program, reads none of these by itself.
    SetIfGiven(CURLOPT_CAINFO, CertificateFile());
    SetIfGiven(CURLOPT_CAPATH, Variable({"SSL_CERT_DIR"}));
    if (!server.token.empty()) {  // libcurl withholds it after a redirect to another origin.
      Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      Set(CURLOPT_XOAUTH2_BEARER, server.token.c_str());
    }
    // Not CURLOPT_RESUME_FROM, which fails when the server ignores ranges.
    if (receiver.Size() > 0) Set(CURLOPT_RANGE, Formatted("{}-", receiver.Size()).c_str());
  }

  std::optional<Failure> Run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    if (Status() == 416 && receiver_.Size() > 0) return std::nullopt;
    if (const long proxy = Info<long>(CURLINFO_HTTP_CONNECTCODE); proxy >= 400) {
      return Failure{Formatted("the proxy refused the connection (HTTP {})", proxy),
                     Retry::kIfReachedBefore};
    }
    const bool has_answer = code == CURLE_OK || code == CURLE_WRITE_ERROR || Status() >= 400;
    if (has_answer && !HasBody()) {
      Failure failure = StatusFailure(Status(), server_);
      failure.retry_after = std::chrono::seconds(Info<curl_off_t>(CURLINFO_RETRY_AFTER));
      return failure;
    }
    if (code != CURLE_OK) return TransportFailure(code, detail_.data());
    if (receiver_.ExpectsMore()) return Failure{"the answer ended early", Retry::kAlways};
    return std::nullopt;
  }

  // Whether any body came, as opposed to a redirect to a host that cannot be reached.
  bool reached() const { return began_; }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void SetIfGiven(CURLoption option, const std::string& value) {
    if (!value.empty()) Set(option, value.c_str());
  }

  template <typename Value>
  Value Info(CURLINFO info) const {
    Value value{};
    curl_easy_getinfo(curl_.get(), info, &value);
    return value;
  }

  long Status() const { return Info<long>(CURLINFO_RESPONSE_CODE); }
  bool HasBody() const { return Status() == 200 || Status() == 206; }

  void Receive(std::string_view bytes) {
    if (!began_ && Status() == 200) {
      const auto length = Info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
      receiver_.Restart(length < 0 ? std::nullopt : std::optional<uint64_t>(length));
    }
    began_ = true;
    receiver_.Append(bytes);
  }

  // Exceptions must not unwind through libcurl.
  template <typename Action>
  bool Succeeds(const Action& action) {
    try {
      if (!thrown_) action();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return !thrown_;
  }

  static size_t OnBytes(char* bytes, size_t /*one*/, size_t size, void* data) {
    auto& self = *static_cast<Request*>(data);
    const bool taken = self.HasBody() && self.Succeeds([&] { self.Receive({bytes, size}); });
    return taken ? size : CURL_WRITEFUNC_ERROR;
  }

  static int OnTick(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    auto& self = *static_cast<Request*>(data);
    return self.Succeeds([&] { self.receiver_.Tick(); }) ? 0 : 1;
  }

  const Server& server_;
  Receiver& receiver_;
  bool began_ = false;
  std::exception_ptr thrown_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{nullptr, curl_easy_cleanup};
};

// An endpoint may be written https://user:password@host.
std::string WithoutPassword(std::string endpoint) {
  const size_t start = endpoint.find("://") + 3;
  const size_t at = endpoint.rfind('@');
  if (at != std::string::npos && at >= start) endpoint.erase(start, at + 1 - start);
  return endpoint;
}

}  // namespace

void Get(const Server& server, std::string_view target, Receiver& receiver) {
  bool reached = false;
  uint64_t furthest = receiver.Size();
  int fruitless = 0;
  while (true) {
    Request request(server, target, receiver);
    const std::optional<Failure> failure = request.Run();
    if (!failure) return;
    reached = reached || request.reached();
    fruitless = receiver.Size() > furthest ? 0 : fruitless + 1;
    furthest = std::max(furthest, receiver.Size());
    const bool may_pass =
        failure->retry == Retry::kAlways || (failure->retry == Retry::kIfReachedBefore && reached);
    if (!may_pass || fruitless == kMaxFruitlessAttempts ||
        failure->retry_after > kLongestRetryAfter) {
      FailDownload(server, target, failure->cause);
    }
    std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(
        server.retry_pause * (1 << fruitless) / 2, failure->retry_after));
  }
}

std::string GetText(const Server& server, std::string_view target, size_t max_size) {
  struct TooLong {};
  struct Text final : Receiver {
    // Never resumed, since the answer may differ from one request to the next.
    uint64_t Size() const override { return 0; }
    void Restart(std::optional<uint64_t> /*announced_size*/) override { text.clear(); }
    void Append(std::string_view bytes) override {
      if (text.size() + bytes.size() > limit) throw TooLong();
      text += bytes;
    }

    std::string text;
    size_t limit = 0;
  } receiver;
  receiver.limit = max_size;
  try {
    Get(server, target, receiver);
  } catch (const TooLong&) {
    FailDownload(server, target, Formatted("the answer is longer than {} bytes", max_size));
  }
  return std::move(receiver.text);
}

void FailDownload(const Server& server, std::string_view target, std::string_view cause) {
  Fail(ErrorCode::kNetwork,
       "cannot download {}{}: {}. Set {} to a mirror, or pass a folder that holds the model with "
       "--model DIR",
       WithoutPassword(server.endpoint), target, cause, server.endpoint_variable);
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

}  // namespace xiyi::hub

#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// The HTTP client, for the hubs and for an upstream server.
namespace xiyi::hub {

class Url {
 public:
  // Assumes http where no scheme is given.
  explicit Url(const std::string& text);

  // Whether it is well formed, and http or https.
  bool IsHttp() const;
  // Empty if there is none.
  std::string Part(CURLUPart part, unsigned flags = 0) const;
  void Remove(CURLUPart part);
  // Scheme, host and any port but the default, in lower case.
  std::string Origin() const;

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts_{curl_url(), curl_url_cleanup};
};

// Percent-encodes for a path or a query value. Slashes stay.
std::string EscapeUrl(std::string_view text);

// Throws Error(kInvalidArgument), naming `what`, unless the token can stand in a header.
void CheckToken(std::string_view token, std::string_view what);

struct RetryPolicy {
  std::chrono::milliseconds connect{8000};
  std::chrono::milliseconds stall{20000};
  int attempts = 4;
  std::chrono::milliseconds first_backoff{500};  // It doubles with each attempt.
  // The longest Retry-After that is honoured. Hugging Face counts requests over five minutes.
  std::chrono::seconds longest_wait{301};
};

struct HttpFailure {
  // Ordered from the least to the most likely to succeed on a retry.
  enum class Kind { kPermanent, kStalled, kUnreachable, kTransient };

  // The delay before the next attempt, or nothing if there is to be none. Kinds below `least` are
  // not retried.
  std::optional<std::chrono::milliseconds> RetryDelay(int attempts, const RetryPolicy& retry_policy,
                                                      Kind least) const;

  std::string cause;
  Kind kind = Kind::kPermanent;
  long status = 0;        // The HTTP status, if the server answered with an error.
  std::string refusal{};  // The start of that answer's body.
  std::chrono::seconds wait{0};
};

// Performs several transfers on one thread.
using Multi = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;
Multi MakeMulti();

// One attempt at a request, for Perform or for libcurl's multi interface.
class Transfer {
 public:
  using Clock = std::chrono::steady_clock;

  struct Request {
    std::string url;
    std::string token{};  // It goes to the URL's own origin alone.
    std::string json{};   // Makes it a POST.
    uint64_t first_byte = 0;
    bool follows_redirects = false;
    bool uses_proxy = true;
    // When the server last sent data to any transfer. Until this transfer's answer begins, such
    // activity counts as a sign that it is queued and not stalled.
    Clock::time_point* server_heard = nullptr;
    // An exception from either ends the transfer, and FailureOf throws it.
    std::function<void(std::string_view)> on_bytes{};  // Gets a successful response's body.
    std::function<void()> on_tick{};                   // At least about once a second.
  };

  Transfer(Request request, const RetryPolicy& retry_policy);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return curl_.get(); }
  long Status() const { return Info<long>(CURLINFO_RESPONSE_CODE); }
  std::optional<uint64_t> AnnouncedSize() const;

  std::optional<HttpFailure> Perform() { return FailureOf(curl_easy_perform(handle())); }
  // Interprets libcurl's result code. Returns nothing on success.
  std::optional<HttpFailure> FailureOf(CURLcode code) const;

 private:
  template <typename Value>
  Value Info(CURLINFO info) const {
    Value value{};
    curl_easy_getinfo(handle(), info, &value);
    return value;
  }

  bool IsAccepted() const { return Status() == 200 || Status() == 206; }
  HttpFailure Refusal() const;
  std::chrono::seconds WaitAskedFor() const;
  bool Succeeds(const std::function<void()>& action);
  static size_t OnBytes(char* bytes, size_t one, size_t size, void* data);
  static int OnTick(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t);

  const Request request_;
  const std::chrono::milliseconds stall_;
  Clock::time_point heard_ = Clock::now();
  bool began_ = false;
  std::string refusal_;
  std::exception_ptr thrown_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{nullptr, curl_easy_cleanup};
};

}  // namespace xiyi::hub

#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "generation/upstream_generator.h"

namespace xiyi::generation {

class UpstreamServer {
 public:
  // Throws Error(kInvalidArgument), which shows neither the key nor a password.
  UpstreamServer(std::string_view url, std::string_view key, const UpstreamPatience& patience);

  std::string UrlOf(std::string_view route) const;
  const std::string& key() const { return key_; }
  const UpstreamPatience& patience() const { return patience_; }

  // Names the server, and hides the key if `cause` quotes it.
  Error ErrorFor(std::string cause) const;

 private:
  std::string base_;   // Ends in /v1 or the like.
  std::string query_;  // With its question mark.
  std::string shown_;
  std::string key_;
  UpstreamPatience patience_;
};

struct UpstreamFailure {
  std::string cause;
  bool may_pass = false;
  std::chrono::seconds retry_after{0};

  // Before the next attempt, or nothing if there is to be none.
  std::optional<std::chrono::milliseconds> Pause(int attempts,
                                                 const UpstreamPatience& patience) const;
};

// One HTTP request, for libcurl's easy or multi interface to perform.
class UpstreamExchange {
 public:
  // A GET if `body` is empty.
  UpstreamExchange(const UpstreamServer& server, std::string_view route, const std::string& body,
                   size_t most_bytes);
  UpstreamExchange(const UpstreamExchange&) = delete;
  UpstreamExchange& operator=(const UpstreamExchange&) = delete;

  CURL* handle() const { return curl_.get(); }

  // What has come since the last call. Empty if the server refused.
  std::string TakeBytes();

  // Once libcurl has finished with `code`.
  std::optional<UpstreamFailure> FailureOf(CURLcode code) const;

 private:
  static size_t OnBytes(char* bytes, size_t one, size_t size, void* data);
  static int OnTick(void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t);
  long Status() const;
  UpstreamFailure Refusal() const;

  const UpstreamServer& server_;
  const size_t most_bytes_;
  size_t total_bytes_ = 0;
  std::string bytes_;
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{nullptr, curl_easy_cleanup};
};

}  // namespace xiyi::generation

#pragma once

#include <string>
#include <string_view>

#include "models/hub/http.h"
#include "xiyi/error.h"

namespace xiyi::generation {

// The address and key of an OpenAI-compatible server, and the wording of its errors.
class UpstreamServer {
 public:
  // Throws Error(kInvalidArgument), which shows neither the key nor a password.
  UpstreamServer(std::string_view url, std::string_view key, const hub::RetryPolicy& retry_policy);

  // Appends the answer to `answer`, and fails once that has come to over `most_bytes` in all.
  hub::Transfer::Request RequestFor(std::string_view route, std::string& answer,
                                    size_t most_bytes) const;
  const hub::RetryPolicy& retry_policy() const { return retry_policy_; }

  // Returns the delay before the next attempt, or throws Error if the request is not to be retried.
  std::chrono::milliseconds RetryDelayAfter(const hub::HttpFailure& failure, int attempts) const;
  // Names the server, and hides the key if `cause` quotes it.
  Error ErrorFor(std::string cause) const;

 private:
  std::string base_;   // Ends in /v1 or the like.
  std::string query_;  // With its question mark.
  std::string shown_;
  std::string key_;
  bool is_local_ = false;
  hub::RetryPolicy retry_policy_;
};

}  // namespace xiyi::generation

#pragma once

#include "models/hub/http.h"
#include "runtime/generation/generator.h"
#include "runtime/generation/upstream_server.h"

namespace xiyi::generation {

// A busy server may keep a request waiting long for its first token.
inline constexpr hub::RetryPolicy kUpstreamRetries{.stall = std::chrono::seconds(120),
                                                   .first_backoff = std::chrono::milliseconds(250),
                                                   .longest_wait = std::chrono::seconds(30)};

// A server that its user can do without.
struct OptionalUpstream {
  std::string url;
  std::string key;
  std::string model;  // Empty means the first that the server lists.
  size_t max_streams;
  UpstreamAdvice advice;
};

// A model on an OpenAI-compatible server. One thread streams all of its replies.
class UpstreamGenerator final : public Generator {
 public:
  // If the config names no model, takes the first of the server's that is HY-MT, or else its first.
  // Throws Error.
  explicit UpstreamGenerator(const TranslatorConfig& config,
                             const hub::RetryPolicy& retries = kUpstreamRetries);
  // Makes no connection until it has a request, and name() is the model as given. While the server
  // is down, requests fail at once; see CircuitBreaker. Throws Error for a faulty URL or key.
  explicit UpstreamGenerator(const OptionalUpstream& upstream,
                             const hub::RetryPolicy& retries = kUpstreamRetries);
  ~UpstreamGenerator() override;

  const std::string& name() const override;
  std::string root() const override;
  size_t CountTokens(std::string_view text) const override;
  Counts counts() const override;
  void Submit(Request request, Done done) override;
  void Close() override;

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

}  // namespace xiyi::generation

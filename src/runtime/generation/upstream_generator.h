#pragma once

#include "models/hub/http.h"
#include "runtime/generation/generator.h"

namespace xiyi::generation {

// A busy server may keep a request waiting long for its first token.
inline constexpr hub::RetryPolicy kUpstreamRetries{.stall = std::chrono::seconds(120),
                                                   .first_backoff = std::chrono::milliseconds(250),
                                                   .longest_wait = std::chrono::seconds(30)};

// A model on an OpenAI-compatible server. One thread streams all of its replies.
class UpstreamGenerator final : public Generator {
 public:
  // If the config names no model, takes the first of the server's that is HY-MT, or else its first.
  // Throws Error.
  explicit UpstreamGenerator(const TranslatorConfig& config,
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

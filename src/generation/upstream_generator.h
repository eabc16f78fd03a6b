#pragma once

#include "generation/generator.h"

namespace xiyi::generation {

struct UpstreamPatience {
  std::chrono::milliseconds connect{8000};
  // A busy server may keep a request waiting long for its first token.
  std::chrono::milliseconds stall{120000};
  int attempts = 4;
  std::chrono::milliseconds first_pause{250};  // It doubles with each attempt.
  std::chrono::seconds longest_retry_after{30};
};

// A model on an OpenAI-compatible server. One thread streams all of its replies.
class UpstreamGenerator final : public Generator {
 public:
  // Asks the server for its first model if the config names none. Throws Error.
  explicit UpstreamGenerator(const TranslatorConfig& config, const UpstreamPatience& patience = {});
  ~UpstreamGenerator() override;

  const std::string& name() const override;
  size_t CountTokens(std::string_view text) const override;
  Counts counts() const override;
  void Submit(Request request, Done done) override;

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

}  // namespace xiyi::generation

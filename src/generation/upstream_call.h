#pragma once

#include <optional>
#include <string>

#include "generation/generator.h"
#include "generation/upstream_protocol.h"
#include "generation/upstream_server.h"

namespace xiyi::generation {

// One request, through as many attempts as it takes. It belongs to the generator's thread.
class UpstreamCall {
 public:
  // Borrows the first four.
  UpstreamCall(const UpstreamServer& server, const std::string& model, CURLM* multi,
               std::chrono::steady_clock::time_point& server_heard, Request request);
  ~UpstreamCall() { Disconnect(); }
  UpstreamCall(const UpstreamCall&) = delete;
  UpstreamCall& operator=(const UpstreamCall&) = delete;

  // Null between attempts.
  CURL* handle() const { return transfer_ ? transfer_->handle() : nullptr; }

  // Starts an attempt if it is time to, and passes on what has come. `result` is libcurl's, once it
  // has finished with handle(). Returns the reply when there is one, and may throw Error instead.
  std::optional<Reply> Advance(std::optional<CURLcode> result);

  size_t cached_prompt_tokens() const { return reader_.completion().cached_prompt_tokens; }

 private:
  void Connect();
  void Disconnect();
  bool PassOnText();
  Reply ReplyThatEnds(Finish finish);

  const UpstreamServer& server_;
  const std::string& model_;
  CURLM* multi_;
  std::chrono::steady_clock::time_point& server_heard_;
  const Request request_;

  int attempts_ = 0;
  std::chrono::steady_clock::time_point next_attempt_;
  bool capped_ = true;  // Whether the server is told max_tokens.
  std::string unread_;
  std::optional<hub::Transfer> transfer_;
  CompletionReader reader_;
  std::string passed_on_;
  size_t compared_ = 0;  // How much of this attempt's text has been compared with passed_on_.
};

// Estimates a token count without the model's tokenizer. It tends to overestimate.
size_t EstimateTokens(std::string_view text);

}  // namespace xiyi::generation

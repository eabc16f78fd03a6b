#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/http.h"
#include "runtime/generation/generator.h"
#include "xiyi/error.h"

// A client's view of an OpenAI-compatible server: its address, its chat completions and its errors.
namespace xiyi::generation {

// Asks for a stream. Settings that not every server knows are left out where they change nothing.
// Unless it is `capped`, the server chooses max_tokens. Unless it is `constrained`, it gets no
// schema.
std::string CompletionBody(std::string_view model, const Request& request, bool capped = true,
                           bool constrained = true);

struct ListedModel {
  std::string id;
  std::string root{};  // vLLM gives the folder or repository here.
};

// Parses the response to GET /models. Throws Error(kNetwork) if it lists none.
std::vector<ListedModel> ListedModels(std::string_view body);

// What a server says in the body of a refusal, on one line.
std::string RefusalMessage(std::string_view body);

struct Completion {
  std::string text;
  size_t pieces = 0;
  std::optional<Finish> finish;  // Unset while more is to come.
  std::optional<size_t> prompt_tokens;
  std::optional<size_t> output_tokens;
  size_t cached_prompt_tokens = 0;
};

// Reads server-sent events, or the one JSON object of a server that does not stream. Both methods
// throw Error(kNetwork) for what is neither, and for an error that the server reports.
class CompletionReader {
 public:
  // Accepts the body in chunks of any size.
  void Add(std::string_view bytes);
  // Call it once the whole body has arrived.
  void End();

  const Completion& completion() const { return completion_; }

 private:
  void ReadLine(std::string_view line);
  void ReadEvent(std::string_view data);

  Completion completion_;
  std::string line_;
  std::string data_;
  bool after_return_ = false;
  bool has_lines_ = false;
  bool has_events_ = false;
  bool is_object_ = false;
};

// What errors advise, in the words of the user's own settings. Each may be empty.
struct UpstreamAdvice {
  std::string_view stalled = "if it is busy, lower --max-streams";
  std::string_view unauthorized = "check --upstream-key";
  std::string_view not_found = "check the URL and --model";
};

// The address and key of an OpenAI-compatible server, and the wording of its errors.
class UpstreamServer {
 public:
  // Throws Error(kInvalidArgument), which shows neither the key nor a password.
  UpstreamServer(std::string_view url, std::string_view key, const hub::RetryPolicy& retry_policy,
                 const UpstreamAdvice& advice = {});

  // Appends the answer to `answer`, and fails once that has come to over `most_bytes` in all.
  hub::Transfer::Request RequestFor(std::string_view route, std::string& answer,
                                    size_t most_bytes) const;
  const hub::RetryPolicy& retry_policy() const { return retry_policy_; }

  // Returns the delay before the next attempt, or throws Error if the request is not to be retried.
  std::chrono::milliseconds RetryDelayAfter(const hub::HttpFailure& failure, int attempts) const;
  // What went wrong, with advice, and without the server's own message, which may quote a prompt.
  std::string CauseOf(const hub::HttpFailure& failure) const;
  // Names the server, and hides the key if `cause` quotes it.
  Error ErrorFor(std::string cause) const;

 private:
  std::string base_;   // Ends in /v1 or the like.
  std::string query_;  // With its question mark.
  std::string shown_;
  std::string key_;
  bool is_local_ = false;
  hub::RetryPolicy retry_policy_;
  UpstreamAdvice advice_;
};

}  // namespace xiyi::generation

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "xiyi/translator_config.h"

// A language model that continues prompts, here or on another server. It knows nothing of
// translation.
namespace xiyi::generation {

struct Message {
  enum class Role { kSystem, kUser, kAssistant };

  Role role;
  std::string content;  // Never read as special tokens.
};

struct Request {
  // A chat, which gets the model's own framing.
  std::vector<Message> messages{};
  // Or else, for a LocalGenerator alone, a whole prompt.
  std::vector<int32_t> ids{};
  // At least 1. It is lowered to what the context has room for.
  size_t max_tokens = 256;
  // A guess at the reply's length, by which streams are put in order. 0 means the prompt's.
  size_t expected_tokens = 0;
  Sampling sampling{};

  CallContext context{};

  // Gets Reply::text as it is made, in pieces of valid UTF-8, on the generator's thread. Returning
  // false ends the reply with Finish::kStopped.
  std::function<bool(std::string_view piece)> on_text{};

  // For an UpstreamGenerator alone: a JSON schema for the reply. A server that refuses it is asked
  // without, so the reply may be anything.
  std::string json_schema{};
};

enum class Finish { kEnd, kLength, kStopped };

struct Reply {
  std::string text{};
  std::vector<int32_t> ids{};  // From a LocalGenerator alone, with the stop token if one came.
  Finish finish = Finish::kEnd;
  size_t prompt_tokens = 0;
  size_t output_tokens = 0;
  std::optional<Error> error{};
};

// Since the model was loaded.
struct Counts {
  uint64_t steps = 0;
  uint64_t prompt_tokens = 0;
  uint64_t cached_prompt_tokens = 0;  // Those of them that were not computed again.
  uint64_t output_tokens = 0;
  uint64_t guessed_tokens = 0;
  uint64_t accepted_tokens = 0;  // Those of them that were right, and so saved a step.
};

// Every method is safe from any thread. Its destructor closes it.
class Generator {
 public:
  using Done = std::function<void(Reply)>;

  virtual ~Generator() = default;

  // The model's name, or its folder's.
  virtual const std::string& name() const = 0;
  // The folder or repository that a server says it loaded the model from, or a GGUF file's names.
  // It may tell what a short name() does not. Empty if it is unknown.
  virtual std::string root() const { return {}; }
  // Without the tokenizer it is an estimate that errs high.
  virtual size_t CountTokens(std::string_view text) const = 0;
  virtual Counts counts() const = 0;

  // Never waits or throws. Requests past TranslatorConfig::max_streams wait their turn. `done` is
  // called exactly once: on the generator's thread, from which it may submit, or at once on the
  // caller's if the request is refused.
  virtual void Submit(Request request, Done done) = 0;
  // Ends unfinished and later requests with kCancelled.
  virtual void Close() = 0;
};

// Throws Error(kInvalidArgument), naming the setting.
void Check(const Sampling& sampling);

// The cap of a reply whose caller gives none.
size_t DefaultMaxTokens(size_t prompt_tokens);
size_t DefaultMaxTokens(const Generator& generator, std::span<const Message> messages);

// Generates one token, which brings the weights into memory.
void WarmUp(Generator& generator);

}  // namespace xiyi::generation

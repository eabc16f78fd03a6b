#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/generation/generator.h"

// OpenAI's chat completions, as a client writes and reads them. It knows no transport.
namespace xiyi::generation {

// Asks for a stream. Settings that not every server knows are left out where they change nothing.
// Unless it is `capped`, the server chooses max_tokens.
std::string CompletionBody(std::string_view model, const Request& request, bool capped = true);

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

}  // namespace xiyi::generation

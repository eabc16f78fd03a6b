#pragma once

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/text/unicode.h"
#include "runtime/generation/generator.h"

namespace xiyi::testing {

// A model whose token is a character. It answers on the test's own thread: at once, or when told
// to.
class FakeGenerator final : public generation::Generator {
 public:
  // From a prompt's last line and the whole prompt. It may throw Error.
  using Model = std::function<std::string(const std::string& source, const std::string& prompt)>;

  struct Held {
    generation::Request request;
    Done done;
  };

  void Close() override {
    closed = true;
    for (Held& entry : std::exchange(held, {})) Submit({}, std::move(entry.done));
  }

  const std::string& name() const override { return model_name; }
  std::string root() const override { return model_root; }
  size_t CountTokens(std::string_view text) const override { return text::CountCodePoints(text); }
  generation::Counts counts() const override { return {}; }

  void Submit(generation::Request request, Done done) override {
    if (closed) return done({.error = Error(ErrorCode::kCancelled, "closed")});
    prompts.push_back(request.messages.at(0).content);
    last = {.max_tokens = request.max_tokens, .sampling = request.sampling};
    held.push_back({std::move(request), std::move(done)});
    if (!holds) Answer(held.size() - 1);
  }

  void Answer(size_t index) {
    const Held entry = std::move(held.at(index));
    held.erase(held.begin() + static_cast<ptrdiff_t>(index));
    entry.done(ReplyTo(entry.request));
  }

  std::string model_name = "fake";
  std::string model_root;
  Model model = [](const std::string& source, const std::string&) { return source; };
  bool holds = false;
  bool closed = false;
  std::deque<Held> held;
  std::vector<std::string> prompts;
  generation::Request last;
  size_t tokens_made = 0;

 private:
  generation::Reply ReplyTo(const generation::Request& request) {
    const std::string& prompt = request.messages.front().content;
    generation::Reply reply{.prompt_tokens = CountTokens(prompt)};
    std::string answer;
    try {
      const std::string lines(text::Trim(prompt));
      answer = text::ToValidUtf8(model(lines.substr(lines.rfind('\n') + 1), prompt));
    } catch (const Error& error) {
      return {.error = error};
    }
    while (reply.text.size() < answer.size() && reply.finish == generation::Finish::kEnd) {
      const size_t at = reply.text.size();
      const std::string piece = answer.substr(at, text::Decode(answer, at).size);
      reply.text += piece;
      ++tokens_made;
      if (++reply.output_tokens == request.max_tokens) reply.finish = generation::Finish::kLength;
      if (request.on_text && !request.on_text(piece)) reply.finish = generation::Finish::kStopped;
    }
    return reply;
  }
};

}  // namespace xiyi::testing

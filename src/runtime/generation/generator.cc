#include "runtime/generation/generator.h"

#include <algorithm>
#include <future>

namespace xiyi::generation {

size_t DefaultMaxTokens(size_t prompt_tokens) {
  return std::clamp<size_t>(4 * prompt_tokens, 256, 4096);
}

size_t DefaultMaxTokens(const Generator& generator, std::span<const Message> messages) {
  // So much already has the highest cap.
  constexpr size_t kMostBytesCounted = 32 << 10;
  std::string prompt;
  for (const Message& message : messages)
    prompt.append(message.content, 0, kMostBytesCounted - prompt.size());
  return DefaultMaxTokens(generator.CountTokens(prompt));
}

void WarmUp(Generator& generator) {
  const auto promise = std::make_shared<std::promise<Reply>>();
  std::future<Reply> reply = promise->get_future();
  generator.Submit({.messages = {{Message::Role::kUser, "你好"}}, .max_tokens = 1},
                   [promise](Reply made) { promise->set_value(std::move(made)); });
  if (const std::optional<Error> error = reply.get().error) throw Error(*error);
}

}  // namespace xiyi::generation

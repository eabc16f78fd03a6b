#include "kserve/generating.h"

#include <algorithm>
#include <future>

namespace xiyi::kserve {

size_t DefaultMaxTokens(size_t prompt_tokens) {
  return std::clamp<size_t>(4 * prompt_tokens, 256, 4096);
}

void WarmUp(generation::Generator& generator) {
  const auto promise = std::make_shared<std::promise<generation::Reply>>();
  std::future<generation::Reply> reply = promise->get_future();
  generator.Submit({.messages = {{generation::Message::Role::kUser, "你好"}}, .max_tokens = 1},
                   [promise](generation::Reply made) { promise->set_value(std::move(made)); });
  if (const std::optional<Error> error = reply.get().error) throw Error(*error);
}

}  // namespace xiyi::kserve

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generation/generator.h"

namespace xiyi::server {

// What a request to OpenAI's /v1/chat/completions says.
struct ChatCall {
  std::vector<generation::Message> messages;
  Sampling sampling;
  std::optional<size_t> max_tokens;
  std::vector<std::string> stops;
  bool stream = false;
  bool include_usage = false;
};

// Throws Failure, naming any field that asks for what is not done.
ChatCall ReadChatCall(std::string body);

}  // namespace xiyi::server

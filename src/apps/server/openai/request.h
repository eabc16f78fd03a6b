#pragma once

#include <span>

#include "service/translation.h"

namespace xiyi::server {

// What a request to OpenAI's /v1/chat/completions says.
struct ChatCall {
  service::ChatRequest request{.max_tokens = 0};
  std::vector<std::string> stops;  // None is empty.
  bool stream = false;
  bool include_usage = false;
};

// Its errors name any field that asks for what is not supported.
ChatCall ReadChatCall(std::string body);

// What the browser extension Immersive Translate asks for, in a prompt that is far from those that
// the model was trained on.
struct ImmersivePrompt {
  struct Paragraph {
    std::string text;
    Markup markup;
    std::string separator;  // What follows it: the %% line, and the white space around that.
  };

  std::string target;  // A language's name.
  std::vector<Paragraph> paragraphs;
};

// Nothing if the chat is not one of its. Throws for too many paragraphs.
std::optional<ImmersivePrompt> ReadImmersivePrompt(std::span<const service::ChatMessage> chat);

}  // namespace xiyi::server

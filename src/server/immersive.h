#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generation/generator.h"
#include "xiyi/markup.h"

namespace xiyi::server {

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

// Nothing if the chat is not one of its. Throws Failure for too many paragraphs.
std::optional<ImmersivePrompt> ReadImmersivePrompt(std::span<const generation::Message> chat);

}  // namespace xiyi::server

#pragma once

#include <string>
#include <vector>

#include "translation/formats/messages/source.h"

// Writes a translated message so that its program reads the same syntax in it as in the source.
namespace xiyi::formats::message {

// A piece of the translation: bytes of the source, or else words.
struct Part {
  text::Span source{};
  std::string words{};
  bool line_break = false;
};

struct Written {
  RichText text;
  // If not, directives were put back in the source's order, and may stand for the wrong things.
  bool in_order = true;
};

// No part is empty.
Written Write(const Source& source, std::vector<Part> parts);

}  // namespace xiyi::formats::message

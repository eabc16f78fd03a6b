#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/text/unicode.h"

// The key that a label marks for the keyboard, as in &File, Sa_ve or 文件(&F).
namespace xiyi::formats::message {

struct Accelerator {
  text::Span span;  // What is taken out before the model reads the label.
  std::string marker;
  char32_t key;
};

// `view` has its directives masked. `underscores` is MessageSyntax's.
std::optional<Accelerator> FindAccelerator(std::string_view view, bool underscores);

// Marks the same key if the translated words have it, and else their first letter. In a script
// without capitals, the key follows in brackets.
void MarkAccelerator(const Accelerator& accelerator, std::span<std::string* const> words);

}  // namespace xiyi::formats::message

#pragma once

#include <memory>
#include <vector>

namespace xiyi::learning {

// Raise this whenever what a reading holds changes, since readings are cached.
inline constexpr int kReadingVersion = 1;

// What one pass of the model makes of a text, for one task. Both parts are empty for a blank text.
struct Reading {
  // One for each class, with a class before its subclasses. A catch-all's is 0.
  std::vector<float> logits{};
  // The encoder's states, averaged over the text.
  std::vector<float> states{};
};

using SharedReading = std::shared_ptr<const Reading>;

}  // namespace xiyi::learning

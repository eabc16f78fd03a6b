#pragma once

#include <memory>
#include <span>
#include <vector>

namespace xiyi::learning {

// Raise this whenever what a reading holds changes, since readings are cached.
inline constexpr int kReadingVersion = 3;

// The parts of Reading::states, each as wide as the encoder.
enum StatePart : size_t {
  kMiddleLayer,  // The text's mean state there, which mostly tells its subject.
  kUpperLayer,   // The same, which mostly tells its tone and intent.
  kClassStates,  // The classes' last states, each with fixed random signs, added up.
  kStateParts,
};

// What one pass of the model makes of a text, for one task. Both are empty for a blank text.
struct Reading {
  // One for each class, with a class before its subclasses. A catch-all's is 0.
  std::vector<float> logits{};
  std::vector<float> states{};
};

using SharedReading = std::shared_ptr<const Reading>;

// Gathers Reading::states over a text's windows, each weighted by its tokens.
class StateSums {
 public:
  // Once for each window, before its classes.
  void AddText(std::span<const float> middle, std::span<const float> upper, size_t tokens);
  // The random signs keep the classes apart in a sum whose size does not grow with their number.
  void AddClass(size_t number, std::span<const float> state, size_t tokens);

  std::vector<float> Means() &&;

 private:
  std::vector<float> sums_;
  size_t tokens_ = 0;
};

}  // namespace xiyi::learning

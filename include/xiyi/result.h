#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "xiyi/error.h"
#include "xiyi/examples.h"

namespace xiyi {

// What a span stands for, in a form that a program can use.
struct Value {
  // An identifier without its separators, a decimal number, a date or time in ISO 8601, or a
  // speaker's name. Empty if the span has no value.
  std::string text{};
  std::string end{};       // The other end of a range.
  std::string currency{};  // In ISO 4217.
  bool numeric = false;

  bool operator==(const Value& other) const {
    return text == other.text && end == other.end && currency == other.currency &&
           numeric == other.numeric;
  }
};

// A span of the text, or a class. A class's span is the whole text.
struct ExtractionResult {
  static constexpr int kNoParent = -1;

  std::string type;  // The label's name.
  std::string text;
  float confidence = 0;
  // In bytes, end exclusive: text == input.substr(start_pos, end_pos - start_pos).
  size_t start_pos = 0;
  size_t end_pos = 0;
  // The same in code points. Each ill-formed UTF-8 sequence counts as one.
  size_t start_char = 0;
  size_t end_char = 0;
  // The index of the result that this one belongs to, which always comes earlier.
  int parent = kNoParent;

  Value value{};
  // In a conversation: who said the span and when, as the text spells them.
  std::string speaker{};
  std::string time{};
};

enum class Answerer {
  kModel,
  kExample,  // The text is one of the examples, and has its labels.
  kUpstream,
};

struct NearExample {
  Example example;
  float similarity = 0;  // At most 1.
};

// What became of one text. Spans are in the text's order and classes best first, each followed by
// its children.
struct Outcome {
  std::vector<ExtractionResult> results;  // Empty if there is an error.
  std::optional<Error> error;

  // Set if there are examples, or the upstream could have been asked.
  std::optional<Answerer> answered_by{};
  // If the upstream was asked in vain, the reason. The results are then the model's own.
  std::string unconfirmed{};
  // The nearest first. See Options::nearest.
  std::vector<NearExample> nearest{};
};

}  // namespace xiyi

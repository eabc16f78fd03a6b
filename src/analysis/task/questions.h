#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/task/mark.h"
#include "base/json.h"
#include "xiyi/task.h"

namespace xiyi::task {

// One way to mark a description.
struct Marking {
  std::vector<Mark> marks;
  float probability;
};

// Gives the likely markings of a description that the grammar does not read, the likeliest first.
using Tag = std::function<std::vector<Marking>(std::string_view description)>;

// Markings that give the same kinds, names and nesting count together. Their reading is accepted
// if they have this share of the probability. docs/tasks.md says what that gives.
inline constexpr float kLeastCertainty = 0.5F;

// Both throw Error(kInvalidArgument) if the description is not understood, with the likeliest
// reading as a schema.
std::vector<Question> Choose(std::string_view description, const std::vector<Marking>& markings);
std::vector<Question> ReadDescription(std::string_view description, const Tag& tag);

// In one line.
std::string ReadingOf(std::span<const Question> questions);

// One question's schema, or for several a file of named tasks.
OrderedJson SchemaOf(std::span<const Question> questions);

}  // namespace xiyi::task

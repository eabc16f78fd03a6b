#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

// Finds the plurals, selects and choices of ICU's MessageFormat.
namespace xiyi::formats::message {

inline constexpr size_t kMaxChoiceDepth = 32;

struct Choice;

// A message, or one of the alternatives of a choice without its selector and braces.
struct Branch {
  text::Span span;
  std::vector<Choice> choices;
};

struct Choice {
  text::Span span;  // With its braces.
  std::vector<Branch> branches;
};

// Nothing if the message seems to have a choice, and ICU cannot read it or its braces are nested
// more than kMaxChoiceDepth deep.
std::optional<Branch> FindChoices(std::string_view message);

}  // namespace xiyi::formats::message

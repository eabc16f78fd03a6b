#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// Amounts, numbers, dates and times, in Chinese and English.
namespace xiyi::analysis::quantities {

using Today = std::optional<std::chrono::year_month_day>;

// Reads a date in any usual spelling, with or without a time, or "now". Empty text gives no day.
// Throws Error(kInvalidArgument).
Today ReadToday(std::string_view text);

struct Quantity {
  text::Span span;
  // Empty if it depends on a `today` that is not given, or is vague.
  Value value;
  // Whether its form shows the type, as 30元 does for an amount and a bare 30 does not.
  bool evident = true;
};

// The longest expressions of `type` that do not overlap, in the text's order and in linear time.
// The type is kAmount, kNumber, kDate or kTime.
std::vector<Quantity> Find(ValueType type, std::string_view text, const Today& today);

}  // namespace xiyi::analysis::quantities

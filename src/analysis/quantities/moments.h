#pragma once

#include <optional>
#include <vector>

#include "analysis/quantities/calendar.h"
#include "analysis/quantities/cursor.h"
#include "analysis/quantities/times.h"

namespace xiyi::analysis::quantities {

// A date, a time of day or both.
struct Point {
  bool dated = false;
  Days days{};
  std::optional<Time> time{};
};

// A point, or a range from one to another. Its place is in characters.
struct Moment {
  size_t begin = 0;
  size_t end = 0;
  Point from{};
  std::optional<Point> to{};
  bool evident = true;
  bool counted = false;  // It has a count in it, as 三天后 has.
};

std::vector<Moment> FindMoments(const FoldedText& text, std::optional<Day> today);

}  // namespace xiyi::analysis::quantities

#pragma once

#include <optional>
#include <string>

#include "analysis/quantities/cursor.h"

namespace xiyi::analysis::quantities {

inline constexpr int kSecondsInDay = 24 * 3600;

enum class DayPart { kNone, kSmallHours, kMorning, kNoon, kAfternoon, kNight };

struct Time {
  // From the start of its day, which 晚上12点 is a whole day after. Empty for a bare 下午.
  std::optional<int> seconds{};
  DayPart part = DayPart::kNone;
  bool has_seconds = false;
  bool impossible = false;
  bool evident = true;
};

// A time of day, or a part of the day. `dated` says that a date stands before it. If it ends a
// range, `start` is that range's other time, which it takes its part of the day from.
std::optional<Time> ReadTime(Cursor& cursor, bool dated, const Time* start = nullptr);

// 两小时后 and its like, which a date alone cannot place.
bool ReadHoursFromNow(Cursor& cursor);

// HH:MM[:SS], of a time that has its seconds.
std::string IsoTime(const Time& time);

}  // namespace xiyi::analysis::quantities

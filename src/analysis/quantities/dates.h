#pragma once

#include <functional>
#include <optional>

#include "analysis/quantities/calendar.h"
#include "analysis/quantities/cursor.h"

namespace xiyi::analysis::quantities {

// What a date's open parts are chosen by.
struct Reference {
  std::optional<Day> today{};
  // For the end of a range: its start, which may be unknown, and the calendar that it is in.
  bool ends_range = false;
  std::optional<Day> start{};
  bool lunar = false;
  bool chinese = false;  // The text has Chinese in it.
};

// The days that an expression names, given one of the years, months or weeks that it may mean.
using Selector = std::function<Days(Period)>;

struct Date {
  // Known days, or else `select`, if it leaves the `cycle` open.
  Days days{};
  Selector select{};
  Unit cycle = Unit::kYear;
  bool nearest = false;  // The open cycle is the nearest, rather than the next.
  bool evident = true;
  bool lunar = false;
  bool counted = false;  // It has a count in it, as 三天后 has.

  static Date Open(Unit cycle, Selector select, bool nearest = false) {
    return {.select = std::move(select), .cycle = cycle, .nearest = nearest};
  }
  static Date Yearly(const std::function<Days(int year)>& select, bool nearest);

  // Narrows it to a part of its days.
  Date& Narrow(const Selector& part);
  // Closes its open year, month or week.
  Date& Within(Days period);
  // Chooses what is open. If `past`, it is the last such day up to today.
  Days Resolve(const Reference& reference, bool past) const;
};

// The year of a number of two or four digits.
int FullYear(int year, const Reference& reference);
// The day so many units from today. Halves work as they are meant: half a year is six months.
Days Offset(const Reference& reference, Unit unit, int halves);

std::optional<Date> ReadNumericDate(Cursor& cursor, const Reference& reference);
std::optional<Date> ReadChineseDate(Cursor& cursor, const Reference& reference);
std::optional<Date> ReadEnglishDate(Cursor& cursor, const Reference& reference);
// A festival or a solar term, with its year open.
std::optional<Date> ReadFestival(Cursor& cursor);

// 周三 or Wednesday, from 1 to 7, or else 0.
int ReadChineseWeekday(Cursor& cursor);
int ReadEnglishWeekday(Cursor& cursor);

}  // namespace xiyi::analysis::quantities

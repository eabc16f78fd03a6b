#pragma once

#include <chrono>
#include <optional>
#include <string>

// Arithmetic in the Gregorian calendar. What does not exist, or rests on what is unknown, is empty.
namespace xiyi::analysis::quantities {

// Days since 1 January 1970.
using Day = int;

struct Period {
  Day first = 0;
  Day last = 0;
};
using Days = std::optional<Period>;

inline Days OneDay(std::optional<Day> day) { return day ? Days({*day, *day}) : Days(); }
inline Days FirstDay(Days days) { return days ? OneDay(days->first) : days; }
inline Days LastDay(Days days) { return days ? OneDay(days->last) : days; }

std::chrono::year_month_day Civil(Day day);
int YearOf(Day day);
int MonthOf(Day day);
int WeekdayOf(Day day);  // Monday is 1 and Sunday 7.
std::string IsoDate(Day day);

Days DateOf(int year, int month, int day);
// `count` months from `month`, which may lie outside 1 to 12.
Days Months(int year, int month, int count = 1);

enum class Unit { kDay, kWeek, kMonth, kQuarter, kYear };

// The whole day, week, month… that is `shift` of them from the one with `day`.
Days Whole(Unit unit, std::optional<Day> day, int shift = 0);
// The day that is `count` units later. A month that is too short gives its last day.
Day Later(Day day, Unit unit, int count);

// The days `from` to `to` of a period, counted from 1.
Days Part(Days period, int from, int to);
// The nth such weekday of a period, or with -1 the last.
Days NthWeekday(Days period, int n, int weekday);

}  // namespace xiyi::analysis::quantities

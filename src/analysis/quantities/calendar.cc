#include "analysis/quantities/calendar.h"

#include <algorithm>

#include "base/format.h"

namespace xiyi::analysis::quantities {
namespace {

Day MonthStart(int year, int month) {
  const auto start = std::chrono::year(year) / 1 / 1 + std::chrono::months(month - 1);
  return static_cast<Day>(std::chrono::sys_days(start).time_since_epoch().count());
}

int MonthsIn(Unit unit) { return unit == Unit::kMonth ? 1 : unit == Unit::kQuarter ? 3 : 12; }

}  // namespace

std::chrono::year_month_day Civil(Day day) { return std::chrono::sys_days(std::chrono::days(day)); }

int YearOf(Day day) { return int{Civil(day).year()}; }

int MonthOf(Day day) { return static_cast<int>(unsigned{Civil(day).month()}); }

int WeekdayOf(Day day) { return (day % 7 + 10) % 7 + 1; }

std::string IsoDate(Day day) {
  const auto date = Civil(day);
  const int year = YearOf(day);
  if (year < 1 || year > 9999) return {};
  return Formatted("{:04}-{:02}-{:02}", year, unsigned{date.month()}, unsigned{date.day()});
}

Days DateOf(int year, int month, int day) {
  return month >= 1 && month <= 12 ? Part(Months(year, month), day, day) : Days();
}

Days Months(int year, int month, int count) {
  return Period{MonthStart(year, month), MonthStart(year, month + count) - 1};
}

Days Whole(Unit unit, std::optional<Day> day, int shift) {
  if (!day) return {};
  if (unit == Unit::kDay) return OneDay(*day + shift);
  if (unit == Unit::kWeek) {
    const Day monday = *day - WeekdayOf(*day) + 1 + 7 * shift;
    return Period{monday, monday + 6};
  }
  const int size = MonthsIn(unit);
  return Months(YearOf(*day), ((MonthOf(*day) - 1) / size + shift) * size + 1, size);
}

Day Later(Day day, Unit unit, int count) {
  if (unit == Unit::kDay) return day + count;
  if (unit == Unit::kWeek) return day + 7 * count;
  const Period month = *Whole(Unit::kMonth, day, count * MonthsIn(unit));
  return std::min(month.first + day - Whole(Unit::kMonth, day)->first, month.last);
}

Days Part(Days period, int from, int to) {
  if (!period || from < 1 || period->first + from - 1 > period->last) return {};
  return Period{period->first + from - 1, std::min(period->first + to - 1, period->last)};
}

Days NthWeekday(Days period, int n, int weekday) {
  if (!period) return {};
  if (n < 0) return OneDay(period->last - (WeekdayOf(period->last) - weekday + 7) % 7);
  const int day = (weekday - WeekdayOf(period->first) + 7) % 7 + 7 * (n - 1) + 1;
  return Part(period, day, day);
}

}  // namespace xiyi::analysis::quantities

#pragma once

#include <optional>

#include "analysis/quantities/dates.h"

// The Chinese words for a part of a week, a month, a quarter or a year.
namespace xiyi::analysis::quantities {

// Reads a number and its suffix. The start of a range, as in 3到5号, may leave the suffix to the
// end.
std::optional<int> ReadSuffixed(Cursor& cursor, Words suffix);
// The 三 of 周三.
int ReadWeekdayDigit(Cursor& cursor);
// Narrows a week by the 三, 的周三 or 末 that follows it.
void ReadPartOfWeek(Cursor& c, Date& week, bool from);
// Narrows a month, a quarter or a year by the 底, 第二个周三 or 最后一天 that follows it.
bool ReadPartOfPeriod(Cursor& cursor, Date& date, Unit unit);
// 初三, 十五 or 廿八. Without 初 or 廿, a number must not count something.
std::optional<int> ReadDayOfMonth(Cursor& cursor, bool& lunar);
Selector DayOfMonth(int day);

}  // namespace xiyi::analysis::quantities

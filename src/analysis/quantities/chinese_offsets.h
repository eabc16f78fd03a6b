#pragma once

#include <optional>

#include "analysis/quantities/dates.h"

// Chinese dates that count from today or from another date.
namespace xiyi::analysis::quantities {

// Whether the character here ends another word, as the 上 of 马上周五 does.
bool BeginsInsideAWord(const Cursor& cursor);
// 下周三, 上个月底.
std::optional<Date> ReadShifted(Cursor& cursor, const Reference& reference);
// 三天后, 过两周, 最近一个月.
std::optional<Date> ReadCounted(Cursor& cursor, const Reference& reference);
// 明天, 昨晚, 次日.
std::optional<Date> ReadRelativeDay(Cursor& cursor, const Reference& reference);
// Moves a day by the 前一天 or 后第三天 after it.
void ReadOffsetAfter(Cursor& cursor, Date& date);

}  // namespace xiyi::analysis::quantities

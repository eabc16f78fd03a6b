#pragma once

#include "analysis/quantities/calendar.h"

// The Chinese calendar, from the places of the sun and the moon at Beijing time. ICU's is not used:
// it has the new years of 2027 and 2030 a day off. Years outside 1929 to 2099 give nothing.
namespace xiyi::analysis::quantities {

// A month of the lunar year that begins in `year`.
Days LunarMonth(int year, int month, bool leap = false);

// The day of a solar term: 0 is 小寒, in January, and 23 is 冬至.
Days SolarTerm(int year, int term);

}  // namespace xiyi::analysis::quantities

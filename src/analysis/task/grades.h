#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::task {

// The classes of a range such as 1到5分, P0-P3, "A to D" or 五分制. Throws Error if it is none.
std::vector<std::string> ClassesOfRange(std::string_view written);

// Whether the classes, but for a catch-all, are grades or numbers that say little by themselves.
bool AreBareGrades(const std::vector<Label>& classes);

// What a heading says is graded: 风险 for 风险等级. Empty if it only says "grade".
std::string SubjectOf(std::string_view heading);

}  // namespace xiyi::task

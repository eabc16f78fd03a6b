#pragma once

#include <string>

#include "base/json.h"

// A Scoreboard's report, for people.
namespace xiyi::cli {

// One line: the accuracy, or the F1 by both measures, with intervals.
std::string Headline(const OrderedJson& report);

std::string DescribeReport(const OrderedJson& report);

// The same for TranslationScores.
std::string DescribeTranslationReport(const OrderedJson& report);

}  // namespace xiyi::cli

#pragma once

#include <string>

#include "base/json.h"

// The reports of `eval`, from their JSON to what a person reads.
namespace xiyi::cli {

// A Scoreboard's report in one line: the accuracy, or the F1 by both measures, with intervals.
std::string Headline(const OrderedJson& report);

std::string DescribeReport(const OrderedJson& report);
std::string DescribeTranslationReport(const OrderedJson& report);

}  // namespace xiyi::cli

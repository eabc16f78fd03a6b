#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "rows/writer.h"
#include "xiyi/task.h"

// Output for people.
namespace xiyi::cli {

// Valid UTF-8 with control characters made visible, so that users' text cannot drive a terminal.
std::string Printable(std::string_view text);

// Shows rows, with answers as JSON Lines has them, on standard output.
std::unique_ptr<rows::Writer> OpenPrettyWriter();

std::string DescribeTask(const Task& task);

// Writes to standard output, and throws if that fails.
void Print(std::string_view text);

}  // namespace xiyi::cli

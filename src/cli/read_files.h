#pragma once

#include "cli/arguments.h"

namespace xiyi::cli {

// Throws Error(kInvalidArgument) if --output, or else standard output, is a file that the run
// reads, by any name.
void RefuseToWriteReadFile(const Arguments& arguments);

}  // namespace xiyi::cli

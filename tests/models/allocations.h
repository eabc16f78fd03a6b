#pragma once

#include <cstddef>

namespace xiyi::testing {

// How often any thread has asked the heap for memory, through `new` or malloc.
size_t Allocations();

}  // namespace xiyi::testing

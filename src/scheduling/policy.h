#pragma once

#include <cstddef>
#include <limits>

#include "xiyi/batching.h"

namespace xiyi::scheduling {

// A queue is looked through each millisecond, for requests that are late or cancelled.
inline constexpr size_t kMaxQueueCapacity = 65'000;

struct Policy {
  // A max_batch_size of 0 sets no limit. A step that is past a limit by itself runs alone.
  Batching batching{};
  size_t max_cost = std::numeric_limits<size_t>::max();
  // Unfinished requests.
  size_t capacity = kMaxQueueCapacity;
};

// Throws Error(kInvalidArgument), naming the setting.
void Check(const Policy& policy);

}  // namespace xiyi::scheduling

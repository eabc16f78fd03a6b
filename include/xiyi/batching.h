#pragma once

#include <cstddef>
#include <vector>

namespace xiyi {

// When waiting work becomes a batch. Sizes count an ONNX model's rows, or an analyzer's passes.
struct Batching {
  // For an ONNX model 0 turns batching off. For an analyzer it leaves only `batch_tokens`.
  size_t max_batch_size = 0;
  // A batch runs as soon as it can have one of these sizes, the larger the better.
  std::vector<size_t> preferred_batch_sizes{};
  // How long a request may wait for its batch to fill. With 0 an idle worker starts at once, and
  // whatever arrives meanwhile makes the next batch.
  size_t queue_delay_microseconds = 0;
};

}  // namespace xiyi

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace xiyi {

// How an analyzer runs, and what it has computed since its model was loaded.
struct Statistics {
  std::string instruction_set;
  size_t threads = 0;
  size_t workers = 0;

  uint64_t batches = 0;
  // Those of texts and labels, in all passes.
  uint64_t tokens = 0;
  // Summed over the workers.
  double encoder_seconds = 0;

  // "cpu", or the cards and their names.
  std::string device{};

  // Texts whose first batch has begun, and how long they waited for it in all.
  uint64_t started = 0;
  double queue_seconds = 0;
};

}  // namespace xiyi

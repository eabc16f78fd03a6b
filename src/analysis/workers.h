#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/devices.h"
#include "runtime/scheduling/batcher.h"
#include "xiyi/statistics.h"

namespace xiyi::analysis {

// The threads that run a model's passes, and their batcher. Every method is safe from any thread.
class Workers {
 public:
  // `devices` and the encoders, which it has loaded, must outlive this. Config::on_warning is told
  // the warnings.
  Workers(const Config& config, const Devices& devices,
          std::span<const nn::Encoder* const> encoders);

  // The job must yield only passes. `bytes` of text are a guess at its work.
  void Submit(scheduling::Job job, size_t bytes, const CallContext& context,
              std::function<void(std::optional<Error>)> done);

  scheduling::Batcher& batcher() { return batcher_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  Statistics GetStatistics() const;

  // How many texts of so many tokens fill every worker's batch, with at least `fewest` for each.
  size_t TextsToFill(size_t tokens, size_t fewest) const;

 private:
  class PassRunner;

  // Of all the runners together.
  struct Work {
    size_t threads = 0;
    std::atomic<uint64_t> batches = 0;
    std::atomic<uint64_t> tokens = 0;
    std::atomic<double> seconds = 0;
    std::atomic<uint64_t> started = 0;
    std::atomic<double> queue_seconds = 0;
  };

  std::vector<std::vector<scheduling::Worker>> Place(const Config& config,
                                                     std::span<const nn::Encoder* const> encoders);

  const Devices& devices_;
  std::vector<std::string> warnings_;
  Work work_;
  scheduling::Batcher batcher_;  // Last, so that it stops first.
};

}  // namespace xiyi::analysis

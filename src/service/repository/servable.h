#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/call_context.h"
#include "base/mutex.h"
#include "runtime/onnx/phases.h"
#include "xiyi/onnx.h"

namespace inference {
class ModelConfig;
}

namespace xiyi::kserve {

using onnx::Phases;

// What one version of a model has done. Safe from any thread.
class Statistics {
 public:
  enum Reason { kRejected, kCancelled, kBackend, kOther, kReasons };
  struct Batches {
    uint64_t count = 0;
    Phases time;
  };
  struct Totals {
    uint64_t successes = 0;
    uint64_t rows = 0;
    Clock::duration success_time{};
    Clock::duration queue_time{};
    Phases compute_time;
    std::array<uint64_t, kReasons> failures{};
    Clock::duration failure_time{};
    std::chrono::system_clock::time_point last_request;
    uint64_t executions = 0;
    std::map<size_t, Batches> by_size;
  };

  void CountSuccess(size_t rows, Clock::duration total, Clock::duration queued,
                    const Phases& phases);
  // `ran` is whether the model had begun on it.
  void CountFailure(const Error& error, bool ran, Clock::duration total);
  void CountBatch(size_t rows, const Phases& phases);
  Totals Read() const;

  // Accepted, and not yet begun.
  std::atomic<size_t> pending = 0;
  std::atomic<double> load_seconds = 0;

 private:
  mutable Mutex mutex_;
  Totals totals_ XIYI_GUARDED_BY(mutex_);
};

using Parameter = std::variant<bool, int64_t, double, std::string>;

// Those of a request or of one of its tensors. A getter throws if the value has another type.
class Parameters {
 public:
  // Throws for one that asks for what xiyi does not do, such as shared memory.
  void Set(std::string_view key, Parameter value);

  std::optional<bool> Flag(std::string_view key) const;
  std::optional<size_t> Count(std::string_view key) const;
  std::optional<double> Number(std::string_view key) const;
  std::optional<std::string> Text(std::string_view key) const;

 private:
  std::map<std::string, Parameter, std::less<>> values_;
};

struct RequestedOutput {
  std::string name;
  // Above 0, it asks for so many of the best classes in place of the tensor.
  size_t classes = 0;
};

// What either protocol makes of a request.
struct InferRequest {
  std::vector<Tensor> inputs;
  std::vector<RequestedOutput> outputs;  // Empty means all.
  Parameters parameters;
  CallContext context;  // A repository's model sets the priority, from the parameters.
};

// One version of a model, as clients see it.
class Servable {
 public:
  using Done = std::function<void(OnnxOutcome)>;

  // `config` is complete.
  Servable(std::shared_ptr<const inference::ModelConfig> config, int64_t version,
           std::shared_ptr<Statistics> statistics);
  // May wait for unfinished requests, so `done` must not own the model.
  virtual ~Servable() = default;

  const inference::ModelConfig& config() const { return *config_; }
  const std::string& name() const;
  int64_t version() const { return version_; }
  bool batches() const;
  // With the batch dimension, if there is one.
  const std::vector<TensorSpec>& inputs() const { return inputs_; }
  const std::vector<TensorSpec>& outputs() const { return outputs_; }
  const std::shared_ptr<Statistics>& statistics() const { return statistics_; }

  // Throws if the request is refused, and otherwise calls `done` exactly once, on any thread.
  void Infer(InferRequest request, const Done& done);

  // From now on no batch waits to fill.
  virtual void Flush() = 0;
  // Whether it has failed in a way that only a restart mends.
  virtual bool Lost() const { return false; }
  // What its owner should be told when it is loaded.
  virtual std::vector<std::string> Warnings() const { return {}; }

 protected:
  // The level of priority that the request asks for, or else the configuration's default.
  uint64_t LevelOf(const Parameters& parameters) const;
  // Throws unless they fit the configuration.
  virtual void CheckInputs(std::span<const Tensor> given) const;
  virtual void CheckOutput(const std::string& name, size_t place) const;
  // As Infer, for a request that fits the configuration and lists its outputs. It counts all but
  // what it throws.
  virtual void Start(InferRequest request, const Done& done) = 0;

 private:
  const std::shared_ptr<const inference::ModelConfig> config_;
  const int64_t version_;
  const std::shared_ptr<Statistics> statistics_;
  const std::vector<TensorSpec> inputs_;
  const std::vector<TensorSpec> outputs_;
};

}  // namespace xiyi::kserve

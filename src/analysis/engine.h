#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/conversation/conversation.h"
#include "analysis/gpus.h"
#include "analysis/query.h"
#include "models/model.h"
#include "runtime/scheduling/batcher.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/statistics.h"
#include "xiyi/task.h"

namespace xiyi::analysis {

// Of all of an engine's runners together.
struct Work {
  size_t threads = 0;
  std::atomic<uint64_t> batches = 0;
  std::atomic<uint64_t> tokens = 0;
  std::atomic<double> seconds = 0;
  std::atomic<uint64_t> started = 0;
  std::atomic<double> queue_seconds = 0;
};

// A model and its batcher. Every method is safe from any thread.
class Engine {
 public:
  // The settings must be within their ranges.
  explicit Engine(const Config& config);

  const std::vector<std::string>& warnings() const { return warnings_; }
  Statistics GetStatistics() const;

  scheduling::Batcher& batcher() { return batcher_; }

  const models::Model& model() const { return model_; }
  // The same model with another adapter, for Submit. It may take seconds.
  models::Model WithAdapter(const std::string& path) const;

  // As the model's published tokenizer does it. For RexUniNLU that takes typed markers for special
  // tokens, which analysis never does.
  std::vector<text::Token> Tokenize(std::string_view text) const;

  // Throws if the task is past the limits.
  void Validate(const Task& task, const Options& options) const;

  // `model`, `text` and any `learner` must live until `done` is called, which it is exactly once.
  // The task must be valid. A class whose span is the whole text does not get a copy of it. A text
  // whose reading is `known` is not encoded again.
  void Submit(const models::Model& model, std::string_view text, const Task& task,
              const Options& options, const CallContext& context,
              const std::function<void(Outcome)>& done, const learning::Learner* learner = nullptr,
              learning::SharedReading known = nullptr);

  struct Read {
    learning::SharedReading reading;
    std::optional<Error> error;
  };
  // The same for a classification by the default model, which stops before it chooses classes.
  void SubmitReading(const models::Model& model, std::string_view text, const Task& task,
                     const CallContext& context, const std::function<void(Read)>& done);

  const kernels::Kernels& kernels() const { return kernels::KernelsFor(isa_); }

 private:
  void Start(const models::Model& model, Query& query, const CallContext& context,
             std::function<void(std::optional<Error>)> done);
  size_t Threads() const;
  models::Model Load(Config config) const;
  std::vector<std::vector<scheduling::Worker>> Workers();
  void CompareWithFp32();

  const Config config_;
  const scheduling::Policy policy_;
  const kernels::Isa isa_;
  const Topology topology_;
  const Gpus gpus_;
  const models::Model model_;
  std::vector<std::string> warnings_;
  Work work_;
  conversation::Memory memory_;
  scheduling::Batcher batcher_;  // Last, so that it stops first.
};

}  // namespace xiyi::analysis

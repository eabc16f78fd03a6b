#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/conversation/conversation.h"
#include "analysis/query.h"
#include "analysis/workers.h"
#include "models/model.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::analysis {

// A model that takes tasks, and its workers. Every method is safe from any thread.
class Engine {
 public:
  // The settings must be within their ranges.
  explicit Engine(const Config& config);

  Workers& workers() { return workers_; }
  scheduling::Batcher& batcher() { return workers_.batcher(); }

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

  const kernels::Kernels& kernels() const { return devices_.kernels(); }

 private:
  void Start(const models::Model& model, Query& query, const CallContext& context,
             std::function<void(std::optional<Error>)> done);

  const Config config_;
  const Devices devices_;
  const models::Model model_;
  conversation::Memory memory_;
  Workers workers_;  // Last, so that they stop first.
};

}  // namespace xiyi::analysis

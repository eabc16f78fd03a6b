#pragma once

#include <functional>

#include "analysis/heads/request.h"
#include "analysis/workers.h"

namespace xiyi::analysis::heads {

// A user's own model, and its workers. Every method is safe from any thread.
class Engine {
 public:
  // The settings must be within their ranges.
  explicit Engine(const Config& config);

  const models::FineTunedModel& model() const { return model_; }
  const Limits& limits() const { return limits_; }
  Workers& workers() { return workers_; }

  // Throws if no text could run so.
  Request Prepare(JobKind job, PredictOptions options, std::string_view query = {}) const {
    return {model_, devices_.kernels(), job, std::move(options), query};
  }

  // The request, the input and the prediction must live until `done` is called, which it is exactly
  // once. By then the prediction has its answer, or else only its error.
  void Submit(const Request& request, Input input, const CallContext& context,
              Prediction& prediction, std::function<void()> done);

 private:
  const Limits limits_;
  const Devices devices_;
  const models::FineTunedModel model_;
  Workers workers_;  // Last, so that they stop first.
};

}  // namespace xiyi::analysis::heads

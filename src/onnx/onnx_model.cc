#include "base/error.h"
#include "onnx/batched_model.h"
#include "onnx/tensors.h"
#include "xiyi/onnx.h"

namespace xiyi {

struct OnnxModel::State {
  State(const std::string& path, const OnnxOptions& options)
      : model(std::make_unique<onnx::Sessions>(path, options), options, {}),
        all_outputs(model.sessions().OutputIndices({})) {}

  onnx::BatchedModel model;
  const std::vector<size_t> all_outputs;
  std::atomic<size_t> turn = 0;
};

OnnxModel::OnnxModel(const std::string& path, const OnnxOptions& options) try
    : state_(std::make_unique<State>(path, options)) {
} catch (...) {
  throw CurrentError();
}

OnnxModel::~OnnxModel() = default;
OnnxModel::OnnxModel(OnnxModel&& other) noexcept = default;
OnnxModel& OnnxModel::operator=(OnnxModel&& other) noexcept = default;

const std::vector<TensorSpec>& OnnxModel::inputs() const {
  return state_->model.sessions().inputs();
}

const std::vector<TensorSpec>& OnnxModel::outputs() const {
  return state_->model.sessions().outputs();
}

std::vector<std::string> OnnxModel::Classes(const std::string& output) const {
  return state_->model.sessions().Classes(output);
}

std::vector<std::string> OnnxModel::Warnings() const { return state_->model.Warnings(); }

std::vector<Tensor> OnnxModel::Run(const std::vector<Tensor>& inputs,
                                   const std::vector<std::string>& outputs) const {
  const onnx::Sessions& sessions = state_->model.sessions();
  onnx::CheckInputs(sessions.inputs(), inputs);
  if (outputs.empty()) return sessions.Run(state_->turn++, inputs, state_->all_outputs);
  return sessions.Run(state_->turn++, inputs, sessions.OutputIndices(outputs));
}

void OnnxModel::Submit(OnnxRequest request, Callback done) {
  const int priority = request.priority;
  state_->model.Submit(std::move(request), {.priority = priority},
                       [done = std::move(done)](OnnxOutcome outcome, const onnx::Phases&) {
                         done(std::move(outcome));
                       });
}

}  // namespace xiyi

#include "base/error.h"
#include "runtime/onnx/batched_model.h"
#include "runtime/onnx/tensors.h"
#include "service/call.h"
#include "xiyi/onnx.h"

namespace xiyi {

struct OnnxModel::State {
  State(const std::string& path, const OnnxOptions& options)
      : model(std::make_unique<onnx::Sessions>(path, options), options, {}),
        all_outputs(model.sessions().OutputIndices({})),
        admission({options.queue_capacity, 0}, service::QueueIsFull(options.queue_capacity)) {
    CheckRange("queue_capacity", options.queue_capacity, 1, service::kMaxQueueCapacity);
  }
  ~State() { model.Close(); }

  onnx::BatchedModel model;
  const std::vector<size_t> all_outputs;
  std::atomic<size_t> next_instance = 0;
  service::Admission admission;  // Last, so that calls end before the model.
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
  if (outputs.empty()) return sessions.Run(state_->next_instance++, inputs, state_->all_outputs);
  return sessions.Run(state_->next_instance++, inputs, sessions.OutputIndices(outputs));
}

void OnnxModel::Submit(OnnxRequest request, Callback done) {
  const auto outcome = std::make_shared<OnnxOutcome>();
  const CallContext context = service::ContextOf(request, {});
  service::Admission::Call call{context};
  call.start = [&model = state_->model, outcome, context, request = std::move(request)](
                   size_t /*item*/, const service::Admission::Finish& finish) mutable {
    model.Submit(std::move(request), context, {},
                 [outcome, finish](OnnxOutcome made, const onnx::Phases&) {
                   outcome->outputs = std::move(made.outputs);
                   finish(std::move(made.error));
                 });
  };
  call.done = [outcome, done = std::move(done)](std::optional<Error> error) {
    done({std::move(outcome->outputs), std::move(error)});
  };
  state_->admission.Run(std::move(call));
}

}  // namespace xiyi

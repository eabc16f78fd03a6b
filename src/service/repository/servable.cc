#include "service/repository/servable.h"

#include "base/error.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

template <typename Tensors>
std::vector<TensorSpec> SpecsOf(const Tensors& tensors, bool batches) {
  std::vector<TensorSpec> specs;
  for (const auto& tensor : tensors) {
    TensorSpec& spec = specs.emplace_back(tensor.name(), static_cast<DataType>(tensor.data_type()));
    if (batches) spec.shape.push_back(-1);
    spec.shape.insert(spec.shape.end(), tensor.dims().begin(), tensor.dims().end());
    if constexpr (requires { tensor.optional(); }) spec.optional = tensor.optional();
  }
  return specs;
}

}  // namespace

void Statistics::CountSuccess(size_t rows, Clock::duration total, Clock::duration queued,
                              const Phases& phases) {
  const MutexLock lock(mutex_);
  ++totals_.successes;
  totals_.rows += rows;
  totals_.success_time += total;
  totals_.queue_time += queued;
  totals_.compute_time += phases;
  totals_.last_request = std::chrono::system_clock::now();
}

void Statistics::CountFailure(const Error& error, bool ran, Clock::duration total) {
  Reason reason = ran ? kBackend : kOther;
  if (error.code() == ErrorCode::kOverloaded || error.code() == ErrorCode::kDeadlineExceeded) {
    reason = kRejected;
  }
  if (error.code() == ErrorCode::kCancelled) reason = kCancelled;
  const MutexLock lock(mutex_);
  ++totals_.failures[reason];
  totals_.failure_time += total;
  totals_.last_request = std::chrono::system_clock::now();
}

void Statistics::CountBatch(size_t rows, const Phases& phases) {
  const MutexLock lock(mutex_);
  ++totals_.executions;
  Batches& batches = totals_.by_size[rows];
  ++batches.count;
  batches.time += phases;
}

Statistics::Totals Statistics::Read() const {
  const MutexLock lock(mutex_);
  return totals_;
}

void Parameters::Set(std::string_view key, Parameter value) {
  constexpr size_t kMostParameters = 1000;
  // Clients send a sequence_id of 0 or "" to mean none.
  const bool in_sequence =
      key == "sequence_id" && value != Parameter(int64_t{0}) && value != Parameter(std::string());
  if (in_sequence || key.starts_with("shared_memory_")) {
    Fail(ErrorCode::kUnsupported, "the parameter '{}' is not supported", key);
  }
  if (key.starts_with("triton_") && key != "triton_enable_empty_final_response") {
    Invalid("the parameter name '{}' is reserved", key);
  }
  if (values_.size() == kMostParameters) Invalid("more than {} parameters", kMostParameters);
  values_.insert_or_assign(std::string(key), std::move(value));
}

std::optional<bool> Parameters::Flag(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  if (const bool* flag = std::get_if<bool>(&found->second)) return *flag;
  Invalid("the parameter '{}' must be true or false", key);
}

std::optional<size_t> Parameters::Count(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  if (const int64_t* count = std::get_if<int64_t>(&found->second); count && *count >= 0) {
    return *count;
  }
  Invalid("the parameter '{}' must be a whole number from 0", key);
}

std::optional<double> Parameters::Number(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  if (const double* number = std::get_if<double>(&found->second)) return *number;
  if (const int64_t* whole = std::get_if<int64_t>(&found->second)) return *whole;
  Invalid("the parameter '{}' must be a number", key);
}

std::optional<std::string> Parameters::Text(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  if (const std::string* text = std::get_if<std::string>(&found->second)) return *text;
  Invalid("the parameter '{}' must be a string", key);
}

Servable::Servable(std::shared_ptr<const inference::ModelConfig> config, int64_t version,
                   std::shared_ptr<Statistics> statistics)
    : config_(std::move(config)),
      version_(version),
      statistics_(std::move(statistics)),
      inputs_(SpecsOf(config_->input(), batches())),
      outputs_(SpecsOf(config_->output(), batches())) {}

const std::string& Servable::name() const { return config_->name(); }

bool Servable::batches() const { return config_->max_batch_size() > 0; }

uint64_t Servable::LevelOf(const Parameters& parameters) const {
  const inference::DynamicBatching& batching = config_->dynamic_batching();
  const uint64_t asked = parameters.Count("priority").value_or(0);
  return asked == 0 || asked > batching.priority_levels() ? batching.default_priority_level()
                                                          : asked;
}

void Servable::CheckInputs(std::span<const Tensor> given) const {
  onnx::CheckInputs(inputs_, given);
}

void Servable::CheckOutput(const std::string& name, size_t place) const {
  onnx::IndexOf(outputs_, name, "output", place);
}

void Servable::Infer(InferRequest request, const Done& done) {
  try {
    CheckInputs(request.inputs);
    for (size_t i = 0; i < request.outputs.size(); ++i) CheckOutput(request.outputs[i].name, i);
    if (request.outputs.empty()) {
      for (const TensorSpec& spec : outputs_) request.outputs.push_back({spec.name});
    }
    Start(std::move(request), done);
  } catch (const Error& error) {
    statistics_->CountFailure(error, false, {});
    throw;
  }
}

}  // namespace xiyi::kserve

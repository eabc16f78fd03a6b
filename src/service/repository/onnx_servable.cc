#include <ranges>

#include "base/text/bom.h"
#include "base/text/unicode.h"
#include "runtime/onnx/batched_model.h"
#include "service/repository/backends.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

using inference::ModelConfig;

constexpr size_t kMaxSideFileBytes = size_t{1} << 30;
// Levels of priority above it share level 0's queue, unless they have policies of their own.
constexpr uint64_t kMostQueues = 256;

// Between a tensor's `dims` and its `reshape`. Variable dimensions keep their order.
struct Reshaping {
  void Apply(Tensor& tensor) const {
    if (!onnx::Fits(tensor.shape, from)) {
      Fail(ErrorCode::kInternal, "'{}' has shape {}, but its reshape expects {}", tensor.name,
           ShapeText(tensor.shape), ShapeText(from));
    }
    Shape shape = to;
    size_t source = 0;
    for (int64_t& size : shape) {
      if (size >= 0) continue;
      while (from[source] >= 0) ++source;
      size = tensor.shape[source++];
    }
    tensor.shape = std::move(shape);
  }

  Shape from;
  Shape to;
};

using Reshapings = std::map<std::string, Reshaping>;

template <typename Tensors>
Reshapings ReshapingsOf(const Tensors& tensors, bool batches, bool inward) {
  Reshapings reshapings;
  for (const auto& tensor : tensors) {
    if (!tensor.has_reshape()) continue;
    Shape outer(batches ? 1 : 0, -1);
    Shape inner = outer;
    outer.insert(outer.end(), tensor.dims().begin(), tensor.dims().end());
    inner.insert(inner.end(), tensor.reshape().shape().begin(), tensor.reshape().shape().end());
    reshapings[tensor.name()] = inward ? Reshaping{outer, inner} : Reshaping{inner, outer};
  }
  return reshapings;
}

void Reshape(const Reshapings& reshapings, std::span<Tensor> tensors) {
  for (Tensor& tensor : tensors) {
    if (const auto found = reshapings.find(tensor.name); found != reshapings.end()) {
      found->second.Apply(tensor);
    }
  }
}

std::vector<std::string> ReadLabels(const fs::path& file) {
  const std::string content = ReadFile(file, kMaxSideFileBytes);
  if (!text::IsValidUtf8(content)) Fail(ErrorCode::kModel, "{} is not UTF-8", file.string());
  std::string_view lines = text::WithoutBom(content);
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  std::vector<std::string> labels;
  for (const auto line : std::views::split(lines, '\n')) {
    labels.emplace_back(text::Trim(std::string_view(line.begin(), line.end())));
  }
  return labels;
}

// Random data would warm nothing that zeros do not, and can be an index out of range.
Tensor WarmUpInput(const std::string& name, const inference::Warmup::Input& input, size_t rows,
                   const ModelFolder& folder) {
  Shape shape(rows > 0 ? 1 : 0, 1);
  shape.insert(shape.end(), input.dims().begin(), input.dims().end());
  Tensor sample = Announce(name, DataTypeName(static_cast<DataType>(input.data_type())), shape);
  const size_t element_bytes =
      sample.type == DataType::kString ? sizeof(std::string) : ElementSize(sample.type);
  CheckRange("an input's size in bytes", ElementCount(shape, name) * element_bytes, 0,
             kMaxSideFileBytes / std::max<size_t>(rows, 1));
  if (input.has_input_data_file()) {
    const auto bytes = std::make_shared<const std::string>(
        ReadFile(folder.File(fs::path("warmup") / input.input_data_file()), kMaxSideFileBytes));
    ReadRaw(*bytes, bytes, sample);
  } else {
    sample = Blank(name, sample.type, shape);
  }
  return rows > 1 ? onnx::Stack(std::vector<const Tensor*>(rows, &sample)) : sample;
}

class OnnxServable final : public Servable {
 public:
  OnnxServable(const ModelVersion& source, const ConfigPointer& completed,
               std::unique_ptr<const onnx::Sessions> sessions, const OnnxOptions& options)
      : Servable(completed, source.number, source.statistics),
        shared_queue_(0, source),
        inward_(ReshapingsOf(config().input(), batches(), true)),
        outward_(ReshapingsOf(config().output(), batches(), false)),
        model_(
            std::move(sessions), options,
            {config().has_dynamic_batching(),
             [this](size_t rows, const Phases& phases) { statistics()->CountBatch(rows, phases); },
             GraphInputs()}) {
    for (const inference::ModelOutput& output : config().output()) {
      const std::string& file = output.label_filename();
      labels_[output.name()] = file.empty() ? model_.sessions().Classes(output.name())
                                            : ReadLabels(source.folder.File(file));
    }
    for (const inference::Warmup& sample : config().model_warmup()) WarmUp(sample, source.folder);
    const auto add_queue = [&](uint64_t level) {
      const size_t size = PolicyOf(level).max_queue_size();
      if (size > 0) sized_queues_.try_emplace(level, size, source);
    };
    const inference::DynamicBatching& batching = config().dynamic_batching();
    for (const auto& [level, policy] : batching.priority_queue_policy()) add_queue(level);
    for (uint64_t level = 0; level <= std::min(batching.priority_levels(), kMostQueues); ++level) {
      add_queue(level);
    }
  }

  ~OnnxServable() override { model_.Drain(); }

  void Flush() override { model_.Flush(); }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> names;
    for (const TensorSpec& spec : outputs()) names.push_back(spec.name);
    return model_.Warnings(names);
  }

 private:
  // A request, from its arrival to its answer.
  struct Inference {
    Done done;
    size_t rows;
    std::vector<size_t> classes{};  // For each output, up to the last that is classified.
    RequestQueue::Place place{};
    Clock::time_point arrived = Clock::now();
    std::optional<Clock::time_point> started{};
  };

  // The configuration's, as they reach the graph.
  std::vector<TensorSpec> GraphInputs() const {
    std::vector<TensorSpec> specs = inputs();
    for (TensorSpec& spec : specs) {
      if (inward_.contains(spec.name)) spec.shape = inward_.at(spec.name).to;
    }
    return specs;
  }

  void CheckOutput(const std::string& name, size_t place) const override {
    model_.sessions().RefuseLeftOut(name);
    Servable::CheckOutput(name, place);
  }

  void WarmUp(const inference::Warmup& sample, const ModelFolder& folder) const try {
    CheckRange("batch_size", sample.batch_size(), 0, std::max(config().max_batch_size(), 1));
    const size_t rows = batches() ? std::max<size_t>(sample.batch_size(), 1) : 0;
    std::vector<Tensor> tensors;
    for (const auto& [name, input] : sample.inputs()) {
      tensors.push_back(WarmUpInput(name, input, rows, folder));
    }
    onnx::CheckInputs(inputs(), tensors);
    Reshape(inward_, tensors);
    for (size_t i = 0; i < std::max(sample.count(), 1U); ++i) model_.sessions().WarmUp(tensors);
  } catch (const Error& error) {
    Fail(ErrorCode::kModel, "model_warmup '{}': {}", sample.name(), error.what());
  }

  const inference::QueuePolicy& PolicyOf(uint64_t level) const {
    const inference::DynamicBatching& batching = config().dynamic_batching();
    const auto own = batching.priority_queue_policy().find(level);
    return own != batching.priority_queue_policy().end() ? own->second
                                                         : batching.default_queue_policy();
  }

  RequestQueue& QueueOf(uint64_t level) {
    if (PolicyOf(level).max_queue_size() == 0) return shared_queue_;
    return sized_queues_.at(sized_queues_.contains(level) ? level : 0);
  }

  static scheduling::QueueOptions QueueingOf(const inference::QueuePolicy& policy,
                                             const Parameters& parameters, Clock::time_point now) {
    // Longer than any queue lasts, and short enough for the clock.
    constexpr uint64_t kForever = uint64_t{1} << 50;
    uint64_t timeout = policy.default_timeout_microseconds();
    const uint64_t asked = parameters.Count("timeout").value_or(0);
    if (policy.allow_timeout_override() && asked > 0 && (timeout == 0 || asked < timeout)) {
      timeout = asked;
    }
    scheduling::QueueOptions options;
    options.yields_when_late = policy.timeout_action() == inference::QueuePolicy::DELAY;
    if (timeout > 0 && timeout < kForever)
      options.start_by = now + std::chrono::microseconds(timeout);
    return options;
  }

  void Start(InferRequest request, const Done& done) override {
    const bool has_rows = batches() && !request.inputs.empty();
    auto call = std::make_shared<Inference>(done, has_rows ? request.inputs[0].shape[0] : 1);
    const uint64_t level = LevelOf(request.parameters);
    request.context.priority = static_cast<int64_t>(std::min<uint64_t>(level, INT64_MAX));
    scheduling::QueueOptions queueing =
        QueueingOf(PolicyOf(level), request.parameters, call->arrived);
    queueing.on_start = [this, call = call.get()] {
      call->started = Clock::now();
      // One that is split keeps its place, since most of it still waits.
      if (batches() && std::cmp_greater(call->rows, config().max_batch_size())) return;
      call->place.Leave();
    };
    Reshape(inward_, request.inputs);
    OnnxRequest inner{std::move(request.inputs)};
    inner.outputs.reserve(request.outputs.size());
    for (RequestedOutput& output : request.outputs) {
      inner.outputs.push_back(std::move(output.name));
      if (output.classes == 0) continue;
      call->classes.resize(inner.outputs.size());
      call->classes.back() = output.classes;
    }
    QueueOf(level).Enter(request.context.client, call->place);
    model_.Submit(std::move(inner), std::move(request.context), std::move(queueing),
                  [this, call = std::move(call)](OnnxOutcome outcome, const Phases& phases) {
                    Conclude(*call, phases, std::move(outcome));
                  });
  }

  void Conclude(Inference& call, const Phases& phases, OnnxOutcome outcome) {
    call.place.Leave();
    try {
      Reshape(outward_, outcome.outputs);
      for (size_t i = 0; i < std::min(outcome.outputs.size(), call.classes.size()); ++i) {
        Tensor& output = outcome.outputs[i];
        if (call.classes[i] == 0) continue;
        output = BestClasses(output, batches(), call.classes[i], labels_.at(output.name));
      }
    } catch (...) {
      outcome = {{}, CurrentError()};
    }
    const Clock::duration total = Clock::now() - call.arrived;
    if (outcome.error) {
      statistics()->CountFailure(*outcome.error, call.started.has_value(), total);
    } else {
      statistics()->CountSuccess(call.rows, total, *call.started - call.arrived, phases);
    }
    call.done(std::move(outcome));
  }

  RequestQueue shared_queue_;  // For all levels of priority without a max_queue_size.
  std::map<uint64_t, RequestQueue> sized_queues_;  // By level.
  const Reshapings inward_;
  const Reshapings outward_;
  std::map<std::string, std::vector<std::string>> labels_;
  onnx::BatchedModel model_;  // Last, so that it stops first.
};

}  // namespace

std::unique_ptr<Servable> LoadOnnxServable(const ModelVersion& version) {
  const auto config = std::make_shared<ModelConfig>(version.config);
  if (config->default_model_filename().empty()) config->set_default_model_filename("model.onnx");
  fs::path file = fs::path(std::to_string(version.number)) / config->default_model_filename();
  if (fs::is_directory(version.folder.File(file))) file /= "model.onnx";

  OnnxOptions options = OptionsOf(*config);
  options.cache_dir = version.defaults.cache_dir;
  auto sessions = std::make_unique<const onnx::Sessions>(version.folder.File(file), options);
  Complete(*config, *sessions);
  return std::make_unique<OnnxServable>(version, config, std::move(sessions), OptionsOf(*config));
}

}  // namespace xiyi::kserve

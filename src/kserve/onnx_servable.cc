#include "kserve/onnx_servable.h"

#include <ranges>

#include "kserve/completion.h"
#include "kserve/model_config.pb.h"
#include "kserve/raw_tensor.h"
#include "onnx/batched_model.h"
#include "onnx/tensors.h"
#include "text/bom.h"
#include "text/unicode.h"

namespace xiyi::kserve {
namespace {

using inference::ModelConfig;
using onnx::Shape;

constexpr size_t kMaxSideFileBytes = size_t{1} << 30;

// Between a tensor's `dims` and its `reshape`. Variable dimensions keep their order.
struct Reshaping {
  void Apply(Tensor& tensor) const {
    if (!onnx::Fits(tensor.shape, from)) {
      Fail(ErrorCode::kInternal, "'{}' has shape {}, but its reshape expects {}", tensor.name,
           onnx::ShapeText(tensor.shape), onnx::ShapeText(from));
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
      sample.type == DataType::kString ? sizeof(std::string) : onnx::ElementSize(sample.type);
  CheckRange("an input's size in bytes", onnx::ElementCount(shape, name) * element_bytes, 0,
             kMaxSideFileBytes / std::max<size_t>(rows, 1));
  if (input.has_input_data_file()) {
    const auto bytes = std::make_shared<const std::string>(
        ReadFile(folder.File(fs::path("warmup") / input.input_data_file()), kMaxSideFileBytes));
    ReadRaw(*bytes, bytes, sample);
  } else {
    sample = onnx::Blank(name, sample.type, shape);
  }
  return rows > 1 ? onnx::Stack(std::vector<const Tensor*>(rows, &sample)) : sample;
}

class OnnxServable final : public Servable {
 public:
  OnnxServable(const ConfigPointer& completed, int64_t version, std::shared_ptr<Statistics> counts,
               std::unique_ptr<const onnx::Sessions> sessions, const OnnxOptions& options,
               const ModelFolder& folder, size_t max_queue)
      : Servable(completed, version, std::move(counts)),
        max_queue_(max_queue),
        inward_(ReshapingsOf(config().input(), batches(), true)),
        outward_(ReshapingsOf(config().output(), batches(), false)),
        model_(std::move(sessions), options,
               {config().has_dynamic_batching(),
                [this](size_t rows, const onnx::Phases& phases) {
                  statistics()->CountBatch(rows, phases);
                },
                GraphInputs()}) {
    for (const inference::ModelOutput& output : config().output()) {
      const std::string& file = output.label_filename();
      labels_[output.name()] =
          file.empty() ? model_.sessions().Classes(output.name()) : ReadLabels(folder.File(file));
    }
    for (const inference::Warmup& sample : config().model_warmup()) WarmUp(sample, folder);
  }

  ~OnnxServable() override { model_.Drain(); }

  void Hurry() override { model_.Hurry(); }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> names;
    for (const TensorSpec& spec : outputs()) names.push_back(spec.name);
    return model_.Warnings(names);
  }

 private:
  using Labels = std::vector<std::string>;

  // One request's way through the queue.
  struct Ticket {
    uint64_t level;
    size_t rows;
    std::vector<size_t> classes{};  // For each output.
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

  uint64_t LevelOf(const Parameters& parameters) const {
    const inference::DynamicBatching& batching = config().dynamic_batching();
    const uint64_t asked = parameters.Count("priority").value_or(0);
    return asked == 0 || asked > batching.priority_levels() ? batching.default_priority_level()
                                                            : asked;
  }

  const inference::QueuePolicy& PolicyOf(uint64_t level) const {
    const inference::DynamicBatching& batching = config().dynamic_batching();
    const auto own = batching.priority_queue_policy().find(level);
    return own != batching.priority_queue_policy().end() ? own->second
                                                         : batching.default_queue_policy();
  }

  static scheduling::Terms TermsOf(const Ticket& ticket, const inference::QueuePolicy& policy,
                                   const Parameters& parameters) {
    // Longer than any queue lasts, and short enough for the clock.
    constexpr uint64_t kForever = uint64_t{1} << 50;
    uint64_t timeout = policy.default_timeout_microseconds();
    const uint64_t asked = parameters.Count("timeout").value_or(0);
    if (policy.allow_timeout_override() && asked > 0 && (timeout == 0 || asked < timeout)) {
      timeout = asked;
    }
    scheduling::Terms terms{
        .priority = static_cast<int64_t>(std::min<uint64_t>(ticket.level, INT64_MAX)),
        .yields_when_late = policy.timeout_action() == inference::QueuePolicy::DELAY};
    if (timeout > 0 && timeout < kForever) {
      terms.start_by = ticket.arrived + std::chrono::microseconds(timeout);
    }
    return terms;
  }

  void Enter(uint64_t level, const inference::QueuePolicy& policy) {
    const std::scoped_lock lock(mutex_);
    const bool own_limit = policy.max_queue_size() > 0;
    const size_t limit = own_limit ? policy.max_queue_size() : max_queue_;
    const auto same_level = waiting_.find(level);
    const size_t at_level = same_level != waiting_.end() ? same_level->second : 0;
    if ((own_limit ? at_level : statistics()->pending.load()) >= limit) {
      Fail(ErrorCode::kOverloaded, "Exceeds maximum queue size of {} ({})", limit,
           own_limit ? "max_queue_size" : "--max-queue");
    }
    ++waiting_[level];
    ++statistics()->pending;
  }

  // Such a request keeps its place in the queue, since most of it still waits there.
  bool IsSplit(const Ticket& ticket) const {
    return batches() && std::cmp_greater(ticket.rows, config().max_batch_size());
  }

  void Leave(uint64_t level) {
    const std::scoped_lock lock(mutex_);
    if (--waiting_[level] == 0) waiting_.erase(level);
    --statistics()->pending;
  }

  void Start(InferRequest request, const Done& done) override {
    const bool has_rows = batches() && !request.inputs.empty();
    const auto ticket = std::make_shared<Ticket>(LevelOf(request.parameters),
                                                 has_rows ? request.inputs[0].shape[0] : 1);
    const inference::QueuePolicy& policy = PolicyOf(ticket->level);
    scheduling::Terms terms = TermsOf(*ticket, policy, request.parameters);
    terms.on_start = [this, ticket = ticket.get()] {
      ticket->started = Clock::now();
      if (!IsSplit(*ticket)) Leave(ticket->level);
    };
    Reshape(inward_, request.inputs);
    OnnxRequest inner{.inputs = std::move(request.inputs),
                      .deadline = request.deadline,
                      .cancelled = std::move(request.cancelled)};
    for (RequestedOutput& output : request.outputs) {
      inner.outputs.push_back(std::move(output.name));
      ticket->classes.push_back(output.classes);
    }
    Enter(ticket->level, policy);
    model_.Submit(std::move(inner), std::move(terms),
                  [this, ticket, done](OnnxOutcome outcome, const onnx::Phases& phases) {
                    Conclude(*ticket, phases, outcome);
                    done(std::move(outcome));
                  });
  }

  void Conclude(const Ticket& ticket, const onnx::Phases& phases, OnnxOutcome& outcome) {
    if (!ticket.started || IsSplit(ticket)) Leave(ticket.level);
    try {
      Reshape(outward_, outcome.outputs);
      for (size_t i = 0; i < outcome.outputs.size(); ++i) {
        Tensor& output = outcome.outputs[i];
        if (ticket.classes[i] == 0) continue;
        output = BestClasses(output, batches(), ticket.classes[i], labels_.at(output.name));
      }
    } catch (...) {
      outcome = {{}, CurrentError()};
    }
    const Clock::duration total = Clock::now() - ticket.arrived;
    if (outcome.error) {
      statistics()->CountFailure(*outcome.error, ticket.started.has_value(), total);
    } else {
      statistics()->CountSuccess(ticket.rows, total, *ticket.started - ticket.arrived, phases);
    }
  }

  const size_t max_queue_;
  const Reshapings inward_;
  const Reshapings outward_;
  std::map<std::string, Labels> labels_;
  std::mutex mutex_;
  std::map<uint64_t, size_t> waiting_;  // By level of priority.
  onnx::BatchedModel model_;            // Last, so that it stops first.
};

}  // namespace

std::shared_ptr<Servable> LoadOnnxServable(const ModelFolder& folder, int64_t version,
                                           const ModelConfig& config, const ModelDefaults& defaults,
                                           std::shared_ptr<Statistics> statistics) {
  const auto began = Clock::now();
  const auto completed = std::make_shared<ModelConfig>(config);
  if (config.default_model_filename().empty()) completed->set_default_model_filename("model.onnx");
  fs::path file = fs::path(std::to_string(version)) / completed->default_model_filename();
  if (fs::is_directory(folder.File(file))) file /= "model.onnx";

  const auto options = [&] {
    OnnxOptions chosen = OptionsOf(*completed);
    chosen.cache_dir = defaults.cache_dir;
    chosen.queue_capacity = scheduling::kMaxQueueCapacity;
    return chosen;
  };
  auto sessions = std::make_unique<const onnx::Sessions>(folder.File(file), options());
  Complete(*completed, *sessions);
  auto servable =
      std::make_shared<OnnxServable>(completed, version, std::move(statistics), std::move(sessions),
                                     options(), folder, defaults.max_queue);
  servable->statistics()->load_seconds =
      std::chrono::duration<double>(Clock::now() - began).count();
  return servable;
}

}  // namespace xiyi::kserve

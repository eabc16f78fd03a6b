#include "runtime/onnx/batched_model.h"

#include <algorithm>

#include "base/arena.h"
#include "base/error.h"
#include "runtime/onnx/tensors.h"

namespace xiyi::onnx {
namespace {

using scheduling::Step;

// One request, from Submit to its end.
struct Call {
  Quota::Share memory;         // For the outputs of its parts, if it is split.
  std::vector<Tensor> inputs;  // By name.
  std::vector<size_t> outputs;
  size_t rows = 1;
  int64_t length = 0;
  // Above 0 it is neither merged nor split, and counts as so many rows: a batch that is full.
  size_t fills = 0;
  std::vector<std::vector<Tensor>> results{};  // Of each part.
  Phases phases{};
};

// As many of a request's rows as fit in a batch.
struct Part final : Step {
  Part(Call& whole, const Padding& lengths) : call(&whole), padding(&lengths), rows(whole.rows) {}

  size_t Rows() const override { return std::max(rows, call->fills); }
  size_t Cost() const override { return 1; }

  bool Joins(const Step& first) const override {
    const Call& other = *static_cast<const Part&>(first).call;
    if (call->fills > 0 || other.fills > 0) return false;
    // One that must not be padded would be, along with the first.
    if ((call->length == 0) != (other.length == 0)) return false;
    const bool padded = Padding::Near(call->length, other.length);
    return std::ranges::equal(call->inputs, other.inputs, [&](const Tensor& a, const Tensor& b) {
      const int free_axes = padded && padding->Pads(a.name) ? 2 : 1;
      return a.name == b.name && !a.shape.empty() && !b.shape.empty() &&
             std::equal(a.shape.begin() + free_axes, a.shape.end(), b.shape.begin() + free_axes,
                        b.shape.end());
    });
  }

  const std::vector<Tensor>& inputs() const { return slices.empty() ? call->inputs : slices; }

  Call* call;
  const Padding* padding;
  size_t rows;
  std::vector<Tensor> slices;  // Only if the request is split.
  std::vector<Tensor> results;
};

Part& AsPart(Step* step) { return *static_cast<Part*>(step); }

scheduling::Job InParts(Call& call, const Padding& padding, size_t max_rows) {
  for (size_t first = 0; first < call.rows;) {
    Part part(call, padding);
    if (call.rows > max_rows && call.fills == 0) {
      part.rows = std::min(max_rows, call.rows - first);
      for (const Tensor& input : call.inputs) {
        part.slices.push_back(SliceRows(input, first, part.rows));
      }
    }
    first += part.rows;
    co_yield part;
  }
  co_yield scheduling::AwaitSteps();
}

void CheckRows(const Tensor& output, size_t rows) {
  if (!output.shape.empty() && std::cmp_equal(output.shape[0], rows)) return;
  Fail(ErrorCode::kInternal,
       "output '{}' has shape {} for {} rows; a model that does not batch needs max_batch_size 0",
       output.name, ShapeText(output.shape), rows);
}

// Outputs may be far larger than inputs, and a split request's are all held until its end.
void ReserveOutputs(const Part& first, Call& call) {
  constexpr size_t kBytesOfAnEmptyTensor = 512;
  size_t bytes = 0;
  for (const Tensor& output : first.results) {
    bytes += kBytesOfAnEmptyTensor + output.bytes;
    for (const std::string& string : output.strings) bytes += sizeof(std::string) + string.size();
  }
  const size_t parts = CeilDiv(call.rows, first.rows);
  if (bytes > BatchedModel::kMaxSplitOutputBytes / parts) {
    Fail(ErrorCode::kLimitExceeded,
         "the outputs of {} rows would take more than {} bytes; send fewer at a time", call.rows,
         BatchedModel::kMaxSplitOutputBytes);
  }
  if (!call.memory.Grow(bytes * parts)) {
    Fail(ErrorCode::kOverloaded,
         "too many requests of more than max_batch_size rows are under way");
  }
}

class Instance final : public scheduling::Runner {
 public:
  Instance(const Sessions& sessions, size_t index, const Padding& padding,
           const BatchedModel::Serving& serving)
      : sessions_(sessions), index_(index), padding_(padding), serving_(serving) {}

  void Run(std::span<Step* const> batch) override {
    Part& first = AsPart(batch[0]);
    const bool alone = batch.size() == 1;
    size_t rows = 0;
    for (Step* step : batch) rows += AsPart(step).rows;

    const auto start = Clock::now();
    const std::vector<Tensor> stacked = alone ? std::vector<Tensor>() : StackInputs(batch);
    const std::vector<size_t> wanted = OutputsOf(batch);
    const auto stacked_at = Clock::now();
    std::vector<Tensor> outputs = sessions_.Run(index_, alone ? first.inputs() : stacked, wanted);
    const auto computed_at = Clock::now();
    if (!alone || !first.slices.empty()) {
      for (const Tensor& output : outputs) CheckRows(output, rows);
    }
    if (alone) {
      first.results = std::move(outputs);
    } else {
      ShareOut(outputs, wanted, batch);
    }
    phases_ = {stacked_at - start, computed_at - stacked_at, Clock::now() - computed_at};
    if (serving_.on_batch) serving_.on_batch(rows, phases_);
  }

  size_t threads() const override { return sessions_.threads(); }

  void Deliver(Step& step, size_t /*index*/) override {
    Part& part = AsPart(&step);
    Call& call = *part.call;
    if (part.rows < call.rows && call.results.empty()) ReserveOutputs(part, call);
    call.results.push_back(std::move(part.results));
    call.phases += phases_;
  }

 private:
  static std::vector<Tensor> StackInputs(std::span<Step* const> batch) {
    std::vector<Tensor> stacked;
    std::vector<const Tensor*> parts(batch.size());
    for (size_t input = 0; input < AsPart(batch[0]).inputs().size(); ++input) {
      for (size_t i = 0; i < batch.size(); ++i) parts[i] = &AsPart(batch[i]).inputs()[input];
      stacked.push_back(Stack(parts));
    }
    return stacked;
  }

  // The first's in their order, and then any more that the others ask for.
  static std::vector<size_t> OutputsOf(std::span<Step* const> batch) {
    std::vector<size_t> wanted;
    for (Step* step : batch) {
      for (const size_t index : AsPart(step).call->outputs) {
        if (std::ranges::count(wanted, index) == 0) wanted.push_back(index);
      }
    }
    return wanted;
  }

  void ShareOut(std::span<const Tensor> outputs, std::span<const size_t> wanted,
                std::span<Step* const> batch) const {
    size_t row = 0;
    for (Step* step : batch) {
      Part& part = AsPart(step);
      part.results.clear();
      for (const size_t index : part.call->outputs) {
        const Tensor& output = outputs[std::ranges::find(wanted, index) - wanted.begin()];
        part.results.push_back(
            padding_.Undo(SliceRows(output, row, part.rows), index, part.call->length));
      }
      row += part.rows;
    }
  }

  const Sessions& sessions_;
  const size_t index_;
  const Padding& padding_;
  const BatchedModel::Serving& serving_;
  Phases phases_;
};

size_t RowsOf(std::span<const Tensor> inputs) {
  for (const Tensor& input : inputs) {
    if (input.shape.empty() || input.shape[0] == 0) {
      Invalid("input '{}' has no rows", input.name);
    }
    if (input.shape[0] != inputs[0].shape[0]) {
      Invalid("input '{}' has a batch size of {}, but '{}' has {}", input.name, input.shape[0],
              inputs[0].name, inputs[0].shape[0]);
    }
  }
  // A few bytes could otherwise ask for any number of batches.
  const auto empty = [](const Tensor& input) { return input.bytes == 0 && input.strings.empty(); };
  if (inputs[0].shape[0] > 1 && std::ranges::all_of(inputs, empty)) {
    Invalid("the rows of input '{}' are empty", inputs[0].name);
  }
  return inputs[0].shape[0];
}

std::vector<Tensor> JoinParts(std::vector<std::vector<Tensor>>& results) {
  if (results.size() == 1) return std::move(results[0]);
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < results[0].size(); ++i) {
    const Shape& shape = results[0][i].shape;
    std::vector<const Tensor*> parts;
    for (const std::vector<Tensor>& result : results) {
      const Tensor& part = *parts.emplace_back(&result[i]);
      if (std::equal(shape.begin() + 1, shape.end(), part.shape.begin() + 1, part.shape.end())) {
        continue;
      }
      Invalid(
          "the parts of this request gave '{}' the shapes {} and {}; send no more rows than "
          "max_batch_size",
          part.name, ShapeText(shape), ShapeText(part.shape));
    }
    outputs.push_back(Stack(parts));
  }
  return outputs;
}

size_t CheckedMaxRows(const Sessions& sessions, size_t max_rows) {
  if (max_rows == 0) return 0;
  if (std::ranges::all_of(sessions.inputs(), &TensorSpec::optional)) {
    Invalid("max_batch_size is {}, but the model has no input", max_rows);
  }
  for (const TensorSpec& spec : sessions.inputs()) {
    if (spec.optional || spec.any_rank || (!spec.shape.empty() && spec.shape[0] < 0)) continue;
    Invalid("max_batch_size is {}, but the first dimension of input '{}' is not variable: {}",
            max_rows, spec.name, ShapeText(spec.shape));
  }
  return max_rows;
}

scheduling::Policy PolicyOf(const OnnxOptions& options, bool merge) {
  scheduling::Policy policy{.batching = options.batching};
  if (!merge || options.batching.max_batch_size == 0) policy.max_cost = 1;
  scheduling::Check(policy);
  return policy;
}

// A configuration may fix a size that the graph leaves open, and the other way about.
std::vector<TensorSpec> Narrowed(std::vector<TensorSpec> specs, std::span<const TensorSpec> given) {
  for (const TensorSpec& other : given) {
    TensorSpec& spec = specs[IndexOf(specs, other.name, "input")];
    if (spec.any_rank) spec.shape = other.shape;
    for (size_t i = 0; i < spec.shape.size(); ++i) {
      if (spec.shape[i] < 0) spec.shape[i] = other.shape.at(i);
    }
  }
  return specs;
}

std::vector<std::vector<scheduling::Worker>> OneGroup(const Sessions& sessions,
                                                      const Padding& padding,
                                                      const BatchedModel::Serving& serving) {
  std::vector<std::vector<scheduling::Worker>> groups(1);
  for (const Core& core : sessions.cores()) {
    groups[0].push_back(
        {std::make_unique<Instance>(sessions, groups[0].size(), padding, serving), core});
  }
  return groups;
}

}  // namespace

BatchedModel::BatchedModel(std::unique_ptr<const Sessions> sessions, const OnnxOptions& options,
                           Serving serving)
    : sessions_(std::move(sessions)),
      max_rows_(CheckedMaxRows(*sessions_, options.batching.max_batch_size)),
      serving_(std::move(serving)),
      padding_(*sessions_, options.padding_mask),
      required_inputs_(std::ranges::count(sessions_->inputs(), false, &TensorSpec::optional)),
      batcher_(PolicyOf(options, serving_.merge), OneGroup(*sessions_, padding_, serving_)) {
  if (max_rows_ > 0) {
    rows_ = CheckRowsApart(*sessions_, Narrowed(sessions_->inputs(), serving_.inputs), padding_,
                           max_rows_);
    if (std::ranges::all_of(rows_.doubts, &std::string::empty) &&
        std::ranges::count(rows_.ignores_padding, false) == 0) {
      rows_ = {};
    }
  }
  if (!options.warm_up) return;
  constexpr size_t kWarmRows = 16;
  constexpr int64_t kWarmLength = 16;
  try {
    // The larger first, so that the arena grows once.
    const auto most_rows = static_cast<int64_t>(std::clamp<size_t>(max_rows_, 1, kWarmRows));
    for (const int64_t rows : {most_rows, int64_t{1}}) {
      sessions_->WarmUp(SampleInputs(sessions_->inputs(), rows, kWarmLength, kWarmLength));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): zeros need not suit every model.
  }
}

std::vector<std::string> BatchedModel::Warnings(std::span<const std::string> outputs) const {
  std::vector<std::string> warnings = sessions_->Warnings();
  if (rows_.doubts.empty()) return warnings;
  for (const size_t i : sessions_->OutputIndices(outputs)) {
    const std::string& name = sessions_->outputs()[i].name;
    if (!rows_.doubts[i].empty()) {
      warnings.push_back(
          Formatted("output '{}' {}, so each request for it runs alone", name, rows_.doubts[i]));
    } else if (!rows_.ignores_padding[i]) {
      warnings.push_back(
          Formatted("output '{}' changes with padding, so no request for it is padded", name));
    }
  }
  return warnings;
}

void BatchedModel::Submit(OnnxRequest request, CallContext context,
                          scheduling::QueueOptions queueing, Done done) {
  std::shared_ptr<Call> call;
  try {
    CheckInputs(sessions_->inputs(), request.inputs);
    call = std::make_shared<Call>(Quota::Share(split_outputs_), std::move(request.inputs),
                                  sessions_->OutputIndices(request.outputs));
    if (max_rows_ > 0) {
      std::ranges::sort(call->inputs, {}, &Tensor::name);
      call->rows = RowsOf(call->inputs);
      call->length = padding_.LengthOf(call->inputs);
      // The check was made without optional inputs.
      if (call->inputs.size() > required_inputs_) call->fills = max_rows_;
      for (size_t i = 0; !rows_.doubts.empty() && i < call->outputs.size(); ++i) {
        if (!rows_.doubts[call->outputs[i]].empty()) call->fills = max_rows_;
        if (!rows_.ignores_padding[call->outputs[i]]) call->length = 0;
      }
    }
  } catch (...) {
    return done({{}, CurrentError()}, {});
  }
  auto finish = [call, done = std::move(done)](std::optional<Error> error) {
    OnnxOutcome outcome{{}, std::move(error)};
    try {
      if (!outcome.error) outcome.outputs = JoinParts(call->results);
    } catch (...) {
      outcome.error = CurrentError();
    }
    done(std::move(outcome), call->phases);
  };
  batcher_.Submit({InParts(*call, padding_, std::max<size_t>(max_rows_, 1)), std::move(context),
                   std::move(finish), call->rows, std::move(queueing)});
}

}  // namespace xiyi::onnx

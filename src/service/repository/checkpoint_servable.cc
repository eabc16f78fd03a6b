#include <algorithm>

#include "base/json_string.h"
#include "base/text/unicode.h"
#include "models/hub/language_model.h"
#include "runtime/generation/local_generator.h"
#include "service/repository/backends.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/tensors.h"
#include "service/translation.h"
#include "translation/engine.h"

namespace xiyi::kserve {
namespace {

using inference::ModelConfig;
using Ids = std::vector<int32_t>;

constexpr std::string_view kInputIds = "input_ids";
constexpr std::string_view kAttentionMask = "attention_mask";
constexpr std::string_view kOutputIds = "output_ids";

// Returns its rank: [length], [rows, length] or [rows, 1, length].
template <typename Configured>
int CompleteIds(Configured& tensor, bool batches) {
  if (tensor.data_type() == inference::TYPE_INVALID) tensor.set_data_type(inference::TYPE_INT64);
  if (tensor.data_type() != inference::TYPE_INT64 && tensor.name() != kAttentionMask) {
    Invalid("'{}' must have data_type TYPE_INT64", tensor.name());
  }
  if (tensor.has_reshape()) Invalid("reshape is not supported for a checkpoint");
  if (tensor.dims().empty()) {
    tensor.add_dims(-1);
    if (!batches) tensor.add_dims(-1);
  }
  const int rank = tensor.dims_size() + (batches ? 1 : 0);
  const bool free = tensor.name() != kOutputIds ||
                    std::ranges::all_of(tensor.dims(), [](int64_t size) { return size == -1; });
  if (rank > 3 || !free) Invalid("'{}' must have dims [-1] or [-1, -1]", tensor.name());
  return rank;
}

void CompleteIdTensors(ModelConfig& config) {
  const bool batches = config.max_batch_size() > 0;
  if (config.input().empty()) config.add_input()->set_name(kInputIds);
  if (config.output().empty()) config.add_output()->set_name(kOutputIds);
  int ids_rank = 0;
  bool has_mask = false;
  for (inference::ModelInput& input : *config.mutable_input()) {
    if (input.name() == kInputIds && ids_rank == 0) {
      input.set_optional(false);
      ids_rank = CompleteIds(input, batches);
    } else if (input.name() == kAttentionMask && !std::exchange(has_mask, true)) {
      input.set_optional(true);
      CompleteIds(input, batches);
    } else {
      Invalid("a checkpoint takes {} and {}, once each, and no input '{}'", kInputIds,
              kAttentionMask, input.name());
    }
  }
  if (ids_rank == 0) Invalid("the input '{}' is not in the configuration", kInputIds);
  if (config.output_size() > 1 || config.output(0).name() != kOutputIds) {
    Invalid("a checkpoint's only output is '{}'", kOutputIds);
  }
  if (CompleteIds(*config.mutable_output(0), batches) == 1 && ids_rank > 1) {
    Invalid("'{}' has rows, so '{}' needs dims [-1, -1]", kInputIds, kOutputIds);
  }
}

// Fills in what is left out, and checks the rest.
void CompleteForCheckpoint(ModelConfig& config) {
  constexpr int kDefaultBatchSize = 16;
  CompleteOwnPlatform(config);
  if (config.max_batch_size() == 0 && config.input().empty() && config.output().empty()) {
    config.set_max_batch_size(kDefaultBatchSize);
  }
  if (!OptionsOf(config).cuda_devices.empty()) {
    Invalid(
        "a checkpoint runs only on the CPU, so its instance_group must be KIND_CPU; to translate "
        "on a GPU, use --upstream");
  }
  CompleteIdTensors(config);
}

// `defaults`, with what a complete configuration says in their place.
TranslatorConfig TranslatorConfigOf(const ModelConfig& config, TranslatorConfig defaults) {
  defaults.upstream.clear();
  defaults.device = TranslatorConfig().device;
  if (config.max_batch_size() > 0) defaults.max_streams = config.max_batch_size();
  defaults.batch_tokens = std::max(defaults.batch_tokens, 2 * defaults.max_streams);
  if (const size_t threads = OptionsOf(config).threads; threads > 0) defaults.threads = threads;
  const auto generation = config.parameters().find("generation");
  if (generation != config.parameters().end()) {
    defaults.generation = generation->second.string_value();
  }
  return defaults;
}

// For each of the mask's places, whether it is set.
std::vector<bool> ReadMask(const Tensor& mask, const Tensor& ids) {
  if (mask.shape != ids.shape) {
    Invalid("'{}' has shape {}, but '{}' has {}", mask.name, ShapeText(mask.shape), ids.name,
            ShapeText(ids.shape));
  }
  std::vector<bool> set;
  WithNumberType(mask, "a mask", [&]<typename T>(T) {
    // A client's BOOL may be any byte.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const auto* values = static_cast<const Stored*>(mask.data);
    const size_t count = mask.bytes / sizeof(T);
    set.assign(values, values + count);
  });
  return set;
}

size_t TrailingZeros(const Ids& row) {
  return std::find_if(row.rbegin(), row.rend(), [](int32_t id) { return id != 0; }) - row.rbegin();
}

// Whether no text can follow: it ends with a special token, or in a whole prompt with the line that
// opens the assistant's turn.
bool IsClosed(std::span<const int32_t> ids, bool whole_prompt,
              const generation::LocalGenerator& generator) {
  size_t text = ids.size();
  while (text > 0 && !generator.Decode(ids.subspan(text - 1, 1)).empty()) --text;
  if (text == 0) return false;
  const std::string rest = generator.Decode(ids.subspan(text));
  return rest.empty() || (whole_prompt && rest.ends_with('\n'));
}

// For rows without a mask. Id 0 pads, but in most vocabularies it is also text, such as "!".
void RemovePadding(std::vector<Ids>& rows, bool whole_prompts,
                   const generation::LocalGenerator& generator) {
  const std::string zero = generator.Decode(Ids{0});
  // The longest rows need no padding.
  const size_t fewest = TrailingZeros(*std::ranges::min_element(rows, {}, TrailingZeros));
  for (size_t i = 0; i < rows.size(); ++i) {
    Ids& row = rows[i];
    const size_t zeros = TrailingZeros(row);
    if (zeros == 0) continue;
    const std::span before = std::span(row).first(row.size() - zeros);
    if (zero.empty() || IsClosed(before, whole_prompts, generator)) {
      row.resize(before.size());
    } else if (zeros > fewest || generator.CountTokens(generator.Decode(Ids(zeros))) != zeros) {
      Invalid("row {} of '{}' ends with id 0, which may be padding or the text {}; send '{}'", i,
              kInputIds, JsonString(zero), kAttentionMask);
    }
  }
}

// Each row's ids, without padding.
std::vector<Ids> ReadRows(const InferRequest& request, size_t most_rows,
                          const generation::LocalGenerator& generator) {
  const std::span<const Tensor> inputs = request.inputs;
  const Tensor& ids = *std::ranges::find(inputs, kInputIds, &Tensor::name);
  const auto mask = std::ranges::find(inputs, kAttentionMask, &Tensor::name);
  const bool masked = mask != inputs.end();
  const size_t count = ids.shape.size() > 1 ? ids.shape[0] : 1;
  const size_t length = ids.shape.back();
  if (count == 0 || count > most_rows) {
    Invalid("'{}' has {} rows, but must have 1 to {} (max_batch_size)", ids.name, count, most_rows);
  }
  if (ids.shape.size() == 3 && ids.shape[1] != 1) {
    Invalid("'{}' of rank 3 must have shape [rows,1,length]", ids.name);
  }
  const std::vector<bool> kept = masked ? ReadMask(*mask, ids) : std::vector<bool>();
  const auto* values = ids.Values<int64_t>();
  std::vector<Ids> rows(count);
  for (size_t row = 0; row < count; ++row) {
    for (size_t at = row * length; at < (row + 1) * length; ++at) {
      if (masked && !kept[at]) continue;
      if (values[at] < 0 || values[at] > INT32_MAX) {
        Invalid("row {} of '{}' has the id {}, which is no token", row, ids.name, values[at]);
      }
      rows[row].push_back(static_cast<int32_t>(values[at]));
    }
  }
  if (!masked) RemovePadding(rows, !request.parameters.Text("target_lang"), generator);
  for (size_t row = 0; row < count; ++row) {
    if (rows[row].empty()) Invalid("row {} of '{}' is all padding", row, ids.name);
  }
  return rows;
}

Tensor PaddedRows(const std::vector<Ids>& rows, size_t rank) {
  const size_t length = std::ranges::max(rows, {}, &Ids::size).size();
  std::vector<int64_t> values(rows.size() * length);
  for (size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(rows[row], values.data() + row * length);
  }
  Shape shape(rank, 1);
  shape.front() = std::ssize(rows);
  shape.back() = static_cast<int64_t>(length);
  return Tensor::Own(std::string(kOutputIds), std::move(values), std::move(shape));
}

class CheckpointServable final : public Servable {
 public:
  CheckpointServable(const ModelVersion& source, const ConfigPointer& completed,
                     const TranslatorConfig& translator,
                     std::unique_ptr<generation::LocalGenerator> generator)
      : Servable(completed, source.number, source.statistics),
        max_rows_(translator.max_streams),
        queue_(config().dynamic_batching().default_queue_policy().max_queue_size(), source),
        generator_(*generator),
        engine_(translator, std::move(generator)) {
    generation::WarmUp(generator_);
  }

  // No batch ever waits to fill.
  void Flush() override {}

 private:
  // A request, from its arrival to its answer. It waits until its first text.
  struct Inference {
    void LeaveQueue() {
      if (left_queue.exchange(true)) return;
      started = Clock::now();
      place.Leave();
    }

    std::vector<generation::Request> streams;  // One for each row.
    std::vector<Ids> replies;
    RequestQueue::Place place;
    std::atomic<bool> left_queue = false;
    std::atomic<bool> failed = false;  // It stops the other rows.
    Clock::time_point arrived = Clock::now();
    Clock::time_point started;
  };

  // A mask need not be in the configuration, and may then have any type.
  void CheckInputs(std::span<const Tensor> given) const override {
    std::vector<TensorSpec> specs = inputs();
    const auto mask = std::ranges::find(given, kAttentionMask, &Tensor::name);
    if (mask != given.end() && specs.size() == 1) {
      specs.push_back({mask->name, mask->type, specs[0].shape});
    }
    onnx::CheckInputs(specs, given);
  }

  generation::Request RequestFor(Ids ids, const Parameters& parameters) const {
    const std::optional<std::string> target = parameters.Text("target_lang");
    if (!target) {
      const size_t max_tokens = generation::DefaultMaxTokens(ids.size());
      return {.ids = std::move(ids), .max_tokens = max_tokens};
    }
    const std::string source = generator_.Decode(ids);
    if (text::Trim(source).empty()) Invalid("a row of '{}' holds no text", kInputIds);
    return engine_.RequestFor(
        source, {.target = *target, .source = parameters.Text("source_lang").value_or("")});
  }

  void Start(InferRequest request, const Done& done) override {
    if (request.outputs.size() > 1 || request.outputs[0].classes > 0) {
      Invalid("'{}' can be asked for only once, and not as a classification", kOutputIds);
    }
    const std::optional<size_t> max_tokens = request.parameters.Count("max_tokens");
    if (max_tokens && *max_tokens == 0) Invalid("the parameter 'max_tokens' must be above 0");
    request.context.priority =
        static_cast<int64_t>(std::min<uint64_t>(LevelOf(request.parameters), INT64_MAX));
    const auto call = std::make_shared<Inference>();
    for (Ids& ids : ReadRows(request, max_rows_, generator_)) {
      generation::Request& stream =
          call->streams.emplace_back(RequestFor(std::move(ids), request.parameters));
      stream.max_tokens = max_tokens.value_or(stream.max_tokens);
      stream.context = request.context;
    }
    call->replies.resize(call->streams.size());
    queue_.Enter(request.context.client, call->place);
    rows_.Run({.context = std::move(request.context),
               .items = call->streams.size(),
               .width = max_rows_,
               .start = std::bind_front(&CheckpointServable::StartRow, this, call),
               .done = std::bind_front(&CheckpointServable::Conclude, this, call, done)});
  }

  void StartRow(const std::shared_ptr<Inference>& call, size_t row,
                const service::Admission::Finish& finish) {
    call->streams[row].on_text = [call](std::string_view) {
      call->LeaveQueue();
      return !call->failed;
    };
    generator_.Submit(std::move(call->streams[row]), [call, row, finish](generation::Reply reply) {
      call->replies[row] = std::move(reply.ids);
      if (!reply.error) return finish(std::nullopt);
      call->failed = true;
      finish(Error(reply.error->code(), Formatted("row {}: {}", row, reply.error->what())));
    });
  }

  void Conclude(const std::shared_ptr<Inference>& call, const Done& done,
                std::optional<Error> error) {
    const bool ran = call->left_queue;
    call->LeaveQueue();
    const Clock::time_point now = Clock::now();
    if (error) {
      statistics()->CountFailure(*error, ran, now - call->arrived);
      return done({{}, std::move(error)});
    }
    const size_t rows = call->replies.size();
    const Phases phases{.infer = now - call->started};
    statistics()->CountBatch(rows, phases);
    statistics()->CountSuccess(rows, now - call->arrived, call->started - call->arrived, phases);
    done({{PaddedRows(call->replies, outputs()[0].shape.size())}});
  }

  const size_t max_rows_;
  RequestQueue queue_;
  generation::LocalGenerator& generator_;  // The engine's.
  translation::Engine engine_;
  // Runs the rows of what the queue has accepted, so it has no limit. Last, so that requests end
  // before the engine.
  service::Admission rows_{{SIZE_MAX / 4, 0}, {}};
};

}  // namespace

std::unique_ptr<Servable> LoadCheckpointServable(const ModelVersion& version) {
  const auto config = std::make_shared<ModelConfig>(version.config);
  CompleteForCheckpoint(*config);
  TranslatorConfig translator = TranslatorConfigOf(*config, version.defaults.checkpoints);
  translator.model = version.folder.Checkpoint(version.number);
  if (const std::string& named = config->default_model_filename(); hub::IsGguf(named)) {
    translator.model =
        fs::absolute(version.folder.File(fs::path(std::to_string(version.number)) / named));
  }
  service::Check(translator);
  return std::make_unique<CheckpointServable>(
      version, config, translator, std::make_unique<generation::LocalGenerator>(translator));
}

}  // namespace xiyi::kserve

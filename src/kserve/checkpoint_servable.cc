#include "kserve/checkpoint_servable.h"

#include <algorithm>

#include "base/json_string.h"
#include "base/quota.h"
#include "generation/local_generator.h"
#include "kserve/checkpoint_config.h"
#include "kserve/generating.h"
#include "kserve/model_config.pb.h"
#include "kserve/raw_tensor.h"
#include "onnx/tensors.h"
#include "text/unicode.h"
#include "translation/engine.h"

namespace xiyi::kserve {
namespace {

using Ids = std::vector<int32_t>;

// For each of the mask's places, whether it is set.
std::vector<bool> ReadMask(const Tensor& mask, const Tensor& ids) {
  if (mask.shape != ids.shape) {
    Refuse(400, "'{}' has shape {}, but '{}' has {}", mask.name, onnx::ShapeText(mask.shape),
           ids.name, onnx::ShapeText(ids.shape));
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
      Refuse(400, "row {} of '{}' ends with id 0, which may be padding or the text {}; send '{}'",
             i, kInputIds, JsonString(zero), kAttentionMask);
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
    Refuse(400, "'{}' has {} rows, but must have 1 to {} (max_batch_size)", ids.name, count,
           most_rows);
  }
  if (ids.shape.size() == 3 && ids.shape[1] != 1) {
    Refuse(400, "'{}' of rank 3 must have shape [rows,1,length]", ids.name);
  }
  const std::vector<bool> kept = masked ? ReadMask(*mask, ids) : std::vector<bool>();
  const auto* values = ids.Values<int64_t>();
  std::vector<Ids> rows(count);
  for (size_t row = 0; row < count; ++row) {
    for (size_t at = row * length; at < (row + 1) * length; ++at) {
      if (masked && !kept[at]) continue;
      if (values[at] < 0 || values[at] > INT32_MAX) {
        Refuse(400, "row {} of '{}' has the id {}, which is no token", row, ids.name, values[at]);
      }
      rows[row].push_back(static_cast<int32_t>(values[at]));
    }
  }
  if (!masked) RemovePadding(rows, !request.parameters.Text("target_lang"), generator);
  for (size_t row = 0; row < count; ++row) {
    if (rows[row].empty()) Refuse(400, "row {} of '{}' is all padding", row, ids.name);
  }
  return rows;
}

Tensor PaddedRows(const std::vector<Ids>& rows, size_t rank) {
  const size_t length = std::ranges::max(rows, {}, &Ids::size).size();
  std::vector<int64_t> values(rows.size() * length);
  for (size_t row = 0; row < rows.size(); ++row) {
    std::ranges::copy(rows[row], values.data() + row * length);
  }
  onnx::Shape shape(rank, 1);
  shape.front() = std::ssize(rows);
  shape.back() = static_cast<int64_t>(length);
  return Tensor::Own(std::string(kOutputIds), std::move(values), std::move(shape));
}

// One request's rows, each a stream of its own.
class Run {
 public:
  Run(size_t rows, size_t rank, std::shared_ptr<Statistics> statistics, Quota::Share unfinished,
      Servable::Done done)
      : rank_(rank),
        statistics_(std::move(statistics)),
        unfinished_(std::move(unfinished)),
        done_(std::move(done)),
        rows_(rows),
        open_rows_(rows) {}

  // Returns whether the row is still wanted.
  bool OnText() {
    const std::scoped_lock lock(mutex_);
    LeaveQueue();
    return !error_;
  }

  void OnReply(size_t row, generation::Reply reply) {
    std::unique_lock lock(mutex_);
    rows_[row] = std::move(reply.ids);
    if (reply.error && !error_) {
      error_ = Error(reply.error->code(), Formatted("row {}: {}", row, reply.error->what()));
    }
    if (--open_rows_ > 0) return;
    const bool ran = started_.has_value();
    LeaveQueue();
    lock.unlock();

    const Clock::time_point now = Clock::now();
    if (error_) {
      statistics_->CountFailure(*error_, ran, now - arrived_);
      done_({{}, error_});
    } else {
      const onnx::Phases phases{.infer = now - *started_};
      statistics_->CountBatch(rows_.size(), phases);
      statistics_->CountSuccess(rows_.size(), now - arrived_, *started_ - arrived_, phases);
      done_({{PaddedRows(rows_, rank_)}});
    }
    unfinished_.Release();
  }

 private:
  void LeaveQueue() {
    if (started_) return;
    started_ = Clock::now();
    --statistics_->pending;
  }

  const size_t rank_;
  const std::shared_ptr<Statistics> statistics_;
  Quota::Share unfinished_;
  const Servable::Done done_;
  const Clock::time_point arrived_ = Clock::now();
  std::mutex mutex_;
  std::optional<Clock::time_point> started_;
  std::vector<Ids> rows_;
  size_t open_rows_;
  std::optional<Error> error_;
};

class CheckpointServable final : public Servable {
 public:
  CheckpointServable(const ConfigPointer& completed, int64_t version,
                     std::shared_ptr<Statistics> counts, const TranslatorConfig& translator,
                     std::unique_ptr<generation::LocalGenerator> generator, size_t max_queue)
      : Servable(completed, version, std::move(counts)),
        max_rows_(translator.max_streams),
        max_queue_(max_queue),
        generator_(*generator),
        engine_(translator, std::move(generator)) {
    WarmUp(generator_);
  }

  ~CheckpointServable() override { unfinished_.AwaitUnused(); }

  // No batch ever waits to fill.
  void Hurry() override {}

 private:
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
      const size_t max_tokens = DefaultMaxTokens(ids.size());
      return {.ids = std::move(ids), .max_tokens = max_tokens};
    }
    const std::string source = generator_.Decode(ids);
    if (text::Trim(source).empty()) Refuse(400, "a row of '{}' holds no text", kInputIds);
    return engine_.RequestFor(
        source, {.target = *target, .source = parameters.Text("source_lang").value_or("")});
  }

  int PriorityOf(const Parameters& parameters) const {
    const inference::DynamicBatching& batching = config().dynamic_batching();
    uint64_t level = parameters.Count("priority").value_or(0);
    if (level == 0 || level > batching.priority_levels()) level = batching.default_priority_level();
    return static_cast<int>(std::min<uint64_t>(level, INT32_MAX));
  }

  void EnterQueue() {
    const size_t own_limit = config().dynamic_batching().default_queue_policy().max_queue_size();
    const size_t limit = own_limit > 0 ? own_limit : max_queue_;
    if (statistics()->pending++ < limit) return;
    --statistics()->pending;
    Fail(ErrorCode::kOverloaded, "Exceeds maximum queue size of {} ({})", limit,
         own_limit > 0 ? "max_queue_size" : "--max-queue");
  }

  void Start(InferRequest request, const Done& done) override {
    if (request.outputs.size() > 1 || request.outputs[0].classes > 0) {
      Refuse(400, "'{}' can be asked for only once, and not as a classification", kOutputIds);
    }
    const std::optional<size_t> max_tokens = request.parameters.Count("max_tokens");
    if (max_tokens && *max_tokens == 0) Refuse(400, "the parameter 'max_tokens' must be above 0");
    std::vector<generation::Request> streams;
    for (Ids& ids : ReadRows(request, max_rows_, generator_)) {
      generation::Request& stream =
          streams.emplace_back(RequestFor(std::move(ids), request.parameters));
      stream.max_tokens = max_tokens.value_or(stream.max_tokens);
      stream.priority = PriorityOf(request.parameters);
      stream.deadline = request.deadline;
      stream.cancelled = request.cancelled;
    }

    Quota::Share share(unfinished_);
    std::ignore = share.Grow(1);
    const auto run = std::make_shared<Run>(streams.size(), outputs()[0].shape.size(), statistics(),
                                           std::move(share), done);
    EnterQueue();
    for (size_t row = 0; row < streams.size(); ++row) {
      streams[row].on_text = [run](std::string_view) { return run->OnText(); };
      generator_.Submit(std::move(streams[row]), [run, row](generation::Reply reply) {
        run->OnReply(row, std::move(reply));
      });
    }
  }

  const size_t max_rows_;
  const size_t max_queue_;
  Quota unfinished_;
  generation::LocalGenerator& generator_;  // The engine's.
  translation::Engine engine_;
};

}  // namespace

bool HoldsCheckpoint(const ModelFolder& folder, int64_t version,
                     const inference::ModelConfig& config) {
  const fs::path own = std::to_string(version);
  const std::string& named = config.default_model_filename();
  return !fs::exists(folder.File(own / (named.empty() ? "model.onnx" : named))) &&
         fs::exists(folder.File(own / "config.json")) &&
         std::ranges::any_of(fs::directory_iterator(folder.File(own)), [](const auto& entry) {
           return entry.path().extension() == ".safetensors";
         });
}

std::shared_ptr<Servable> LoadCheckpointServable(const ModelFolder& folder, int64_t version,
                                                 const inference::ModelConfig& config,
                                                 const ModelDefaults& defaults,
                                                 std::shared_ptr<Statistics> statistics) {
  const auto began = Clock::now();
  const auto completed = std::make_shared<inference::ModelConfig>(config);
  CompleteForCheckpoint(*completed);
  const fs::path own = std::to_string(version);
  // The loader opens the files itself, so each is held against the fence here.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.File(own))) {
    std::ignore = folder.File(own / entry.path().filename());
  }
  TranslatorConfig translator = TranslatorConfigOf(*completed, defaults.checkpoints);
  translator.model = fs::absolute(folder.File(own));
  auto servable = std::make_shared<CheckpointServable>(
      completed, version, std::move(statistics), translator,
      std::make_unique<generation::LocalGenerator>(translator), defaults.max_queue);
  servable->statistics()->load_seconds =
      std::chrono::duration<double>(Clock::now() - began).count();
  return servable;
}

}  // namespace xiyi::kserve

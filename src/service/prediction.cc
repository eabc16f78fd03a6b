#include "service/prediction.h"

#include <algorithm>
#include <array>

#include "analysis/heads/engine.h"
#include "analysis/heads/tags.h"
#include "base/error.h"
#include "service/options.h"

namespace xiyi::service {
namespace {

namespace heads = analysis::heads;

heads::JobKind JobKindOf(PredictionJob job) {
  using enum heads::JobKind;
  return std::array{kClassify, kExtract, kEmbed, kRerank}[static_cast<size_t>(job)];
}

const Config& CheckedForOwnModel(Config& config) {
  CheckRanges(FieldsOf(config));
  if (!config.adapter.empty()) {
    Invalid("only the default model takes an adapter, and not a model with a head of its own");
  }
  if (!config.tasks.empty()) {
    Invalid("a model with a head of its own answers in its own labels, and takes no named tasks");
  }
  if (models::TakesTasks(config)) {
    Invalid(
        "{} has no labels or embeddings of its own: it takes a task, through an analyzer. Name "
        "a fine-tuned model or an embedder as the model",
        config.model.empty() || config.model == "default" ? "the default model" : config.model);
  }
  return config;
}

}  // namespace

struct PredictionService::State {
  // One call, from Submit to its end.
  struct Pending {
    CallContext context;
    std::function<void(Predictions)> done;
    Predictions predictions;
    Texts pairs;
    std::unique_ptr<const heads::Request> request{};
    std::atomic<size_t> started = 0;  // Texts, which start in order.
    std::atomic<size_t> state_bytes = 0;
  };

  State(Config& config, ServiceOptions chosen)
      : options(std::move(chosen)),
        engine(CheckedForOwnModel(config)),
        width(std::min(engine.workers().TextsToFill(kTokensOfAShortText, options.texts_at_once),
                       config.queue_capacity)),
        admission({config.queue_capacity, 0}, QueueIsFull(config.queue_capacity)) {}

  // Admission's destructor then waits for the calls that these two end.
  ~State() {
    admission.Close();
    engine.workers().batcher().Close();
  }

  heads::Request Prepare(PredictionJob job, PredictOptions given, std::string_view query) const {
    CheckRanges(FieldsOf(given));
    return engine.Prepare(JobKindOf(job), std::move(given), query);
  }

  static void CheckTexts(const Pending& call) {
    const size_t texts = call.predictions.texts.size();
    if (texts > kMaxTexts) {
      Fail(ErrorCode::kLimitExceeded, "there are {} texts; the limit is {}", texts, kMaxTexts);
    }
    if (call.pairs.size() == 0) return;
    if (call.predictions.job != PredictionJob::kClassify) Invalid("only classify takes pairs");
    if (call.pairs.size() != texts) {
      Invalid("there are {} texts, but {} second halves of pairs", texts, call.pairs.size());
    }
  }

  void Observe(const std::optional<Error>& error, Clock::duration time, size_t count) const {
    if (options.observer) options.observer({"", error, time, count});
  }

  // What a text's outcome means for the rest of its call.
  static std::optional<Error> Consequence(Pending& call, const Prediction& prediction) {
    if (prediction.error) return EndsCall(*prediction.error) ? prediction.error : std::nullopt;
    if (!call.request->options.token_states) return std::nullopt;
    const size_t bytes = prediction.embedding.size() * sizeof(float);
    if (call.state_bytes.fetch_add(bytes) + bytes <= kMaxStateBytes) return std::nullopt;
    return Error(ErrorCode::kLimitExceeded,
                 Formatted("the token states of one call may take {} bytes; send fewer texts",
                           kMaxStateBytes));
  }

  void StartText(const std::shared_ptr<Pending>& call, size_t index,
                 const Admission::Finish& finish) {
    Prediction& prediction = call->predictions.each[index];
    const auto record = [this, call, &prediction, finish, began = Clock::now()] {
      Observe(prediction.error, Clock::now() - began, 1);
      finish(Consequence(*call, prediction));
    };
    const std::optional<std::string_view> text = call->predictions.texts[index];
    ++call->started;
    if (!text) {
      prediction.error = NotAString();
      return record();
    }
    engine.Submit(*call->request,
                  {*text, call->pairs.size() > 0 ? call->pairs[index] : std::nullopt},
                  call->context, prediction, record);
  }

  void End(Pending& call, std::optional<Error> error) const {
    std::vector<Prediction>& each = call.predictions.each;
    if (error && error->code() == ErrorCode::kOverloaded) Observe(error, {}, each.size());
    for (size_t i = call.started; i < each.size(); ++i) each[i].error = error;
    call.predictions.error = std::move(error);
    std::exchange(call.done, nullptr)(std::move(call.predictions));
  }

  // A search query has about so many, with its special tokens.
  static constexpr size_t kTokensOfAShortText = 8;
  // A text's states can be thousands of times its size.
  static constexpr size_t kMaxStateBytes = size_t{1} << 30;

  const ServiceOptions options;
  heads::Engine engine;
  const size_t width;
  Admission admission;  // Last, so that calls end before what they use.
};

PredictionService::PredictionService(Config config, ServiceOptions options) try
    : state_(std::make_unique<State>(config, std::move(options))) {
} catch (...) {
  throw CurrentError();
}

PredictionService::~PredictionService() = default;

const ModelInfo& PredictionService::info() const { return state_->engine.model().info; }

void PredictionService::Validate(PredictionJob job, const PredictOptions& options,
                                 std::string_view query) const {
  state_->Prepare(job, options, query);
}

void PredictionService::Submit(PredictionCall call, std::function<void(Predictions)> done) {
  const size_t texts = call.texts.size();
  const auto pending = std::make_shared<State::Pending>(
      ContextOf(call.options, call.caller), std::move(done),
      Predictions{call.job, std::move(call.texts)}, std::move(call.pairs));
  try {
    pending->predictions.each.resize(texts);
    pending->request = std::make_unique<heads::Request>(
        state_->Prepare(call.job, std::move(call.options), call.query));
    State::CheckTexts(*pending);
  } catch (...) {
    return state_->End(*pending, CurrentError());
  }
  if (texts == 0) return state_->End(*pending, std::nullopt);
  State* state = state_.get();
  state->admission.Run(
      {pending->context, call.caller.when_full, texts, state->width, 0,
       std::bind_front(&State::StartText, state, pending),
       [state, pending](std::optional<Error> error) { state->End(*pending, std::move(error)); }});
}

Predictions PredictionService::Run(PredictionCall call) {
  if (state_->engine.workers().batcher().OnWorkerThread()) {
    Invalid("a callback must not wait for its own model; use Submit");
  }
  auto [done, future] = Promise<Predictions>();
  Submit(std::move(call), std::move(done));
  return future.get();
}

std::vector<text::Token> PredictionService::Tokenize(std::string_view text) const {
  return state_->engine.model().tokenizer.text->Encode(text);
}

// Straight on the engine, so that it counts in no metric of texts.
void PredictionService::WarmUp() {
  using enum heads::JobKind;
  heads::Engine& engine = state_->engine;
  const heads::Request request =
      engine.Prepare(info().kind == ModelKind::kEmbedder          ? kEmbed
                     : info().kind == ModelKind::kTokenClassifier ? kExtract
                                                                  : kClassify,
                     {});
  const CallContext context{Clock::now() + std::chrono::seconds(10)};
  std::vector<Prediction> predictions(engine.workers().batcher().workers());
  std::vector<std::future<bool>> ends;
  for (Prediction& prediction : predictions) {
    auto [done, future] = Promise<bool>();
    engine.Submit(request, {"你好, world"}, context, prediction, std::bind_front(done, true));
    ends.push_back(std::move(future));
  }
  for (const std::future<bool>& end : ends) end.wait();
}

void PredictionService::Flush() { state_->engine.workers().batcher().Flush(); }

bool PredictionService::Lost() const { return state_->engine.workers().batcher().Lost(); }

std::vector<std::string> PredictionService::Warnings() const {
  return state_->engine.workers().warnings();
}

Statistics PredictionService::GetStatistics() const {
  return state_->engine.workers().GetStatistics();
}

size_t PredictionService::queued_texts() const { return state_->admission.places_used(); }

size_t PredictionService::texts_at_once() const { return state_->width; }

size_t PredictionService::max_text_bytes() const { return state_->engine.limits().max_text_bytes; }

std::vector<std::string> EntityTypesOf(const ModelInfo& info) {
  std::vector<std::string> types;
  for (const heads::Tag& tag : heads::ReadTags(info.labels)) {
    if (!tag.type.empty() && std::ranges::count(types, tag.type) == 0) types.push_back(tag.type);
  }
  return types;
}

bool TakesTasks(const Config& config) try { return models::TakesTasks(config); } catch (...) {
  throw CurrentError();
}

}  // namespace xiyi::service

#include "analysis/engine.h"

#include <utility>

#include "analysis/jobs.h"
#include "analysis/query.h"
#include "analysis/rex/hint.h"
#include "base/error.h"

namespace xiyi::analysis {
namespace {

// What a request's labels add to its work, roughly, in bytes of text.
constexpr size_t kBytesOfAPrompt = 64;

void Measure(const std::vector<Label>& labels, size_t level, size_t& count, size_t& depth) {
  count += labels.size();
  if (!labels.empty()) depth = std::max(depth, level);
  for (const Label& label : labels) Measure(label.children, level + 1, count, depth);
}

Outcome Conclude(Query& query, std::optional<Error> error) {
  try {
    if (!error) {
      Outcome outcome{ResultsOf(query), std::nullopt};
      if (query.learner == nullptr) return outcome;
      outcome.answered_by = query.verdict.is_example ? Answerer::kExample : Answerer::kModel;
      outcome.nearest = std::move(query.verdict.nearest);
      return outcome;
    }
  } catch (...) {
    error = CurrentError();
  }
  return {{}, std::move(error)};
}

}  // namespace

Engine::Engine(const Config& config)
    : config_(config),
      devices_(config),
      model_(devices_.LoadModel(config)),
      workers_(config, devices_, EncodersOf(model_)) {}

models::Model Engine::WithAdapter(const std::string& path) const {
  Config config = config_;
  config.adapter = path;
  // Its owner expects calls only while the model loads, and it may refer to what has since ended.
  config.on_progress = nullptr;
  return devices_.LoadModel(config);
}

std::vector<text::Token> Engine::Tokenize(std::string_view text) const {
  if (const auto* rex = std::get_if<models::RexModel>(&model_.weights)) {
    return rex->tokenizer.Encode(text, rex::Literals(rex->special));
  }
  return std::get<models::AdaptedModel>(model_.weights).tokenizer.Encode(text);
}

void Engine::Validate(const Task& task, const Options& options) const {
  size_t count = 0;
  size_t depth = 0;
  Measure(task.labels(), 1, count, depth);
  if (count > config_.limits.max_labels) {
    Fail(ErrorCode::kLimitExceeded, "the task has {} labels; the limit is {} (limits.max_labels)",
         count, config_.limits.max_labels);
  }
  if (depth > config_.limits.max_depth) {
    Fail(ErrorCode::kLimitExceeded,
         "the task is {} levels deep; the limit is {} (limits.max_depth)", depth,
         config_.limits.max_depth);
  }
  quantities::ReadToday(options.today);
  if (options.rex_compatible && IsConversation(options)) {
    Invalid("a conversation cannot be answered in RexUniNLU's format");
  }
  if (const auto* rex = std::get_if<models::RexModel>(&model_.weights)) {
    // A marker in a text can make any task a classification, whose wordings are the longer.
    rex::CheckLabelLengths(*rex, task.labels(),
                           options.rex_compatible ? TaskKind::kClassify : task.kind());
  }
}

void Engine::Start(const models::Model& model, Query& query, const CallContext& context,
                   std::function<void(std::optional<Error>)> done) {
  workers_.Submit(IsConversation(query.options) ? conversation::Follow(model, query, memory_)
                                                : Analyse(model, query),
                  query.text.size() + kBytesOfAPrompt, context, std::move(done));
}

void Engine::Submit(const models::Model& model, std::string_view text, const Task& task,
                    const Options& options, const CallContext& context,
                    const std::function<void(Outcome)>& done, const learning::Learner* learner,
                    learning::SharedReading known) {
  try {
    const auto query = std::make_shared<Query>(text, task, options, config_, kernels());
    query->learner = learner;
    query->reading = std::move(known);
    Start(model, *query, context,
          [query, done](std::optional<Error> error) { done(Conclude(*query, std::move(error))); });
  } catch (...) {
    done({{}, CurrentError()});
  }
}

void Engine::SubmitReading(const models::Model& model, std::string_view text, const Task& task,
                           const CallContext& context, const std::function<void(Read)>& done) {
  try {
    const auto query = std::make_shared<Query>(text, task, Options(), config_, kernels());
    query->only_reads = true;
    Start(model, *query, context, [query, done](std::optional<Error> error) {
      done({std::move(query->reading), std::move(error)});
    });
  } catch (...) {
    done({{}, CurrentError()});
  }
}

}  // namespace xiyi::analysis

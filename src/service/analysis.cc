#include "service/analysis.h"

#include <algorithm>
#include <deque>

#include "analysis/conversation/conversation.h"
#include "analysis/engine.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "files/transcripts/turns.h"
#include "service/descriptions.h"
#include "service/executor.h"
#include "service/learners.h"
#include "service/named_tasks.h"
#include "service/options.h"
#include "service/second_opinion.h"
#include "service/suggestions.h"

namespace xiyi::service {
namespace {

using ModelPointer = std::shared_ptr<const models::Model>;

// The engine's model with other adapters, by the stamps of their files. An adapter stays loaded
// while a bound task holds it, or while it is among the last few that were loaded.
class Adapters {
 public:
  explicit Adapters(const analysis::Engine& engine) : engine_(engine) {}

  ModelPointer Get(const std::string& path) {
    constexpr size_t kKept = 16;
    if (path.empty()) return {std::shared_ptr<void>(), &engine_.model()};
    const std::string stamp = FileStamp(path);
    if (ModelPointer known = Find(stamp)) return known;
    const MutexLock loading(loading_);
    if (ModelPointer known = Find(stamp)) return known;
    ModelPointer model = std::make_shared<models::Model>(engine_.WithAdapter(path));
    const MutexLock lock(mutex_);
    std::erase_if(recent_, [&](const auto& entry) { return entry.first == path; });
    recent_.emplace_back(path, model);
    if (recent_.size() > kKept) recent_.pop_front();
    std::erase_if(loaded_, [](const auto& entry) { return entry.second.expired(); });
    loaded_[stamp] = model;
    return model;
  }

 private:
  ModelPointer Find(const std::string& stamp) {
    const MutexLock lock(mutex_);
    const auto found = loaded_.find(stamp);
    return found != loaded_.end() ? found->second.lock() : nullptr;
  }

  const analysis::Engine& engine_;
  Mutex loading_;  // Packing takes all the threads, so one adapter is loaded at a time.
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<const models::Model>> loaded_ XIYI_GUARDED_BY(mutex_);
  std::deque<std::pair<std::string, ModelPointer>> recent_ XIYI_GUARDED_BY(mutex_);
};

const Config& Checked(Config& config) {
  CheckRanges(FieldsOf(config));
  return config;
}

// Its owner expects calls only while the model loads, and they may refer to what has since ended.
Config ForLaterUse(Config config) {
  config.on_progress = nullptr;
  config.on_warning = nullptr;
  config.verify_cache = false;
  return config;
}

}  // namespace

struct AnalysisService::State {
  // One call, from Submit to its end.
  struct Pending {
    CallContext context;
    WhenFull when_full;
    std::function<void(Analyses)> done;
    Analyses analyses;
    bool keeps_readings;
    std::atomic<size_t> started = 0;  // Items, which start in order.
  };

  State(Config& config, ServiceOptions chosen)
      : options(std::move(chosen)),
        later(ForLaterUse(config)),
        opinions(Checked(config), engine, options.log),
        engine(config),
        learners(engine, config, options.on_progress),
        named(
            config.tasks, later,
            [this](const Task& task, const Options& given) {
              // Requests go first while a named task's examples are read again.
              BoundTask bound = Bind(task, given, {.priority = 1}, Quoting::kForbidden);
              bound.options.today = given.today;  // "now" is the day of each request.
              return bound;
            },
            options.log),
        admission({config.queue_capacity, 0}, QueueIsFull(config.queue_capacity)) {
    // A short text with its labels has about so many tokens.
    constexpr size_t kTokensOfAText = 32;
    width = std::min(engine.workers().TextsToFill(kTokensOfAText, options.texts_at_once),
                     config.queue_capacity);
    max_text_bytes = config.limits.max_text_bytes;
    // A cache that one use has filled must serve all later ones, without the download.
    if (!engine.model().built.empty() || config.verify_cache) PrepareTagger(config);
  }

  // Admission's destructor then waits for the calls that these two end.
  ~State() {
    closed = true;
    admission.Close();
    engine.batcher().Close();
    opinions.Close();
  }

  // All but its learner.
  BoundTask BindModel(const Task& task, const Options& given) {
    Options kept = given;
    kept.deadline = {};
    kept.cancelled = {};
    kept.priority = 0;
    kept.today = SettledDay(kept.today);
    CheckRanges(FieldsOf(kept));
    engine.Validate(task, kept);
    if (kept.nearest > 0 && kept.examples.empty()) Invalid("nearest needs examples");
    if (kept.rex_compatible && !kept.examples.empty()) {
      Invalid("examples cannot be used with RexUniNLU's format of answers");
    }
    opinions.Prepare(task, kept);
    const ModelPointer model = adapters.Get(kept.adapter);
    return {"", task, std::move(kept), model, model->version};
  }

  BoundTask Bind(const Task& task, const Options& given, const CallContext& context,
                 Quoting quoting = Quoting::kAllowed) {
    BoundTask bound = BindModel(task, given);
    if (given.examples.empty() || learners.Find(bound)) return bound;
    if (engine.batcher().OnWorkerThread()) Invalid("a callback must not wait for examples");
    learners.Fit(bound, context, quoting);
    return bound;
  }

  static void Overrule(Options& own, const Options& given) {
    if (!given.adapter.empty()) Invalid("the adapter cannot be changed for a named task");
    if (!given.examples.empty()) Invalid("the examples cannot be changed for a named task");
    // The examples are the owner's texts, which callers see only if the owner says so.
    if (given.nearest > own.nearest) {
      Invalid("nearest may be at most {}, as this named task sets it", own.nearest);
    }
    if (given.threshold) own.threshold = given.threshold;
    if (given.top > 0) own.top = given.top;
    if (given.nearest > 0) own.nearest = given.nearest;
    if (given.ask_below) own.ask_below = given.ask_below;
    if (!given.save_examples.empty()) own.save_examples = given.save_examples;
    own.mask_upstream |= given.mask_upstream;
    own.today = SettledDay(given.today.empty() ? own.today : given.today);
    own.conversation |= given.conversation;
    if (!given.speaker.empty() && given.speaker != own.speaker) {
      // They were read as the task's own speaker, or as whole transcripts.
      if (!own.examples.empty())
        Invalid("the speaker cannot be changed for a named task with examples");
      own.speaker = given.speaker;
    }
    CheckRanges(FieldsOf(own));
  }

  // Without a context these two do nothing slow, and return none if they would have to.
  std::vector<BoundTask> BindOwn(const TaskSpec& spec, const Options& given,
                                 const CallContext* context) {
    const std::shared_ptr<const Compiled> compiled = named.CompileOwn(spec, context != nullptr);
    if (!compiled || (context == nullptr && !given.adapter.empty())) return {};
    CheckSharedOptions(given, compiled->questions.size());
    std::vector<BoundTask> tasks;
    for (const auto& [name, task] : compiled->questions) {
      BoundTask& bound = tasks.emplace_back(context != nullptr ? Bind(task, given, *context)
                                                               : BindModel(task, given));
      if (context == nullptr && !given.examples.empty() && !learners.Find(bound)) return {};
      bound.question = name;
      bound.reading = compiled->reading;
    }
    return tasks;
  }

  std::vector<BoundTask> BindSpec(const TaskSpec& spec, const Options& given,
                                  const CallContext* context) {
    std::vector<BoundTask> tasks = named.Find(spec);
    // A file for the answers is read when it is bound.
    if (context == nullptr && !given.save_examples.empty()) return {};
    for (BoundTask& task : tasks) {
      Overrule(task.options, given);
      given.save_examples.empty() ? opinions.Check(task.options)
                                  : opinions.Prepare(task.task, task.options);
    }
    const auto is_wanted = [&](const BoundTask& task) {
      return spec.kind == TaskKind::kExtract || task.task.kind() == spec.kind;
    };
    if (tasks.empty()) tasks = BindOwn(spec, given, context);
    const bool listed = spec.form == TaskSpec::Form::kNames;
    if (!tasks.empty() &&
        !(listed ? std::ranges::all_of(tasks, is_wanted) : std::ranges::any_of(tasks, is_wanted))) {
      Invalid("this task is an extraction; use extract, not classify");
    }
    return tasks;
  }

  void Observe(std::string_view task, const std::optional<Error>& error, Clock::duration time,
               size_t count = 1) const {
    if (options.observer) options.observer({task, error, time, count});
  }

  // Compiling holds a place in the queue, and is skipped if the caller has left by its turn.
  void CompileAndStart(const std::shared_ptr<Pending>& call, TaskSpec spec, Options given) {
    // Reading a description is about so many times slower than reading JSON.
    constexpr size_t kCostOfAByte = 1024;
    const size_t cost =
        spec.text.size() * (spec.form == TaskSpec::Form::kSchema ? 16 : kCostOfAByte);
    Executor* threads = given.examples.empty() ? &executor : &fitters;
    const auto work = [this, call, spec = std::move(spec),
                       given = std::move(given)]() -> std::optional<Error> {
      if (closed) return ModelClosed();
      try {
        call->context.Check();
        call->analyses.tasks = BindSpec(spec, given, &call->context);
        return std::nullopt;
      } catch (...) {
        return CurrentError();
      }
    };
    admission.Run({.context = call->context,
                   .when_full = call->when_full,
                   .start =
                       [threads, cost, work](size_t /*item*/, const Admission::Finish& finish) {
                         threads->Post(cost, [work, finish] { finish(work()); });
                       },
                   .done =
                       [this, call](std::optional<Error> error) {
                         error ? End(*call, std::move(error)) : Start(call, true);
                       }});
  }

  void Start(const std::shared_ptr<Pending>& call, bool from_spec) {
    const size_t items = call->analyses.texts.size() * call->analyses.tasks.size();
    if (from_spec && items > kMaxItems) {
      return End(*call, Error(ErrorCode::kLimitExceeded,
                              Formatted("texts times tasks are more than {}", kMaxItems)));
    }
    if (items == 0) return End(*call, std::nullopt);
    call->analyses.outcomes.resize(items);
    for (BoundTask& task : call->analyses.tasks) {
      if (call->keeps_readings) task.readings_seed = learners.readings().SeedOf(task);
    }
    admission.Run({call->context, call->when_full, items, width, 0,
                   std::bind_front(&State::StartItem, this, call),
                   std::bind_front(&State::Confirm, this, call)});
  }

  void StartItem(const std::shared_ptr<Pending>& call, size_t item,
                 const Admission::Finish& finish) {
    const Analyses& analyses = call->analyses;
    const BoundTask& task = analyses.tasks[item % analyses.tasks.size()];
    const auto record = [this, call, item, &task, finish, began = Clock::now()](Outcome outcome) {
      Observe(task.entry, outcome.error, Clock::now() - began);
      const std::optional<Error> fatal =
          outcome.error && EndsCall(*outcome.error) ? outcome.error : std::nullopt;
      call->analyses.outcomes[item] = std::move(outcome);
      finish(fatal);
    };
    const std::optional<std::string_view> text = analyses.texts[item / analyses.tasks.size()];
    ++call->started;
    if (!text) return record({{}, NotAString()});
    const auto analyse = [this, call, &task, words = *text](const Options& chosen,
                                                            const SecondOpinion::Record& done) {
      // A list of turns is a conversation, whatever else its call holds.
      std::optional<Options> of_turns;
      if (transcripts::HasAppendedTurns(words)) of_turns.emplace(chosen).conversation = true;
      if (call->keeps_readings && Readings::AreMadeFor(task) && !of_turns &&
          !analysis::IsConversation(chosen)) {
        return learners.readings().Submit(
            words, task, call->context, [this, call, &task, words, chosen, done](auto read) {
              if (read.error) return done({{}, std::move(read.error)});
              engine.Submit(*task.model, words, task.task, chosen, call->context, done,
                            task.learner.get(), std::move(read.reading));
            });
      }
      engine.Submit(*task.model, words, task.task, of_turns ? *of_turns : chosen, call->context,
                    done, task.learner.get(),
                    task.learner ? learners.readings().Recall(words, task.readings_seed) : nullptr);
    };
    task.options.ask_below ? SecondOpinion::Screen(*text, task, analyse, record)
                           : analyse(task.options, record);
  }

  void Confirm(const std::shared_ptr<Pending>& call, std::optional<Error> error) {
    opinions.Confirm(call->analyses, call->context, call->when_full, std::move(error),
                     [this, call](std::optional<Error> ended) { End(*call, std::move(ended)); });
  }

  void End(Pending& call, std::optional<Error> error) const {
    Analyses& analyses = call.analyses;
    if (error && error->code() == ErrorCode::kOverloaded) {
      if (analyses.tasks.empty()) Observe("", error, {}, analyses.texts.size());
      for (const BoundTask& task : analyses.tasks)
        Observe(task.entry, error, {}, analyses.texts.size());
    }
    for (size_t i = call.started; i < analyses.outcomes.size(); ++i)
      analyses.outcomes[i].error = error;
    analyses.error = std::move(error);
    std::exchange(call.done, nullptr)(std::move(analyses));
  }

  const ServiceOptions options;
  const Config later;
  SecondOpinion opinions;
  analysis::Engine engine;
  Adapters adapters{engine};
  Learners learners;
  service::NamedTasks named;
  size_t width = 0;
  size_t max_text_bytes = 0;
  std::atomic<bool> closed = false;  // Specs that wait to be compiled are then skipped.
  Executor executor{2};
  // These mostly wait for the model, so there are enough that a few long fits hold up no other.
  Executor fitters{16};
  Admission admission;  // Last, so that calls end before what they use.
};

std::vector<Outcome> JoinedOutcomes(const Analyses& analyses) {
  std::vector<Outcome> joined(analyses.outcomes.empty() ? 0 : analyses.texts.size());
  for (size_t text = 0; text < joined.size(); ++text) {
    std::vector<ExtractionResult>& results = joined[text].results;
    for (size_t task = 0; task < analyses.tasks.size(); ++task) {
      const Outcome& outcome = analyses.Of(text, task);
      if (outcome.error) {
        joined[text] = outcome;
        break;
      }
      const int question = static_cast<int>(results.size());
      ExtractionResult& root = results.emplace_back();
      root.type = analyses.tasks[task].title();
      root.confidence = 1;
      root.end_pos = analyses.texts[text]->size();
      root.end_char = text::CountCodePoints(*analyses.texts[text]);
      for (const ExtractionResult& result : outcome.results) {
        results.emplace_back(result).parent =
            result.parent == ExtractionResult::kNoParent ? question : question + 1 + result.parent;
      }
      if (joined[text].unconfirmed.empty()) joined[text].unconfirmed = outcome.unconfirmed;
    }
  }
  return joined;
}

AnalysisService::AnalysisService(Config config, ServiceOptions options) try
    : state_(std::make_unique<State>(config, std::move(options))) {
} catch (...) {
  throw CurrentError();
}

AnalysisService::~AnalysisService() = default;

BoundTask AnalysisService::Bind(const Task& task, const Options& options) const {
  return state_->Bind(task, options, ContextOf(options, {}));
}

std::vector<BoundTask> AnalysisService::Bind(const TaskSpec& spec, const Options& options) const {
  const CallContext context = ContextOf(options, {});
  return state_->BindSpec(spec, options, &context);
}

void AnalysisService::Submit(AnalysisCall call, std::function<void(Analyses)> done) {
  const auto pending = std::make_shared<State::Pending>(
      ContextOf(call.options, call.caller), call.caller.when_full, std::move(done),
      Analyses{std::move(call.texts)}, call.keeps_readings);
  std::vector<BoundTask>& tasks = pending->analyses.tasks;
  TaskSpec* spec = std::get_if<TaskSpec>(&call.task);
  try {
    if (auto* one = std::get_if<BoundTask>(&call.task)) tasks.push_back(std::move(*one));
    if (auto* all = std::get_if<std::vector<BoundTask>>(&call.task)) tasks = std::move(*all);
    if (spec != nullptr) tasks = state_->BindSpec(*spec, call.options, nullptr);
  } catch (...) {
    return state_->End(*pending, CurrentError());
  }
  if (!tasks.empty()) return state_->Start(pending, spec != nullptr);
  state_->CompileAndStart(pending, std::move(*spec), std::move(call.options));
}

Analyses AnalysisService::Run(AnalysisCall call) {
  if (state_->engine.batcher().OnWorkerThread() || state_->opinions.OnOwnThread()) {
    Invalid("a callback must not wait for its own analyzer; use Submit");
  }
  auto [done, future] = Promise<Analyses>();
  Submit(std::move(call), std::move(done));
  return future.get();
}

Suggestions AnalysisService::Suggest(std::span<const std::string> texts, const BoundTask& task,
                                     size_t count) {
  return SuggestTexts(texts, task, count, state_->learners.readings());
}

Readings& AnalysisService::readings() { return state_->learners.readings(); }

std::vector<text::Token> AnalysisService::Tokenize(std::string_view text) const {
  return state_->engine.Tokenize(text);
}

std::vector<BoundTask> AnalysisService::NamedTasks() const { return state_->named.All(); }

void AnalysisService::ReloadTasks() { state_->named.ReloadSoon(); }

// Straight on the engine, so that it counts in no metric of texts.
void AnalysisService::WarmUp() {
  analysis::Engine& engine = state_->engine;
  const CallContext context{Clock::now() + std::chrono::seconds(10)};
  for (const char* description : {"提取人名", "判断属于哪一类：问候、告别"}) {
    const Task task = Task::FromDescription(description);
    std::vector<std::future<Outcome>> outcomes;
    while (outcomes.size() < engine.batcher().workers()) {
      auto [done, future] = Promise<Outcome>();
      engine.Submit(engine.model(), "你好，世界", task, {}, context, done);
      outcomes.push_back(std::move(future));
    }
    for (const std::future<Outcome>& outcome : outcomes) outcome.wait();
  }
}

void AnalysisService::Flush() { state_->engine.batcher().Flush(); }

bool AnalysisService::Lost() const { return state_->engine.batcher().Lost(); }

std::vector<std::string> AnalysisService::Warnings() const {
  std::vector<std::string> warnings = state_->engine.workers().warnings();
  if (std::string failure = state_->named.failure(); !failure.empty())
    warnings.push_back(std::move(failure));
  std::ranges::copy(state_->learners.Faults(), std::back_inserter(warnings));
  std::ranges::copy(SavingFailures(), std::back_inserter(warnings));
  return warnings;
}

std::vector<std::string> AnalysisService::SavingFailures() const {
  return state_->opinions.SavingFailures();
}

Statistics AnalysisService::GetStatistics() const {
  return state_->engine.workers().GetStatistics();
}

size_t AnalysisService::queued_texts() const { return state_->admission.places_used(); }

size_t AnalysisService::texts_at_once() const { return state_->width; }

size_t AnalysisService::max_text_bytes() const { return state_->max_text_bytes; }

}  // namespace xiyi::service

#include "server/analysis_service.h"

#include <algorithm>
#include <span>

#include "analysis/result_tree.h"
#include "base/json_string.h"
#include "kserve/failure.h"
#include "server/metrics.h"

namespace xiyi::server {
namespace {

using Form = TaskSource::Form;
using kserve::Refuse;
using scheduling::Clock;

// Enough of one request's short texts to fill a batch.
constexpr size_t kTextsAtOnce = 16;

bool EndsRequest(const Error& error) {
  return error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kDeadlineExceeded;
}

[[noreturn]] void RefuseName(std::string_view name) {
  Refuse(404,
         "there is no task \"{}\"; /v1/tasks lists them, and a description says what to do, as in "
         "\"提取人名\"",
         name);
}

}  // namespace

// Each of one request's texts with each of its tasks: its items.
class AnalysisService::Run : public std::enable_shared_from_this<Run> {
 public:
  Run(AnalysisService& service, AnalysisCall call, Options options, Done done)
      : service_(service),
        call_(std::move(call)),
        options_(std::move(options)),
        done_(std::move(done)) {}

  const TaskSource& source() const { return call_.source; }

  void Start(std::vector<BoundTask> tasks) {
    tasks_ = std::move(tasks);
    for (const BoundTask& task : tasks_) service_.engine_.Validate(task.task, OptionsFor(task));
    const size_t items = call_.texts.size() * tasks_.size();
    if (items > kMaxTexts) {
      Fail(ErrorCode::kLimitExceeded, "texts times tasks are more than {}", kMaxTexts);
    }
    open_places_ = std::clamp<size_t>(items, 1, std::min(kTextsAtOnce, service_.places_.limit()));
    std::vector<std::string> names(tasks_.size());
    std::ranges::transform(tasks_, names.begin(), &BoundTask::name);
    places_.emplace(service_.TakePlaces(open_places_, names, call_.texts.size()));
    answers_.resize(items);
    Refill(open_places_);
  }

 private:
  Options OptionsFor(const BoundTask& task) const {
    Options options = options_;
    options.threshold = call_.source.threshold ? call_.source.threshold : task.threshold;
    options.top = call_.source.top.value_or(task.top);
    options.priority = call_.priority;
    return options;
  }

  // Whoever finds no other caller at work does the work of all who come meanwhile. So it needs no
  // lock, and items that fail at once do not recurse.
  void Refill(size_t places) {
    if (owed_.fetch_add(places) > 0) return;
    do {
      if (next_ < answers_.size() && !ended_) {
        StartItem(next_++);
      } else if (--open_places_ == 0) {
        Finish();
      }
    } while (--owed_ > 0);
  }

  void StartItem(size_t item) {
    const std::optional<std::string>& text = call_.texts[item / tasks_.size()];
    const BoundTask& task = tasks_[item % tasks_.size()];
    const auto done = [self = shared_from_this(), item, began = Clock::now()](Outcome outcome) {
      self->Record(item, std::move(outcome), Clock::now() - began);
      self->Refill(1);
    };
    if (!text) return done({{}, Error(ErrorCode::kInvalidArgument, "the text is not a string")});
    service_.engine_.Submit(*task.model, *text, task.task, OptionsFor(task), done);
  }

  void Record(size_t item, Outcome outcome, Clock::duration time) {
    const BoundTask& task = tasks_[item % tasks_.size()];
    service_.metrics_.CountTexts(task.name, outcome.error);
    if (!outcome.error) {
      service_.metrics_.TimeText(task.name, time);
      answers_[item] =
          R"("results":)" + ToJsonLine(analysis::ResultTree(outcome.results, task.task));
    } else if (EndsRequest(*outcome.error) || (call_.has_text && tasks_.size() == 1)) {
      if (!ended_.exchange(true)) error_ = std::move(outcome.error);
    } else {
      answers_[item] = R"("error":)" + JsonString(outcome.error->what());
    }
  }

  std::string Row(size_t index) const {
    const std::optional<std::string>& text = call_.texts[index];
    const std::string* answer = &answers_[index * tasks_.size()];
    std::string row = "{";
    if (call_.has_text && !call_.id.empty()) row += R"("id":)" + call_.id + ",";
    if (text) row += R"("text":)" + JsonString(*text) + ",";
    if (!text || call_.source.form != Form::kNames) return row + *answer + "}";
    row += R"("tasks":{)";
    for (const BoundTask& task : tasks_) {
      row += Formatted(R"({}:{{{},"model_version":"{}"}},)", JsonString(task.name), *answer++,
                       task.model->version);
    }
    row.back() = '}';
    return row + "}";
  }

  void Finish() {
    Analysis analysis{{}, tasks_[0].model->version, std::move(error_)};
    for (size_t i = 0; i < call_.texts.size() && !analysis.error; ++i) {
      analysis.rows.push_back(Row(i));
    }
    // First, so that a client which sends its next request at once finds room.
    places_.reset();
    done_(std::move(analysis));
  }

  AnalysisService& service_;
  const AnalysisCall call_;
  std::vector<BoundTask> tasks_;
  const Options options_;
  const Done done_;
  std::optional<Quota::Share> places_;

  std::vector<std::string> answers_;
  std::atomic<bool> ended_ = false;
  std::optional<Error> error_;
  // Places that have become free, and that Refill has yet to use or close.
  std::atomic<size_t> owed_ = 0;
  size_t open_places_ = 0;
  size_t next_ = 0;
};

AnalysisService::AnalysisService(const Config& config, const std::string& tasks_file,
                                 Metrics& metrics)
    : metrics_(metrics),
      places_(config.queue_capacity),
      engine_(config),
      named_tasks_(tasks_file, engine_) {
  // Brings the weights into memory, and compiles the description reader's patterns.
  const std::vector<std::string_view> texts(engine_.GetStatistics().workers, "你好，世界");
  Options options;
  options.deadline = Clock::now() + std::chrono::seconds(10);
  for (const char* description : {"提取人名", "判断属于哪一类：问候、告别"}) {
    engine_.Run(texts, Task::FromDescription(description), options);
  }
}

AnalysisService::~AnalysisService() {
  compilers_.Finish();
  places_.AwaitUnused();
}

Quota::Share AnalysisService::TakePlaces(size_t count, const std::vector<std::string>& tasks,
                                         size_t texts) {
  Quota::Share places(places_);
  if (places.Grow(count)) return places;
  const Error full(ErrorCode::kOverloaded,
                   Formatted("the queue of {} texts is full (--max-queue)", places_.limit()));
  for (const std::string& task : tasks) metrics_.CountTexts(task, full, texts);
  throw Error(full);
}

// None if the source is not by name.
std::vector<BoundTask> AnalysisService::Named(const TaskSource& source) const {
  const bool by_name = source.form == Form::kDescription && named_tasks_.WasName(source.text);
  if (source.form != Form::kNames && !by_name) return {};
  if (source.multi) Refuse(400, "multi cannot be changed for a named task");
  if (!by_name && source.names.empty()) Refuse(400, "tasks is empty");
  const std::shared_ptr<const NamedTasks::Set> named = named_tasks_.Current();
  std::vector<BoundTask> tasks;
  for (const std::string& name : by_name ? std::span(&source.text, 1) : std::span(source.names)) {
    if (!named->contains(name)) RefuseName(name);
    if (std::ranges::count(tasks, name, &BoundTask::name) == 0) tasks.push_back(named->at(name));
  }
  return tasks;
}

// A long description takes most of a second to compile, so that is not for the caller's thread.
void AnalysisService::WithTasks(const TaskSource& source, TaskKind kind, size_t texts,
                                const Done& on_failure,
                                std::function<void(std::vector<BoundTask>)> next) {
  constexpr size_t kMostKept = 256;
  constexpr size_t kLongestKept = 64 << 10;
  if (std::vector<BoundTask> named = Named(source); !named.empty()) return next(std::move(named));
  const auto bound = [this](const Task& task) {
    return std::vector<BoundTask>{{"", task, std::nullopt, 0, named_tasks_.default_model()}};
  };
  const std::string key = Formatted("{} {} {} {}", static_cast<int>(source.form),
                                    static_cast<int>(kind), source.multi, source.text);
  std::unique_lock lock(compiled_mutex_);
  const auto known = compiled_.find(key);
  const std::optional<Task> compiled =
      known != compiled_.end() ? std::optional(known->second) : std::nullopt;
  lock.unlock();
  if (compiled) return next(bound(*compiled));
  if (source.form == Form::kDescription && named_tasks_.SeemsName(source.text)) {
    RefuseName(source.text);
  }

  compilers_.Post([=, this, next = std::move(next),
                   place = std::make_shared<Quota::Share>(TakePlaces(1, {""}, texts))] {
    try {
      const Task task = source.Compile(kind);
      if (key.size() <= kLongestKept) {
        const std::scoped_lock keeping(compiled_mutex_);
        // A service uses few tasks, so a full cache simply starts again.
        if (compiled_.size() >= kMostKept) compiled_.clear();
        compiled_.emplace(key, task);
      }
      place->Release();
      next(bound(task));
    } catch (...) {
      place->Release();
      on_failure({{}, "", CurrentError()});
    }
  });
}

void AnalysisService::Submit(AnalysisCall call, TaskKind kind, Options options, const Done& done) {
  if (!call.has_text && !call.has_texts) Refuse(400, "give text or texts");
  const size_t texts = call.texts.size();
  const auto run = std::make_shared<Run>(*this, std::move(call), std::move(options), done);
  WithTasks(run->source(), kind, texts, done, [run, kind](std::vector<BoundTask> tasks) {
    for (const BoundTask& task : tasks) {
      if (kind == TaskKind::kExtract || task.task.kind() == kind) continue;
      Refuse(400, "this task is an extraction; send it to /v1/extract");
    }
    run->Start(std::move(tasks));
  });
}

void AnalysisService::Explain(const TaskSource& source, const Done& done) {
  if (source.form == Form::kNames) Refuse(400, "give one of task, schema and labels");
  WithTasks(source, TaskKind::kExtract, 0, done, [done](const std::vector<BoundTask>& tasks) {
    done({{tasks[0].task.ToJson()}, tasks[0].model->version, std::nullopt});
  });
}

std::string AnalysisService::ListTasks() const {
  const std::shared_ptr<const NamedTasks::Set> named = named_tasks_.Current();
  std::string items;
  for (const auto& [name, task] : *named) {
    items += Formatted(R"({}{{"name":{},"task":{},"threshold":{},"top":{},"model_version":"{}"}})",
                       items.empty() ? "" : ",", JsonString(name), task.task.ToJson(),
                       task.threshold ? Formatted("{}", *task.threshold) : "null",
                       task.top > 0 ? std::to_string(task.top) : "null", task.model->version);
  }
  return R"({"tasks":[)" + items + "]}";
}

}  // namespace xiyi::server

#include "service/tasks.h"

#include <pthread.h>

#include <unordered_map>

#include "analysis/task/limits.h"
#include "analysis/task/questions.h"
#include "base/error.h"
#include "base/json.h"
#include "base/mutex.h"
#include "service/descriptions.h"

namespace xiyi::service {
namespace {

using Form = TaskSpec::Form;
using SharedCompiled = std::shared_ptr<const Compiled>;

class TaskCache {
 public:
  // A child of fork starts with a new one, since another thread may have held this one's lock.
  static TaskCache& OfProcess() {
    static TaskCache* cache = new TaskCache;
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { cache = new TaskCache; });
    return *cache;
  }

  SharedCompiled Find(const std::string& key) {
    const MutexLock lock(mutex_);
    const auto found = tasks_.find(key);
    return found != tasks_.end() ? found->second : nullptr;
  }

  // A service uses few tasks, so a full cache simply starts again.
  void Add(const std::string& key, const SharedCompiled& task) {
    constexpr size_t kMostTasks = 256;
    constexpr size_t kMostBytes = 16 << 20;
    const MutexLock lock(mutex_);
    if (tasks_.size() >= kMostTasks || bytes_ >= kMostBytes) {
      tasks_.clear();
      bytes_ = 0;
    }
    if (tasks_.emplace(key, task).second) bytes_ += key.size();
  }

 private:
  Mutex mutex_;
  std::unordered_map<std::string, SharedCompiled> tasks_ XIYI_GUARDED_BY(mutex_);
  size_t bytes_ XIYI_GUARDED_BY(mutex_) = 0;
};

std::string KeyOf(const TaskSpec& spec) {
  return Formatted("{} {} {} {}", static_cast<int>(spec.form), static_cast<int>(spec.kind),
                   spec.multi, spec.text);
}

Task CompileExact(const TaskSpec& spec) {
  switch (spec.form) {
    case Form::kClassList:
      return Task::FromClassList(spec.text, spec.multi);
    case Form::kClassArray:
      return WithPrefix(
          "labels", [&] { return Task::FromSchema(spec.text, TaskKind::kClassify, spec.multi); });
    case Form::kSchema:
      return Task::FromSchema(spec.text, spec.multi ? TaskKind::kClassify : spec.kind, spec.multi);
    default:
      Invalid("give one of task, schema and labels");
  }
}

Compiled CompileDescription(const TaskSpec& spec, const Config& config) try {
  std::vector<Question> questions = ReadDescription(spec.text, config);
  for (auto& [name, task] : questions) {
    if (spec.multi) task = Task::FromLabels(task.labels(), task.kind(), true);
  }
  const auto reading = std::make_shared<const std::string>(task::ReadingOf(questions));
  return {std::move(questions), reading};
} catch (const Error& error) {
  if (error.code() != ErrorCode::kInvalidArgument) throw;
  return {.questions = {}, .refusal = error};
}

[[noreturn]] void RefuseSeveral(std::span<const Question> questions) {
  Invalid("this takes one question, and the task has {}: {}", questions.size(),
          task::ReadingOf(questions));
}

}  // namespace

void TaskSpec::Choose(Form chosen, std::string chosen_text) {
  if (form != Form::kNone) Invalid("give only one of task, schema, labels and tasks");
  form = chosen;
  text = std::move(chosen_text);
}

bool TaskSpec::ReadMember(std::string_view key, std::string_view json) {
  constexpr size_t kMostNames = 100;
  // JSON may spend six bytes on each of the task's.
  constexpr size_t kMostBytes = 6 * task::kMaxSchemaBytes;
  if (key != "task" && key != "schema" && key != "labels" && key != "tasks" && key != "multi") {
    return false;
  }
  task::CheckSize(key, json, kMostBytes);
  if ((key == "schema" && !json.starts_with('"')) || (key == "labels" && json.starts_with('['))) {
    Choose(key == "schema" ? Form::kSchema : Form::kClassArray, std::string(json));
    return true;
  }
  const Json value = ParseJson(json, key, ErrorCode::kInvalidArgument);
  if (key == "multi") {
    if (!value.is_boolean()) Invalid("multi must be true or false");
    multi = value;
  } else if (key == "tasks") {
    if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) {
      Invalid("tasks must be an array of names");
    }
    if (value.size() > kMostNames) {
      Fail(ErrorCode::kLimitExceeded, "there are more than {} tasks", kMostNames);
    }
    Choose(Form::kNames);
    names = value;
  } else {
    if (!value.is_string())
      Invalid("{} must be {}", key, key == "task" ? "a string" : "an array or a string");
    Choose(key == "task"     ? Form::kDescription
           : key == "schema" ? Form::kSchema
                             : Form::kClassList,
           value);
  }
  return true;
}

const Task& Compiled::OnlyTask() const {
  if (questions.size() > 1) RefuseSeveral(questions);
  return questions[0].task;
}

SharedCompiled FindCompiled(const TaskSpec& spec) {
  if (spec.compiled) return std::make_shared<Compiled>(std::vector{Question{"", *spec.compiled}});
  SharedCompiled known = TaskCache::OfProcess().Find(KeyOf(spec));
  if (known && known->refusal) throw Error(*known->refusal);
  return known;
}

SharedCompiled Compile(const TaskSpec& spec, const Config& config) {
  if (SharedCompiled known = FindCompiled(spec)) return known;
  SharedCompiled compiled;
  if (spec.form == Form::kDescription) {
    compiled = std::make_shared<Compiled>(CompileDescription(spec, config));
  } else {
    // Apart from the braces: if it threw within them, GCC would destroy a string out of its scope.
    Task task = CompileExact(spec);
    compiled = std::make_shared<Compiled>(std::vector{Question{"", std::move(task)}});
  }
  TaskCache::OfProcess().Add(KeyOf(spec), compiled);
  if (compiled->refusal) throw Error(*compiled->refusal);
  return compiled;
}

void CheckSharedOptions(const Options& options, size_t questions) {
  if (questions > 1 && (!options.examples.empty() || !options.save_examples.empty())) {
    Invalid("examples are for one question, and the description has {}; make each a named task",
            questions);
  }
}

BoundTask OnlyTask(std::vector<BoundTask> tasks) {
  if (tasks.size() > 1) RefuseSeveral(QuestionsOf(tasks));
  return std::move(tasks[0]);
}

std::vector<Question> QuestionsOf(std::span<const BoundTask> tasks) {
  std::vector<Question> questions;
  questions.reserve(tasks.size());
  for (const BoundTask& task : tasks) questions.push_back({task.title(), task.task});
  return questions;
}

OrderedJson SchemaOf(std::span<const Question> questions) { return task::SchemaOf(questions); }

}  // namespace xiyi::service

// These are here, and not with the rest of Task, since they may need a model.
namespace xiyi {

std::vector<Question> ReadQuestions(std::string_view description) {
  return service::Compile({service::Form::kDescription, std::string(description)})->questions;
}

Task Task::FromDescription(std::string_view description) {
  return service::Compiled{ReadQuestions(description)}.OnlyTask();
}

}  // namespace xiyi

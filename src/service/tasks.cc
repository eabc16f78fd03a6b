#include "service/tasks.h"

#include <pthread.h>

#include <unordered_map>

#include "analysis/task/limits.h"
#include "base/error.h"
#include "base/json.h"
#include "base/mutex.h"

namespace xiyi::service {
namespace {

using Form = TaskSpec::Form;

class TaskCache {
 public:
  // A child of fork starts with a new one, since another thread may have held this one's lock.
  static TaskCache& OfProcess() {
    static TaskCache* cache = new TaskCache;
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { cache = new TaskCache; });
    return *cache;
  }

  std::optional<Task> Find(const std::string& key) {
    const MutexLock lock(mutex_);
    const auto found = tasks_.find(key);
    return found != tasks_.end() ? std::optional(found->second) : std::nullopt;
  }

  // A service uses few tasks, so a full cache simply starts again.
  void Add(const std::string& key, const Task& task) {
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
  std::unordered_map<std::string, Task> tasks_ XIYI_GUARDED_BY(mutex_);
  size_t bytes_ XIYI_GUARDED_BY(mutex_) = 0;
};

std::string KeyOf(const TaskSpec& spec) {
  return Formatted("{} {} {} {}", static_cast<int>(spec.form), static_cast<int>(spec.kind),
                   spec.multi, spec.text);
}

Task CompileAfresh(const TaskSpec& spec) {
  switch (spec.form) {
    case Form::kClassList:
      return Task::FromClassList(spec.text, spec.multi);
    case Form::kClassArray:
      return WithPrefix(
          "labels", [&] { return Task::FromSchema(spec.text, TaskKind::kClassify, spec.multi); });
    case Form::kSchema:
      return Task::FromSchema(spec.text, spec.multi ? TaskKind::kClassify : spec.kind, spec.multi);
    case Form::kDescription: {
      const Task task = Task::FromDescription(spec.text);
      return spec.multi ? Task::FromLabels(task.labels(), task.kind(), true) : task;
    }
    default:
      Invalid("give one of task, schema and labels");
  }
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

std::optional<Task> FindCompiled(const TaskSpec& spec) {
  return spec.compiled ? spec.compiled : TaskCache::OfProcess().Find(KeyOf(spec));
}

Task Compile(const TaskSpec& spec) {
  if (std::optional<Task> known = FindCompiled(spec)) return std::move(*known);
  Task task = CompileAfresh(spec);
  TaskCache::OfProcess().Add(KeyOf(spec), task);
  return task;
}

}  // namespace xiyi::service

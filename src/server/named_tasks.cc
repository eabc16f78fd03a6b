#include "server/named_tasks.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_stamp.h"
#include "server/analysis_call.h"
#include "server/task_name.h"

namespace xiyi::server {
namespace {

// The compiler's and the engine's own messages quote the task.
Task CompileForLog(const TaskSource& source, const analysis::Engine& engine) try {
  Task task = source.Compile(TaskKind::kExtract);
  engine.Validate(task, {});
  return task;
} catch (const Error& error) {
  if (source.form == TaskSource::Form::kNone) throw;
  Fail(error.code(), "it {}; `xiyi extract`, given that task, says why",
       error.code() == ErrorCode::kLimitExceeded ? "is past a limit" : "cannot be understood");
}

}  // namespace

NamedTasks::NamedTasks(std::string path, const analysis::Engine& engine)
    : path_(std::move(path)),
      engine_(engine),
      default_model_(std::shared_ptr<void>(), &engine.model()) {
  Reload();
}

std::shared_ptr<const NamedTasks::Set> NamedTasks::Current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

bool NamedTasks::WasName(std::string_view task) const {
  const std::scoped_lock lock(mutex_);
  return names_ever_.contains(task);
}

bool NamedTasks::SeemsName(std::string_view task) const {
  return !path_.empty() && ReadsAsName(task);
}

bool NamedTasks::Poll(bool asked) {
  using Steady = std::chrono::steady_clock;
  constexpr Steady::duration kFirstPause = std::chrono::milliseconds(200);
  constexpr Steady::duration kLongestPause = std::chrono::seconds(4);
  const bool retry = !asked && !Stale();
  if (retry && (failure_.empty() || Steady::now() < retry_at_)) return false;
  try {
    Reload();
  } catch (const std::exception& error) {
    pause_ = retry ? std::min(2 * pause_, kLongestPause) : kFirstPause;
    retry_at_ = Steady::now() + pause_;
    if (std::exchange(failure_, error.what()) == error.what() && retry) return false;
    throw;
  }
  failure_.clear();
  return true;
}

bool NamedTasks::Stale() const {
  return std::ranges::any_of(stamps_,
                             [](const auto& seen) { return FileStamp(seen.first) != seen.second; });
}

// Before the file is read, so that a change meanwhile is not missed.
std::string NamedTasks::Watch(const fs::path& file) { return stamps_[file] = FileStamp(file); }

void NamedTasks::Reload() try {
  constexpr size_t kMaxFileBytes = 16 << 20;
  if (path_.empty()) return;
  stamps_.clear();
  Watch(path_);
  const auto tasks = std::make_shared<Set>();
  Adapters adapters;
  for (const auto& [name, entry] : ReadTaskEntries(ReadFile(path_, kMaxFileBytes))) {
    try {
      if (name.empty()) Fail(ErrorCode::kInvalidArgument, "it needs a name");
      BoundTask bound{name, CompileForLog(entry.source, engine_), entry.source.threshold,
                      entry.source.top.value_or(0), default_model_};
      Options options;
      options.threshold = bound.threshold;
      engine_.Validate(bound.task, options);
      if (!entry.adapter.empty()) {
        const fs::path file = path_.parent_path() / entry.adapter;
        const std::string stamp = Watch(file);
        std::shared_ptr<const models::Model>& model = adapters[stamp];
        if (!model && adapters_.contains(stamp)) model = adapters_[stamp];
        if (!model) model = std::make_shared<models::Model>(engine_.WithAdapter(file));
        bound.model = model;
      }
      tasks->emplace(name, std::move(bound));
    } catch (const Error& error) {
      Fail(error.code(), "task \"{}\": {}", name, error.what());
    }
  }
  adapters_ = std::move(adapters);
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, task] : *tasks) names_ever_.insert(name);
  current_ = tasks;
} catch (const Error& error) {
  Fail(ErrorCode::kInvalidArgument, "{}: {}", path_.string(), error.what());
}

}  // namespace xiyi::server

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>

#include "base/call_context.h"
#include "base/file.h"
#include "base/mutex.h"
#include "service/tasks.h"

namespace xiyi::service {

struct TaskEntry {
  std::string name;  // Each question of a description that has several is NAME/QUESTION.
  Task task;
  Options options;
};

// Reads the file once, in its own order, with no model but that of descriptions. Its errors may
// quote the tasks.
std::vector<TaskEntry> ReadNamedTasks(const fs::path& path, const Config& config);

// The tasks of a file, which is read again when it, an adapter or a file of examples changes. The
// old tasks serve until the new ones are loaded, and go on serving if those cannot be. No message
// about the file quotes a task's words, since a server logs them. Safe from any thread.
class NamedTasks {
 public:
  using Bind = std::function<BoundTask(const Task&, const Options&)>;
  using Log = std::function<void(const std::string& line)>;

  // An empty path means none. `config` must outlive this. Throws if the file cannot be used.
  NamedTasks(fs::path path, const Config& config, Bind bind, Log log);
  ~NamedTasks();

  // The tasks that `spec` names, or none if it is a task of its own. Throws kNotFound for a name
  // that is unknown, and for a description that was a name or is one ASCII word.
  std::vector<BoundTask> Find(const TaskSpec& spec) const;
  // As service::Compile, which `may_wait` allows, or else FindCompiled. Throws kNotFound for a
  // description that is more likely a mistyped name, such as 工单分类.
  std::shared_ptr<const Compiled> CompileOwn(const TaskSpec& spec, bool may_wait) const;
  std::vector<BoundTask> All() const;

  void ReloadSoon();
  // Why the last reload failed, or nothing.
  std::string failure() const;

 private:
  void Watch();
  bool Changed() const;
  void Reload();

  const fs::path path_;
  const Config& config_;
  const Bind bind_;
  const Log log_;
  std::map<fs::path, std::string> stamps_;  // Of the files last read. Only Reload's caller uses it.
  // The same goes for these. Files that answers are saved in change all the time, so a change of
  // theirs waits until `calm_until_`.
  std::set<fs::path> saved_in_;
  Clock::time_point calm_until_;

  mutable Mutex mutex_;
  ConditionVariable wake_;
  // A description of several questions has them all under its name, and each under NAME/QUESTION.
  std::map<std::string, std::vector<BoundTask>, std::less<>> tasks_ XIYI_GUARDED_BY(mutex_);
  std::set<std::string, std::less<>> names_ever_ XIYI_GUARDED_BY(mutex_);
  std::string failure_ XIYI_GUARDED_BY(mutex_);
  bool asked_ XIYI_GUARDED_BY(mutex_) = false;
  bool stopping_ XIYI_GUARDED_BY(mutex_) = false;
  std::jthread watcher_;
};

}  // namespace xiyi::service

#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "analysis/engine.h"

namespace xiyi::server {

// A task with all that it runs with.
struct BoundTask {
  std::string name;  // Empty unless it is from the file.
  Task task;
  std::optional<float> threshold;
  size_t top = 0;
  std::shared_ptr<const models::Model> model;
};

// The tasks of a file, which may change while they are in use.
class NamedTasks {
 public:
  using Set = std::map<std::string, BoundTask, std::less<>>;

  // An empty path means none. Throws if the file cannot be used.
  NamedTasks(std::string path, const analysis::Engine& engine);

  // Safe from any thread.
  std::shared_ptr<const Set> Current() const;
  // The engine's own.
  const std::shared_ptr<const models::Model>& default_model() const { return default_model_; }

  // Both are safe from any thread. Whether a task has had this name since the start.
  bool WasName(std::string_view task) const;
  // Whether a request's `task` is to be taken for a name, even one that was never known.
  bool SeemsName(std::string_view task) const;

  // One caller at a time. Reloads if it is `asked` to, if the file or an adapter has changed, or
  // now and then after a failure, whose cause may pass. Returns whether there are new tasks. If it
  // throws they stay as they were; a retry throws only for a new cause. No message quotes a task.
  bool Poll(bool asked);

 private:
  // By the stamp of their file.
  using Adapters = std::map<std::string, std::shared_ptr<const models::Model>>;

  bool Stale() const;
  void Reload();
  std::string Watch(const fs::path& file);

  const fs::path path_;
  const analysis::Engine& engine_;
  const std::shared_ptr<const models::Model> default_model_;
  std::map<fs::path, std::string> stamps_;
  Adapters adapters_;
  std::string failure_;  // Of the last reload.
  std::chrono::steady_clock::duration pause_{};
  std::chrono::steady_clock::time_point retry_at_;
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> names_ever_;
  std::shared_ptr<const Set> current_ = std::make_shared<Set>();
};

}  // namespace xiyi::server

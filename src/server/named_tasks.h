#pragma once

#include <map>
#include <memory>
#include <mutex>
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

  // One caller at a time. Whether the file, or an adapter that it names, has changed since Reload.
  bool Stale() const;
  // If it throws, the tasks stay as they were.
  void Reload();

 private:
  // By the stamp of their file.
  using Adapters = std::map<std::string, std::shared_ptr<const models::Model>>;

  std::string Watch(const fs::path& file);

  const fs::path path_;
  const analysis::Engine& engine_;
  const std::shared_ptr<const models::Model> default_model_;
  std::map<fs::path, std::string> stamps_;
  Adapters adapters_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Set> current_ = std::make_shared<Set>();
};

}  // namespace xiyi::server

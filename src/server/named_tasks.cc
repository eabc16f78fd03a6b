#include "server/named_tasks.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_stamp.h"
#include "server/analysis_call.h"

namespace xiyi::server {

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
      BoundTask bound{name, entry.source.Compile(TaskKind::kExtract), entry.source.threshold,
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
  current_ = tasks;
} catch (const Error& error) {
  Fail(ErrorCode::kInvalidArgument, "{}: {}", path_.string(), error.what());
}

}  // namespace xiyi::server

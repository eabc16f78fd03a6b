#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/lender.h"
#include "base/mutex.h"
#include "service/repository/predictor_servable.h"
#include "service/repository/servable.h"
#include "xiyi/translator_config.h"

namespace xiyi::kserve {

// One model's folder in a repository.
class ModelFolder {
 public:
  // With a `fence`, no file is handed out that lies outside it, through a link either.
  ModelFolder(fs::path path, std::optional<fs::path> fence)
      : path_(std::move(path)), fence_(std::move(fence)) {}

  // Throws if `relative` is absolute or climbs.
  fs::path File(const fs::path& relative) const;
  // A version's folder, for a loader that opens the files itself. Throws if any lies outside the
  // fence.
  fs::path Checkpoint(int64_t version) const;
  std::set<int64_t> Versions() const;
  // Changes when any file does.
  std::string Stamp() const;

 private:
  fs::path path_;
  std::optional<fs::path> fence_;
};

// As Triton has them: digits, without a leading zero.
std::optional<int64_t> ParseVersion(std::string_view text);

// What a repository's models have in common.
struct ModelDefaults {
  // Waiting requests of one model, unless its queue policy says otherwise.
  size_t max_queue = 512;
  std::string cache_dir;
  TranslatorConfig checkpoints;
  PredictorHost predictors;
};

enum class ControlMode { kNone, kPoll, kExplicit };

struct RepositoryOptions {
  std::string folder;  // Empty if there are only built-in models.
  ControlMode mode = ControlMode::kNone;
  // For kExplicit. "*" is all.
  std::vector<std::string> load_at_start;
  bool exit_on_error = true;
  bool strict_readiness = true;
  ModelDefaults defaults;
};

// The models that are served, by name and version. Safe from any thread. Look-ups never wait for a
// change; a change returns when the versions that it replaced have finished their requests.
class Repository {
 public:
  using Log = std::function<void(std::string_view line)>;
  // Hold one only for a moment, and never in its own callback.
  using Model = std::shared_ptr<Servable>;

  // A line of the index. One that was never loaded has only a name.
  struct Listing {
    std::string name;
    std::optional<int64_t> version{};
    std::string_view state{};
    std::string reason{};
  };

  // Loads what is to be served from the start. `built_in` models have no folder, and stay.
  Repository(RepositoryOptions options, const std::vector<Model>& built_in, Log log);

  // An empty version means the highest. Throws if it is not served.
  Model Find(std::string_view name, std::string_view version) const;
  // All versions of `name`, or with an empty name of all models.
  std::vector<Model> Serving(std::string_view name = {}) const;
  // Whether the index has that name, served or not.
  bool Has(const std::string& name) const;
  std::vector<Listing> Index() const;
  bool Ready() const;
  // Whether a model has failed in a way that only a restart mends.
  bool Lost() const;

  // By a client's request, with a configuration in JSON that overrules the file's.
  void Load(const std::string& name, const std::optional<std::string>& config);
  void Unload(const std::string& name);

  // Follows changes to the folder, and retries loads that failed, at growing intervals.
  void Poll();

 private:
  struct Version {
    // Null for a built-in model. First, so that it waits only for other holders of `model`.
    std::unique_ptr<Lender<Servable>> owner;
    Model model;
  };
  using Versions = std::map<int64_t, Version>;
  struct Entry {
    Versions versions;
    std::set<int64_t> unloaded;
    std::string failure;  // Of the last load.
    bool loading = false;
    bool asked_at_start = false;
    bool built_in = false;
  };

  // The last attempt to load a folder.
  struct Attempt {
    std::string stamp;
    size_t failures = 0;  // In a row, with this stamp.
    size_t polls = 0;     // Since then.
  };

  std::set<std::string> Folders() const;
  void CheckChangeable(const std::string& name) const;
  Versions LoadVersions(const std::string& name, const std::optional<std::string>& json,
                        bool fenced) const;
  void Reload(const std::string& name, const std::optional<std::string>& config, bool by_request)
      XIYI_REQUIRES(change_mutex_);
  void Replace(const std::string& name, Versions versions);

  const RepositoryOptions options_;
  const Log log_;
  Mutex change_mutex_;
  std::map<std::string, Attempt> attempts_ XIYI_GUARDED_BY(change_mutex_);
  mutable Mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::kserve

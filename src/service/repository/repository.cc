#include "service/repository/repository.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/file_stamp.h"
#include "base/text/bom.h"
#include "base/text/unicode.h"
#include "models/hub/language_model.h"
#include "service/repository/backends.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"

namespace xiyi::kserve {
namespace {

bool HoldsOnnx(const ModelVersion& version) {
  const std::string& named = version.config.default_model_filename();
  const fs::path own = std::to_string(version.number);
  return fs::exists(version.folder.File(own / (named.empty() ? "model.onnx" : named)));
}

bool HoldsAny(const ModelVersion& version, bool (*is_wanted)(std::string_view name)) {
  return std::ranges::any_of(
      fs::directory_iterator(version.folder.File(std::to_string(version.number))),
      [&](const fs::path& file) { return is_wanted(file.filename().native()); });
}

bool IsWeights(std::string_view name) {
  return name.ends_with(".safetensors") || name == "pytorch_model.bin";
}

// Decoders normalise by the root mean square, and BERT's kin do not. Each loader refuses by name
// what it does not know.
bool IsLanguageModel(const fs::path& file) {
  constexpr size_t kMaxBytes = 16 << 20;
  const Json config =
      ParseJson(text::WithoutBom(ReadFile(file, kMaxBytes)), file.string(), ErrorCode::kModel);
  if (!config.is_object()) Fail(ErrorCode::kModel, "{} is not a JSON object", file.string());
  const Json type = config.value("model_type", Json());
  return config.contains("rms_norm_eps") || type == "llama" || type == "hunyuan_v1_dense";
}

std::unique_ptr<Servable> LoadServable(const ModelVersion& version) {
  if (hub::IsGguf(version.config.default_model_filename())) return LoadCheckpointServable(version);
  if (HoldsOnnx(version)) return LoadOnnxServable(version);
  const fs::path config =
      version.folder.File(fs::path(std::to_string(version.number)) / "config.json");
  if (fs::exists(config) && HoldsAny(version, IsWeights)) {
    return IsLanguageModel(config) ? LoadCheckpointServable(version)
                                   : LoadPredictorServable(version);
  }
  return HoldsAny(version, hub::IsGguf) ? LoadCheckpointServable(version)
                                        : LoadOnnxServable(version);
}

}  // namespace

fs::path ModelFolder::File(const fs::path& relative) const {
  if (relative.is_absolute() || std::ranges::count(relative, "..") > 0 ||
      relative.native().find('\0') != std::string::npos) {
    Invalid("{} lies outside the model's folder", relative.string());
  }
  fs::path file = path_ / relative;
  if (!fence_) return file;
  const fs::path fence = fs::canonical(*fence_);
  if (std::ranges::mismatch(fence, fs::weakly_canonical(file)).in1 != fence.end()) {
    Invalid("{} leads outside the repository", relative.string());
  }
  return file;
}

fs::path ModelFolder::Checkpoint(int64_t version) const {
  const fs::path own = std::to_string(version);
  // The modules of sentence-transformers lie one folder down.
  for (const fs::directory_entry& entry : fs::directory_iterator(File(own))) {
    const fs::path relative = own / entry.path().filename();
    if (!fs::is_directory(File(relative))) continue;
    for (const fs::directory_entry& inner :
         fs::directory_iterator(entry.path(), fs::directory_options::skip_permission_denied)) {
      std::ignore = File(relative / inner.path().filename());
    }
  }
  return fs::absolute(File(own));
}

std::set<int64_t> ModelFolder::Versions() const {
  std::set<int64_t> versions;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::optional<int64_t> version = ParseVersion(entry.path().filename().native());
    if (version && entry.is_directory()) versions.insert(*version);
  }
  return versions;
}

std::string ModelFolder::Stamp() const {
  std::set<fs::path> entered;  // Each once, which ends a loop of links.
  std::set<std::string> lines;
  std::error_code error;
  const fs::path own = fs::canonical(path_, error);
  for (fs::recursive_directory_iterator entry(path_,
                                              fs::directory_options::follow_directory_symlink |
                                                  fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    std::error_code ignored;
    const bool is_folder = entry->is_directory(ignored);
    lines.insert(is_folder ? entry->path().string() : FileStamp(entry->path()));
    if (!is_folder) continue;
    const fs::path real = fs::canonical(entry->path(), ignored);
    // Other models lie above this one.
    const bool above = std::ranges::mismatch(real, own).in1 == real.end();
    if (above || !entered.insert(real).second) entry.disable_recursion_pending();
  }
  std::string stamp;
  for (const std::string& line : lines) stamp += line + "\n";
  return stamp;
}

std::optional<int64_t> ParseVersion(std::string_view text) {
  int64_t version = -1;
  std::from_chars(text.begin(), text.end(), version);
  if (version < 0 || std::to_string(version) != text) return std::nullopt;
  return version;
}

Repository::Repository(RepositoryOptions options, const std::vector<Model>& built_in, Log log)
    : options_(std::move(options)), log_(std::move(log)) {
  if (!options_.folder.empty() && !fs::is_directory(options_.folder)) {
    Invalid("the model repository {} is not a folder", options_.folder);
  }
  const std::set<std::string> present = Folders();
  for (const Model& model : built_in) {
    if (present.contains(model->name())) {
      Invalid("the repository's model '{}' has a built-in model's name", model->name());
    }
    entries_[model->name()].versions[model->version()].model = model;
    entries_[model->name()].built_in = true;
  }
  const MutexLock changing(change_mutex_);
  std::set<std::string> names(options_.load_at_start.begin(), options_.load_at_start.end());
  if (options_.mode != ControlMode::kExplicit || names.contains("*")) names = present;
  for (const std::string& name : names) {
    if (!present.contains(name)) {
      Invalid("the repository has no model '{}'", name);
    }
    entries_[name].asked_at_start = true;
    try {
      Reload(name, std::nullopt, false);
    } catch (const Error& error) {
      if (options_.exit_on_error) throw Error(ErrorCode::kModel, error.what());
      log_(error.what());
    }
  }
}

std::set<std::string> Repository::Folders() const {
  std::set<std::string> names;
  if (options_.folder.empty()) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(options_.folder)) {
    const std::string name = entry.path().filename();
    std::error_code ignored;
    if (entry.is_directory(ignored) && !name.starts_with('.')) names.insert(name);
  }
  return names;
}

Repository::Model Repository::Find(std::string_view name, std::string_view version) const {
  const std::optional<int64_t> number = ParseVersion(version);
  if (!number && !version.empty()) Invalid("'{}' is not a model version", version);
  const MutexLock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end())
    Fail(ErrorCode::kNotFound, "Request for unknown model: '{}' is not found", name);
  const Entry& entry = found->second;
  if (!number) {
    if (!entry.versions.empty()) return entry.versions.rbegin()->second.model;
    Fail(ErrorCode::kNotFound, "Request for unknown model: '{}' has no available versions", name);
  }
  if (const auto model = entry.versions.find(*number); model != entry.versions.end()) {
    return model->second.model;
  }
  const bool known = entry.unloaded.contains(*number);
  Fail(known ? ErrorCode::kUnavailable : ErrorCode::kNotFound,
       "Request for unknown model: '{}' version {} is not {}", name, version,
       known ? "ready" : "found");
}

std::vector<Repository::Model> Repository::Serving(std::string_view name) const {
  const MutexLock lock(mutex_);
  std::vector<Model> models;
  for (const auto& [key, entry] : entries_) {
    if (!name.empty() && key != name) continue;
    for (const auto& [number, version] : entry.versions) models.push_back(version.model);
  }
  return models;
}

bool Repository::Has(const std::string& name) const {
  if (Folders().contains(name)) return true;
  const MutexLock lock(mutex_);
  return entries_.contains(name);
}

std::vector<Repository::Listing> Repository::Index() const {
  std::set<std::string> names = Folders();
  const MutexLock lock(mutex_);
  for (const auto& [name, entry] : entries_) names.insert(name);
  std::vector<Listing> index;
  for (const std::string& name : names) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      index.push_back({name});
      continue;
    }
    const Entry& entry = found->second;
    const std::string_view state = entry.loading ? "LOADING" : "UNAVAILABLE";
    const std::string reason = entry.failure.empty() ? "unloaded" : entry.failure;
    for (const int64_t version : entry.unloaded) index.push_back({name, version, state, reason});
    for (const auto& [version, model] : entry.versions) index.push_back({name, version, "READY"});
    if (entry.versions.empty() && entry.unloaded.empty()) {
      index.push_back({name, std::nullopt, state, entry.failure});
    }
  }
  return index;
}

bool Repository::Ready() const {
  const MutexLock lock(mutex_);
  return !options_.strict_readiness || std::ranges::none_of(entries_, [](const auto& named) {
    return named.second.asked_at_start && named.second.versions.empty();
  });
}

bool Repository::Lost() const { return std::ranges::any_of(Serving(), &Servable::Lost); }

Repository::Versions Repository::LoadVersions(const std::string& name,
                                              const std::optional<std::string>& json,
                                              bool fenced) const {
  if (!text::IsValidUtf8(name)) Fail(ErrorCode::kModel, "its folder's name is not UTF-8");
  const ModelFolder folder(fs::path(options_.folder) / name,
                           fenced ? std::optional<fs::path>(options_.folder) : std::nullopt);
  const fs::path file = folder.File("config.pbtxt");
  const ConfigPointer config = json ? ParseConfigJson(*json) : ReadConfigFile(file);
  if (!config->name().empty() && config->name() != name) {
    Fail(ErrorCode::kModel, "the configuration's name, '{}', is not the folder's", config->name());
  }
  config->set_name(name);

  // A version's counters run on through a reload.
  std::map<int64_t, std::shared_ptr<Statistics>> counters;
  for (const Model& model : Serving(name)) counters[model->version()] = model->statistics();
  Versions versions;
  for (const int64_t version : ChooseVersions(*config, folder.Versions())) {
    counters.try_emplace(version, std::make_shared<Statistics>());
    const ModelVersion source{folder, version, *config, options_.defaults, counters[version]};
    const Clock::time_point began = Clock::now();
    Version& loaded = versions[version];
    loaded.owner = std::make_unique<Lender<Servable>>(LoadServable(source));
    loaded.model = loaded.owner->Lend();
    source.statistics->load_seconds = std::chrono::duration<double>(Clock::now() - began).count();
    for (const std::string& warning : loaded.model->Warnings()) {
      log_(Formatted("warning: the model {}, version {}: {}", name, version, warning));
    }
  }
  return versions;
}

void Repository::Reload(const std::string& name, const std::optional<std::string>& config,
                        bool by_request) {
  const auto mark = [&](bool loading, std::string failure) {
    const MutexLock lock(mutex_);
    entries_[name].loading = loading;
    entries_[name].failure = std::move(failure);
  };
  const std::string stamp = ModelFolder(fs::path(options_.folder) / name, std::nullopt).Stamp();
  Attempt& attempt = attempts_[name];
  const size_t failures = attempt.stamp == stamp ? attempt.failures : 0;
  attempt = {stamp};
  mark(true, "");
  try {
    Replace(name, LoadVersions(name, config, by_request));
  } catch (const std::exception& error) {
    attempt.failures = failures + 1;
    mark(false, error.what());
    Fail(ErrorCode::kModel, "failed to load '{}': {}", name, error.what());
  }
  log_(Formatted("loaded the model {}", name));
}

void Repository::Replace(const std::string& name, Versions versions) {
  {
    const MutexLock lock(mutex_);
    Entry& entry = entries_[name];
    entry.versions.swap(versions);
    entry.loading = false;
    entry.failure.clear();
    entry.asked_at_start = false;
    for (const auto& [version, model] : versions) entry.unloaded.insert(version);
    for (const auto& [version, model] : entry.versions) entry.unloaded.erase(version);
  }
  versions.clear();  // Without the lock, since it waits for their users and their requests.
}

void Repository::CheckChangeable(const std::string& name) const {
  if (options_.mode != ControlMode::kExplicit) {
    Fail(ErrorCode::kUnavailable,
         "models are loaded and unloaded by request only with --model-control-mode explicit");
  }
  const bool present = Folders().contains(name);
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() && !present) {
    Fail(ErrorCode::kNotFound, "Request for unknown model: '{}' is not in the repository", name);
  }
  if (entry != entries_.end() && entry->second.built_in) Invalid("'{}' is built in", name);
}

void Repository::Load(const std::string& name, const std::optional<std::string>& config) {
  const MutexLock changing(change_mutex_);
  CheckChangeable(name);
  Reload(name, config, true);
}

void Repository::Unload(const std::string& name) {
  const MutexLock changing(change_mutex_);
  CheckChangeable(name);
  Replace(name, {});
  log_(Formatted("unloaded the model {}", name));
}

void Repository::Poll() {
  const MutexLock changing(change_mutex_);
  const std::set<std::string> present = Folders();
  for (const std::string& name : present) {
    const std::string stamp = ModelFolder(fs::path(options_.folder) / name, std::nullopt).Stamp();
    if (const auto known = attempts_.find(name); known == attempts_.end()) {
      if (!Serving(name).empty()) continue;  // It is built in.
    } else if (Attempt& last = known->second; last.stamp == stamp) {
      // An error does not say whether its cause will pass, as a lack of descriptors or memory does.
      constexpr size_t kMostDoublings = 6;
      if (last.failures == 0) continue;
      if (++last.polls < size_t{1} << std::min(last.failures - 1, kMostDoublings)) continue;
    }
    try {
      Reload(name, std::nullopt, false);
    } catch (const Error& error) {
      log_(error.what());
    }
  }
  std::erase_if(attempts_, [&](const auto& stamped) {
    if (present.contains(stamped.first)) return false;
    Replace(stamped.first, {});
    log_(Formatted("unloaded the model {}", stamped.first));
    return true;
  });
}

}  // namespace xiyi::kserve

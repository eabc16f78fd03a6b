#include "models/source.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "models/fine_tuned_model.h"
#include "models/fine_tuned_source.h"
#include "models/hub/hugging_face.h"
#include "models/hub/modelscope.h"
#include "models/settings.h"

extern "C" const char xiyi_adapter_begin[], xiyi_adapter_end[];

namespace xiyi::models {
namespace {

constexpr std::string_view kRexName = "iic/nlp_deberta_rex-uninlu_chinese-base";
constexpr std::string_view kFormerRexName = "damo/nlp_deberta_rex-uninlu_chinese-base";
constexpr std::string_view kRexRevision = "v1.2.1";

const hub::PinnedRepository& DefaultRepository() {
  static const hub::PinnedRepository repository{
      std::string(kDefaultModelName),
      "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
      {{"config.json", "4e4430c95100d613df80fa01276f231931e1b535557cf62fbb3cc50323e50cca", 1066},
       {"tokenizer.json", "3aca3ce69a0a35aeb144a52c4f1d41c4246b8785f8f398315cc8fb6b24057810",
        16'331'396},
       {"model.safetensors", "65af59b1ff4450b09ecbf13ca35c840dbf038b26ff8e10e5ea89ca724828ed1e",
        557'652'046}}};
  return repository;
}

// The first of the default model's tokenizer and weights that a fingerprint lacks.
const hub::PinnedFile* FirstDifference(const std::string& fingerprint) {
  for (const hub::PinnedFile& file : std::span(DefaultRepository().files).subspan(1)) {
    if (fingerprint.find(FingerprintLine(file.name, file.sha256)) == std::string::npos)
      return &file;
  }
  return nullptr;
}

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path FetchRex(const Config& config) {
  const std::array<hub::WantedFile, 4> files = {{{"config.json", true},
                                                 {"vocab.txt", true},
                                                 {"tokenizer_config.json", false},
                                                 {"pytorch_model.bin", true}}};
  return hub::FetchFromModelScope(kRexName, kRexRevision, files, config.on_progress,
                                  config.verify_cache);
}

constexpr size_t kMaxIndexBytes = 16 << 20;

}  // namespace

std::string FingerprintLine(std::string_view name, std::string_view sha256) {
  return Formatted("{} {}\n", name, sha256);
}

std::vector<std::string> ShardsIn(const fs::path& folder) {
  const fs::path index = folder / kShardIndex;
  if (fs::exists(folder / "model.safetensors") || !fs::exists(index)) return {"model.safetensors"};
  const Json json = ParseJson(ReadFile(index, kMaxIndexBytes), index.string(), ErrorCode::kModel);
  std::set<std::string> shards;
  for (const Json& shard : json.is_object() ? json.value("weight_map", Json()) : Json()) {
    if (!shard.is_string() || shard.get<std::string>().find('/') != std::string::npos) {
      Fail(ErrorCode::kModel, "{} lists {}, which is no file's name", index.string(), shard.dump());
    }
    shards.insert(shard);
  }
  if (shards.empty()) Fail(ErrorCode::kModel, "{} lists no weights", index.string());
  return {shards.begin(), shards.end()};
}

ModelSource::ModelSource(const Config& config, const Cache& cache) : progress_(config.on_progress) {
  const std::string& name = config.model;
  // A model's name on a hub is also a valid relative path. An existing folder takes precedence.
  const bool local = Exists(name);
  if (name.empty() || name == "default" || (name == kDefaultModelName && !local)) {
    for (const hub::PinnedFile& file : DefaultRepository().files) {
      fingerprint_ += FingerprintLine(file.name, file.sha256);
    }
    return;
  }
  if (name == "rex" || ((name == kRexName || name == kFormerRexName) && !local)) {
    folder_ = FetchRex(config);
  } else if (local && fs::is_directory(name)) {
    folder_ = name;
  } else {
    Fail(
        ErrorCode::kModel,
        R"(the model "{}" is neither "default", "rex" nor {} folder, and only those are given a task)",
        name, local ? "a" : "an existing");
  }
  Identify(cache);
}

void ModelSource::Identify(const Cache& cache) {
  const auto has = [&](const std::string& name) { return Exists(folder_ / name); };
  const auto add = [&](const std::string& name, std::string_view needed) {
    if (!has(name))
      Fail(ErrorCode::kModel, "the model folder {} has no {}", folder_.string(), needed);
    stamps_.Add(folder_ / name);
    fingerprint_ += FingerprintLine(name, cache.Sha256Of(folder_ / name));
  };
  family_ = has("vocab.txt") ? Family::kRex : Family::kAdapted;
  if (!has(weights_name_)) weights_name_ = "pytorch_model.bin";

  add("config.json", "config.json");
  add(family_ == Family::kRex ? "vocab.txt" : "tokenizer.json", "tokenizer.json or vocab.txt");
  if (family_ == Family::kRex) {
    stamps_.Add(folder_ / "tokenizer_config.json");  // It must not appear later either.
    if (has("tokenizer_config.json")) add("tokenizer_config.json", "");
  }
  add(weights_name_, "model.safetensors or pytorch_model.bin");
  RequireUnchanged();
}

bool ModelSource::IsDefault() const { return FirstDifference(fingerprint_) == nullptr; }

void ModelSource::RequireDefault() const {
  if (const hub::PinnedFile* file = FirstDifference(fingerprint_)) {
    Fail(
        ErrorCode::kModel,
        "the adapter does not match the model: it was trained for {}, and {} is truncated, damaged "
        "or another model's (expected {} bytes with SHA-256 {})",
        kDefaultModelName, (folder_ / file->name).string(), file->size, file->sha256);
  }
}

const ModelSource::Files& ModelSource::Open() {
  if (files_) return *files_;
  if (folder_.empty()) {
    folder_ = hub::FetchFromHuggingFace(DefaultRepository(), progress_);
    for (const hub::PinnedFile& file : DefaultRepository().files) stamps_.Add(folder_ / file.name);
  }
  const Architecture architecture = Architecture::Read(folder_ / "config.json", family_);
  const fs::path weights = folder_ / weights_name_;
  files_ = {folder_, architecture,
            weights.extension() == ".bin" ? OpenPyTorch(weights) : OpenSafetensors(weights)};
  return *files_;
}

bool NamesDefaultModel(const Config& config) {
  if (!Exists(config.model)) {
    return config.model.empty() || config.model == "default" || config.model == kDefaultModelName;
  }
  return config.model != "rex" && ModelSource(config, Cache(config)).IsDefault();
}

bool TakesTasks(const Config& config) {
  const std::string& name = config.model;
  if (name.empty() || name == "default" || name == "rex" || !config.adapter.empty()) return true;
  if (!Exists(name)) return name == kDefaultModelName || name == kRexName || name == kFormerRexName;
  const fs::path folder = name;
  if (!Exists(folder / "config.json") ||
      Settings(folder / "config.json").Get("model_type", "deberta-v2") != "deberta-v2") {
    return false;
  }
  if (Exists(folder / "vocab.txt")) return OpenWeights(folder).Has("ffnq.weight");
  // A copy of the default model in which one file is damaged is still known by the other.
  const Cache cache(config);
  return std::ranges::any_of(DefaultRepository().files, [&](const hub::PinnedFile& file) {
    std::error_code ignored;
    return file.name != "tokenizer.json" &&
           fs::file_size(folder / file.name, ignored) == file.size &&
           cache.Sha256Of(folder / file.name) == file.sha256;
  });
}

// Read and not mapped: a server reloads an adapter when it changes, perhaps while it is written.
AdapterSource::AdapterSource(const std::string& path, const Cache& cache)
    : path_(path), fingerprint_(XIYI_ADAPTER_SHA256) {
  constexpr size_t kMaxAdapterBytes = size_t{4} << 30;
  if (path.empty()) return;
  FileStamps stamps;
  stamps.Add(path);
  fingerprint_ = cache.Sha256Of(path);
  content_ = ReadFile(path, kMaxAdapterBytes);
  stamps.RequireUnchanged();
}

std::string_view AdapterSource::bytes() const {
  return path_.empty() ? std::string_view(+xiyi_adapter_begin, +xiyi_adapter_end) : content_;
}

Checkpoint AdapterSource::Open() const {
  return ReadSafetensors(bytes(), path_.empty() ? "the built-in adapter" : path_);
}

Checkpoint OpenShards(const fs::path& folder) {
  Checkpoint checkpoint{folder};
  for (const std::string& shard : ShardsIn(folder)) {
    checkpoint.tensors.merge(OpenSafetensors(folder / shard).tensors);
  }
  return checkpoint;
}

}  // namespace xiyi::models

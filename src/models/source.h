#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_stamp.h"
#include "models/architecture.h"
#include "models/checkpoint.h"
#include "models/pack.h"

namespace xiyi::models {

inline constexpr std::string_view kDefaultModelName = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli";

// A fingerprint has such a line for each of a model's files.
std::string FingerprintLine(std::string_view name, std::string_view sha256);

// A model's original files. They are identified at once, but opened, and for the default model
// even fetched, only if a pack has to be built.
class ModelSource {
 public:
  struct Files {
    fs::path folder;
    Architecture architecture;
    Checkpoint checkpoint;
  };

  ModelSource(const Config& config, const Cache& cache);

  Family family() const { return family_; }
  // Differs whenever any of the files does.
  const std::string& fingerprint() const { return fingerprint_; }
  // Whether the weights and the tokenizer are the default model's, wherever they lie.
  bool IsDefault() const;
  // Throws Error(kModel) if they are not, naming the file.
  void RequireDefault() const;

  const Files& Open();
  // Throws if a file has changed since it was fingerprinted. Call it before committing a pack.
  void RequireUnchanged() const { stamps_.RequireUnchanged(); }

 private:
  void Identify(const Cache& cache);

  ProgressCallback progress_;
  Family family_ = Family::kAdapted;
  fs::path folder_;  // Empty for the default model until it is fetched.
  std::string weights_name_ = "model.safetensors";
  std::string fingerprint_;
  FileStamps stamps_;
  std::optional<Files> files_;
};

// By name, or as a folder with a copy of it. Downloads nothing.
bool NamesDefaultModel(const Config& config);

// An adapter file's bytes.
class AdapterSource {
 public:
  // An empty path means the built-in adapter.
  AdapterSource(const std::string& path, const Cache& cache);

  const std::string& fingerprint() const { return fingerprint_; }
  std::string_view bytes() const;
  Checkpoint Open() const;

 private:
  std::string path_;
  std::string content_;
  std::string fingerprint_;
};

inline constexpr std::string_view kShardIndex = "model.safetensors.index.json";

// model.safetensors, or the shards that the index lists.
std::vector<std::string> ShardsIn(const fs::path& folder);
// The same, as one checkpoint.
Checkpoint OpenShards(const fs::path& folder);

}  // namespace xiyi::models

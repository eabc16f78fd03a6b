#include "models/fine_tuned_source.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "models/hub/hugging_face.h"
#include "models/pretrained_tokenizer.h"
#include "models/source.h"

namespace xiyi::models {
namespace {

constexpr std::array<std::string_view, 4> kSettingsFiles = {"config.json", "modules.json",
                                                            "sentence_bert_config.json",
                                                            "config_sentence_transformers.json"};

// sentence-transformers keeps each module in a folder such as 1_Pooling.
bool IsModuleFolder(std::string_view name) {
  const size_t digits = name.find_first_not_of("0123456789");
  return digits > 0 && digits != std::string_view::npos && name[digits] == '_';
}

// Those of a model's files that xiyi reads. Of each folder's weights it reads one copy.
std::vector<std::string> FilesToRead(const std::vector<std::string>& paths) {
  const auto has = [&](const fs::path& path) {
    return std::ranges::count(paths, path.string()) > 0;
  };
  std::vector<std::string> chosen;
  std::ranges::copy_if(paths, std::back_inserter(chosen), [&](const fs::path& path) {
    const std::string file = path.filename();
    const bool whole = has(path.parent_path() / "model.safetensors");
    const bool sharded = !whole && has(path.parent_path() / kShardIndex);
    if (file == "pytorch_model.bin") return !whole && !sharded;
    if (file == kShardIndex || (file.starts_with("model-") && file.ends_with(".safetensors"))) {
      return sharded;
    }
    return file == "model.safetensors" || std::ranges::count(kSettingsFiles, file) > 0 ||
           std::ranges::count(kTokenizerFiles, file) > 0;
  });
  return chosen;
}

}  // namespace

FineTunedSource::FineTunedSource(const Config& config, const Cache& cache) : name_(config.model) {
  // A model's name on a hub is also a valid relative path. An existing folder takes precedence.
  if (std::error_code ignored; fs::is_directory(name_, ignored)) {
    folder_ = name_;
    name_ = (fs::absolute(folder_) / "").lexically_normal().parent_path().filename();
  } else if (fs::exists(name_, ignored) || name_.starts_with('.') || name_.starts_with('/')) {
    Fail(ErrorCode::kModel, R"(the model "{}" is neither an existing folder nor a name on a hub)",
         name_);
  } else {
    folder_ = hub::FetchChosenFromHuggingFace(name_, {IsModuleFolder, FilesToRead},
                                              config.on_progress, config.verify_cache);
  }
  const std::vector<std::string> files = FilesToRead(hub::FilesIn(folder_, IsModuleFolder));
  if (std::ranges::count(files, "config.json") == 0) {
    Fail(ErrorCode::kModel, "the model folder {} has no config.json", folder_.string());
  }
  for (const std::string& file : files) {
    stamps_.Add(folder_ / file);
    fingerprint_ += Formatted("{} {}\n", file, cache.Sha256Of(folder_ / file));
  }
  RequireUnchanged();
}

Checkpoint OpenWeights(const fs::path& folder) {
  const auto has = [&](std::string_view file) {
    std::error_code ignored;
    return fs::exists(folder / file, ignored);
  };
  Checkpoint checkpoint;
  if (has("model.safetensors")) {
    checkpoint = OpenSafetensors(folder / "model.safetensors");
  } else if (has(kShardIndex)) {
    checkpoint = OpenShards(folder);
  } else if (has("pytorch_model.bin")) {
    checkpoint = OpenPyTorch(folder / "pytorch_model.bin");
  } else {
    Fail(ErrorCode::kModel, "the model folder {} has no model.safetensors or pytorch_model.bin",
         folder.string());
  }
  std::map<std::string, Tensor> renamed;
  for (auto& [name, tensor] : checkpoint.tensors) {
    const std::string stem = name.substr(0, name.rfind('.'));
    const char* part = name.ends_with(".gamma")  ? ".weight"
                       : name.ends_with(".beta") ? ".bias"
                                                 : "";
    renamed.emplace(*part == '\0' ? name : stem + part, std::move(tensor));
  }
  checkpoint.tensors = std::move(renamed);
  return checkpoint;
}

}  // namespace xiyi::models

#include "models/decoder_source.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "models/hub/hugging_face.h"

namespace xiyi::models {
namespace {

constexpr std::string_view kIndex = "model.safetensors.index.json";
constexpr size_t kMaxIndexBytes = 16 << 20;

constexpr std::string_view kCommunityLicence =
    "is under the Tencent HY Community License, which is not open source. Neither the model nor "
    "its output may be used in the EU, the UK or South Korea; services with over 100 million "
    "monthly users need Tencent's permission; its output may not be used to improve other models; "
    "and published output must be labelled as machine-generated. Read its License.txt. "
    "tencent/Hy-MT2-1.8B is under Apache-2.0";

bool Mentions(std::string name, std::string_view word) {
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name.find(word) != std::string::npos;
}

bool Wanted(std::string_view file) {
  return file == "config.json" || file == "tokenizer.json" || file == kIndex ||
         (file.starts_with("model") && file.ends_with(".safetensors"));
}

fs::path Fetch(const std::string& name, const TranslatorConfig& config) {
  if (std::ranges::count(name, '/') != 1 || name.starts_with('.') || name.starts_with('/') ||
      name.ends_with('/')) {
    Fail(ErrorCode::kModel, R"(the model "{}" is neither a folder nor a name such as {})", name,
         kDefaultDecoderName);
  }
  for (const std::string_view form : {"gguf", "fp8", "gptq"}) {
    if (!Mentions(name, Formatted("-{}", form))) continue;
    Fail(ErrorCode::kModel, "{} is in {}; use the unquantised model, which xiyi quantises itself",
         name, form);
  }
  const auto tell_licence = [&] {
    if (config.on_warning && Mentions(name, "hy-mt1.5")) {
      config.on_warning(Formatted("{} {}", name, kCommunityLicence));
    }
  };
  return hub::FetchLatestFromHuggingFace(name, Wanted, config.on_progress, tell_licence,
                                         config.verify_cache);
}

std::vector<std::string> ShardsIn(const fs::path& folder) {
  const fs::path index = folder / kIndex;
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

}  // namespace

DecoderSource::DecoderSource(const TranslatorConfig& config)
    : name_(config.model.empty() || config.model == "default" ? kDefaultDecoderName
                                                              : config.model) {
  // A model's name on a hub is also a valid relative path. An existing folder takes precedence.
  if (std::error_code ignored; fs::is_directory(name_, ignored)) {
    folder_ = name_;
    name_ = (fs::absolute(folder_) / "").lexically_normal().parent_path().filename();
  } else {
    folder_ = Fetch(name_, config);
  }
  shards_ = ShardsIn(folder_);
}

std::string DecoderSource::Fingerprint(const Cache& cache) {
  std::vector<std::string> files = {"config.json", "tokenizer.json"};
  files.insert(files.end(), shards_.begin(), shards_.end());
  for (const std::string& file : files) {
    if (fs::exists(folder_ / file)) continue;
    Fail(ErrorCode::kModel, "the model folder {} has no {}", folder_.string(), file);
  }
  std::string fingerprint;
  for (const std::string& file : files) {
    stamps_.Add(folder_ / file);
    fingerprint += Formatted("{} {}\n", file, cache.Sha256Of(folder_ / file));
  }
  RequireUnchanged();
  return fingerprint;
}

Checkpoint DecoderSource::Open() const {
  Checkpoint checkpoint{folder_};
  for (const std::string& shard : shards_) {
    checkpoint.tensors.merge(OpenSafetensors(folder_ / shard).tensors);
  }
  return checkpoint;
}

}  // namespace xiyi::models

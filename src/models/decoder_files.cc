#include "models/decoder_files.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "models/gguf/reader.h"
#include "models/hub/hugging_face.h"
#include "models/hub/language_model.h"
#include "models/hub/modelscope.h"
#include "models/source.h"

namespace xiyi::models {
namespace {

constexpr std::string_view kModelScopePrefix = "modelscope:";

constexpr std::string_view kCommunityLicence =
    "is under the Tencent HY Community License, which is not open source. Neither the model nor "
    "its output may be used in the EU, the UK or South Korea; services with over 100 million "
    "monthly users need Tencent's permission; its output may not be used to improve other models; "
    "and published output must be labelled as machine-generated. Read its License.txt. "
    "tencent/Hy-MT2-1.8B is under Apache-2.0";

bool Mentions(std::string_view name, std::string_view word) {
  return hub::InLowerCase(name).find(word) != std::string::npos;
}

// Splits PLACE:TYPE. The type is empty if there is none.
std::pair<std::string, std::string> PlaceAndType(const std::string& model) {
  const size_t colon = model.find_last_of(":/");
  if (colon == std::string::npos || model[colon] == '/') return {model, ""};
  return {model.substr(0, colon), model.substr(colon + 1)};
}

// The GGUF file or the folder of safetensors. A model's name on a hub is also a valid relative
// path, and what is on disk takes precedence.
std::optional<fs::path> FindOnDisk(const std::string& model) {
  std::error_code ignored;
  if (fs::is_regular_file(model, ignored)) return model;
  const auto [folder, type] =
      fs::is_directory(model, ignored) ? std::pair(model, std::string()) : PlaceAndType(model);
  if (fs::is_regular_file(folder, ignored)) {
    Fail(ErrorCode::kModel, R"({} is one file, so leave out ":{}")", folder, type);
  }
  if (!fs::is_directory(folder, ignored)) return std::nullopt;
  const std::string file =
      hub::ChooseGguf(hub::FilesIn(folder, [](std::string_view) { return false; }), type, folder);
  return file.empty() ? fs::path(folder) : fs::path(folder) / file;
}

fs::path FetchDecoder(const std::string& model, const TranslatorConfig& config) {
  const bool modelscope = hub::InLowerCase(model).starts_with(kModelScopePrefix);
  auto [name, type] = PlaceAndType(model.substr(modelscope ? kModelScopePrefix.size() : 0));
  if (!modelscope && type.empty() && hub::IsGguf(name)) {
    Fail(ErrorCode::kModel, "there is no file {}; one on a hub is named OWNER/REPOSITORY:FILE",
         model);
  }
  if (std::ranges::count(name, '/') != 1 || name.starts_with('.') || name.starts_with('/') ||
      name.ends_with('/')) {
    Fail(ErrorCode::kModel, R"(the model "{}" is neither a file, a folder nor a name such as {})",
         model, kDefaultDecoderName);
  }
  for (const auto& [mark, method] : {std::pair("-gptq", "GPTQ"), {"-awq", "AWQ"}}) {
    if (!Mentions(name, mark)) continue;
    Fail(ErrorCode::kModel,
         "{} is in {}, which xiyi does not implement; use the model's GGUF, FP8 or unquantised "
         "repository",
         name, method);
  }
  constexpr std::string_view kMakers = "tencent/";
  if (modelscope && hub::InLowerCase(name).starts_with(kMakers)) {
    name.replace(0, kMakers.size(), "Tencent-Hunyuan/");
  }
  const auto tell_licence = [&] {
    if (config.on_warning && Mentions(model, "hy-mt1.5")) {
      config.on_warning(Formatted("{} {}", model, kCommunityLicence));
    }
  };
  const auto fetch = modelscope ? hub::FetchLatestFromModelScope : hub::FetchLatestFromHuggingFace;
  return fetch({name, type, config.on_progress, tell_licence, config.verify_cache});
}

// A user can mend the file's name, so it counts for more than the name inside.
std::string AliasesOf(const gguf::Reader& reader) {
  const Json inner = reader.settings().value("general.name", Json());
  return Formatted("{}/{}", inner.is_string() ? inner.get<std::string>() : "",
                   fs::path(reader.file()).filename().string());
}

}  // namespace

DecoderFiles::DecoderFiles(const TranslatorConfig& config)
    : name_(config.model.empty() || config.model == "default" ? kDefaultDecoderName
                                                              : config.model) {
  const std::optional<fs::path> on_disk = FindOnDisk(name_);
  const fs::path path = on_disk ? *on_disk : FetchDecoder(name_, config);
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    if (on_disk) name_ = (fs::absolute(path) / "").lexically_normal().parent_path().filename();
    OpenFolder(path);
  } else {
    if (on_disk) name_ = hub::IsGguf(path.native()) ? path.stem() : path.filename();
    OpenFile(path);
  }
}

void DecoderFiles::OpenFolder(const fs::path& folder) {
  std::vector<std::string> names = {"config.json", "tokenizer.json"};
  std::ranges::copy(ShardsIn(folder), std::back_inserter(names));
  for (const std::string& name : names) {
    if (!fs::exists(folder / name)) {
      Fail(ErrorCode::kModel, "the model folder {} has no {}{}", folder.string(), name,
           name == names[0] ? ", and no GGUF file" : "");
    }
    stamps_.Add(folder / name);
    files_.emplace_back(name, folder / name);
  }
  source_ = OpenSafetensorsDecoder(folder);
}

void DecoderFiles::OpenFile(const fs::path& path) {
  stamps_.Add(path);
  files_.emplace_back("model.gguf", path);  // It may be renamed.
  const auto reader = std::make_shared<const gguf::Reader>(path);
  aliases_ = AliasesOf(*reader);
  source_ = OpenGgufDecoder(reader);
}

std::string DecoderFiles::Fingerprint(const Cache& cache) const {
  std::string fingerprint;
  for (const auto& [name, path] : files_)
    fingerprint += FingerprintLine(name, cache.Sha256Of(path));
  RequireUnchanged();
  return fingerprint;
}

std::string AliasesOnDisk(const std::string& model) try {
  const std::optional<fs::path> path = FindOnDisk(model);
  std::error_code ignored;
  return path && fs::is_regular_file(*path, ignored) ? AliasesOf(gguf::Reader(*path)) : "";
} catch (const Error&) {
  return {};  // Loading it says why.
}

}  // namespace xiyi::models

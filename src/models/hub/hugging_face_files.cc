#include "models/hub/hugging_face_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace xiyi::hub {
namespace {

constexpr std::string_view kShardIndex = "model.safetensors.index.json";
constexpr size_t kLongestJson = 64 << 20;

bool IsFileName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         std::ranges::none_of(name, [](unsigned char c) { return c == '/' || c < ' '; });
}

bool IsNamePart(std::string_view part) {
  return IsFileName(part) &&
         part.find_first_not_of(
             "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.") ==
             std::string_view::npos;
}

std::optional<std::string> MissingApartFromShards(const FileFilter& has, const FileFilter& wanted) {
  for (const char* name : {"config.json", "tokenizer.json", "model.safetensors"}) {
    const bool sharded = std::string_view(name) == "model.safetensors" && has(kShardIndex);
    if (wanted(name) && !has(name) && !sharded) return name;
  }
  return std::nullopt;
}

// Passes the answer to `read`, which throws if that is not as it should be.
void ReadAnswer(const Server& server, const std::string& target,
                const std::function<void(const Json&)>& read) {
  const std::string text = GetText(server, target, kLongestJson);
  try {
    read(ParseJson(text, "the answer", ErrorCode::kNetwork));
  } catch (const Error& error) {
    FailDownload(server, target, error.what());
  } catch (const Json::exception&) {
    FailDownload(server, target, "the answer does not describe a model");
  }
}

std::string HashIn(const Json& object, const char* name) {
  std::string hash = object.at(name).get<std::string>();
  if (!IsHash(hash)) Fail(ErrorCode::kNetwork, "the answer's {} is not a hash", name);
  return hash;
}

PinnedFile FileOf(const Json& entry) {
  PinnedFile file{entry.at("path").get<std::string>(), "", entry.at("size").get<uint64_t>()};
  if (!IsFileName(file.name)) {
    Fail(ErrorCode::kNetwork, "the answer lists {}, which is no file's name", entry["path"].dump());
  }
  if (entry.contains("lfs")) {
    file.sha256 = HashIn(entry["lfs"], "oid");
  } else {
    file.git_hash = HashIn(entry, "oid");
  }
  return file;
}

}  // namespace

bool IsHash(std::string_view text) {
  return !text.empty() && text.size() <= 64 &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void CheckRepositoryName(std::string_view repository) {
  const size_t slash = repository.find('/');
  if (!IsNamePart(repository.substr(0, slash)) ||
      (slash != std::string_view::npos && !IsNamePart(repository.substr(slash + 1)))) {
    Invalid("\"{}\" is neither a folder nor a name on Hugging Face, such as owner/model",
            repository);
  }
}

PinnedRepository ListLatest(const Server& server, std::string_view repository,
                            const FileFilter& wanted) {
  PinnedRepository latest{std::string(repository), {}, {}};
  try {
    ReadAnswer(server, Formatted("/api/models/{}/revision/main", repository),
               [&](const Json& model) { latest.commit = HashIn(model, "sha"); });
  } catch (const Error& error) {
    // The hub refuses a name that it does not know just as it does a private model.
    Fail(error.code(), "cannot look up the model {} (is that its name?): {}", repository,
         error.what());
  }
  ReadAnswer(server, Formatted("/api/models/{}/tree/{}", repository, latest.commit),
             [&](const Json& tree) {
               for (const Json& entry : tree) {
                 if (entry.at("type").get<std::string>() == "file" &&
                     wanted(entry.at("path").get<std::string>())) {
                   latest.files.push_back(FileOf(entry));
                 }
               }
             });
  std::ranges::stable_sort(latest.files, {}, &PinnedFile::size);

  const auto listed = [&](std::string_view name) {
    return std::ranges::find(latest.files, name, &PinnedFile::name) != latest.files.end();
  };
  if (const std::optional<std::string> missing = MissingApartFromShards(listed, wanted)) {
    Fail(ErrorCode::kModel, "{} on Hugging Face lacks {}", repository, *missing);
  }
  return latest;
}

std::optional<std::string> FileMissingFrom(const fs::path& snapshot, const FileFilter& wanted) {
  const auto has = [&](std::string_view name) {
    std::error_code error;
    return IsFileName(name) && fs::is_regular_file(snapshot / name, error);
  };
  if (std::optional<std::string> missing = MissingApartFromShards(has, wanted)) return missing;
  if (!has(kShardIndex)) return std::nullopt;
  try {
    const Json index =
        ParseJson(ReadFile(snapshot / kShardIndex, kLongestJson), kShardIndex, ErrorCode::kModel);
    for (const Json& shard : index.at("weight_map")) {
      std::string name = shard.get<std::string>();
      if (wanted(name) && !has(name)) return name;
    }
    return std::nullopt;
  } catch (const std::exception&) {
    return Formatted("a valid {}", kShardIndex);
  }
}

}  // namespace xiyi::hub

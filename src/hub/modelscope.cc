#include "hub/modelscope.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "hub/download.h"
#include "hub/environment.h"
#include "hub/local_copies.h"
#include "hub/modelscope_cache.h"

namespace xiyi::hub {
namespace {

Server ModelScope(const ProgressCallback& progress) {
  const char* site = FlagVariable({"MODELSCOPE_PREFER_AI_SITE"}) ? "https://www.modelscope.ai"
                                                                 : "https://modelscope.cn";
  Server server{.endpoint = EndpointVariable({"MODELSCOPE_ENDPOINT", "MODELSCOPE_DOMAIN"}, site),
                .endpoint_variable = "MODELSCOPE_ENDPOINT",
                .token_variable = "MODELSCOPE_API_TOKEN",
                .progress = progress};
  server.retry_policy.stall = SecondsVariable({"MODELSCOPE_DOWNLOAD_TIMEOUT"}, server.retry_policy.stall);
  SetToken(server, Variable({"MODELSCOPE_API_TOKEN"}),
           {"https://modelscope.cn", "https://www.modelscope.cn", "https://modelscope.ai",
            "https://www.modelscope.ai"});
  return server;
}

// Throws Json::exception if the answer has another shape.
std::vector<PinnedFile> ParseListing(const Json& answer) {
  std::vector<PinnedFile> files;
  for (const Json& entry : answer.at("Data").at("Files")) {
    if (entry.value("Type", "blob") == "tree") continue;
    const Json listed_hash = entry.value("Sha256", Json());
    std::string sha256 = listed_hash.is_null() ? "" : listed_hash.get<std::string>();
    for (char& c : sha256) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    files.push_back(
        {entry.at("Path").get<std::string>(), std::move(sha256), entry.at("Size").get<uint64_t>()});
  }
  return files;
}

std::vector<PinnedFile> GetListing(const Server& server, std::string_view target) {
  constexpr size_t kLongestListing = 16 << 20;
  const std::string text = GetText(server, target, kLongestListing);
  Json answer;
  try {
    answer = ParseJson(text, "the answer", ErrorCode::kNetwork);
    return ParseListing(answer);
  } catch (const Error& error) {
    FailDownload(server, target, error.what());
  } catch (const Json::exception&) {
    std::string cause = "the answer is not a list of files";
    if (answer.contains("Message")) cause += ", but says " + answer["Message"].dump();
    FailDownload(server, target, cause);
  }
}

std::vector<PinnedFile> Pin(const Server& server, std::string_view repository,
                            std::string_view revision, std::span<const WantedFile> files) {
  const std::vector<PinnedFile> listing =
      GetListing(server, Formatted("/api/v1/models/{}/repo/files?Revision={}&Recursive=True",
                                   EscapeUrl(repository), EscapeUrl(revision)));
  std::vector<PinnedFile> pinned;
  for (const WantedFile& file : files) {
    const auto entry = std::ranges::find(listing, file.name, &PinnedFile::name);
    if (entry != listing.end()) {
      pinned.push_back(*entry);
    } else if (file.required) {
      Fail(ErrorCode::kModel, "ModelScope has no {} in {} at {}", file.name, repository, revision);
    }
  }
  return pinned;
}

}  // namespace

fs::path FetchFromModelScope(std::string_view repository, std::string_view revision,
                             std::span<const WantedFile> files, const ProgressCallback& progress,
                             bool verify) {
  const ModelScopeCache cache(repository, revision);
  const auto finished = std::ranges::find_if(
      cache.this_revision, [&](const fs::path& folder) { return IsFinished(folder, files); });
  const bool found = finished != cache.this_revision.end();
  if (found && !verify) return *finished;

  RequireOnline(found ? Formatted("checking {} needs ModelScope's list of files", repository)
                      : Formatted("{} is missing or unfinished", cache.snapshot.string()));
  const Server server = ModelScope(progress);
  const std::vector<PinnedFile> pinned = Pin(server, repository, revision, files);
  Verifier verifier(progress);
  if (found && verifier.HoldsAll(*finished, pinned)) return *finished;

  const FileLock lock(cache.lock);
  if (!verify && IsFinished(cache.snapshot, files)) return cache.snapshot;
  CreateDirectories(cache.snapshot);
  const File mark(UnfinishedMark(cache.snapshot), O_WRONLY | O_CREAT);
  for (const PinnedFile& file : pinned) {
    const fs::path path = cache.snapshot / file.name;
    if (verifier.IsIntact(path, file)) continue;
    // An equal size alone does not show that another revision has the same content.
    const auto copy =
        file.sha256.empty() ? std::nullopt : verifier.FindIn(cache.any_revision, file);
    if (copy) {
      LinkOrCopy(*copy, path, LinkKind::kHard);
    } else {
      Download(server,
               Formatted("/api/v1/models/{}/repo?Revision={}&FilePath={}", EscapeUrl(repository),
                         EscapeUrl(revision), EscapeUrl(file.name)),
               file, path, progress);
    }
  }
  std::error_code error;
  fs::remove(mark.path(), error);
  if (error) FailIo("remove", mark.path(), error.value());
  return cache.snapshot;
}

}  // namespace xiyi::hub

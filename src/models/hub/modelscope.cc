#include "models/hub/modelscope.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "models/hub/environment.h"
#include "models/hub/local_copies.h"
#include "models/hub/server.h"

namespace xiyi::hub {
namespace {

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

// Older clients note "Revision:NAME,CreatedAt:TIME" in .mv. The oldest note nothing.
bool NotesOtherRevision(const fs::path& folder, std::string_view revision) {
  try {
    const std::string note = ReadFile(folder / ".mv", 1 << 12);
    return note.starts_with("Revision:") &&
           Trimmed(note.substr(0, note.find(','))) != Formatted("Revision:{}", revision);
  } catch (const Error&) {
    return false;
  }
}

// Older clients write each dot of a model's name as three underscores.
std::string WithoutDots(std::string_view name) {
  std::string result;
  for (const char c : name) result += c == '.' ? "___" : std::string(1, c);
  return result;
}

// Where the versions of ModelScope's Python client keep one revision of a model.
struct ModelScopeCache {
  ModelScopeCache(std::string_view repository, std::string_view revision) {
    const size_t slash = repository.find('/');
    if (slash == std::string_view::npos || !IsRepositoryName(repository)) {
      Invalid("a ModelScope model is named owner/model, not {}", repository);
    }
    const std::string_view name = repository.substr(slash + 1);
    std::vector<std::string_view> owners = {repository.substr(0, slash)};
    if (owners[0] == "iic") owners.emplace_back("damo");  // The owner's former name.

    fs::path root = PathVariable({"MODELSCOPE_CACHE"});
    if (root.empty()) root = HomeFolder() / ".cache/modelscope";
    for (const std::string_view owner : owners) {
      const fs::path snapshots = root / "models" / Formatted("{}--{}", owner, name) / "snapshots";
      this_revision.push_back(snapshots / revision);
      for (const fs::path& folder : ListFolder(snapshots)) any_revision.push_back(folder);
      for (const char* layout : {"models", "hub/models", "hub", ""}) {
        const fs::path folder = root / layout / owner / WithoutDots(name);
        if (!NotesOtherRevision(folder, revision)) this_revision.push_back(folder);
        any_revision.push_back(folder);
      }
    }
    snapshot = this_revision.front();
    lock = root / ".lock" / Formatted("xiyi--{}--{}", owners[0], name);
  }

  // In the present layout. Only this is written to: the older ones hold any revision under one
  // name.
  std::filesystem::path snapshot;
  std::filesystem::path lock;
  std::vector<std::filesystem::path> this_revision;  // By preference, `snapshot` first.
  std::vector<std::filesystem::path> any_revision;   // May hold files with the same content.
};

// A marker file that exists for as long as a download into `folder` is incomplete.
fs::path UnfinishedMark(const fs::path& folder) { return folder / ".xiyi.unfinished"; }

// Looks at names and sizes only, and needs no lock.
bool IsFinished(const fs::path& folder, std::span<const WantedFile> files) {
  const auto is_settled = [&](const WantedFile& file) {
    std::error_code error;
    if (fs::file_size(folder / file.name, error) > 0 && !error) return true;
    // The Python client leaves no mark but its partial file.
    return !file.required && !Exists(folder / (file.name + ".incomplete")) &&
           !Exists(folder / "._____temp" / file.name);
  };
  // The marker is checked last, so that a download which begins during this call is noticed.
  return Exists(folder) && std::ranges::all_of(files, is_settled) &&
         !Exists(UnfinishedMark(folder));
}

Server ModelScope(const ProgressCallback& progress) {
  const char* site = FlagVariable({"MODELSCOPE_PREFER_AI_SITE"}) ? "https://www.modelscope.ai"
                                                                 : "https://modelscope.cn";
  Server server{.endpoint = EndpointVariable({"MODELSCOPE_ENDPOINT", "MODELSCOPE_DOMAIN"}, site),
                .endpoint_variable = "MODELSCOPE_ENDPOINT",
                .token_variable = "MODELSCOPE_API_TOKEN",
                .progress = progress};
  server.retry_policy.stall =
      SecondsVariable({"MODELSCOPE_DOWNLOAD_TIMEOUT"}, server.retry_policy.stall);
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

std::vector<PinnedFile> GetListing(const Server& server, std::string_view repository,
                                   std::string_view revision) {
  const std::string target = Formatted("/api/v1/models/{}/repo/files?Revision={}&Recursive=True",
                                       EscapeUrl(repository), EscapeUrl(revision));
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
  const std::vector<PinnedFile> listing = GetListing(server, repository, revision);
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

// Puts the `pinned` files into the cache's snapshot. Hold its lock meanwhile.
void Fill(const ModelScopeCache& cache, const Server& server, std::string_view repository,
          std::string_view revision, const std::vector<PinnedFile>& pinned, Verifier& verifier) {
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
               file, path, server.progress);
    }
  }
  std::error_code error;
  fs::remove(mark.path(), error);
  if (error) FailIo("remove", mark.path(), error.value());
}

fs::path NoteOfFilesIn(const fs::path& folder) { return folder / ".xiyi.files.json"; }

std::optional<fs::path> CachedIn(const ModelScopeCache& cache, std::string_view type) {
  for (const fs::path& folder : cache.this_revision) {
    std::optional<fs::path> path = CachedModel(folder, NoteOfFilesIn(folder), type);
    // A checkpoint's files may be of two revisions until its download ends.
    if (path && (*path != folder || !Exists(UnfinishedMark(folder)))) return path;
  }
  return std::nullopt;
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
  Fill(cache, server, repository, revision, pinned, verifier);
  return cache.snapshot;
}

fs::path FetchLatestFromModelScope(const LatestModel& model) {
  constexpr std::string_view kHub = "ModelScope";
  constexpr std::string_view kBranch = "master";
  const ModelScopeCache cache(model.repository, kBranch);
  const std::optional<fs::path> cached = CachedIn(cache, model.type);
  if (cached && !model.verify) return *cached;

  RequireOnline(cached ? Formatted("checking {} needs {}'s list of files", model.Name(), kHub)
                       : Formatted("{} is missing or unfinished in {}", model.Name(),
                                   cache.snapshot.string()));
  if (model.before_download) model.before_download();
  const Server server = ModelScope(model.progress);
  std::vector<PinnedFile> listing = GetListing(server, model.repository, kBranch);
  std::erase_if(listing, [](const PinnedFile& file) {
    return !IsFileName(file.name) || !IsOfLanguageModel(file.name);
  });
  const std::vector<PinnedFile> chosen = ChooseDownloads(listing, model, kHub);
  Verifier verifier(model.progress);
  const FileLock lock(cache.lock);
  Fill(cache, server, model.repository, kBranch, chosen, verifier);
  WriteWhole(NoteOfFilesIn(cache.snapshot), NoteOfListing(listing));
  return DownloadedModel(cache.snapshot, chosen, model, kHub);
}

}  // namespace xiyi::hub

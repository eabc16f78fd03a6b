#include "models/hub/hugging_face.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "models/hub/environment.h"
#include "models/hub/local_copies.h"
#include "models/hub/server.h"

namespace xiyi::hub {
namespace {

constexpr size_t kLongestJson = 64 << 20;

// Lower-case hexadecimal, and so safe in a path.
bool IsHash(std::string_view text) {
  return !text.empty() && text.size() <= 64 &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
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

// `folder` is empty, or ends with a slash.
PinnedFile FileOf(const Json& entry, const std::string& folder) {
  PinnedFile file{entry.at("path").get<std::string>(), "", entry.at("size").get<uint64_t>()};
  if (!file.name.starts_with(folder) || !IsFileName(file.name.substr(folder.size()))) {
    Fail(ErrorCode::kNetwork, "the answer lists {}, which is no file's name", entry["path"].dump());
  }
  if (entry.contains("lfs")) {
    file.sha256 = HashIn(entry["lfs"], "oid");
  } else {
    file.git_hash = HashIn(entry, "oid");
  }
  return file;
}

void CheckRepositoryName(std::string_view repository) {
  if (!IsRepositoryName(repository)) {
    Invalid("\"{}\" is neither a folder nor a name on Hugging Face, such as owner/model",
            repository);
  }
}

// The wanted files of the main branch, at its top and in the folders that it `enters`. Each name
// and hash is safe in a path. They come smallest first, so that a snapshot which has its weights
// has the rest too. Throws Error(kNetwork).
PinnedRepository ListLatest(const Server& server, std::string_view repository,
                            const NameFilter& wanted, const NameFilter& enters = {}) {
  PinnedRepository latest{std::string(repository), {}, {}};
  try {
    ReadAnswer(server, Formatted("/api/models/{}/revision/main", repository),
               [&](const Json& model) { latest.commit = HashIn(model, "sha"); });
  } catch (const Error& error) {
    // The hub refuses a name that it does not know just as it does a private model.
    Fail(error.code(), "cannot look up the model {} (is that its name?): {}", repository,
         error.what());
  }
  std::vector<std::string> folders = {""};
  for (size_t i = 0; i < folders.size(); ++i) {
    const std::string folder = folders[i];
    const auto read = [&](const Json& tree) {
      for (const Json& entry : tree) {
        const std::string path = entry.at("path").get<std::string>();
        if (entry.at("type").get<std::string>() == "file") {
          if (wanted(path)) latest.files.push_back(FileOf(entry, i == 0 ? "" : folder + '/'));
        } else if (i == 0 && enters && IsNamePart(path) && enters(path)) {
          folders.push_back(path);
        }
      }
    };
    ReadAnswer(server,
               Formatted("/api/models/{}/tree/{}{}{}", repository, latest.commit, i == 0 ? "" : "/",
                         folder),
               read);
  }
  std::ranges::stable_sort(latest.files, {}, &PinnedFile::size);
  return latest;
}

fs::path HuggingFaceHome() {
  if (fs::path home = PathVariable({"HF_HOME"}); !home.empty()) return home;
  const fs::path caches = PathVariable({"XDG_CACHE_HOME"});
  return (caches.empty() ? HomeFolder() / ".cache" : caches) / "huggingface";
}

fs::path CacheFolder() {
  const fs::path cache = PathVariable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  return cache.empty() ? HuggingFaceHome() / "hub" : cache;
}

std::string SavedToken() {
  constexpr size_t kLongestToken = 1 << 14;
  try {
    const fs::path path = PathVariable({"HF_TOKEN_PATH"});
    return Trimmed(ReadFile(path.empty() ? HuggingFaceHome() / "token" : path, kLongestToken));
  } catch (const Error&) {
    return {};  // Public models need none.
  }
}

std::string Token() {
  if (FlagVariable({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return {};
  const std::string token = Variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  return token.empty() ? SavedToken() : token;
}

fs::path RootOf(std::string repository) {
  if (const size_t slash = repository.find('/'); slash != std::string::npos) {
    repository.replace(slash, 1, "--");
  }
  return CacheFolder() / ("models--" + repository);
}

fs::path LocksOf(const fs::path& root) { return root.parent_path() / ".locks" / root.filename(); }

// Fills the snapshot of `repository`'s commit, from other snapshots where it can.
fs::path FillSnapshot(const PinnedRepository& repository, Verifier& verifier,
                      const ProgressCallback& progress) {
  const fs::path root = RootOf(repository.name);
  fs::path snapshot = root / "snapshots" / repository.commit;
  const std::vector<fs::path> snapshots = ListFolder(root / "snapshots");
  for (const PinnedFile& file : repository.files) {
    const fs::path link = snapshot / file.name;
    if (verifier.IsIntact(link, file)) continue;
    // Python names the blobs of small files by their git hash, so those are found by their links.
    const fs::path blob = root / "blobs" / file.hash();
    const std::optional<fs::path> copy = verifier.FindIn(snapshots, file);
    if (!copy && !verifier.IsIntact(blob, file)) {
      RequireOnline(Formatted("{} is missing or damaged", link.string()));
    }
    const FileLock lock(LocksOf(root) / file.hash());  // The Python client uses the same lock.
    if (!copy && !verifier.IsIntact(blob, file)) {
      const std::string target =
          EscapeUrl(Formatted("/{}/resolve/{}/{}", repository.name, repository.commit, file.name));
      Download(HuggingFace(progress), target, file, blob, progress);
    }
    LinkOrCopy(copy.value_or(blob), link, LinkKind::kSymbolic);
  }
  return snapshot;
}

// Empty if there is no such ref.
std::string CommitOfMain(const fs::path& root) {
  constexpr size_t kLongestRef = 256;
  try {
    std::string commit = Trimmed(ReadFile(root / "refs/main", kLongestRef));
    return IsHash(commit) ? commit : "";
  } catch (const Error&) {
    return {};
  }
}

// Where the names of the files that were chosen of a commit are noted.
fs::path NoteOfChoice(const fs::path& root, const std::string& commit) {
  return root / ".xiyi" / (commit + ".json");
}

fs::path NoteOfFiles(const fs::path& root, const std::string& commit) {
  return root / ".xiyi" / (commit + ".files.json");
}

// In the snapshot of `main`, or in one that xiyi took a GGUF file from before the branch moved on.
std::optional<fs::path> CachedInSnapshots(const fs::path& root, const std::string& main,
                                          std::string_view type) {
  const auto in = [&](const std::string& commit) {
    return CachedModel(root / "snapshots" / commit, NoteOfFiles(root, commit), type);
  };
  if (main.empty()) return std::nullopt;
  std::optional<fs::path> newest = in(main);
  if (newest) return newest;
  auto latest = fs::file_time_type::min();
  for (const fs::path& snapshot : ListFolder(root / "snapshots")) {
    std::error_code unnoted;
    const auto noted = fs::last_write_time(NoteOfFiles(root, snapshot.filename()), unnoted);
    const std::optional<fs::path> found = unnoted ? std::nullopt : in(snapshot.filename());
    if (found && noted > latest) std::tie(newest, latest) = std::pair(found, noted);
  }
  return newest;
}

bool HoldsChoice(const fs::path& root, const std::string& commit) {
  try {
    const Json names =
        ParseJson(ReadFile(NoteOfChoice(root, commit), kLongestJson), "", ErrorCode::kIo);
    return std::ranges::all_of(names.get<std::vector<std::string>>(), [&](const std::string& name) {
      return fs::is_regular_file(root / "snapshots" / commit / name);
    });
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Server HuggingFace(const ProgressCallback& progress) {
  constexpr std::string_view kSite = "https://huggingface.co";
  Server server{.endpoint = EndpointVariable({"HF_ENDPOINT"}, kSite),
                .endpoint_variable = "HF_ENDPOINT",
                .token_variable = "HF_TOKEN",
                .progress = progress};
  server.retry_policy.stall =
      SecondsVariable({"HF_HUB_DOWNLOAD_TIMEOUT"}, server.retry_policy.stall);
  SetToken(server, Token(), {kSite});
  return server;
}

fs::path FetchFromHuggingFace(const PinnedRepository& repository,
                              const ProgressCallback& progress) {
  const fs::path snapshots = RootOf(repository.name) / "snapshots";
  Verifier verifier(progress);
  if (verifier.HoldsAll(snapshots / repository.commit, repository.files)) {
    return snapshots / repository.commit;
  }
  for (const fs::path& other : ListFolder(snapshots)) {
    if (verifier.HoldsAll(other, repository.files)) return other;
  }
  return FillSnapshot(repository, verifier, progress);
}

fs::path FetchLatestFromHuggingFace(const LatestModel& model) {
  constexpr std::string_view kHub = "Hugging Face";
  CheckRepositoryName(model.repository);
  const fs::path root = RootOf(model.repository);
  const std::string commit = CommitOfMain(root);
  const std::optional<fs::path> cached = CachedInSnapshots(root, commit, model.type);
  if (cached && !model.verify) return *cached;

  RequireOnline(cached ? Formatted("checking {} needs {}'s list of files", model.Name(), kHub)
                       : Formatted("{} is missing or unfinished in {}", model.Name(),
                                   root.parent_path().string()));
  if (model.before_download) model.before_download();
  PinnedRepository latest =
      ListLatest(HuggingFace(model.progress), model.repository, IsOfLanguageModel);
  const std::vector<PinnedFile> listing =
      std::exchange(latest.files, ChooseDownloads(latest.files, model, kHub));
  Verifier verifier(model.progress);
  fs::path path =
      DownloadedModel(FillSnapshot(latest, verifier, model.progress), latest.files, model, kHub);
  const bool unnoted = IsGguf(path.native()) && !fs::exists(NoteOfFiles(root, latest.commit));
  if (latest.commit != commit || unnoted) {
    const FileLock lock(LocksOf(root) / "main");
    if (unnoted) WriteWhole(NoteOfFiles(root, latest.commit), NoteOfListing(listing));
    WriteWhole(root / "refs/main", latest.commit);
  }
  return path;
}

std::vector<std::string> FilesIn(const fs::path& folder, const NameFilter& enters) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const fs::path& path : ListFolder(folder)) {
    if (fs::is_regular_file(path, ignored)) {
      paths.push_back(path.filename());
    } else if (enters(path.filename().string())) {
      for (const fs::path& inner : ListFolder(path)) {
        if (fs::is_regular_file(inner, ignored))
          paths.push_back(path.filename() / inner.filename());
      }
    }
  }
  std::ranges::sort(paths);
  return paths;
}

fs::path FetchChosenFromHuggingFace(std::string_view repository, const FileChoice& choice,
                                    const ProgressCallback& progress, bool verify) {
  CheckRepositoryName(repository);
  const fs::path root = RootOf(std::string(repository));
  const std::string commit = CommitOfMain(root);
  std::error_code ignored;
  const bool noted = fs::exists(NoteOfChoice(root, commit), ignored);
  const bool complete = !commit.empty() && (noted ? HoldsChoice(root, commit) : IsOffline());
  if (complete && !verify) return root / "snapshots" / commit;
  RequireOnline(complete ? Formatted("checking {} needs Hugging Face's list of files", repository)
                         : Formatted("{} is missing or unfinished in {}", repository,
                                     root.parent_path().string()));
  PinnedRepository latest = ListLatest(
      HuggingFace(progress), repository, [](std::string_view) { return true; }, choice.enters);
  std::vector<std::string> paths;
  std::ranges::transform(latest.files, std::back_inserter(paths), &PinnedFile::name);
  paths = choice.choose(paths);
  std::erase_if(latest.files,
                [&](const PinnedFile& file) { return std::ranges::count(paths, file.name) == 0; });
  if (paths.empty())
    Fail(ErrorCode::kModel, "{} on Hugging Face has none of a model's files", repository);
  Verifier verifier(progress);
  fs::path snapshot = FillSnapshot(latest, verifier, progress);
  if (latest.commit != commit || !HoldsChoice(root, commit)) {
    const FileLock lock(LocksOf(root) / "main");
    WriteWhole(NoteOfChoice(root, latest.commit), Json(paths).dump());
    WriteWhole(root / "refs/main", latest.commit);
  }
  return snapshot;
}

}  // namespace xiyi::hub

#include "models/hub/hugging_face.h"

#include "base/error.h"
#include "base/file.h"
#include "models/hub/environment.h"
#include "models/hub/hugging_face_files.h"
#include "models/hub/local_copies.h"
#include "models/hub/server.h"

namespace xiyi::hub {
namespace {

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

fs::path FetchLatestFromHuggingFace(std::string_view repository,
                                    const std::function<bool(std::string_view file)>& wanted,
                                    const ProgressCallback& progress,
                                    const std::function<void()>& before_download, bool verify) {
  CheckRepositoryName(repository);
  const fs::path root = RootOf(std::string(repository));
  const std::string commit = CommitOfMain(root);
  fs::path snapshot = root / "snapshots" / commit;
  const bool complete = !commit.empty() && !FileMissingFrom(snapshot, wanted);
  if (complete && !verify) return snapshot;

  RequireOnline(complete ? Formatted("checking {} needs Hugging Face's list of files", repository)
                         : Formatted("{} is missing or unfinished in {}", repository,
                                     root.parent_path().string()));
  if (before_download) before_download();
  const PinnedRepository latest = ListLatest(HuggingFace(progress), repository, wanted);
  Verifier verifier(progress);
  snapshot = FillSnapshot(latest, verifier, progress);
  if (const std::optional<std::string> missing = FileMissingFrom(snapshot, wanted)) {
    Fail(ErrorCode::kModel, "{} on Hugging Face lacks {}", repository, *missing);
  }
  if (latest.commit != commit) {
    const FileLock lock(LocksOf(root) / "main");
    CreateDirectories(root / "refs");
    AtomicFile ref(root / "refs/main");
    ref.file().Write(latest.commit);
    ref.Commit();
  }
  return snapshot;
}

}  // namespace xiyi::hub

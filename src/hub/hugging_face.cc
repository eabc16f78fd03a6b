#include "hub/hugging_face.h"

#include "base/file.h"
#include "base/format.h"
#include "hub/download.h"
#include "hub/environment.h"
#include "hub/local_copies.h"
#include "xiyi/error.h"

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

Server HuggingFace() {
  Server server{.endpoint = EndpointVariable({"HF_ENDPOINT"}, "https://huggingface.co"),
                .token = Token(),
                .endpoint_variable = "HF_ENDPOINT",
                .token_variable = "HF_TOKEN"};
  server.stall_timeout = SecondsVariable({"HF_HUB_DOWNLOAD_TIMEOUT"}, server.stall_timeout);
  return server;
}

std::string FolderName(std::string repository) {
  if (const size_t slash = repository.find('/'); slash != std::string::npos) {
    repository.replace(slash, 1, "--");
  }
  return "models--" + repository;
}

}  // namespace

fs::path FetchFromHuggingFace(const PinnedRepository& repository,
                              const ProgressCallback& progress) {
  const fs::path cache = CacheFolder();
  const fs::path root = cache / FolderName(repository.name);
  fs::path snapshot = root / "snapshots" / repository.commit;
  const std::vector<fs::path> snapshots = ListFolder(root / "snapshots");

  Verifier verifier(progress);
  if (verifier.HoldsAll(snapshot, repository.files)) return snapshot;
  for (const fs::path& other : snapshots) {
    if (verifier.HoldsAll(other, repository.files)) return other;
  }

  for (const PinnedFile& file : repository.files) {
    const fs::path link = snapshot / file.name;
    if (verifier.IsIntact(link, file)) continue;
    // Python names the blobs of small files by their git hash, so those are found by their links.
    const fs::path blob = root / "blobs" / file.sha256;
    const std::optional<fs::path> copy = verifier.FindIn(snapshots, file);
    if (!copy && !verifier.IsIntact(blob, file)) {
      RequireOnline(Formatted("{} is missing or damaged", link.string()));
    }
    const FileLock lock(cache / ".locks" / root.filename() / file.sha256);  // Python takes it too.
    if (!copy && !verifier.IsIntact(blob, file)) {
      const std::string target =
          EscapeUrl(Formatted("/{}/resolve/{}/{}", repository.name, repository.commit, file.name));
      Download(HuggingFace(), target, file, blob, progress);
    }
    LinkOrCopy(copy.value_or(blob), link, LinkKind::kSymbolic);
  }
  return snapshot;
}

}  // namespace xiyi::hub

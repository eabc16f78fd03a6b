#include "models/cache.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "base/error.h"
#include "hub/sha256.h"

namespace xiyi::models {
namespace {

fs::path DefaultFolder() {
  using Choice = std::pair<const char*, const char*>;
  for (const auto& [variable, below] :
       {Choice{"XIYI_CACHE_DIR", ""}, Choice{"XDG_CACHE_HOME", "xiyi"},
        Choice{"HOME", ".cache/xiyi"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / below;
  }
  Fail(ErrorCode::kIo, "there is no folder for packed weights: set XIYI_CACHE_DIR or HOME");
}

}  // namespace

Cache::Cache(const Config& config)
    : folder_(config.cache_dir.empty() ? DefaultFolder() : fs::path(config.cache_dir)),
      verify_(config.verify_cache) {}

fs::path Cache::PathOf(std::string_view kind, std::initializer_list<std::string_view> facts) const {
  std::string key = std::to_string(kPackFormat);
  for (const std::string_view fact : facts) key += std::format("\n{}", fact);
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return folder_ / std::format("{}-{:016x}{:016x}", kind, hash.high64, hash.low64);
}

Pack Cache::Get(const fs::path& path, const std::function<void(PackWriter&)>& build) const {
  if (std::optional<Pack> pack = Pack::Open(path, verify_)) return std::move(*pack);
  const FileLock lock(path);
  // Another process may have built it while this one waited.
  std::optional<Pack> pack = Pack::Open(path, verify_);
  if (!pack) {
    PackWriter writer(path);
    build(writer);
    writer.Commit();
    pack = Pack::Open(path, false);
  }
  if (!pack) Fail(ErrorCode::kIo, "{} does not read back as it was written", path.string());
  return std::move(*pack);
}

std::string Cache::Sha256Of(const fs::path& file) const {
  // Below this, hashing is as quick as remembering.
  constexpr off_t kSmallFile = 256 << 10;
  const auto hash = [&] { return hub::Sha256(MappedFile(file).bytes()); };
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) FailIo("read", file, errno);
  // Within one tick of the file system's clock, a further change would leave no trace.
  const bool just_changed = status.st_ctim.tv_sec + 1 >= std::time(nullptr);
  if (status.st_size < kSmallFile || just_changed || verify_) return hash();

  const std::string identity = std::format(
      "{} {} {} {}.{} {}.{}", fs::absolute(file).string(), status.st_ino, status.st_size,
      status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  try {
    const Pack memo = Get(PathOf("hashes/file", {identity}),
                          [&](PackWriter& writer) { writer.Add("sha256", hash()); });
    const std::span<const char> digits = memo.Array<char>("sha256");
    return {digits.begin(), digits.end()};
  } catch (const Error&) {
    return hash();  // The cache is read-only or full.
  }
}

}  // namespace xiyi::models

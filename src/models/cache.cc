#include "models/cache.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <ctime>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "models/hub/sha256.h"

namespace xiyi::models {

Cache::Cache(const Config& config)
    : folder_(CacheFolder(config.cache_dir)), verify_(config.verify_cache) {}

fs::path Cache::PathOf(std::string_view kind, std::initializer_list<std::string_view> facts) const {
  std::string key = std::to_string(kPackFormat);
  for (const std::string_view fact : facts) key += Formatted("\n{}", fact);
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return folder_ / Formatted("{}-{:016x}{:016x}", kind, hash.high64, hash.low64);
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
  // Smaller files are hashed every time, which is as fast as a cache lookup.
  constexpr off_t kSmallFile = 256 << 10;
  const auto hash = [&] { return hub::Sha256OfFile(file); };
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) FailIo("read", file, errno);
  // The hash of a file modified just now is not cached: another write within the same timestamp
  // tick would go unnoticed.
  const bool just_changed = status.st_ctim.tv_sec + 1 >= std::time(nullptr);
  if (status.st_size < kSmallFile || just_changed || verify_) return hash();

  const std::string identity = FileStamp(fs::absolute(file));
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

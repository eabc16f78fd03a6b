#include "onnx/graph_cache.h"

#include <hwy/targets.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cache_folder.h"
#include "base/error.h"
#include "onnx/model_file.h"

namespace xiyi::onnx {
namespace {

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return Formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

fs::path StampOf(const fs::path& graph) { return graph.string() + ".stamp"; }

}  // namespace

GraphCache::GraphCache(const std::string& cache_dir, const fs::path& model, std::string_view graph,
                       std::string_view settings)
    : path_(CacheFolder(cache_dir) / "onnx" / (Digest(fs::absolute(model).native()) + ".onnx")),
      lock_(path_),
      // The runtime lays out weights for the processor at hand.
      source_(Formatted("{} {} {}", Digest(graph), settings, hwy::SupportedTargets())) {}

std::string GraphCache::Stamp(std::string_view optimised) const {
  return source_ + " " + Digest(optimised);
}

std::optional<std::string> GraphCache::Read() const {
  constexpr size_t kMaxStampBytes = 64 << 10;
  try {
    const std::string stamp = ReadFile(StampOf(path_), kMaxStampBytes);
    std::string optimised = ReadFile(path_, kMaxGraphBytes);
    if (stamp != Stamp(optimised)) return std::nullopt;
    return optimised;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void GraphCache::Seal() const {
  AtomicFile stamp(StampOf(path_));
  stamp.file().Write(Stamp(ReadFile(path_, kMaxGraphBytes)));
  stamp.Commit();
}

}  // namespace xiyi::onnx

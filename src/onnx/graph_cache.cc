#include "onnx/graph_cache.h"

#include <hwy/targets.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "base/cache_folder.h"
#include "base/error.h"

namespace xiyi::onnx {
namespace {

std::string Hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return Formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

fs::path StampOf(const fs::path& graph) { return graph.string() + ".stamp"; }

}  // namespace

// The runtime lays out weights for the processor at hand.
GraphCache::GraphCache(const std::string& cache_dir, const fs::path& model,
                       std::string_view settings)
    : path_(CacheFolder(cache_dir) / "onnx" / (Hash(fs::absolute(model).string()) + ".onnx")),
      source_(Formatted("{} {} {}", Hash(MappedFile(model).bytes()), settings,
                        hwy::SupportedTargets())),
      lock_(path_) {}

bool GraphCache::Suits(const fs::path& model) {
  // The key of a tensor's external_data entry, as protobuf writes it.
  constexpr std::string_view kExternal = "\x0a\x08location\x12";
  const MappedFile file(model);
  const std::string_view bytes = file.bytes();
  return !bytes.empty() &&
         memmem(bytes.data(), bytes.size(), kExternal.data(), kExternal.size()) == nullptr;
}

std::string GraphCache::Stamp() const { return source_ + " " + Hash(MappedFile(path_).bytes()); }

bool GraphCache::Sound() const {
  constexpr size_t kMaxStampBytes = 4096;
  try {
    return ReadFile(StampOf(path_), kMaxStampBytes) == Stamp();
  } catch (const Error&) {
    return false;
  }
}

void GraphCache::Seal() const {
  AtomicFile stamp(StampOf(path_));
  stamp.file().Write(Stamp());
  stamp.Commit();
}

}  // namespace xiyi::onnx

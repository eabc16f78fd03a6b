#include "onnx/graph_cache.h"

#include <fcntl.h>
#include <hwy/targets.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/file_stamp.h"

namespace xiyi::onnx {
namespace {

std::string Hex(XXH128_hash_t hash) { return Formatted("{:016x}{:016x}", hash.high64, hash.low64); }

struct Digest {
  std::string hash;
  bool has_external_weights = false;
};

// Read and not mapped, since a mapped file that is overwritten meanwhile kills the process.
Digest DigestOf(const fs::path& path) {
  // The key of a tensor's external_data entry, as protobuf writes it.
  constexpr std::string_view kExternal = "\x0a\x08location\x12";
  constexpr size_t kOverlap = kExternal.size() - 1;
  constexpr size_t kPiece = 256 << 10;
  const File file(path, O_RDONLY);
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  Digest digest;
  std::string window(kOverlap + kPiece, 0);
  while (const size_t size = file.Read(&window[kOverlap], kPiece)) {
    XXH3_128bits_update(&state, &window[kOverlap], size);
    digest.has_external_weights |=
        memmem(window.data(), kOverlap + size, kExternal.data(), kExternal.size()) != nullptr;
    std::memmove(window.data(), &window[size], kOverlap);
  }
  digest.hash = Hex(XXH3_128bits_digest(&state));
  return digest;
}

fs::path StampOf(const fs::path& graph) { return graph.string() + ".stamp"; }

}  // namespace

GraphCache::GraphCache(const std::string& cache_dir, const fs::path& model,
                       std::string_view settings)
    : model_(fs::absolute(model)),
      path_(CacheFolder(cache_dir) / "onnx" /
            (Hex(XXH3_128bits(model_.c_str(), model_.native().size())) + ".onnx")),
      lock_(path_),
      model_stamp_(FileStamp(model_)) {
  const Digest digest = DigestOf(model_);
  has_external_weights_ = digest.has_external_weights;
  // The runtime lays out weights for the processor at hand.
  source_ = Formatted("{} {} {}", digest.hash, settings, hwy::SupportedTargets());
}

std::string GraphCache::Stamp() const { return source_ + " " + DigestOf(path_).hash; }

bool GraphCache::Sound() const {
  constexpr size_t kMaxStampBytes = 64 << 10;
  try {
    return ReadFile(StampOf(path_), kMaxStampBytes) == Stamp();
  } catch (const Error&) {
    return false;
  }
}

void GraphCache::Seal() const {
  if (FileStamp(model_) != model_stamp_) return;
  AtomicFile stamp(StampOf(path_));
  stamp.file().Write(Stamp());
  stamp.Commit();
}

}  // namespace xiyi::onnx

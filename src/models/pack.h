#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/file.h"
#include "compute/kernels/matmul.h"
#include "models/checkpoint.h"
#include "xiyi/config.h"

// A pack is a file of named arrays in this build's own layout, which is used in place once mapped.
// It is only a cache: nothing else reads it, and any doubt about one means building it again.
namespace xiyi::models {

// Raise this whenever what is packed changes, be it a layout or a rounding.
inline constexpr uint32_t kPackFormat = 14;

struct PackEntry {
  char name[48];
  uint64_t offset;
  uint64_t size;
};

class PackWriter {
 public:
  // Hold a FileLock on `path` meanwhile.
  explicit PackWriter(const fs::path& path);
  ~PackWriter();

  template <std::ranges::contiguous_range Range>
  void Add(const std::string& name, const Range& values) {
    static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>);
    AddBytes(name, {reinterpret_cast<const char*>(std::data(values)),
                    std::size(values) * sizeof *std::data(values)});
  }

  template <typename T>
  void AddValue(const std::string& name, const T& value) {
    Add(name, std::span(&value, 1));
  }

  // Streams an array that `write` passes to its sink, without holding all of it in memory.
  void AddChunks(const std::string& name, const std::function<void(const ChunkSink&)>& write);

  // The file appears whole, or not at all.
  void Commit();

 private:
  struct Checksum;

  void AddBytes(const std::string& name, std::string_view bytes);
  void Write(std::string_view bytes);

  AtomicFile file_;
  std::unique_ptr<Checksum> checksum_;
  std::vector<PackEntry> entries_;
  std::string page_;  // Not yet written.
  uint64_t size_ = 0;
};

class Pack {
 public:
  // Returns nothing if the file is missing or damaged. Checksumming takes longer than many
  // requests, so it is done only if the file was modified after it was made, or with `verify`.
  static std::optional<Pack> Open(const fs::path& path, bool verify);

  // This and the arrays are valid while any copy of the pack lives.
  const MappedFile& file() const { return *file_; }

  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  // Empty if there is none of this name.
  template <typename T>
  std::span<const T> Array(std::string_view name) const {
    const PackEntry* entry = Find(name);
    if (entry == nullptr) return {};
    return {reinterpret_cast<const T*>(file_->bytes().data() + entry->offset),
            entry->size / sizeof(T)};
  }

  std::string_view Bytes(std::string_view name) const {
    const std::span<const char> bytes = Array<char>(name);
    return {bytes.data(), bytes.size()};
  }

  // The name must exist.
  template <typename T>
  const T& Value(std::string_view name) const {
    return Array<T>(name).front();
  }

 private:
  Pack(MappedFile file, std::span<const PackEntry> entries)
      : file_(std::make_shared<const MappedFile>(std::move(file))), entries_(entries) {}

  const PackEntry* Find(std::string_view name) const;

  std::shared_ptr<const MappedFile> file_;
  std::span<const PackEntry> entries_;  // Sorted by name.
};

// For fp32 or int8.
inline kernels::WeightFormat FormatFor(Precision precision) {
  return precision == Precision::kFp32 ? kernels::WeightFormat::kFloats
                                       : kernels::WeightFormat::kRotatedBytes;
}

void WriteMatrix(PackWriter& writer, const std::string& name, const kernels::PackedWeights& packed,
                 std::span<const float> bias);

// For a matrix whose strips are streamed, into the array of this name.
inline std::string StripsName(const std::string& matrix) { return matrix + ".strips"; }
void WriteAllButStrips(PackWriter& writer, const std::string& name,
                       const kernels::PackedWeights& packed, std::span<const float> bias);

kernels::Matrix ReadMatrix(const Pack& pack, const std::string& name);

// The folder of packs. Any file in it may be deleted at any time, and several processes may share
// it. Once it is filled it may be read-only.
class Cache {
 public:
  explicit Cache(const Config& config);

  // The path of the pack of this kind, named by a hash of the `facts` that it depends on.
  fs::path PathOf(std::string_view kind, std::initializer_list<std::string_view> facts) const;

  // Opens the pack, calling `build` first if it is missing or damaged.
  Pack Get(const fs::path& path, const std::function<void(PackWriter&)>& build) const;

  // A file's SHA-256, remembered for as long as the file stays untouched.
  std::string Sha256Of(const fs::path& file) const;

 private:
  fs::path folder_;
  bool verify_;
};

}  // namespace xiyi::models

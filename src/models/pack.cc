#include "models/pack.h"

#include <fcntl.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "base/arena.h"
#include "base/cache_folder.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "models/hub/sha256.h"

namespace xiyi::models {
namespace {

// A file is its arrays, each aligned to a cache line, then their entries, then this.
struct Footer {
  uint64_t entries;
  uint64_t entries_checksum;
  uint64_t checksum;  // Of all that precedes the footer.
  // The file's modification time is set to this value, a whole second in the past. A different time
  // shows that the file has been written to since.
  int64_t seal;
  uint64_t magic;
};

constexpr uint64_t kMagic = 0x6B63'6170'6979'6978;  // "xiyipack"

std::string_view NameOf(const PackEntry& entry) { return entry.name; }

// A failure costs only time: the next start compares the checksum.
void Seal(const fs::path& path, int64_t seal) {
  const std::array<timespec, 2> times = {timespec{0, UTIME_OMIT}, timespec{seal, 0}};
  utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
}

struct MatrixShape {
  kernels::WeightFormat format;
  uint64_t columns;
  uint64_t depth;
  uint64_t block;
  uint64_t short_runs;
};

}  // namespace

struct PackWriter::Checksum {
  XXH3_state_t state;
};

PackWriter::PackWriter(const fs::path& path)
    : file_(path), checksum_(std::make_unique<Checksum>()) {
  XXH3_64bits_reset(&checksum_->state);
}

PackWriter::~PackWriter() = default;

void PackWriter::Write(std::string_view bytes) {
  XXH3_64bits_update(&checksum_->state, bytes.data(), bytes.size());
  size_ += bytes.size();
  // Writing whole huge pages lets the page cache keep the file in huge pages.
  while (page_.size() + bytes.size() >= kHugePage) {
    const size_t room = kHugePage - page_.size();
    file_.file().Write(page_.append(bytes.substr(0, room)));
    bytes.remove_prefix(room);
    page_.clear();
  }
  page_.append(bytes);
}

void PackWriter::AddBytes(const std::string& name, std::string_view bytes) {
  AddChunks(name, [&](const ChunkSink& sink) { sink(bytes); });
}

void PackWriter::AddChunks(const std::string& name,
                           const std::function<void(const ChunkSink&)>& write) {
  PackEntry entry{.name = {}, .offset = size_, .size = 0};
  if (name.size() >= sizeof entry.name) Fail(ErrorCode::kInternal, "the name {} is too long", name);
  name.copy(entry.name, name.size());
  write([&](std::string_view chunk) { Write(chunk); });
  entry.size = size_ - entry.offset;
  entries_.push_back(entry);
  Write(std::string(RoundUp(size_, kCacheLine) - size_, '\0'));
}

void PackWriter::Commit() {
  std::ranges::sort(entries_, {}, NameOf);
  const std::string_view entries(reinterpret_cast<const char*>(entries_.data()),
                                 entries_.size() * sizeof(PackEntry));
  Write(entries);
  const Footer footer{.entries = entries_.size(),
                      .entries_checksum = XXH3_64bits(entries.data(), entries.size()),
                      .checksum = XXH3_64bits_digest(&checksum_->state),
                      .seal = std::time(nullptr) - 2,
                      .magic = kMagic};
  Write({reinterpret_cast<const char*>(&footer), sizeof footer});
  file_.file().Write(page_);
  Seal(file_.file().path(), footer.seal);
  file_.Commit();
}

std::optional<Pack> Pack::Open(const fs::path& path, bool verify) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  MappedFile file(path);
  file.PreferHugePages();
  if (file.bytes().size() % kCacheLine != sizeof(Footer)) return std::nullopt;
  const std::string_view body = file.bytes().substr(0, file.bytes().size() - sizeof(Footer));
  Footer footer{};
  std::memcpy(&footer, body.data() + body.size(), sizeof footer);
  if (footer.magic != kMagic || footer.entries > body.size() / sizeof(PackEntry))
    return std::nullopt;
  const std::span entries(
      reinterpret_cast<const PackEntry*>(body.data() + body.size()) - footer.entries,
      footer.entries);
  if (XXH3_64bits(entries.data(), entries.size_bytes()) != footer.entries_checksum) {
    return std::nullopt;
  }
  if (verify || status.st_mtim.tv_sec != footer.seal || status.st_mtim.tv_nsec != 0) {
    if (XXH3_64bits(body.data(), body.size()) != footer.checksum) return std::nullopt;
    Seal(path, footer.seal);
  }
  return Pack(std::move(file), entries);
}

const PackEntry* Pack::Find(std::string_view name) const {
  const auto entry = std::ranges::lower_bound(entries_, name, {}, NameOf);
  return entry != entries_.end() && NameOf(*entry) == name ? &*entry : nullptr;
}

void WriteMatrix(PackWriter& writer, const std::string& name, const kernels::PackedWeights& packed,
                 std::span<const float> bias) {
  WriteAllButStrips(writer, name, packed, bias);
  writer.Add(StripsName(name), packed.strips);
}

void WriteAllButStrips(PackWriter& writer, const std::string& name,
                       const kernels::PackedWeights& packed, std::span<const float> bias) {
  writer.AddValue(name, MatrixShape{packed.format, packed.columns, packed.depth, packed.block,
                                    packed.short_runs ? 1U : 0U});
  writer.Add(name + ".centres", packed.balance.centres);
  writer.Add(name + ".gains", packed.balance.gains);
  writer.Add(name + ".bias", bias);
  writer.Add(name + ".scales", packed.scales);
  writer.Add(name + ".panels", packed.panels);
}

kernels::Matrix ReadMatrix(const Pack& pack, const std::string& name) {
  const auto& shape = pack.Value<MatrixShape>(name);
  const auto floats = [&](const char* part) { return pack.Array<float>(name + part).data(); };
  return {.format = shape.format,
          .columns = shape.columns,
          .depth = shape.depth,
          .block = shape.block,
          .strips = pack.Array<std::byte>(StripsName(name)).data(),
          .scales = floats(".scales"),
          .bias = floats(".bias"),
          .balance = {floats(".centres"), floats(".gains")},
          .short_runs = shape.short_runs != 0,
          .panels = pack.Array<kernels::Panel>(name + ".panels").data()};
}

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
    return std::string(memo.Bytes("sha256"));
  } catch (const Error&) {
    return hash();  // The cache is read-only or full.
  }
}

}  // namespace xiyi::models

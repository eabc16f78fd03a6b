#include "models/gguf/reader.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "base/arena.h"
#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::gguf {
namespace {

static_assert(std::endian::native == std::endian::little);

enum ValueType : uint32_t {
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kUint32,
  kInt32,
  kFloat32,
  kBool,
  kString,
  kArray,
  kUint64,
  kInt64,
  kFloat64,
};

// By ValueType. 0 where it varies.
constexpr std::array<size_t, 13> kValueBytes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

constexpr uint32_t kMaxRank = 4;
constexpr uint64_t kMaxTensorBytes = uint64_t{1} << 48;
constexpr uint64_t kMaxAlignment = 1 << 24;

}  // namespace

// Reads the header in order, through a buffer.
class Reader::Cursor {
 public:
  Cursor(const Reader& reader, uint64_t offset) : reader_(reader), offset_(offset) {}

  uint64_t offset() const { return offset_; }

  void Skip(uint64_t size) {
    if (size > kMaxHeaderBytes - offset_) {
      reader_.FailDamaged(Formatted("its header is longer than {} MiB", kMaxHeaderBytes >> 20));
    }
    if (size > reader_.size_ - offset_) {
      Fail(ErrorCode::kModel, "{} is truncated or damaged: it ends within its header",
           reader_.file_);
    }
    offset_ += size;
  }

  // Valid until the next call.
  std::string_view Take(uint64_t size) {
    constexpr uint64_t kBufferBytes = 64 << 10;
    const uint64_t begin = offset_;
    Skip(size);
    if (offset_ > buffered_ + buffer_.size() || buffer_.empty()) {
      buffered_ = begin;
      buffer_.resize(std::min(std::max(size, kBufferBytes), reader_.size_ - begin));
      reader_.read_(begin, buffer_);
    }
    return std::string_view(buffer_).substr(begin - buffered_, size);
  }

  template <typename Number>
  Number Next() {
    Number number{};
    Take(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  }

  uint64_t NextCount(uint64_t most, std::string_view of) {
    const auto count = Next<uint64_t>();
    if (count > most)
      reader_.FailDamaged(Formatted("{} {} are over the limit of {}", count, of, most));
    return count;
  }

  // The start of a string, fit for a message.
  std::string NextName() {
    constexpr uint64_t kLongest = 256;
    const auto size = Next<uint64_t>();
    std::string name = text::ToValidUtf8(Take(std::min(size, kLongest)));
    Skip(size - std::min(size, kLongest));
    std::ranges::replace_if(name, [](unsigned char byte) { return byte < ' '; }, ' ');
    return name;
  }

  uint32_t NextType(const std::string& key) {
    const auto type = Next<uint32_t>();
    if (type >= kValueBytes.size()) reader_.FailDamaged(Formatted("{} has no known type", key));
    return type;
  }

  Json NextValue(uint32_t type) {
    switch (type) {
      case kUint8:
        return Next<uint8_t>();
      case kInt8:
        return Next<int8_t>();
      case kUint16:
        return Next<uint16_t>();
      case kInt16:
        return Next<int16_t>();
      case kUint32:
        return Next<uint32_t>();
      case kInt32:
        return Next<int32_t>();
      case kFloat32:
        return Next<float>();
      case kBool:
        return Next<uint8_t>() != 0;
      case kUint64:
        return Next<uint64_t>();
      case kInt64:
        return Next<int64_t>();
      case kFloat64:
        return Next<double>();
      default:
        return NextName();
    }
  }

 private:
  const Reader& reader_;
  uint64_t offset_;
  uint64_t buffered_ = 0;  // The offset of the buffer.
  std::string buffer_;
};

Reader::Reader(const fs::path& path) : file_(path) {
  const auto file = std::make_shared<const File>(path, O_RDONLY);
  read_ = [file](uint64_t offset, std::span<char> buffer) { file->ReadAt(offset, buffer); };
  size_ = file->Size();
  ReadHeader();
}

Reader::Reader(std::string_view bytes, std::string file)
    : file_(std::move(file)),
      read_([bytes](uint64_t offset, std::span<char> buffer) {
        bytes.copy(buffer.data(), buffer.size(), offset);
      }),
      size_(bytes.size()) {
  ReadHeader();
}

void Reader::FailDamaged(std::string_view cause) const {
  Fail(ErrorCode::kModel, "{} is damaged: {}", file_, cause);
}

void Reader::ReadHeader() {
  constexpr std::string_view kMagic = "GGUF";
  constexpr std::string_view kLfsPointer = "version https://git-lfs";
  const std::string start(Cursor(*this, 0).Take(std::min<uint64_t>(size_, kLfsPointer.size())));
  if (start == kLfsPointer) {
    Fail(ErrorCode::kModel, "{} is a Git LFS pointer, and not the model: run `git lfs pull`",
         file_);
  }
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) {
    Fail(ErrorCode::kModel, "{} is not a GGUF file; a model in safetensors is named by its folder",
         file_);
  }
  Cursor cursor(*this, 0);
  cursor.Skip(kMagic.size());
  const auto version = cursor.Next<uint32_t>();
  if (version != 0 && (version & 0xFF'FFFF) == 0) {
    Fail(ErrorCode::kModel, "{} is big-endian; use the usual, little-endian file", file_);
  }
  if (version != 2 && version != 3) {
    Fail(ErrorCode::kModel, "{} has GGUF version {}, and xiyi reads 2 and 3", file_, version);
  }
  const uint64_t tensors = cursor.NextCount(kMaxTensors, "tensors");
  const uint64_t keys = cursor.NextCount(kMaxKeys, "keys");
  for (uint64_t i = 0; i < keys; ++i) ReadKey(cursor);
  if (const Json parts = settings_.value("split.count", Json(0)); parts != 0 && parts != 1) {
    Fail(ErrorCode::kModel,
         "{} is one of {} parts of a split model; join them with `llama-gguf-split --merge`", file_,
         parts.dump());
  }
  for (uint64_t i = 0; i < tensors; ++i) ReadTensor(cursor);
  PlaceTensors(cursor.offset());
}

void Reader::ReadKey(Cursor& cursor) {
  const std::string key = cursor.NextName();
  if (settings_.contains(key)) FailDamaged(Formatted("it has the key {} twice", key));
  if (const uint32_t type = cursor.NextType(key); type != kArray) {
    settings_[key] = cursor.NextValue(type);
    return;
  }
  const uint32_t type = cursor.NextType(key);
  if (type == kArray) FailDamaged(Formatted("{} is an array of arrays", key));
  const uint64_t count = cursor.NextCount(kMaxElements, "elements of " + key);
  arrays_[key] = {type, count, cursor.offset()};
  settings_[key] = {{"array of", count}};
  cursor.Skip(count * kValueBytes[type]);
  for (uint64_t i = 0; type == kString && i < count; ++i) cursor.Skip(cursor.Next<uint64_t>());
}

void Reader::ReadTensor(Cursor& cursor) {
  const std::string name = cursor.NextName();
  const auto rank = cursor.Next<uint32_t>();
  if (rank == 0 || rank > kMaxRank) FailDamaged(Formatted("{} has {} dimensions", name, rank));
  std::vector<uint64_t> shape(rank);
  uint64_t weights = 1;
  for (uint32_t axis = rank; axis-- > 0;) {
    shape[axis] = cursor.Next<uint64_t>();
    if (shape[axis] == 0 || shape[axis] > kMaxTensorBytes / sizeof(float) / weights) {
      FailDamaged(Formatted("{} has a dimension of {}", name, shape[axis]));
    }
    weights *= shape[axis];
  }
  const auto type = cursor.Next<uint32_t>();
  const Layout* layout = LayoutOf(type);
  if (layout == nullptr) {
    Fail(ErrorCode::kModel, "{} has {} in the type {}, and xiyi reads only {}", file_, name,
         NameOf(type), kTypesRead);
  }
  const uint64_t depth = shape.back();
  if (depth % layout->weights != 0) {
    FailDamaged(Formatted("{} has rows of {}, which {} cannot hold", name, depth, NameOf(type)));
  }
  Tensor tensor{layout, std::move(shape), weights / depth, depth / layout->weights * layout->bytes,
                cursor.Next<uint64_t>()};
  if (!tensors_.emplace(name, std::move(tensor)).second) {
    FailDamaged(Formatted("it has the tensor {} twice", name));
  }
}

void Reader::PlaceTensors(uint64_t header_bytes) {
  const Json given = settings_.value("general.alignment", Json(32U));
  const uint64_t alignment = given.is_number_integer() ? given.get<uint64_t>() : 0;
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    FailDamaged(Formatted("general.alignment is {}", given.dump()));
  }
  data_ = RoundUp(header_bytes, alignment);
  std::multimap<uint64_t, const std::string*> by_offset;
  for (const auto& [name, tensor] : tensors_) by_offset.emplace(tensor.offset, &name);
  uint64_t end = 0;
  for (const auto& [offset, name] : by_offset) {
    // Overlapping tensors would also let a small file fill the disk with its pack.
    if (offset < end || offset % alignment != 0 || offset > kMaxTensorBytes) {
      FailDamaged(Formatted("{} cannot begin at {}", *name, offset));
    }
    const Tensor& tensor = tensors_.at(*name);
    end = offset + tensor.rows * tensor.row_bytes;
  }
  if (end > 0 && data_ + end > size_) {
    Fail(ErrorCode::kModel, "{} is truncated: it has {} of its {} bytes", file_, size_,
         data_ + end);
  }
}

size_t Reader::Count(const std::string& key) const {
  const auto found = arrays_.find(key);
  return found == arrays_.end() ? 0 : found->second.count;
}

Reader::Array Reader::ArrayOf(const std::string& key, uint32_t type) const {
  if (!settings_.contains(key)) return {type, 0, 0};
  const auto found = arrays_.find(key);
  if (found == arrays_.end() || found->second.type != type) {
    FailDamaged(Formatted("{} is no array of {}", key, type == kString ? "strings" : "int32"));
  }
  return found->second;
}

std::vector<std::string> Reader::Strings(const std::string& key) const {
  const Array array = ArrayOf(key, kString);
  Cursor cursor(*this, array.offset);
  std::vector<std::string> strings(array.count);
  for (std::string& string : strings) {
    string = cursor.Take(cursor.Next<uint64_t>());
    if (!text::IsValidUtf8(string)) FailDamaged(Formatted("{} is not all UTF-8", key));
  }
  return strings;
}

std::vector<int32_t> Reader::Integers(const std::string& key) const {
  const Array array = ArrayOf(key, kInt32);
  Cursor cursor(*this, array.offset);
  std::vector<int32_t> integers(array.count);
  for (int32_t& integer : integers) integer = cursor.Next<int32_t>();
  return integers;
}

void Reader::ReadRows(const Tensor& tensor, uint64_t first, std::span<char> rows) const {
  read_(data_ + tensor.offset + first * tensor.row_bytes, rows);
}

}  // namespace xiyi::gguf

#include <fcntl.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "models/checkpoint.h"

namespace xiyi::models {
namespace {

// The format's own limit.
constexpr uint64_t kMaxHeaderBytes = 100'000'000;

ElementType TypeNamed(std::string_view name) {
  if (name == "F32") return ElementType::kFloat32;
  if (name == "F16") return ElementType::kFloat16;
  return name == "BF16" ? ElementType::kBFloat16 : ElementType::kOther;
}

using ReadAt = std::function<void(uint64_t offset, std::span<char> buffer)>;

// Small enough to stay in the processor's cache between being read and being used.
constexpr uint64_t kChunkBytes = 256 << 10;

auto StorageAt(const ReadAt& read, uint64_t start, uint64_t length) {
  return [=](uint64_t begin, uint64_t size, const ChunkSink& sink) {
    if (begin + size > length) return false;
    std::string chunk;
    for (uint64_t done = 0; done < size; done += chunk.size()) {
      chunk.resize(std::min(kChunkBytes, size - done));
      read(start + begin + done, chunk);
      sink(chunk);
    }
    return true;
  };
}

Checkpoint ReadHeader(const ReadAt& read, uint64_t size, std::string file) {
  uint64_t header_size = kMaxHeaderBytes;
  if (size >= sizeof header_size)
    read(0, {reinterpret_cast<char*>(&header_size), sizeof header_size});
  const uint64_t data = sizeof header_size + header_size;
  if (header_size >= kMaxHeaderBytes || data > size) {
    Fail(ErrorCode::kModel, "{} is truncated or is not a safetensors file", file);
  }
  std::string json(header_size, '\0');
  read(sizeof header_size, json);
  const Json header = ParseJson(json, "the header of " + file, ErrorCode::kModel);
  Checkpoint checkpoint{std::move(file)};
  try {
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
      if (name == "__metadata__") {
        entry.get_to(checkpoint.metadata);
        continue;
      }
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
      if (begin > end || end > size - data) {
        Fail(ErrorCode::kModel, "{} is truncated: it ends before {}", checkpoint.file, name);
      }
      checkpoint.tensors[name] = {.type = TypeNamed(entry.at("dtype").get<std::string>()),
                                  .shape = entry.at("shape").get<Shape>(),
                                  .storage = StorageAt(read, data + begin, end - begin)};
    }
  } catch (const Json::exception& error) {
    Fail(ErrorCode::kModel, "the header of {} is damaged: {}", checkpoint.file, error.what());
  }
  return checkpoint;
}

}  // namespace

Checkpoint ReadSafetensors(std::string_view bytes, std::string file) {
  const auto read = [bytes](uint64_t offset, std::span<char> buffer) {
    bytes.copy(buffer.data(), buffer.size(), offset);
  };
  return ReadHeader(read, bytes.size(), std::move(file));
}

Checkpoint OpenSafetensors(const fs::path& path) {
  const auto file = std::make_shared<const File>(path, O_RDONLY);
  const auto read = [file](uint64_t offset, std::span<char> buffer) {
    file->ReadAt(offset, buffer);
  };
  return ReadHeader(read, file->Size(), path);
}

}  // namespace xiyi::models

#include "models/checkpoint.h"

#include <fcntl.h>
#include <hwy/base.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace xiyi::models {
namespace {

std::string Describe(const Shape& shape) {
  std::string text;
  for (const uint64_t size : shape) text += Formatted("{}{}", text.empty() ? "" : ", ", size);
  return "[" + text + "]";
}

Shape RowMajorStrides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

template <typename Element>
Element ElementAt(std::string_view bytes, size_t index) {
  Element element;
  std::memcpy(static_cast<void*>(&element), &bytes[index * sizeof element], sizeof element);
  return element;
}

template <typename Element>
void AppendWidened(std::string_view bytes, std::vector<float>& floats) {
  const size_t count = bytes.size() / sizeof(Element);
  floats.resize(floats.size() + count);
  float* added = floats.data() + floats.size() - count;
  for (size_t i = 0; i < count; ++i) {
    added[i] = hwy::ConvertScalarTo<float>(ElementAt<Element>(bytes, i));
  }
}

// Tests the bits: an exponent of all ones is infinity or NaN, except that E4M3 has only the NaN
// whose fraction is all ones too.
template <typename Bits>
bool AllFinite(std::string_view bytes, Bits exponent) {
  bool finite = true;
  for (size_t i = 0; i < bytes.size() / sizeof(Bits); ++i) {
    finite &= (ElementAt<Bits>(bytes, i) & exponent) != exponent;
  }
  return finite;
}

bool AllFinite(std::string_view bytes, ElementType type) {
  if (type == ElementType::kFloat32) return AllFinite<uint32_t>(bytes, 0x7F800000);
  if (type == ElementType::kFloat8) return AllFinite<uint8_t>(bytes, 0x7F);
  return AllFinite<uint16_t>(bytes, type == ElementType::kFloat16 ? 0x7C00 : 0x7F80);
}

[[noreturn]] void FailElementType(const std::string& file, const std::string& name) {
  Fail(ErrorCode::kModel, "{} in {} is not float32, float16 or bfloat16", name, file);
}

// The format's own limit.
constexpr uint64_t kMaxHeaderBytes = 100'000'000;

ElementType TypeNamed(std::string_view name) {
  if (name == "F32") return ElementType::kFloat32;
  if (name == "F16") return ElementType::kFloat16;
  if (name == "F8_E4M3") return ElementType::kFloat8;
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

void RequireShape(const std::string& file, const std::string& name, const Shape& shape,
                  const Shape& needed) {
  if (shape == needed) return;
  Fail(ErrorCode::kModel, "{} does not match the model: {} has the shape {}, not {}", file, name,
       Describe(shape), Describe(needed));
}

void RequireFinite(const std::string& file, const std::string& name, std::string_view bytes,
                   ElementType type) {
  if (AllFinite(bytes, type)) return;
  Fail(ErrorCode::kModel, "{} is damaged: {} holds an infinity or NaN", file, name);
}

void AppendFloats(std::string_view bytes, ElementType type, std::vector<float>& floats) {
  if (type == ElementType::kFloat16) return AppendWidened<hwy::float16_t>(bytes, floats);
  if (type == ElementType::kBFloat16) return AppendWidened<hwy::bfloat16_t>(bytes, floats);
  AppendWidened<float>(bytes, floats);
}

bool PassPart(std::string_view storage, uint64_t begin, uint64_t size, const ChunkSink& sink) {
  if (begin + size > storage.size()) return false;
  sink(storage.substr(begin, size));
  return true;
}

const Tensor& Checkpoint::Get(const std::string& name) const {
  if (!Has(name)) Fail(ErrorCode::kModel, "{} has no tensor {}", file, name);
  return tensors.at(name);
}

void Checkpoint::Read(const std::string& name, const Shape& shape, const ChunkSink& sink) const {
  const Tensor& tensor = Get(name);
  RequireShape(file, name, tensor.shape, shape);
  if (tensor.type == ElementType::kOther) FailElementType(file, name);
  const size_t element = tensor.type == ElementType::kFloat32  ? 4
                         : tensor.type == ElementType::kFloat8 ? 1
                                                               : 2;
  const Shape packed = RowMajorStrides(shape);
  const Shape& strides = tensor.strides.empty() ? packed : tensor.strides;

  // In floating point, which cannot wrap round and is exact at any real size.
  double count = 1;
  auto last = static_cast<double>(tensor.offset);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    count *= static_cast<double>(shape[axis]);
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  }
  const double extent = std::max(count, last + 1) * static_cast<double>(element);
  const auto read = [&](uint64_t begin, const ChunkSink& to) {
    if (extent < 0x1p53 && tensor.storage(begin, static_cast<uint64_t>(extent) - begin, to)) return;
    Fail(ErrorCode::kModel, "{} is damaged: {} is larger than its data", file, name);
  };
  const auto pass_on = [&](std::string_view chunk) {
    RequireFinite(file, name, chunk, tensor.type);
    sink(chunk);
  };
  if (strides == packed) return read(tensor.offset * element, pass_on);

  std::string stored;
  read(0, [&](std::string_view chunk) { stored += chunk; });
  std::string gathered;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    size_t from = tensor.offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      from += i / packed[axis] % shape[axis] * strides[axis];
    }
    gathered.append(stored, from * element, element);
  }
  pass_on(gathered);
}

std::vector<float> Checkpoint::Floats(const std::string& name, const Shape& shape) const {
  const ElementType type = Get(name).type;
  if (type == ElementType::kFloat8) FailElementType(file, name);
  std::vector<float> floats;
  Read(name, shape, [&](std::string_view chunk) {
    // Reserved here, once Read has checked that the file really holds this shape.
    floats.reserve(std::reduce(shape.begin(), shape.end(), uint64_t{1}, std::multiplies()));
    AppendFloats(chunk, type, floats);
  });
  return floats;
}

std::string Checkpoint::Rows(const std::string& name, size_t first, size_t count) const {
  Tensor rows = Get(name);
  if (rows.shape.size() == 2) {
    rows.shape[0] = count;
    rows.offset += first * rows.shape[1];
  }
  std::string bytes;
  Checkpoint{file, {{name, rows}}}.Read(name, rows.shape,
                                        [&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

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

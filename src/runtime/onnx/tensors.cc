#include "runtime/onnx/tensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"

namespace xiyi {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t size;
  uint64_t one;  // The bit pattern of the value 1.
};

constexpr std::array<TypeFacts, 15> kTypes = {{
    {"INVALID", 0, 0},
    {"BOOL", 1, 1},
    {"UINT8", 1, 1},
    {"UINT16", 2, 1},
    {"UINT32", 4, 1},
    {"UINT64", 8, 1},
    {"INT8", 1, 1},
    {"INT16", 2, 1},
    {"INT32", 4, 1},
    {"INT64", 8, 1},
    {"FP16", 2, 0x3C00},
    {"FP32", 4, std::bit_cast<uint32_t>(1.0F)},
    {"FP64", 8, std::bit_cast<uint64_t>(1.0)},
    {"BYTES", 0, 0},
    {"BF16", 2, 0x3F80},
}};

const TypeFacts& FactsOf(DataType type) {
  const auto index = static_cast<size_t>(type);
  return kTypes[index < kTypes.size() ? index : 0];
}

}  // namespace

std::string_view DataTypeName(DataType type) { return FactsOf(type).name; }

namespace onnx {
namespace {

size_t CountFrom(const Tensor& tensor, size_t axis) {
  return ElementCount(std::span(tensor.shape).subspan(axis), tensor.name);
}

void CopyElements(Tensor& blank, size_t at, const Tensor& source, size_t first, size_t count) {
  if (count == 0) return;
  if (const size_t size = ElementSize(blank.type); size > 0) {
    std::memcpy(static_cast<char*>(Writable(blank)) + at * size,
                static_cast<const char*>(source.data) + first * size, count * size);
  } else {
    std::copy_n(&source.strings[first], count, &blank.strings[at]);
  }
}

void CheckInput(const TensorSpec& spec, const Tensor& input) {
  if (input.type != spec.type) {
    Invalid("input '{}' has datatype {}, but the model takes {}", input.name,
            DataTypeName(input.type), DataTypeName(spec.type));
  }
  const size_t count = ElementCount(input.shape, input.name);
  if (!spec.any_rank && !Fits(input.shape, spec.shape)) {
    Invalid("input '{}' has shape {}, but the model takes {}", input.name, ShapeText(input.shape),
            ShapeText(spec.shape));
  }
  const size_t size = ElementSize(input.type);
  const size_t given = size == 0 ? input.strings.size() : input.bytes;
  if (const size_t needed = count * std::max<size_t>(size, 1); given != needed) {
    Invalid("input '{}' has {} {}, but its shape {} needs {}", input.name, given,
            size == 0 ? "strings" : "bytes", ShapeText(input.shape), needed);
  }
  if (size > 0 && count > 0 &&
      (input.data == nullptr || reinterpret_cast<uintptr_t>(input.data) % size != 0)) {
    Invalid("the data of input '{}' is null or not aligned for its type", input.name);
  }
}

}  // namespace

std::optional<DataType> DataTypeNamed(std::string_view name) {
  const auto found = std::ranges::find(kTypes.begin() + 1, kTypes.end(), name, &TypeFacts::name);
  if (found == kTypes.end()) return std::nullopt;
  return static_cast<DataType>(found - kTypes.begin());
}

size_t ElementSize(DataType type) { return FactsOf(type).size; }

std::string ShapeText(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ",") + std::to_string(size);
  return "[" + text + "]";
}

size_t ElementCount(std::span<const int64_t> shape, std::string_view tensor) {
  constexpr size_t kMostElements = size_t{1} << 40;
  if (shape.size() > kMaxRank) {
    Invalid("'{}' has more than {} dimensions", tensor, kMaxRank);
  }
  // Zeros count as 1 here, so that no sub-product of an accepted shape can overflow.
  size_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, std::max<size_t>(size, 1), &count) ||
        count > kMostElements) {
      Invalid("'{}' cannot have the shape {}", tensor, ShapeText(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

bool Fits(std::span<const int64_t> shape, std::span<const int64_t> pattern) {
  return std::ranges::equal(shape, pattern,
                            [](int64_t size, int64_t asked) { return asked < 0 || size == asked; });
}

size_t IndexOf(std::span<const TensorSpec> specs, std::string_view name, std::string_view role,
               size_t hint) {
  for (size_t i = 0; i < specs.size(); ++i) {
    if (const size_t index = (hint + i) % specs.size(); specs[index].name == name) return index;
  }
  std::string known;
  for (const TensorSpec& spec : specs) known += (known.empty() ? "" : ", ") + spec.name;
  Invalid("the model has no {} '{}'; it has: {}", role, name, known);
}

void CheckInputs(std::span<const TensorSpec> specs, std::span<const Tensor> inputs) {
  std::string seen(specs.size(), 0);  // A string avoids allocating for up to 15 inputs.
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t index = IndexOf(specs, inputs[i].name, "input", i);
    if (std::exchange(seen[index], 1) != 0) {
      Invalid("input '{}' is given twice", inputs[i].name);
    }
    CheckInput(specs[index], inputs[i]);
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (seen[i] != 0 || specs[i].optional) continue;
    Invalid("input '{}' is missing", specs[i].name);
  }
}

Tensor Blank(std::string name, DataType type, Shape shape) {
  const size_t count = ElementCount(shape, name);
  Tensor tensor{std::move(name), type, std::move(shape)};
  if (type == DataType::kString) {
    tensor.strings.resize(count);
    return tensor;
  }
  tensor.bytes = count * ElementSize(type);
  const auto words = std::make_shared<uint64_t[]>(tensor.bytes / sizeof(uint64_t) + 1);
  tensor.data = words.get();
  tensor.owner = words;
  return tensor;
}

std::vector<Tensor> SampleInputs(std::span<const TensorSpec> specs, int64_t rows, int64_t length,
                                 int64_t width, std::string_view mask) {
  std::vector<Tensor> inputs;
  for (const TensorSpec& spec : specs) {
    if (spec.optional) continue;
    Shape shape = spec.shape;
    if (!shape.empty() && shape[0] < 0) shape[0] = rows;
    if (shape.size() > 1 && shape[1] < 0) shape[1] = length;
    std::ranges::replace(shape, -1, width);
    Tensor& input = inputs.emplace_back(Blank(spec.name, spec.type, std::move(shape)));
    if (spec.name != mask && spec.name.find("mask") == std::string::npos) continue;
    const TypeFacts& facts = FactsOf(spec.type);
    for (size_t at = 0; at < input.bytes; at += facts.size) {
      std::memcpy(static_cast<char*>(Writable(input)) + at, &facts.one, facts.size);
    }
  }
  return inputs;
}

Tensor Copy(const Tensor& tensor) {
  Tensor copy = Blank(tensor.name, tensor.type, tensor.shape);
  CopyElements(copy, 0, tensor, 0, CountFrom(tensor, 0));
  return copy;
}

Tensor SliceRows(const Tensor& tensor, size_t first, size_t count) {
  const size_t width = CountFrom(tensor, 1);
  Shape shape = tensor.shape;
  shape[0] = static_cast<int64_t>(count);
  if (tensor.type == DataType::kString) {
    Tensor slice = Blank(tensor.name, tensor.type, std::move(shape));
    CopyElements(slice, 0, tensor, first * width, count * width);
    return slice;
  }
  const size_t row_bytes = width * ElementSize(tensor.type);
  return {tensor.name,       tensor.type,
          std::move(shape),  static_cast<const char*>(tensor.data) + first * row_bytes,
          count * row_bytes, tensor.owner};
}

Tensor Stack(std::span<const Tensor* const> parts) {
  Shape shape = parts[0]->shape;
  for (const Tensor* part : parts.subspan(1)) {
    shape[0] += part->shape[0];
    if (shape.size() > 1) shape[1] = std::max(shape[1], part->shape[1]);
  }
  Tensor stack = Blank(parts[0]->name, parts[0]->type, std::move(shape));
  const size_t width = CountFrom(stack, 1);
  size_t row = 0;
  for (const Tensor* part : parts) {
    const size_t own_width = CountFrom(*part, 1);
    const auto rows = static_cast<size_t>(part->shape[0]);
    for (size_t i = 0; i < rows; ++i)
      CopyElements(stack, row++ * width, *part, i * own_width, own_width);
  }
  return stack;
}

Tensor Trim(const Tensor& tensor, size_t axis, int64_t size) {
  if (tensor.shape[axis] <= size) return tensor;
  Shape shape = tensor.shape;
  shape[axis] = size;
  Tensor trimmed = Blank(tensor.name, tensor.type, std::move(shape));
  const size_t runs = ElementCount(std::span(tensor.shape).first(axis), tensor.name);
  const size_t kept = CountFrom(trimmed, axis);
  const size_t whole = CountFrom(tensor, axis);
  for (size_t run = 0; run < runs; ++run)
    CopyElements(trimmed, run * kept, tensor, run * whole, kept);
  return trimmed;
}

}  // namespace onnx
}  // namespace xiyi

#include "models/checkpoint.h"

#include <hwy/base.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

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
std::vector<float> ToFloats(std::string_view bytes) {
  std::vector<float> floats(bytes.size() / sizeof(Element));
  for (size_t i = 0; i < floats.size(); ++i) {
    floats[i] = hwy::ConvertScalarTo<float>(ElementAt<Element>(bytes, i));
  }
  return floats;
}

// By the bits, since all ones in the exponent is infinity or NaN in each of the formats.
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
  return AllFinite<uint16_t>(bytes, type == ElementType::kFloat16 ? 0x7C00 : 0x7F80);
}

}  // namespace

const Tensor& Checkpoint::Get(const std::string& name) const {
  if (!Has(name)) Fail(ErrorCode::kModel, "{} has no tensor {}", file, name);
  return tensors.at(name);
}

std::string_view Checkpoint::Bytes(const std::string& name, const Shape& shape,
                                   std::string& buffer) const {
  const Tensor& tensor = Get(name);
  if (tensor.shape != shape) {
    Fail(ErrorCode::kModel, "{} does not match the model: {} has the shape {}, not {}", file, name,
         Describe(tensor.shape), Describe(shape));
  }
  if (tensor.type == ElementType::kOther) {
    Fail(ErrorCode::kModel, "{} in {} is not float32, float16 or bfloat16", name, file);
  }
  const size_t element = tensor.type == ElementType::kFloat32 ? 4 : 2;
  std::string_view bytes = tensor.storage(buffer);
  const Shape packed = RowMajorStrides(shape);
  const Shape& strides = tensor.strides.empty() ? packed : tensor.strides;

  // In floating point, which cannot wrap round and is exact at any real size.
  double count = 1;
  auto last = static_cast<double>(tensor.offset);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    count *= static_cast<double>(shape[axis]);
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  }
  if (std::max(count, last + 1) * static_cast<double>(element) >
      static_cast<double>(bytes.size())) {
    Fail(ErrorCode::kModel, "{} is damaged: {} is larger than its data", file, name);
  }
  bytes.remove_prefix(tensor.offset * element);
  if (strides != packed) {
    std::string gathered;
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      size_t from = 0;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        from += i / packed[axis] % shape[axis] * strides[axis];
      }
      gathered += bytes.substr(from * element, element);
    }
    bytes = buffer = std::move(gathered);
  }
  bytes = bytes.substr(0, static_cast<size_t>(count) * element);
  if (!AllFinite(bytes, tensor.type)) {
    Fail(ErrorCode::kModel, "{} is damaged: {} holds an infinity or NaN", file, name);
  }
  return bytes;
}

std::vector<float> Checkpoint::Floats(const std::string& name, const Shape& shape) const {
  std::string buffer;
  const std::string_view bytes = Bytes(name, shape, buffer);
  switch (Get(name).type) {
    case ElementType::kFloat16:
      return ToFloats<hwy::float16_t>(bytes);
    case ElementType::kBFloat16:
      return ToFloats<hwy::bfloat16_t>(bytes);
    default:
      return ToFloats<float>(bytes);
  }
}

}  // namespace xiyi::models

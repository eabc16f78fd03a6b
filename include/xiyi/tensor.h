#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "xiyi/error.h"
#include "xiyi/export.h"

namespace xiyi {

// Numbered as in Triton's configuration.
enum class DataType {
  kBool = 1,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFp16,
  kFp32,
  kFp64,
  kString,
  kBf16,
};

// KServe's: "FP32", "BYTES" and so on.
XIYI_API std::string_view DataTypeName(DataType type);

template <typename T>
constexpr DataType DataTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (std::is_same_v<T, bool>) return DataType::kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DataType::kFp32 : DataType::kFp64;
  const DataType narrowest = std::is_signed_v<T> ? DataType::kInt8 : DataType::kUint8;
  return static_cast<DataType>(static_cast<int>(narrowest) + __builtin_ctz(sizeof(T)));
}

// What a model takes or gives.
struct TensorSpec {
  std::string name;
  DataType type = DataType::kFp32;
  std::vector<int64_t> shape{};  // -1 stands for any size.
  bool any_rank = false;         // The model states no shape at all.
  bool optional = false;         // An input that has a default.
};

// Named values in row-major order. Copies share the numbers.
struct Tensor {
  // Over the caller's memory, which must stay as it is until the request is done.
  template <typename T>
  static Tensor Borrow(std::string name, const std::vector<T>& values, std::vector<int64_t> shape) {
    return {std::move(name), DataTypeOf<T>(), std::move(shape), values.data(),
            values.size() * sizeof(T)};
  }
  template <typename T>
  static Tensor Borrow(std::string, std::vector<T>&&, std::vector<int64_t>) = delete;

  template <typename T>
  static Tensor Own(std::string name, std::vector<T> values, std::vector<int64_t> shape) {
    const auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    Tensor tensor = Borrow(std::move(name), *owned, std::move(shape));
    tensor.owner = owned;
    return tensor;
  }

  // Throws if the tensor holds another type.
  template <typename T>
  const T* Values() const {
    if (type == DataTypeOf<T>()) return static_cast<const T*>(data);
    throw Error(ErrorCode::kInvalidArgument, name + " holds " + std::string(DataTypeName(type)));
  }

  std::string name;
  DataType type = DataType::kFp32;
  std::vector<int64_t> shape{};
  const void* data = nullptr;  // Aligned for its type.
  size_t bytes = 0;
  std::shared_ptr<const void> owner{};  // Keeps `data` alive, unless that is borrowed.
  std::vector<std::string> strings{};   // The values of kString, in place of `data`.
};

}  // namespace xiyi

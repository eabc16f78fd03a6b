#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "runtime/onnx/tensors.h"
#include "runtime/onnx/wire.h"

// What the repository and its front ends do with tensors. Raw bytes, in both protocols and in
// warm-up files, are little-endian values, or strings each after its 4-byte length.
namespace xiyi::kserve {

// The part of the engine that a front end may use.
namespace wire = onnx::wire;
using onnx::Blank, onnx::ElementCount, onnx::ElementSize, onnx::kMaxRank, onnx::SampleInputs,
    onnx::Shape, onnx::ShapeText, onnx::Writable;

using RawLength = uint32_t;

// Still without values. Throws if the type is unknown or the shape impossible.
Tensor Announce(std::string name, std::string_view datatype, std::vector<int64_t> shape);

// Gives `tensor` its values: where they lie if they are aligned, which `owner` then keeps alive.
void ReadRaw(std::string_view bytes, std::shared_ptr<const void> owner, Tensor& tensor);

// Calls `visit` with a value of the C++ type of `tensor`'s numbers. `use` completes "cannot be…".
template <typename Visit>
void WithNumberType(const Tensor& tensor, std::string_view use, const Visit& visit) {
  const auto any_of = [&](auto... values) {
    return ((tensor.type == DataTypeOf<decltype(values)>() && (visit(values), true)) || ...);
  };
  if (any_of(float{}, int64_t{}, int32_t{}, double{}, bool{}, int8_t{}, int16_t{}, uint8_t{},
             uint16_t{}, uint32_t{}, uint64_t{})) {
    return;
  }
  Invalid("'{}' is {}, which cannot be {}", tensor.name, DataTypeName(tensor.type), use);
}

// Triton's classification extension: each row's best `count`, as "score:index[:label]".
Tensor BestClasses(const Tensor& scores, bool batched, size_t count,
                   std::span<const std::string> labels);

// A request's inputs and outputs together.
inline constexpr size_t kMostTensors = 10'000;
// The BYTES elements of a request. Each takes 32 bytes of memory, though it can be sent in two.
inline constexpr size_t kMostStrings = 1'000'000;

// Adds to a request's `total` of BYTES elements before they are read, and throws at the limit.
void CountStrings(size_t more, size_t& total);
// The same for what an announced tensor will hold.
void CountStrings(const Tensor& tensor, size_t& total);

size_t RawSize(std::span<const Tensor> tensors);
void AppendRaw(const Tensor& tensor, std::string& bytes);

}  // namespace xiyi::kserve

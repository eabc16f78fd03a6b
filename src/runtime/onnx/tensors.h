#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/tensor.h"

// Checking, joining and cutting tensors. Failures are Error(kInvalidArgument).
namespace xiyi::onnx {

using Shape = std::vector<int64_t>;

inline constexpr size_t kMaxRank = 64;

std::optional<DataType> DataTypeNamed(std::string_view name);
// 0 for strings.
size_t ElementSize(DataType type);
// As "[2,-1]".
std::string ShapeText(std::span<const int64_t> shape);
// Throws, naming `tensor`, for a negative size or a product that no memory could hold.
size_t ElementCount(std::span<const int64_t> shape, std::string_view tensor);
bool Fits(std::span<const int64_t> shape, std::span<const int64_t> pattern);

// The place of `name` among `specs`, looked for from `hint` on. `role` is "input" or "output".
size_t IndexOf(std::span<const TensorSpec> specs, std::string_view name, std::string_view role,
               size_t hint = 0);
// Checks the inputs' names, types, shapes and sizes against `specs`.
void CheckInputs(std::span<const TensorSpec> specs, std::span<const Tensor> inputs);

// Returns a tensor of zeros, or of empty strings.
Tensor Blank(std::string name, DataType type, Shape shape);
// Gives write access to a tensor from Blank, until it is shared.
inline void* Writable(Tensor& blank) { return const_cast<void*>(blank.data); }
// Inputs that most models accept: zeros, and ones for a mask. A variable first dimension becomes
// `rows`, a second `length`, and any other `width`.
std::vector<Tensor> SampleInputs(std::span<const TensorSpec> specs, int64_t rows, int64_t length,
                                 int64_t width, std::string_view mask = {});

// Returns a copy that owns its data, and is aligned even if the original is not.
Tensor Copy(const Tensor& tensor);
// Returns a view of some rows. Only strings are copied.
Tensor SliceRows(const Tensor& tensor, size_t first, size_t count);
// Concatenates along the first dimension. The second may differ, and is padded with zeros.
Tensor Stack(std::span<const Tensor* const> parts);
// Keeps the first `size` entries along `axis`.
Tensor Trim(const Tensor& tensor, size_t axis, int64_t size);

}  // namespace xiyi::onnx

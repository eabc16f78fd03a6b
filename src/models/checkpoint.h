#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Reads weight files. Whatever is wrong with one is thrown as Error(kModel) that names the file.
namespace xiyi::models {

using Shape = std::vector<uint64_t>;

enum class ElementType { kFloat32, kFloat16, kBFloat16, kOther };

struct Tensor {
  ElementType type = ElementType::kOther;
  Shape shape;
  // Where its elements lie in the storage, in elements. No strides means row-major.
  Shape strides{};
  uint64_t offset = 0;
  // Returns the storage's bytes, which it may put in `buffer`.
  std::function<std::string_view(std::string& buffer)> storage;
};

struct Checkpoint {
  bool Has(const std::string& name) const { return tensors.contains(name); }
  const Tensor& Get(const std::string& name) const;

  // The tensor's elements in row-major order, as stored. It must have this shape, and be finite.
  std::string_view Bytes(const std::string& name, const Shape& shape, std::string& buffer) const;
  // The same, as floats.
  std::vector<float> Floats(const std::string& name, const Shape& shape) const;

  std::string file;
  std::map<std::string, Tensor> tensors{};
  std::map<std::string, std::string> metadata{};
};

// Both borrow `bytes`.
Checkpoint ReadSafetensors(std::string_view bytes, std::string file);
// A state dict from torch.save, in the zip container or the older one. Nothing in it is executed.
Checkpoint ReadPyTorch(std::string_view bytes, const std::string& file);

}  // namespace xiyi::models

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Reads weight files. Whatever is wrong with one is thrown as Error(kModel) that names the file.
namespace xiyi::models {

using Shape = std::vector<uint64_t>;

// kFloat8 is E4M3, which means nothing without its scales.
enum class ElementType { kFloat32, kFloat16, kBFloat16, kFloat8, kOther };

// These throw, naming the tensor and its file.
void RequireShape(const std::string& file, const std::string& name, const Shape& shape,
                  const Shape& needed);
void RequireFinite(const std::string& file, const std::string& name, std::string_view bytes,
                   ElementType type);

// Widens elements of 32 or 16 bits.
void AppendFloats(std::string_view bytes, ElementType type, std::vector<float>& floats);

// Receives bytes in order, in chunks of whole elements.
using ChunkSink = std::function<void(std::string_view chunk)>;

struct Tensor {
  ElementType type = ElementType::kOther;
  Shape shape;
  // Where its elements lie in the storage, in elements. No strides means row-major.
  Shape strides{};
  uint64_t offset = 0;
  // Passes these bytes of the storage to `sink`, or returns false at once if it is too short.
  std::function<bool(uint64_t begin, uint64_t size, const ChunkSink& sink)> storage;
};

struct Checkpoint {
  bool Has(const std::string& name) const { return tensors.contains(name); }
  const Tensor& Get(const std::string& name) const;

  // Passes on the tensor's elements in row-major order, as stored. It must have this shape, and be
  // finite.
  void Read(const std::string& name, const Shape& shape, const ChunkSink& sink) const;
  // The same, as floats.
  std::vector<float> Floats(const std::string& name, const Shape& shape) const;
  // Some rows of a row-major matrix, as stored. A vector is one row.
  std::string Rows(const std::string& name, size_t first, size_t count) const;

  std::string file;
  std::map<std::string, Tensor> tensors{};
  std::map<std::string, std::string> metadata{};
  std::shared_ptr<const std::string> content{};  // The file, if the tensors borrow it whole.
};

// Tensor::storage, for a storage that is in memory.
bool PassPart(std::string_view storage, uint64_t begin, uint64_t size, const ChunkSink& sink);

// These read the file and never map it, since a user may overwrite it meanwhile.
Checkpoint OpenSafetensors(const std::filesystem::path& path);
Checkpoint OpenPyTorch(const std::filesystem::path& path);

// Both borrow `bytes`.
Checkpoint ReadSafetensors(std::string_view bytes, std::string file);
// A state dict from torch.save, in the zip container or the older one. Nothing in it is executed.
Checkpoint ReadPyTorch(std::string_view bytes, const std::string& file);

}  // namespace xiyi::models

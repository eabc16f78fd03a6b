#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "models/gguf/tensor_types.h"

namespace xiyi::gguf {

// A model has a few dozen keys, a dozen tensors a layer, and under 20 MB of vocabulary.
inline constexpr uint64_t kMaxKeys = 1 << 14;
inline constexpr uint64_t kMaxTensors = 1 << 14;
inline constexpr uint64_t kMaxElements = 1 << 22;  // Of an array.
inline constexpr uint64_t kMaxHeaderBytes = 128 << 20;

struct Tensor {
  const Layout* layout;
  std::vector<uint64_t> shape;  // Slowest first, as in safetensors. No size is 0.
  uint64_t rows;
  uint64_t row_bytes;
  uint64_t offset;  // From the start of the data.
};

// A GGUF file of version 2 or 3. Whatever is wrong with one is thrown as Error(kModel) that names
// it. Once it is open, its tensors are known to be of types that xiyi reads, and to lie apart from
// each other within the file.
class Reader {
 public:
  // Reads the file and never maps it, since a user may overwrite it meanwhile.
  explicit Reader(const fs::path& path);
  // Borrows `bytes`.
  Reader(std::string_view bytes, std::string file);

  const std::string& file() const { return file_; }

  // An object with every key. A long string is cut short, and an array only described.
  const Json& settings() const { return settings_; }

  // Of arrays. One that is absent is empty.
  size_t Count(const std::string& key) const;
  std::vector<std::string> Strings(const std::string& key) const;  // Valid UTF-8.
  std::vector<int32_t> Integers(const std::string& key) const;

  const std::map<std::string, Tensor>& tensors() const { return tensors_; }
  // Fills `rows` with whole rows of the tensor, as stored.
  void ReadRows(const Tensor& tensor, uint64_t first, std::span<char> rows) const;

 private:
  class Cursor;

  struct Array {
    uint32_t type;
    uint64_t count;
    uint64_t offset;
  };

  void ReadHeader();
  void ReadKey(Cursor& cursor);
  void ReadTensor(Cursor& cursor);
  void PlaceTensors(uint64_t header_bytes);
  Array ArrayOf(const std::string& key, uint32_t type) const;
  [[noreturn]] void FailDamaged(std::string_view cause) const;

  std::string file_;
  std::function<void(uint64_t offset, std::span<char> buffer)> read_;
  uint64_t size_ = 0;
  uint64_t data_ = 0;
  Json settings_ = Json::object();
  std::map<std::string, Array> arrays_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace xiyi::gguf

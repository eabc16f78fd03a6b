#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace xiyi::rows {

// An empty file in the temporary folder, already unlinked, so that nothing outlives the process.
std::unique_ptr<File> CreateTemporaryFile();

// Bytes that are appended and read back anywhere, in constant memory: past a megabyte they go to a
// temporary file.
class SpillBuffer {
 public:
  uint64_t size() const { return spilled_ + tail_.size(); }

  void Append(std::string_view bytes);
  void Read(uint64_t offset, size_t size, char* out);
  void Clear();

  template <typename Plain>
  void AppendValue(const Plain& value) {
    Append({reinterpret_cast<const char*>(&value), sizeof value});
  }

  template <typename Plain>
  Plain ReadValue(uint64_t offset) {
    Plain value;
    Read(offset, sizeof value, reinterpret_cast<char*>(&value));
    return value;
  }

 private:
  struct Page {
    uint64_t number = 0;
    std::string bytes;
  };

  std::string_view CachedPage(uint64_t number);

  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;  // Whole pages only, so a cached page never goes stale.
  std::string tail_;
  std::vector<Page> cache_;
};

}  // namespace xiyi::rows

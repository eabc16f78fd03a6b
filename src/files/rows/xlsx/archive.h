#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "files/rows/reader.h"

struct zip;
struct zip_file;

namespace xiyi::rows::xlsx {

// Against zip bombs, a workbook may unpack to the larger of these. Real ones grow 5 to 30 times.
inline constexpr uint64_t kUnpackedBytesAlwaysAllowed = uint64_t{256} << 20;
inline constexpr uint64_t kMaxUnpackedRatio = 200;

// The zip file that a workbook is. A pipe is first copied to a temporary file.
class Archive {
 public:
  // Must not outlive its archive.
  class Part {
   public:
    Part(Archive& archive, const std::string& name);

    // Returns 0 at the end.
    size_t Read(char* buffer, size_t capacity);
    double FractionRead() const;

    [[noreturn]] void FailDamaged(std::string_view cause) const;

   private:
    Archive& archive_;
    std::string name_;
    std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
    uint64_t size_ = 0;
    uint64_t bytes_read_ = 0;
  };

  explicit Archive(const InputOptions& options);

  const std::string& name() const { return name_; }
  bool Has(const std::string& part) const;

  // Calls `read` without counting its bytes towards the limit, since they will be read again.
  template <typename Read>
  void Preview(const Read& read) {
    const uint64_t before = unpacked_bytes_;
    read();
    unpacked_bytes_ = before;
  }

  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  std::string name_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::unordered_map<std::string, uint64_t> indexes_;
  uint64_t allowed_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
};

}  // namespace xiyi::rows::xlsx

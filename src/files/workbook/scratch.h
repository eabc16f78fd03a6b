#pragma once

#include <cstdint>
#include <cstdio>
#include <exception>
#include <list>

#include "files/rows/spill_buffer.h"

namespace xiyi::workbook {

// The temporary files of one workbook. libxlsxwriter ignores a failure to write its own, and would
// pack a truncated sheet when a disk is full. It also leaves them open if a workbook is abandoned.
// So it is given these.
class Scratch {
 public:
  // While one lives, the files that the library opens on this thread belong to `scratch`.
  class InUse {
   public:
    explicit InUse(Scratch& scratch);
    ~InUse();

    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
  };

  Scratch() = default;
  ~Scratch();

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Written once, and then read from the start. Null on failure.
  FILE* Open() noexcept;

  // Throws the first failure of any of them.
  void Check() const;
  uint64_t bytes_written() const { return bytes_written_; }

 private:
  struct Stream {
    Scratch* owner = nullptr;
    FILE* file = nullptr;
    rows::SpillBuffer bytes{};
    uint64_t position = 0;
  };

  static ssize_t Read(void* cookie, char* out, size_t size) noexcept;
  static ssize_t Write(void* cookie, const char* bytes, size_t size) noexcept;
  static int Seek(void* cookie, off64_t* offset, int whence) noexcept;
  static int Close(void* cookie) noexcept;

  std::list<Stream> streams_;
  std::exception_ptr failure_;
  uint64_t bytes_written_ = 0;
};

}  // namespace xiyi::workbook

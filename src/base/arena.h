#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace xiyi {

inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kHugePage = size_t{2} << 20;

constexpr size_t CeilDiv(size_t value, size_t step) { return (value + step - 1) / step; }
constexpr size_t RoundUp(size_t value, size_t step) { return CeilDiv(value, step) * step; }

// Scratch memory for one worker. Once it has seen its largest job it never touches the heap
// again. Not thread-safe.
class Arena {
 public:
  // Uninitialised, aligned to a cache line, and valid until Reset().
  template <typename T>
  T* Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return static_cast<T*>(AllocateBytes(count * sizeof(T)));
  }

  void Reset();

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };

  void* AllocateBytes(size_t size);
  void AddChunk(size_t size);

  std::vector<std::unique_ptr<std::byte, Free>> chunks_;
  size_t chunk_size_ = 0;
  size_t chunk_used_ = 0;
  size_t total_used_ = 0;
};

}  // namespace xiyi

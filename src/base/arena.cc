#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace xiyi {

void Arena::Free::operator()(std::byte* memory) const {
  ::operator delete(memory, std::align_val_t{kHugePage});
}

void Arena::AddChunk(size_t size) {
  size = RoundUp(size, kHugePage);
  std::unique_ptr<std::byte, Free> chunk(
      static_cast<std::byte*>(::operator new(size, std::align_val_t{kHugePage})));
  madvise(chunk.get(), size, MADV_HUGEPAGE);
  ASAN_POISON_MEMORY_REGION(chunk.get(), size);
  chunks_.push_back(std::move(chunk));
  chunk_size_ = size;
  chunk_used_ = 0;
}

void* Arena::AllocateBytes(size_t size) {
  // One extra cache line stops buffers of equal power-of-two sizes from sharing cache sets.
  const size_t padded = RoundUp(size, kCacheLine) + kCacheLine;
  if (chunk_used_ + padded > chunk_size_) AddChunk(std::max(padded, total_used_));
  std::byte* memory = chunks_.back().get() + chunk_used_;
  chunk_used_ += padded;
  total_used_ += padded;
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  return memory;
}

void Arena::Reset() {
  if (chunks_.size() > 1) {
    chunks_.clear();
    chunk_size_ = 0;
    AddChunk(total_used_);
  }
  if (!chunks_.empty()) ASAN_POISON_MEMORY_REGION(chunks_.back().get(), chunk_size_);
  chunk_used_ = 0;
  total_used_ = 0;
}

}  // namespace xiyi

#include "models/allocations.h"

#include <atomic>
#include <cerrno>

namespace {

std::atomic<size_t> count = 0;

}  // namespace

size_t xiyi::testing::Allocations() { return count; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtimes' names.
extern "C" {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer has replaced the heap, and calls this.
[[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void* /*memory*/,
                                                            size_t /*size*/) {
  ++count;
}

#else

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

// Every form of `new` ends in one of these.
[[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  ++count;
  return __libc_malloc(size);
}

[[gnu::visibility("default")]] void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++count;
  return __libc_memalign(alignment, size);
}

[[gnu::visibility("default")]] int posix_memalign(void** memptr, size_t alignment,
                                                  size_t size) noexcept {
  *memptr = aligned_alloc(alignment, size);
  return *memptr != nullptr ? 0 : ENOMEM;
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

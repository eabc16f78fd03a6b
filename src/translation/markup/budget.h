#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

// The memory limit and the cancellation of a parse. They are kept per thread, because cmark-gfm's
// allocator takes no user data. Outside a ParseBudget's lifetime nothing is counted.
namespace xiyi::markup {

class ParseBudget {
 public:
  // Borrows `check`, which may be empty.
  ParseBudget(size_t source_bytes, const std::function<void()>& check);
  ParseBudget(const ParseBudget&) = delete;
  ParseBudget& operator=(const ParseBudget&) = delete;
  ~ParseBudget();

  // Counts work, in steps of about a microsecond at most, and now and then calls the check.
  static void Step(size_t steps = 1);
  // Throws Error(kLimitExceeded) if the parse would hold too much.
  static void Charge(size_t bytes);
  static void Refund(size_t bytes) noexcept;

 private:
  const std::function<void()>& check_;
  ParseBudget* outer_;
  int64_t limit_;
  int64_t used_ = 0;
  size_t steps_ = 0;
};

template <typename T>
struct BudgetAllocator {
  // NOLINTBEGIN(*-identifier-naming, *-explicit-*)
  using value_type = T;

  BudgetAllocator() = default;
  template <typename U>
  BudgetAllocator(const BudgetAllocator<U>& /*other*/) {}

  T* allocate(size_t count) {
    ParseBudget::Charge(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* block, size_t count) noexcept {
    ParseBudget::Refund(count * sizeof(T));
    std::allocator<T>().deallocate(block, count);
  }
  // NOLINTEND(*-identifier-naming, *-explicit-*)
  bool operator==(const BudgetAllocator&) const = default;
};

template <typename T>
using BudgetVector = std::vector<T, BudgetAllocator<T>>;

// Memory that counts against the budget and is freed only as a whole, so that a C parser can be
// left at any allocation without a leak. Blocks are aligned for pointers.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

 private:
  void* do_allocate(size_t size, size_t alignment) override;
  void do_deallocate(void* /*block*/, size_t /*size*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::span<std::byte> free_;
  size_t bytes_ = 0;
};

// Gives free heap pages back to the system, if a source of this size can have left many.
void ReleaseFreedMemory(size_t source_bytes) noexcept;

}  // namespace xiyi::markup

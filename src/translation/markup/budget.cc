#include "translation/markup/budget.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace xiyi::markup {
namespace {

constexpr size_t kLeastBudget = size_t{512} << 20;
constexpr size_t kBudgetPerByte = 40;
constexpr size_t kStepsPerCheck = 1024;
constexpr size_t kSmallestChunk = size_t{4} << 10;
constexpr size_t kLargestChunk = size_t{1} << 20;
constexpr size_t kLargeSource = size_t{256} << 10;

thread_local ParseBudget* current_budget = nullptr;

}  // namespace

ParseBudget::ParseBudget(size_t source_bytes, const std::function<void()>& check)
    : check_(check),
      outer_(std::exchange(current_budget, this)),
      limit_(static_cast<int64_t>(std::max(kLeastBudget, kBudgetPerByte * source_bytes))) {}

ParseBudget::~ParseBudget() { current_budget = outer_; }

void ParseBudget::Step(size_t steps) {
  ParseBudget* budget = current_budget;
  if (budget == nullptr) return;
  budget->steps_ += steps;
  if (budget->steps_ < kStepsPerCheck) return;
  budget->steps_ = 0;
  if (budget->check_) budget->check_();
}

void ParseBudget::Charge(size_t bytes) {
  ParseBudget* budget = current_budget;
  if (budget == nullptr) return;
  Step(1 + bytes / 256);
  budget->used_ += static_cast<int64_t>(bytes);
  if (budget->used_ > budget->limit_) {
    Fail(ErrorCode::kLimitExceeded,
         "the document has too many lines, items or tags to be parsed in {} MiB of memory; "
         "translate it in parts",
         budget->limit_ >> 20);
  }
}

void ParseBudget::Refund(size_t bytes) noexcept {
  if (current_budget != nullptr) current_budget->used_ -= static_cast<int64_t>(bytes);
}

Arena::~Arena() { ParseBudget::Refund(bytes_); }

void* Arena::do_allocate(size_t size, size_t /*alignment*/) {
  ParseBudget::Step();
  size = (std::max<size_t>(size, 1) + sizeof(void*) - 1) / sizeof(void*) * sizeof(void*);
  if (size > free_.size()) {
    const size_t bytes = std::max(size, std::clamp(bytes_, kSmallestChunk, kLargestChunk));
    ParseBudget::Charge(bytes);
    bytes_ += bytes;
    chunks_.push_back(std::make_unique_for_overwrite<std::byte[]>(bytes));
    free_ = {chunks_.back().get(), bytes};
  }
  return std::exchange(free_, free_.subspan(size)).data();
}

void ReleaseFreedMemory(size_t source_bytes) noexcept {
  if (source_bytes >= kLargeSource) malloc_trim(0);
}

}  // namespace xiyi::markup

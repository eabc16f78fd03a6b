#include "runtime/generation/page_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/error.h"

namespace xiyi::generation {
namespace {

struct Match {
  Page* page = nullptr;
  size_t tokens = 0;
};

Match BestChild(const Page& parent, std::span<const int32_t> tokens) {
  Match best;
  for (Page* child : parent.children) {
    const size_t same = std::ranges::mismatch(tokens, child->tokens()).in1 - tokens.begin();
    if (same > best.tokens) best = {child, same};
  }
  return best;
}

}  // namespace

PagePool::PagePool(size_t pages, size_t page_bytes) : page_bytes_(page_bytes), pages_(pages) {
  const size_t bytes = pages * page_bytes;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    Fail(ErrorCode::kLimitExceeded, "there is no memory for a KV cache of {} bytes", bytes);
  }
  memory_.reset(static_cast<std::byte*>(memory), [bytes](std::byte* own) { munmap(own, bytes); });
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (size_t i = 0; i < pages; ++i) {
    pages_[i].memory = memory_.get() + i * page_bytes;
    pages_[i].idle_place = idle_.insert(idle_.end(), &pages_[i]);
  }
}

bool PagePool::Reserve(size_t pages) {
  if (reserved_ + pages > size()) return false;
  reserved_ += pages;
  return true;
}

size_t PagePool::Known(std::span<const int32_t> tokens) const {
  size_t known = 0;
  for (const Page* page = &root_;;) {
    const Match match = BestChild(*page, tokens.subspan(known));
    known += match.tokens;
    if (match.tokens < kPageTokens) return known;
    page = match.page;
  }
}

void PagePool::Hold(Page& page) {
  if (page.users++ == 0) held_.splice(held_.end(), idle_, page.idle_place);
}

// Evicts the least recently used idle page and makes it a child of `parent`. Its memory is not
// cleared.
Page& PagePool::Take(Page& parent) {
  Page& page = *idle_.front();
  parent.children.reserve(parent.children.size() + 1);
  if (page.parent != nullptr) std::erase(page.parent->children, &page);
  page.parent = &parent;
  page.size = 0;
  parent.children.push_back(&page);
  return page;
}

PagePool::Chain::~Chain() {
  for (Page* page : std::views::reverse(pages_)) {
    if (--page->users == 0) pool_.idle_.splice(pool_.idle_.end(), pool_.held_, page->idle_place);
  }
  pool_.reserved_ -= reserved_;
}

void PagePool::Chain::Append(Page& page) {
  memory_[pages_.size()] = page.memory;
  pages_.push_back(&page);
  pool_.Hold(page);
}

void PagePool::Chain::Adopt(std::span<const int32_t> tokens) {
  Match match;
  while ((match = BestChild(Last(), tokens.subspan(size_))).tokens == kPageTokens) {
    Append(*match.page);
    size_ += kPageTokens;
  }
  if (match.tokens == 0) return;
  // A partly matching page is copied, which is far faster than computing even one token.
  Grow(size_ + 1);
  if (&Last() != match.page) std::memcpy(Last().memory, match.page->memory, pool_.page_bytes_);
  Commit(tokens.subspan(size_, match.tokens));
}

void PagePool::Chain::Grow(size_t tokens) {
  while (pages_.size() * kPageTokens < tokens) Append(pool_.Take(Last()));
}

void PagePool::Chain::Commit(std::span<const int32_t> tokens) {
  for (const int32_t id : tokens) {
    Page& page = *pages_[size_++ / kPageTokens];
    page.ids[page.size++] = id;
  }
}

}  // namespace xiyi::generation

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "compute/kernels/decoding.h"

namespace xiyi::generation {

using kernels::kPageTokens;

// The keys and values of up to kPageTokens tokens, which follow those of its parent.
struct Page {
  std::span<const int32_t> tokens() const { return {ids.data(), size}; }

  std::byte* memory = nullptr;
  std::array<int32_t, kPageTokens> ids{};
  size_t size = 0;  // How many of `ids` have their keys and values computed.
  Page* parent = nullptr;
  std::vector<Page*> children;
  size_t users = 0;
  std::list<Page*>::iterator idle_place;  // Its node in idle_ or held_.
};

// A paged KV cache with prefix caching. Pages form a tree keyed by their tokens, so sequences with
// a common prefix share them, and they stay cached until the memory is needed. Not thread-safe.
class PagePool {
 public:
  // Memory is touched only as it is first used.
  PagePool(size_t pages, size_t page_bytes);

  size_t size() const { return pages_.size(); }

  // Reserves pages, or returns false if too few are left. A Chain that stays within its reservation
  // always gets a page.
  bool Reserve(size_t pages);

  // One sequence's pages.
  class Chain {
   public:
    // Takes over a reservation.
    Chain(PagePool& pool, size_t reserved) : pool_(pool), reserved_(reserved) {}
    ~Chain();
    Chain(const Chain&) = delete;

    // How many tokens are computed.
    size_t size() const { return size_; }
    std::byte* const* memory() const { return memory_.data(); }

    // Starts an empty chain with the longest cached prefix of `tokens`.
    void Adopt(std::span<const int32_t> tokens);
    // Makes room for this many tokens in all. memory() stays where it is.
    void Grow(size_t tokens);
    // Marks the next tokens as computed, so that other chains can reuse them.
    void Commit(std::span<const int32_t> tokens);

   private:
    Page& Last() const { return pages_.empty() ? pool_.root_ : *pages_.back(); }
    void Append(Page& page);

    PagePool& pool_;
    const size_t reserved_;
    size_t size_ = 0;
    std::vector<Page*> pages_;
    std::vector<std::byte*> memory_ = std::vector<std::byte*>(reserved_);
  };

  // The length of the longest cached prefix of `tokens`.
  size_t Known(std::span<const int32_t> tokens) const;

 private:
  Page& Take(Page& parent);
  void Hold(Page& page);

  const size_t page_bytes_;
  std::shared_ptr<std::byte> memory_;
  std::vector<Page> pages_;
  Page root_;
  // The pages not in use, least recently used first. A page comes before its parent.
  std::list<Page*> idle_;
  // The list nodes of the pages in use, kept so that releasing a page allocates nothing.
  std::list<Page*> held_;
  size_t reserved_ = 0;
};

}  // namespace xiyi::generation

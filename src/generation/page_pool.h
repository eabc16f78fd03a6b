#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "kernels/decoding.h"

namespace xiyi::generation {

using kernels::kPageTokens;

// The keys and values of up to kPageTokens tokens, which follow those of its parent.
struct Page {
  std::span<const int32_t> tokens() const { return {ids.data(), size}; }

  std::byte* memory = nullptr;
  std::array<int32_t, kPageTokens> ids{};
  size_t size = 0;  // How many are computed.
  Page* parent = nullptr;
  std::vector<Page*> children;
  size_t users = 0;
  std::list<Page*>::iterator idle_place;  // While it has no users.
};

// A bounded KV cache. Its pages form a tree by their tokens, so sequences that begin alike share
// them, and they stay after their sequences end until the room is needed. Not thread-safe.
class PagePool {
 public:
  // Memory is touched only as it is first used.
  PagePool(size_t pages, size_t page_bytes);

  size_t size() const { return pages_.size(); }

  // Sets pages aside, if there are so many. A Chain within its reservation always finds a page.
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

    // Begins an empty chain with as much of `tokens` as the pool has.
    void Adopt(std::span<const int32_t> tokens);
    // Makes room for this many tokens in all. memory() stays where it is.
    void Grow(size_t tokens);
    // Says that the next tokens are computed, which lets others adopt them.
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

  // How many of the first `tokens` a Chain would adopt.
  size_t Known(std::span<const int32_t> tokens) const;

 private:
  struct Unmap {
    void operator()(std::byte* memory) const;
    size_t bytes;
  };

  Page& Take(Page& parent);
  void Hold(Page& page);

  const size_t page_bytes_;
  std::unique_ptr<std::byte, Unmap> memory_;
  std::vector<Page> pages_;
  Page root_;
  // Those without users, the longest unused first. A page comes before its parent.
  std::list<Page*> idle_;
  // Only their nodes, so that letting a page go allocates nothing.
  std::list<Page*> held_;
  size_t reserved_ = 0;
};

}  // namespace xiyi::generation

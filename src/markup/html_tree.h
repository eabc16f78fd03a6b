#pragma once

#include <gumbo.h>

#include <csetjmp>
#include <memory_resource>
#include <string_view>
#include <unordered_set>

namespace xiyi::markup {

// Gumbo's tree of a page. Gumbo has no limits of its own, and takes time quadratic in a page's
// depth, so its allocator watches the tree grow and leaves the parse when one is passed.
class HtmlTree {
 public:
  // Borrows `html`. Throws Error(kLimitExceeded).
  explicit HtmlTree(std::string_view html);

  const GumboNode& document() const { return *output_->document; }
  // The <body> of a page that has one.
  const GumboElement& body() const;

 private:
  enum class Excess { kNothing, kDepth, kAttributes, kMemory };

  static void* Allocate(void* tree, size_t size);
  void* TryAllocate(size_t size) noexcept;
  Excess CheckLatestNode() const;
  void Parse(std::string_view html);

  std::pmr::monotonic_buffer_resource memory_;
  size_t bytes_left_;
  // Blocks of a node's size. A few are something else, but then name no node as their parent.
  std::unordered_set<const GumboNode*> nodes_;
  const GumboNode* latest_ = nullptr;
  size_t attributes_ = 0;  // Since the latest node.
  Excess excess_ = Excess::kNothing;
  std::jmp_buf exit_;
  GumboOutput* output_ = nullptr;
};

inline const GumboNode& ChildOf(const GumboVector& children, size_t index) {
  return *static_cast<const GumboNode*>(children.data[index]);
}

}  // namespace xiyi::markup

#pragma once

#include <gumbo.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <string>
#include <string_view>

#include "translation/markup/budget.h"

namespace xiyi::markup {

inline const GumboNode& ChildOf(const GumboVector& children, size_t index) {
  return *static_cast<const GumboNode*>(children.data[index]);
}

// Gumbo's tree of a page. Gumbo has no limits of its own, and takes time quadratic in a page's
// depth, so its allocator checks the tree as it grows, and throws through Gumbo's frames. Those own
// nothing outside the arena.
class HtmlTree {
 public:
  // Borrows `html`. Throws Error(kLimitExceeded).
  explicit HtmlTree(std::string_view html);

  const GumboNode& document() const { return *output_->document; }
  // The <body> of a page that has one.
  const GumboElement& body() const {
    const GumboVector& children = output_->root->v.element.children;
    return ChildOf(children, children.length - 1).v.element;
  }

 private:
  void* Allocate(size_t size);
  void CheckLatestNode() const;

  Arena memory_;
  size_t bytes_left_;
  // Blocks of a node's size. A few are something else, but then name no node as their parent.
  boost::unordered_flat_set<const GumboNode*> nodes_;
  const GumboNode* latest_ = nullptr;
  size_t attributes_ = 0;  // Since the latest node.
  GumboOutput* output_ = nullptr;
};

// Decodes HTML's character references, each spelling once.
class References {
 public:
  struct Found {
    size_t size = 0;  // 0 if there is none.
    std::string_view decoded = {};
  };

  // The one that `rest` starts with. Borrows `rest`.
  Found At(std::string_view rest);

 private:
  std::map<std::string_view, std::string> known_;
};

}  // namespace xiyi::markup

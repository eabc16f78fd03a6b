#include "markup/html_tree.h"

#include <cstring>
#include <new>

#include "base/error.h"
#include "markup/run.h"

namespace xiyi::markup {
namespace {

constexpr size_t kMaxAttributes = 1024;
// Honest pages take a tenth of this. Unclosed formatting tags are copied into every later block.
constexpr size_t kMemoryPerByte = 256;
constexpr size_t kLeastMemory = size_t{16} << 20;

}  // namespace

HtmlTree::HtmlTree(std::string_view html)
    : bytes_left_(kLeastMemory + kMemoryPerByte * html.size()) {
  Parse(html);
  switch (excess_) {
    case Excess::kNothing:
      return;
    case Excess::kDepth:
      FailTooDeep();
    case Excess::kAttributes:
      Fail(ErrorCode::kLimitExceeded, "an HTML tag has more than {} attributes", kMaxAttributes);
    case Excess::kMemory:
      Fail(ErrorCode::kLimitExceeded,
           "the HTML needs over {} times its size in memory; look for tags that are never closed",
           kMemoryPerByte);
  }
}

const GumboElement& HtmlTree::body() const {
  const GumboVector& children = output_->root->v.element.children;
  return ChildOf(children, children.length - 1).v.element;
}

// Nothing here may have a destructor, since longjmp would pass it by.
void HtmlTree::Parse(std::string_view html) {
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = Allocate;
  options.deallocator = [](void*, void*) {};
  options.userdata = this;
  options.max_errors = 0;
  if (setjmp(exit_) == 0) output_ = gumbo_parse_with_options(&options, html.data(), html.size());
}

void* HtmlTree::Allocate(void* tree, size_t size) {
  HtmlTree& self = *static_cast<HtmlTree*>(tree);
  void* block = self.TryAllocate(size);
  if (self.excess_ != Excess::kNothing) std::longjmp(self.exit_, 1);
  return block;
}

void* HtmlTree::TryAllocate(size_t size) noexcept {
  try {
    if (size > bytes_left_) throw std::bad_alloc();
    bytes_left_ -= size;
    void* block = memory_.allocate(std::max<size_t>(size, 1), alignof(GumboNode));
    if (size == sizeof(GumboAttribute) && ++attributes_ > kMaxAttributes) {
      excess_ = Excess::kAttributes;
    } else if (size == sizeof(GumboNode)) {
      excess_ = CheckLatestNode();
      std::memset(block, 0, size);
      latest_ = static_cast<const GumboNode*>(block);
      nodes_.insert(latest_);
      attributes_ = 0;
    }
    return block;
  } catch (const std::bad_alloc&) {
    excess_ = Excess::kMemory;
    return nullptr;
  }
}

HtmlTree::Excess HtmlTree::CheckLatestNode() const {
  if (latest_ == nullptr || !nodes_.contains(latest_->parent)) return Excess::kNothing;
  // The document, <html> and <body> are not the page's doing.
  size_t levels_left = kMaxDepth + 3;
  for (const GumboNode* node = latest_->parent; node != nullptr; node = node->parent) {
    if (levels_left-- == 0) return Excess::kDepth;
    if (node->type == GUMBO_NODE_ELEMENT && node->v.element.attributes.length > kMaxAttributes) {
      return Excess::kAttributes;
    }
  }
  return Excess::kNothing;
}

}  // namespace xiyi::markup

#include "translation/markup/html_tree.h"

#include <cstring>

#include "base/error.h"
#include "translation/markup/characters.h"
#include "translation/markup/html_tags.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

// Ordinary pages take a tenth of this. Unclosed formatting tags are copied into every later block.
constexpr size_t kMemoryPerByte = 256;
constexpr size_t kLeastMemory = size_t{16} << 20;

}  // namespace

HtmlTree::HtmlTree(std::string_view html)
    : bytes_left_(kLeastMemory + kMemoryPerByte * html.size()) {
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = [](void* tree, size_t size) {
    return static_cast<HtmlTree*>(tree)->Allocate(size);
  };
  options.deallocator = [](void*, void*) {};
  options.userdata = this;
  options.max_errors = 0;
  output_ = gumbo_parse_with_options(&options, html.data(), html.size());
}

void* HtmlTree::Allocate(size_t size) {
  if (size > bytes_left_) {
    Fail(ErrorCode::kLimitExceeded,
         "the HTML needs over {} times its size in memory; look for tags that are never closed",
         kMemoryPerByte);
  }
  bytes_left_ -= size;
  void* block = memory_.allocate(size, alignof(GumboNode));
  if (size == sizeof(GumboAttribute) && ++attributes_ > kMaxAttributes) FailTooManyAttributes();
  if (size == sizeof(GumboNode)) {
    CheckLatestNode();
    std::memset(block, 0, size);
    latest_ = static_cast<const GumboNode*>(block);
    nodes_.insert(latest_);
    attributes_ = 0;
  }
  return block;
}

void HtmlTree::CheckLatestNode() const {
  if (latest_ == nullptr || !nodes_.contains(latest_->parent)) return;
  // The parser adds the document, <html> and <body>.
  size_t levels_left = kMaxDepth + 3;
  for (const GumboNode* node = latest_->parent; node != nullptr; node = node->parent) {
    if (levels_left-- == 0) FailTooDeep();
    if (node->type == GUMBO_NODE_ELEMENT && node->v.element.attributes.length > kMaxAttributes) {
      FailTooManyAttributes();
    }
  }
}

References::Found References::At(std::string_view rest) {
  if (!rest.starts_with('&')) return {};
  size_t size = rest.starts_with("&#") ? 2 : 1;
  while (size < rest.size() && size < 40 && IsAsciiWord(rest[size])) ++size;
  if (size == 1) return {};
  const std::string_view reference = rest.substr(0, size + rest.substr(size).starts_with(';'));
  const auto [entry, is_new] = known_.try_emplace(reference);
  if (is_new) {
    const std::string page = "|" + std::string(reference);
    entry->second = ChildOf(HtmlTree(page).body().children, 0).v.text.text + 1;
  }
  return entry->second == reference ? Found{} : Found{reference.size(), entry->second};
}

}  // namespace xiyi::markup

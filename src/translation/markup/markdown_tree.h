#pragma once

#include <cmark-gfm.h>

#include <memory>
#include <optional>
#include <string_view>

#include "translation/markup/budget.h"
#include "translation/markup/markdown_mask.h"
#include "translation/markup/run.h"

namespace xiyi::markup {

// cmark-gfm's tree, with GitHub's tables, strikethrough and bare links. Reading a node may
// allocate, and that memory belongs to the thread's newest tree, so only the newest may be read.
class MarkdownTree {
 public:
  // Throws Error(kLimitExceeded) for what would take quadratic time.
  explicit MarkdownTree(std::string_view markdown);
  ~MarkdownTree();

  cmark_node* get() const { return root_; }

 private:
  class Heap;
  std::unique_ptr<Heap> heap_;
  cmark_node* root_ = nullptr;
};

// Calls visit(node, entering) in document order, and for a node that can have children once more
// after them. It does not recurse.
template <typename Visit>
void Walk(cmark_node* root, Visit visit) {
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(root),
                                                                     cmark_iter_free);
  for (cmark_event_type event; (event = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
    ParseBudget::Step();
    visit(cmark_iter_get_node(walk.get()), event == CMARK_EVENT_ENTER);
  }
}

inline std::string_view ViewOf(const char* text) { return text == nullptr ? "" : text; }

// For the types of extensions, which have no constants.
inline bool HasType(cmark_node* node, std::string_view type) {
  return ViewOf(cmark_node_get_type_string(node)) == type;
}

// cmark-gfm's positions of inline nodes are often wrong, so the nodes are laid along the text
// that they were parsed from. Spans are offsets into that `content`.

// Tokens that cover all of `content`, or nothing if the nodes do not match it. Adds the
// descriptions of images and the titles of links to `values`.
std::optional<Tokens> AlignInlines(cmark_node* block, std::string_view content,
                                   markdown::Values& values);

// Only the stretches of plain words, so that all around them stays as it is.
Tokens FindPlainWords(cmark_node* block, std::string_view content);

}  // namespace xiyi::markup

#pragma once

#include <optional>
#include <string_view>
#include <tuple>

#include "translation/markup/run.h"

// The tags of templates that enclose text: Hugo's shortcodes, Liquid's and Jinja's blocks, and the
// conditions and loops of any template language.
namespace xiyi::markup {

// Whether a word or another tag that moved across this template would change the program.
bool ControlsFlow(std::string_view tag);

class TemplateBlocks {
 public:
  struct Tag {
    std::string_view name;  // Empty if it is neither a shortcode nor a tag of Liquid.
    size_t name_end = 0;
    bool closes = false;
    size_t block_end = 0;     // After its end tag, or 0 if it has none.
    bool holds_code = false;  // It has a body that is no prose.
  };

  // Borrows `source`.
  explicit TemplateBlocks(std::string_view source) : source_(source) {}

  Tag Describe(text::Span span);

 private:
  // Whether it is a shortcode's, its name, and where it begins.
  using EndTag = std::tuple<bool, std::string_view, size_t>;

  // Sorted.
  const BudgetVector<EndTag>& end_tags();

  std::string_view source_;
  std::optional<BudgetVector<EndTag>> end_tags_;
};

}  // namespace xiyi::markup

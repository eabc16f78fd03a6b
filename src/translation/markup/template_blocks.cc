#include "translation/markup/template_blocks.h"

#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"
#include "translation/markup/readers.h"

namespace xiyi::markup {
namespace template_blocks {

// The groups are the sign of an end tag, and the name.
std::optional<Pattern::Match> ReadName(std::string_view source, text::Span within) {
  static const Pattern named(
      R"((?|\{\{[<%]\s*+(/)?\s*+|\{%-?\s*+(end)?)([\w.-][\w./-]*?)(?=-?%\}|[^\w./-]|/[>%]))");
  return named.At(source, within);
}

// Whether the body of this shortcode or Liquid tag is no prose.
bool HoldsCode(std::string_view name, std::string_view tag) {
  static const Pattern language(R"((?s).*?\s(?:(?:code)?lang(?:uage)?=(?!=)|code="?true))");
  static const Pattern prose(R"((?s).*?\s(?:text="?true|code="?false))");
  if (name == "tabpane") return !prose.Begins(tag);
  if (name.starts_with("include") || prose.Begins(tag)) return false;
  return language.Begins(tag) || name.ends_with(".inline") || name.find("code") != name.npos ||
         IsListed(
             name,
             " chart chroma command comment echarts goat graphviz highlight hl javascript katex "
             "kbd latex markmap math mermaid output plantuml prism schema script stylesheet "
             "terminal text ");
}

}  // namespace template_blocks

bool ControlsFlow(std::string_view tag) {
  static const Pattern flow(R"((?xs)
      (?: \{%-? | <%-? | <\?php ) \s*+
        (?: if | unless | els(?:e|e?if) | elif | case | when | for(?:each)? | while | with | empty
          | block(?:trans\w*+)? | plural | capture | raw | assign | set | end[a-z]*+ ) \b
    | \{\{[-~]? \s*+ (?: [\#^] | /\w | \$\w++ \s*+ :?= | (?:else|end) \s*+ [-~]? \}
                       | (?:if|else|range|with|define|block) \s++ [\w.$("] )
    | (?: <%(?!=) | <\?php ) .*? (?: [{}] | \bdo\b ))");
  return flow.Begins(tag);
}

TemplateBlocks::Tag TemplateBlocks::Describe(text::Span span) {
  const auto match = template_blocks::ReadName(source_, span);
  if (!match) return {};
  const std::string_view bytes = span.In(source_);
  Tag tag{(*match)[2].In(source_), (*match)[2].end, !(*match)[1].empty()};
  if (tag.closes || bytes.ends_with("/>}}") || bytes.ends_with("/%}}")) return tag;
  const bool shortcode = bytes.starts_with("{{");
  const auto next = std::ranges::lower_bound(end_tags(), EndTag{shortcode, tag.name, span.end});
  if (next == end_tags().end()) return tag;
  const auto& [of_shortcode, name, begin] = *next;
  if (of_shortcode != shortcode || name != tag.name) return tag;
  // Only so much white space is sought, which keeps many tags before one end tag linear.
  tag.block_end = TemplateAt(source_.substr(0, begin + name.size() + 64), begin).end;
  tag.holds_code = tag.block_end != 0 && template_blocks::HoldsCode(name, bytes);
  return tag;
}

const BudgetVector<TemplateBlocks::EndTag>& TemplateBlocks::end_tags() {
  if (end_tags_) return *end_tags_;
  BudgetVector<EndTag> found;
  for (size_t at = 0; (at = source_.find('{', at)) != source_.npos; ++at) {
    ParseBudget::Step();
    const auto match = template_blocks::ReadName(source_, {at, source_.size()});
    if (match && !(*match)[1].empty()) {
      found.push_back({source_[at + 1] == '{', (*match)[2].In(source_), at});
    }
  }
  std::ranges::sort(found);
  return end_tags_.emplace(std::move(found));
}

}  // namespace xiyi::markup

#include "analysis/adapted/ancestors.h"

#include <algorithm>

namespace xiyi::analysis::adapted {
namespace {

// In tokens. A longer prefix is truncated.
constexpr size_t kLongestPrefix = 512;
// Of an ancestor, in the prefix. Its marks show the rest.
constexpr size_t kQuotedCharacters = 16;
// Opens the prefix of a conversation, in which only what holds at the end is wanted.
constexpr std::string_view kConversationPrefix = "对话";

}  // namespace

Ancestors::Ancestors(const models::AdaptedModel& model, const Query& query, int parent)
    : model_(model), query_(query) {
  for (; parent != kNoParent; parent = query.findings[parent].parent) {
    const Finding& finding = query.findings[parent];
    ancestors_.insert(ancestors_.begin(), {finding.label, finding.span});
    if (!model.marks_parents) break;
  }
}

std::vector<int32_t> Ancestors::Prefix() const {
  std::vector<int32_t> ids = {model_.special.cls};
  const auto append = [&](std::string_view words) {
    for (const text::Token& token : model_.tokenizer.Encode(words)) ids.push_back(token.id);
  };
  if (model_.marks_parents && query_.in_conversation) append(kConversationPrefix);
  for (const Ancestor& ancestor : ancestors_) {
    std::string_view words = ancestor.span.In(query_.text);
    if (model_.marks_parents)
      words = words.substr(0, text::SkipCodePoints(words, 0, kQuotedCharacters));
    append(SpanWording(*ancestor.label) + ": " + std::string(words));
  }
  ids.resize(std::min(ids.size(), 1 + kLongestPrefix));
  return ids;
}

std::vector<text::Token> Ancestors::Marked(Span window) const {
  std::vector<text::Token> tokens = model_.tokenizer.Encode(window.In(query_.text));
  if (!model_.marks_parents) return tokens;
  for (const Ancestor& ancestor : ancestors_) {
    const auto inside = [&](const text::Token& token) {
      return !token.span.empty() && window.begin + token.span.begin < ancestor.span.end &&
             window.begin + token.span.end > ancestor.span.begin;
    };
    const auto first = std::ranges::find_if(tokens, inside) - tokens.begin();
    if (first == std::ssize(tokens)) continue;
    const auto mark = [&](std::string_view of_parent, std::string_view of_others) {
      const bool is_parent = &ancestor == &ancestors_.back();
      return text::Token{model_.tokenizer.Encode(is_parent ? of_parent : of_others).back().id, {}};
    };
    tokens.insert(std::find_if(tokens.rbegin(), tokens.rend(), inside).base(), mark("»", "›"));
    tokens.insert(tokens.begin() + first, mark("«", "‹"));
  }
  return tokens;
}

}  // namespace xiyi::analysis::adapted

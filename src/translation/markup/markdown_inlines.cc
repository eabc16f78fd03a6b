
#include <algorithm>
#include <string>
#include <utility>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_tree.h"
#include "translation/markup/readers.h"

namespace xiyi::markup {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// The first of `wanted` at or after `at` that has no backslash before it.
size_t FindUnescaped(std::string_view bytes, size_t at, std::string_view wanted) {
  for (; at < bytes.size(); ++at) {
    if (wanted.find(bytes[at]) != kNowhere) return at;
    if (bytes[at] == '\\' && at + 1 < bytes.size() && IsAsciiPunctuation(bytes[at + 1])) ++at;
  }
  return kNowhere;
}

// The length of the (destination "title") that `rest` starts with, or 0. `title` gets
// the place of any title, with its quotes.
size_t TargetLength(std::string_view rest, text::Span* title = nullptr) {
  if (!rest.starts_with('(')) return 0;
  const auto skip_blanks = [&](size_t from) { return rest.find_first_not_of(" \t\n", from); };
  size_t at = skip_blanks(1);
  if (at == kNowhere) return 0;
  if (rest[at] == '<') {
    at = FindUnescaped(rest, at + 1, "<>\n");
    if (at == kNowhere || rest[at] != '>') return 0;
    ++at;
  } else {
    for (size_t depth = 0; (at = FindUnescaped(rest, at, "() \t\n")) != kNowhere; ++at) {
      if (rest[at] == '(') {
        if (++depth > 32) return 0;
      } else if (rest[at] != ')' || depth-- == 0) {
        break;
      }
    }
  }
  at = skip_blanks(at);
  if (at != kNowhere && IsAmong(rest[at], U"\"'(")) {
    const size_t begin = at;
    at = FindUnescaped(rest, at + 1, rest[at] == '(' ? "()" : rest.substr(at, 1));
    if (at != kNowhere && title != nullptr) *title = {begin, at + 1};
    if (at != kNowhere) at = skip_blanks(at + 1);
  }
  return at != kNowhere && rest[at] == ')' ? at + 1 : 0;
}

// The length of the [label] that `rest` starts with, or 0.
size_t LabelLength(std::string_view rest) {
  if (!rest.starts_with('[')) return 0;
  const size_t end = FindUnescaped(rest.substr(0, 1002), 1, "[]");
  return end != kNowhere && rest[end] == ']' ? end + 1 : 0;
}

size_t CodeLength(std::string_view rest) {
  const auto ticks = [&](size_t at) {
    return std::min(rest.find_first_not_of('`', at), rest.size()) - at;
  };
  const size_t count = ticks(0);
  for (size_t at = count; count > 0 && (at = rest.find('`', at)) != kNowhere; at += ticks(at)) {
    if (ticks(at) == count) return at + count;
  }
  return 0;
}

// The character reference that `rest` starts with: its length, and its text if it has one.
std::pair<size_t, std::string> ReadReference(std::string_view rest) {
  size_t end = rest.starts_with("&#") ? 2 : 1;
  while (end < rest.size() && end < 40 && IsAsciiWord(rest[end])) ++end;
  if (!rest.substr(end).starts_with(';')) return {};
  const std::string_view reference = rest.substr(0, end + 1);
  const MarkdownTree tree(reference);
  const std::string_view decoded =
      ViewOf(cmark_node_get_literal(cmark_node_first_child(cmark_node_first_child(tree.get()))));
  return {reference.size(), std::string(decoded == reference ? "" : decoded)};
}

bool OpensBlock(std::string_view html) {
  const MarkdownTree tree(std::string(html) + " and words");
  return cmark_node_get_type(cmark_node_first_child(tree.get())) != CMARK_NODE_PARAGRAPH;
}

class Aligner {
 public:
  Aligner(std::string_view content, markdown::Values& values)
      : content_(content), values_(values) {}

  std::optional<Tokens> Align(cmark_node* block) && {
    SkipBlanks();
    Walk(block, [&](cmark_node* node, bool entering) {
      if (node == block || !aligned_) return;
      if (skipped_ == nullptr) {
        aligned_ = entering ? Enter(node) : Leave(node);
      } else if (node == skipped_) {
        skipped_ = nullptr;
      }
    });
    if (!aligned_ || !text::Trim(Rest()).empty()) return std::nullopt;
    for (Token& token : tokens_) token.traits.crowded |= has_stray_delimiter_;
    return std::move(tokens_);
  }

 private:
  // What is open: a node, or else an HTML tag.
  struct Opened {
    size_t token;
    cmark_node* node;
    std::string tag = {};
  };

  std::string_view Rest() const { return content_.substr(at_); }
  void SkipBlanks() { at_ = std::min(content_.find_first_not_of(" \t", at_), content_.size()); }

  bool Take(Kind kind, size_t size, Traits traits = {}) {
    if (size == 0 || size > Rest().size()) return false;
    tokens_.push_back({kind, {at_, at_ + size}, traits});
    at_ += size;
    return true;
  }

  bool Open(cmark_node* node, size_t size, Traits traits = {}) {
    if (++depth_ > kMaxDepth) FailTooDeep();
    open_.push_back({tokens_.size(), node});
    return Take(Kind::kOpen, size, traits);
  }

  bool Enter(cmark_node* node) {
    const std::string_view literal = ViewOf(cmark_node_get_literal(node));
    const std::string_view rest = Rest();
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_TEXT:
        return TakeText(literal);
      case CMARK_NODE_SOFTBREAK:
      case CMARK_NODE_LINEBREAK:
        return TakeBreak(cmark_node_get_type(node) == CMARK_NODE_LINEBREAK);
      case CMARK_NODE_CODE:
        return Take(Kind::kAtom, CodeLength(rest), {.opens_block = rest.starts_with("```")});
      case CMARK_NODE_HTML_INLINE:
        return rest.starts_with(literal) && TakeHtml(literal);
      case CMARK_NODE_IMAGE:
        return rest.starts_with("![") && Open(node, 2);
      case CMARK_NODE_LINK:
        if (rest.starts_with('[')) return Open(node, 1);
        if (rest.starts_with('<')) {
          skipped_ = node;
          return Take(Kind::kAtom, rest.find('>') + 1);
        }
        // A bare link is left to FindAtoms, which knows where Chinese words after it begin.
        in_bare_link_ = true;
        escapes_ = ViewOf(cmark_node_get_url(node)).starts_with("mailto:");
        return true;
      case CMARK_NODE_EMPH:
        return OpenEmphasis(node, 1);
      case CMARK_NODE_STRONG:
        return OpenEmphasis(node, 2);
      default:
        return HasType(node, "strikethrough") && OpenEmphasis(node, rest.starts_with("~~") ? 2 : 1);
    }
  }

  bool OpenEmphasis(cmark_node* node, size_t size) {
    if (Rest().find_first_not_of("*_~") < size) return false;
    const bool nested = !emphasis_.empty();
    if (nested) tokens_[emphasis_.back()].traits.crowded = true;
    emphasis_.push_back(tokens_.size());
    return Open(node, size, {.emphasis = true, .crowded = nested});
  }

  bool Leave(cmark_node* node) {
    if (std::exchange(in_bare_link_, false)) return escapes_ = true;
    while (open_.back().node != node) open_.pop_back();
    const size_t first = open_.back().token;
    const Token start = tokens_[first];
    open_.pop_back();
    --depth_;
    if (start.traits.emphasis) {
      emphasis_.pop_back();
      return Rest().starts_with(start.span.In(content_)) &&
             Take(Kind::kClose, start.span.size(), start.traits);
    }
    if (!Rest().starts_with(']')) return false;
    const std::string_view after = Rest().substr(1);
    const size_t words_end = at_;
    text::Span title;
    const size_t target = TargetLength(after, &title);
    const size_t size = target > 0 || after.starts_with("[^") ? target : LabelLength(after);
    const bool label = target == 0 && (size == 0 || text::Trim(after.substr(1, size - 2)).empty());
    tokens_[first].traits.label = label;
    Take(Kind::kClose, 1 + size, {.label = label});
    using enum markdown::Value::Notation;
    const bool image = cmark_node_get_type(node) == CMARK_NODE_IMAGE;
    while ((image || label) && !values_.empty() && values_.back().span.begin >= start.span.begin) {
      values_.pop_back();
    }
    if (image)
      values_.push_back({{start.span.end, label ? at_ : words_end}, label ? kLabel : kDescription});
    if (target > 0 && !title.empty()) {
      values_.push_back({{words_end + 1 + title.begin, words_end + 1 + title.end}, kTitle});
    }
    // An image's description is an attribute, and a label cannot be in two runs.
    const auto ends_run = [](const Token& token) {
      return token.block || token.translate != Translate::kInherit;
    };
    if (image || (label && std::ranges::any_of(std::span(tokens_).subspan(first), ends_run))) {
      tokens_.resize(first);
      tokens_.push_back({Kind::kAtom, {start.span.begin, at_}});
    }
    return true;
  }

  bool TakeText(std::string_view literal) {
    while (!literal.empty()) {
      ParseBudget::Step();
      const std::string_view rest = Rest();
      std::pair<size_t, std::string> escape;
      if (escapes_ && rest.size() > 1 && rest[0] == '\\' && IsAsciiPunctuation(rest[1])) {
        escape = {2, std::string(1, rest[1])};
      } else if (escapes_ && rest.starts_with('&')) {
        escape = ReadReference(rest);
      }
      if (!escape.second.empty() && literal.starts_with(escape.second)) {
        literal.remove_prefix(escape.second.size());
        Take(Kind::kCharacter, escape.first);
        tokens_.back().decoded = std::move(escape.second);
        continue;
      }
      const std::string_view plain = literal.substr(
          0, std::min(rest.substr(0, literal.size()).find_first_of("\\&", 1), literal.size()));
      if (!rest.starts_with(plain)) return false;
      has_stray_delimiter_ |= plain.find_first_of("*~") != kNowhere;
      Take(Kind::kCharacter, plain.size());
      literal.remove_prefix(plain.size());
    }
    return true;
  }

  bool TakeBreak(bool hard) {
    const size_t begin = at_;
    at_ = content_.find_first_not_of(hard ? " \t\\" : " \t", at_);
    if (at_ == kNowhere || content_[at_] != '\n') return false;
    ++at_;
    SkipBlanks();
    tokens_.push_back({.kind = Kind::kBreak, .span = {begin, at_}, .block = hard});
    return true;
  }

  // A tag is an atom until its end tag turns up within the same node.
  bool TakeHtml(std::string_view html) {
    const HtmlTag tag = DescribeTag(html);
    const size_t index = tokens_.size();
    if (!Take(Kind::kAtom, html.size(),
              {.silent = tag.name.empty(), .opens_block = OpensBlock(html)})) {
      return false;
    }
    tokens_[index].block = tag.block;
    tokens_[index].start_tag = !tag.closes && !tag.name.empty();
    tokens_[index].translate = tag.translate;
    if (!tag.closes && !tag.empty) open_.push_back({index, nullptr, tag.name});
    for (size_t i = open_.size(); tag.closes && i-- > 0;) {
      if (open_[i].node != nullptr || open_.size() - i > kMaxDepth) break;
      if (open_[i].tag != tag.name) continue;
      tokens_[open_[i].token].kind = Kind::kOpen;
      tokens_[index].kind = Kind::kClose;
      open_.resize(i);
      break;
    }
    return true;
  }

  std::string_view content_;
  markdown::Values& values_;
  size_t at_ = 0;
  Tokens tokens_;
  std::vector<Opened> open_;
  std::vector<size_t> emphasis_;  // The tokens of those that are open.
  size_t depth_ = 0;
  cmark_node* skipped_ = nullptr;
  bool aligned_ = true;
  bool in_bare_link_ = false;
  bool escapes_ = true;
  bool has_stray_delimiter_ = false;
};

}  // namespace

std::optional<Tokens> AlignInlines(cmark_node* block, std::string_view content,
                                   markdown::Values& values) {
  std::optional<Tokens> tokens = Aligner(content, values).Align(block);
  if (!tokens) values.clear();
  return tokens;
}

Tokens FindPlainWords(cmark_node* block, std::string_view content) {
  Tokens tokens;
  size_t at = 0;
  // Looking no further keeps the search linear.
  const auto pass = [&](std::string_view wanted) {
    const size_t found = content.substr(at, wanted.size() + 1024).find(wanted);
    if (found != kNowhere) at += found + wanted.size();
    return found != kNowhere && !wanted.empty();
  };
  size_t links = 0;  // A link's words may be its label or its address.
  Walk(block, [&](cmark_node* node, bool entering) {
    const cmark_node_type type = cmark_node_get_type(node);
    std::string_view literal = ViewOf(cmark_node_get_literal(node));
    if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE) {
      links += entering ? 1 : -1;
      if (entering || !content.substr(at).starts_with(']')) return;
      const std::string_view after = content.substr(++at);
      at += std::max(TargetLength(after), LabelLength(after));
    } else if (type == CMARK_NODE_CODE || type == CMARK_NODE_HTML_INLINE) {
      pass(literal);
    }
    while (type == CMARK_NODE_TEXT && !literal.empty()) {
      const std::string_view plain = literal.substr(0, literal.find_first_of("\\&<>[]*~`|^\n"));
      if (pass(plain) && links == 0) tokens.push_back({Kind::kCharacter, {at - plain.size(), at}});
      literal.remove_prefix(std::min(literal.size(), plain.size() + 1));
    }
  });
  return tokens;
}

}  // namespace xiyi::markup

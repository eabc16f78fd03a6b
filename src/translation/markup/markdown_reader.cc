#include <cmark-gfm-extension_api.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text/bom.h"
#include "translation/markup/anchors.h"
#include "translation/markup/characters.h"
#include "translation/markup/front_matter.h"
#include "translation/markup/markdown_tree.h"
#include "translation/markup/readers.h"

namespace xiyi::markup {
namespace {

using text::Span;

constexpr size_t kNoOffset = std::string_view::npos;
constexpr size_t kChunkBytes = size_t{256} << 10;

// Without their endings.
BudgetVector<Span> FindLines(std::string_view bytes, size_t at) {
  BudgetVector<Span> lines;
  while (at < bytes.size()) {
    const size_t end = std::min(bytes.find_first_of("\r\n", at), bytes.size());
    ParseBudget::Step();
    lines.push_back({at, end});
    at = end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

Span TrimBlanks(std::string_view bytes, Span span) {
  const auto is_blank = [&](size_t at) { return bytes[at] == ' ' || bytes[at] == '\t'; };
  while (!span.empty() && is_blank(span.end - 1)) --span.end;
  while (!span.empty() && is_blank(span.begin)) ++span.begin;
  return span;
}

// In a table, the parser has already taken the backslash from each \|.
std::string WithEscapedPipes(std::string_view content) {
  std::string escaped;
  for (const char byte : content) {
    if (byte == '|') escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

// A block with words, and where the source has the lines of its content.
struct Leaf {
  cmark_node* node;
  Place place;
  BudgetVector<Span> lines;  // Without blanks at either end.
};

bool IsHtml(const Leaf& leaf) { return leaf.place == Place::kHtmlInMarkdown; }

std::string_view ContentOf(cmark_node* node) {
  return ViewOf(cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK
                    ? cmark_node_get_literal(node)
                    : cmark_node_get_string_content(node));
}

// Finds each leaf's content in the source. Only the lines where blocks start can be trusted.
class Locator {
 public:
  Locator(std::string_view source, std::span<const Span> lines) : source_(source), lines_(lines) {}

  BudgetVector<Leaf> Locate(cmark_node* document) && {
    Walk(document, [&](cmark_node* node, bool entering) {
      const cmark_node_type type = cmark_node_get_type(node);
      if (!entering) return;
      if (type == CMARK_NODE_HTML_BLOCK) {
        AddLines(node, Place::kHtmlInMarkdown, FirstLine(node));
      } else if (type == CMARK_NODE_PARAGRAPH) {
        AddLines(node, Place::kMarkdown, FirstLine(node));
      } else if (type == CMARK_NODE_HEADING) {
        AddHeading(node);
      } else if (HasType(node, "table_header") || HasType(node, "table_row")) {
        AddCells(node);
      }
    });
    // Footnotes have been moved to the end.
    std::ranges::sort(leaves_, {}, [](const Leaf& leaf) {
      ParseBudget::Step();
      return leaf.lines.front().begin;
    });
    return std::move(leaves_);
  }

 private:
  // A paragraph that ran into a table's header has no position, and has left it to the table.
  static bool LeadsTable(cmark_node* node) {
    return cmark_node_get_type(node) == CMARK_NODE_PARAGRAPH &&
           cmark_node_get_start_line(node) == 0;
  }

  static size_t FirstLine(cmark_node* node) {
    const int line = cmark_node_get_start_line(LeadsTable(node) ? cmark_node_next(node) : node);
    return static_cast<size_t>(std::max(line, 1) - 1);
  }

  // Each line of content is the end of a line of the source, after its containers' markers.
  void AddLines(cmark_node* node, Place place, size_t first) {
    const std::string content =
        LeadsTable(node) ? WithEscapedPipes(ContentOf(node)) : std::string(ContentOf(node));
    for (const std::string_view form : {ContentOf(node), std::string_view(content)}) {
      const BudgetVector<Span> wanted = FindLines(form, 0);
      if (wanted.empty()) return;
      // Link definitions before a paragraph's words count as its first lines.
      const auto end = static_cast<size_t>(cmark_node_get_end_line(node));
      const bool defines = place == Place::kMarkdown && end > first + wanted.size();
      const size_t last = defines ? end - wanted.size() : first;
      for (size_t skipped = 0; skipped <= std::min<size_t>(last - first, 2); ++skipped) {
        Leaf leaf{node, place, Match(form, wanted, last - skipped)};
        if (!leaf.lines.empty()) return leaves_.push_back(std::move(leaf));
      }
    }
  }

  BudgetVector<Span> Match(std::string_view content, const BudgetVector<Span>& wanted,
                           size_t first) const {
    BudgetVector<Span> found;
    if (first + wanted.size() > lines_.size()) return {};
    for (size_t i = 0; i < wanted.size(); ++i) {
      const std::string_view words = TrimBlanks(content, wanted[i]).In(content);
      const Span line = TrimBlanks(source_, lines_[first + i]);
      if (!line.In(source_).ends_with(words)) return {};
      found.push_back({line.end - words.size(), line.end});
    }
    return found;
  }

  void AddHeading(cmark_node* node) {
    const Span line = lines_[FirstLine(node)];
    const std::string_view bytes = line.In(source_);
    const auto column = static_cast<size_t>(std::max(cmark_node_get_start_column(node), 1) - 1);
    const size_t end = bytes.find_first_not_of('#', column);
    if (end == kNoOffset || end == column || end > column + 6 ||
        (bytes[end] != ' ' && bytes[end] != '\t')) {
      return AddLines(node, Place::kMarkdown, FirstLine(node));
    }
    const std::string_view content = ContentOf(node);
    const std::string_view words = TrimBlanks(content, {0, content.size()}).In(content);
    const size_t at = bytes.find(words, end);
    if (at == kNoOffset || words.empty()) return;
    leaves_.push_back(
        {node, Place::kMarkdownInLine, {{line.begin + at, line.begin + at + words.size()}}});
  }

  void AddCells(cmark_node* row) {
    size_t number = FirstLine(row);
    if (cmark_node_previous(row) == nullptr) {
      cmark_node* table = cmark_node_parent(row);
      cmark_node* lead = cmark_node_previous(table);
      number = FirstLine(table) + (LeadsTable(lead) ? FindLines(ContentOf(lead), 0).size() : 0);
    }
    if (number >= lines_.size()) return;
    const Span line = lines_[number];
    const std::string_view bytes = line.In(source_);
    size_t at = 0;
    for (cmark_node* cell = cmark_node_first_child(row); cell; cell = cmark_node_next(cell)) {
      const std::string content = WithEscapedPipes(ContentOf(cell));
      if (content.empty()) continue;
      const size_t found = bytes.find(content, at);
      if (found == kNoOffset) return;
      at = found + content.size();
      leaves_.push_back({cell,
                         bytes.find('|') < found ? Place::kMarkdownInLine : Place::kMarkdown,
                         {{line.begin + found, line.begin + at}}});
    }
  }

  std::string_view source_;
  std::span<const Span> lines_;
  BudgetVector<Leaf> leaves_;
};

// The source's offset for each offset into a leaf's content, and for its end.
BudgetVector<size_t> MapOffsets(std::string_view source, const Leaf& leaf) {
  const std::string_view content = ContentOf(leaf.node);
  const BudgetVector<Span> lines = FindLines(content, 0);
  BudgetVector<size_t> offsets;
  offsets.reserve(content.size() + 1);
  size_t at = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const Span words = TrimBlanks(content, lines[i]);
    const bool escaped = words.size() != leaf.lines[i].size();
    offsets.resize(words.begin, leaf.lines[i].begin);
    at = leaf.lines[i].begin;
    for (size_t j = words.begin; j < words.end; ++j) {
      offsets.push_back(at);
      at += escaped && content[j] == '|' ? 2 : 1;
    }
    for (size_t j = words.end; j <= lines[i].end; ++j) {
      offsets.push_back(at);
      at += at < source.size() && (source[at] == ' ' || source[at] == '\t');
    }
  }
  offsets.resize(content.size() + 1, at);
  return offsets;
}

// Moves the leaves from the parser's text to the source. One that holds more than the source's own
// bytes is left out.
void MoveToSource(const markdown::Mask& mask, BudgetVector<Leaf>& leaves) {
  size_t done = 0;
  for (Leaf& leaf : leaves) {
    for (Span& line : leaf.lines) {
      ParseBudget::Step();
      line = mask.ToSource(line);
      if (line.empty()) line.begin = line.end = std::max(line.begin, done);
      if (line.begin < done) {
        leaf.node = nullptr;
        break;
      }
      done = line.end;
    }
  }
  std::erase_if(leaves, [](const Leaf& leaf) { return leaf.node == nullptr; });
}

// Those that lie within `span`.
std::span<const markdown::Value> ValuesIn(const markdown::Values& values, Span span) {
  const auto from = [&](size_t at) {
    return std::ranges::partition_point(
        values, [at](const markdown::Value& value) { return value.span.begin < at; });
  };
  return {from(span.begin), from(span.end)};
}

// Leaves out those in an element that is not translated, or in the label of a link, and those
// within another.
void AddFields(markdown::Values values, const Tokens& tokens, RunBuilder& builder) {
  std::ranges::stable_sort(values, {}, [](const markdown::Value& one) { return one.span.begin; });
  std::vector<bool> kept{false};
  auto token = tokens.begin();
  size_t done = 0;
  for (const markdown::Value& value : values) {
    for (; token != tokens.end() && token->span.end <= value.span.begin; ++token) {
      if (token->kind == Kind::kClose) kept.pop_back();
      if (token->kind != Kind::kOpen) continue;
      kept.push_back(kept.back() || token->traits.label || token->translate >= Translate::kNo);
    }
    if (kept.back() || value.span.begin < done) continue;
    markdown::AddField(value, builder);
    done = value.span.end;
  }
}

void EmitInlines(const markdown::Mask& mask, const Leaf& leaf, bool translating,
                 RunBuilder& builder) {
  const std::string_view source = mask.masked();
  const std::string_view content = ContentOf(leaf.node);
  markdown::Values values;
  std::optional<Tokens> aligned = AlignInlines(leaf.node, content, values);
  Tokens tokens = aligned ? std::move(*aligned) : FindPlainWords(leaf.node, content);
  const BudgetVector<size_t> offsets = MapOffsets(source, leaf);
  Tokens mapped;
  mapped.reserve(tokens.size());
  for (Token& token : tokens) {
    Span span = token.span;
    // A pipe in a cell is an escape that the inline parser never saw.
    while (token.kind == Kind::kCharacter && token.decoded.empty() && !token.block) {
      const size_t pipe = content.substr(0, span.end).find('|', span.begin);
      if (pipe == kNoOffset || source[offsets[pipe]] != '\\') break;
      mapped.push_back({Kind::kCharacter, {offsets[span.begin], offsets[pipe]}});
      mapped.push_back({.span = {offsets[pipe], offsets[pipe + 1]}, .decoded = "|"});
      span.begin = pipe + 1;
    }
    token.span = {offsets[span.begin], offsets[span.end]};
    if (token.kind == Kind::kBreak && token.span.In(source).find(kMaskedBlock) != kNoOffset) {
      token.block = true;
    }
    mapped.push_back(std::move(token));
  }
  for (markdown::Value& value : values) {
    value.span = {offsets[value.span.begin], offsets[value.span.end]};
  }
  tokens = Tokens();
  tokens = markdown::PairExtensions(mapped, mask, values);
  mapped = Tokens();
  const auto masked = ValuesIn(mask.values, {leaf.lines.front().begin, leaf.lines.back().end});
  values.insert(values.end(), masked.begin(), masked.end());
  if (translating) AddFields(std::move(values), tokens, builder);
  EmitTranslated(tokens, source, translating, builder);
}

// An element of one HTML block may hold later blocks, so all are parsed as one page, with the
// source's offsets. Every other leaf is a letter there, which tells whether it is translated.
class HtmlBlocks {
 public:
  // Leaves of earlier chunks, none of them HTML, end at `done`.
  HtmlBlocks(std::string_view source, const BudgetVector<Leaf>& leaves, size_t done,
             RunBuilder& builder) {
    if (std::ranges::none_of(leaves, IsHtml)) return;
    page_ = source;
    for (char& byte : page_) byte = IsAmong(byte, U"\n\r\3") ? byte : ' ';
    if (done > 0) page_[done - 1] = 'x';
    for (const Leaf& leaf : leaves) {
      if (!leaf.lines.front().empty()) page_[leaf.lines.front().begin] = 'x';
      if (!IsHtml(leaf)) {
        AddEndTags(source, leaf);
        continue;
      }
      for (const Span line : leaf.lines) page_.replace(line.begin, line.size(), line.In(source));
    }
    tokens_ = HtmlTokens(page_, 0, builder);
  }

  bool Translates(size_t at) const {
    const auto token = FirstAfter(at);
    return page_.empty() ||
           (token != tokens_.end() && token->kind == Kind::kCharacter && token->span.begin <= at);
  }

  void EmitBlock(const Leaf& leaf, const markdown::Values& values, RunBuilder& builder) const {
    for (const auto& value : ValuesIn(values, {leaf.lines.front().begin, leaf.lines.back().end})) {
      if (Translates(value.span.begin)) markdown::AddField(value, builder);
    }
    // A tag alone on the first line may be all that makes this a block, so it must stay alone.
    const Span first = leaf.lines.front();
    const bool alone = first.In(page_).find('>') + 1 == first.size();
    const Span block{alone ? first.end : first.begin, leaf.lines.back().end};
    for (auto at = FirstAfter(block.begin); at != tokens_.end() && at->span.begin < block.end;
         ++at) {
      Token token = *at;
      token.span = {std::max(at->span.begin, block.begin), std::min(at->span.end, block.end)};
      if (token.kind == Kind::kCharacter || token.span == at->span) Emit(token, page_, builder);
    }
  }

 private:
  // The end tags among a leaf's words that close what an earlier block opened.
  void AddEndTags(std::string_view source, const Leaf& leaf) {
    source = source.substr(0, leaf.lines.back().end);
    size_t at = leaf.lines.front().begin + 1;
    std::map<std::string, size_t> open;
    Walk(leaf.node, [&](cmark_node* node, bool /*entering*/) {
      if (cmark_node_get_type(node) != CMARK_NODE_HTML_INLINE) return;
      const std::string_view html = ViewOf(cmark_node_get_literal(node));
      const HtmlTag tag = DescribeTag(html);
      if (tag.empty) return;
      size_t& count = open[tag.name];
      if (!tag.closes || count > 0) {
        count += tag.closes ? -1 : 1;
      } else if (at = source.find(html, at); at != kNoOffset) {
        page_.replace(at, html.size(), html);
        at += html.size();
      }
    });
  }

  Tokens::const_iterator FirstAfter(size_t offset) const {
    return std::ranges::partition_point(
        tokens_, [offset](const Token& token) { return token.span.end <= offset; });
  }

  std::string page_;
  Tokens tokens_;
};

// The offset of the last top-level block or list item, or of the first line if there is none. All
// blocks before it are closed, so a parse that starts there finds the same as one that went on.
size_t FindRestart(std::string_view source, std::span<const Span> lines, cmark_node* document) {
  for (cmark_node* block = cmark_node_last_child(document); block != nullptr;
       block = cmark_node_previous(block)) {
    const bool list = cmark_node_get_type(block) == CMARK_NODE_LIST;
    const int number = cmark_node_get_start_line(list ? cmark_node_last_child(block) : block);
    // A table's position may be that of the paragraph before it.
    if (number == 0 || HasType(block, "table")) continue;
    const Span line = lines[static_cast<size_t>(number) - 1];
    // The parser would skip a byte-order mark at its start.
    if (text::WithoutBom(line.In(source)).size() == line.size()) return line.begin;
  }
  return lines.front().begin;
}

}  // namespace

// Parses in chunks, since the tree of short blocks is up to a hundred times their size.
void ReadMarkdown(std::string_view source, size_t start, Markup markup,
                  const Destination& destination, RunBuilder& builder) {
  const markdown::Mask mask = markdown::MaskExtensions(
      source, ReadFrontMatter(source, start, builder), markup == Markup::kMdx);
  const std::string_view bytes = mask.parsed();
  start = 0;
  Headings headings;
  // A definition of a link applies to the whole document.
  size_t chunk = bytes.find("]:", start) == kNoOffset ? kChunkBytes : bytes.size();
  for (size_t done = 0; start < bytes.size();) {
    const size_t end = std::min(bytes.find('\n', start + chunk), bytes.size() - 1) + 1;
    const BudgetVector<Span> lines = FindLines(bytes.substr(0, end), start);
    const MarkdownTree tree(Span{start, end}.In(bytes));
    BudgetVector<Leaf> leaves = Locator(bytes, lines).Locate(tree.get());
    const bool last = end == bytes.size();
    const size_t restart = last ? end : FindRestart(bytes, lines, tree.get());
    // An element of an HTML block may hold all the rest.
    const bool has_html = std::ranges::any_of(leaves, IsHtml);
    if (!last && (has_html || restart == start)) {
      chunk = has_html ? bytes.size() : 4 * chunk;
      continue;
    }
    if (!last) {
      std::erase_if(leaves, [&](const Leaf& leaf) { return leaf.lines.front().begin >= restart; });
    }
    MoveToSource(mask, leaves);
    const HtmlBlocks html(mask.masked(), leaves, done, builder);
    for (const Leaf& leaf : leaves) {
      if (leaf.lines.front().begin < done) continue;
      done = leaf.lines.back().end;
      builder.SetPlace(leaf.place);
      if (cmark_node_get_type(leaf.node) == CMARK_NODE_HEADING) {
        headings.push_back({leaf.lines.front().begin, leaf.lines.back().end});
      }
      if (IsHtml(leaf)) {
        html.EmitBlock(leaf, mask.values, builder);
      } else {
        EmitInlines(mask, leaf, html.Translates(leaf.lines.front().begin), builder);
      }
    }
    start = restart;
    chunk = kChunkBytes;
  }
  for (const markdown::Value& title : mask.definition_titles) markdown::AddField(title, builder);
  KeepAnchors(source, markup, headings, destination.site, builder);
}

}  // namespace xiyi::markup

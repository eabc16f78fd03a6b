#include "markup/markdown_tree.h"

#include <cmark-gfm-extension_api.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "base/error.h"
#include "markup/characters.h"
#include "markup/run.h"

// Its own header includes one that is not installed.
extern "C" void cmark_gfm_core_extensions_ensure_registered();  // NOLINT(*-identifier-naming)

namespace xiyi::markup {
namespace {

constexpr size_t kSpareCells = 100'000;

// Where `line` has a marker that would open one quote or list item too many, if anywhere.
size_t FindExcessMarker(std::string_view line) {
  // A rule such as "- - -" may end the line, and is no list.
  const size_t last = line.find_last_not_of(" \t");
  size_t rule = line.size();
  if (last != line.npos && (line[last] == '-' || line[last] == '*')) {
    rule = line.find_last_not_of(std::string{line[last], ' ', '\t'}) + 1;
  }
  size_t count = 0;
  for (size_t at = 0; (at = line.find_first_not_of(" \t", at)) < rule; ++at) {
    const size_t marker = at;
    if (line[at] != '>') {
      at = line.find_first_not_of("0123456789", at);
      if (at >= line.size() - 1 || !IsAmong(line[at], at == marker ? U"-+*" : U".)") ||
          !IsAmong(line[at + 1], U" \t")) {
        break;
      }
    }
    if (count++ > kMaxDepth) return marker;
  }
  return line.npos;
}

void CheckDepth(cmark_node* document) {
  size_t depth = 0;
  Walk(document, [&](cmark_node* node, bool entering) {
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_BLOCK_QUOTE || type == CMARK_NODE_ITEM) depth += entering ? 1 : -1;
    if (depth > kMaxDepth) FailTooDeep();
  });
}

// The parser walks all open blocks for each marker, and fills every short row up with cells.
// Returns a copy in which a letter ends each run of too many markers, or nothing if there is none.
std::string CheckLimits(std::string_view markdown) {
  const std::string_view whole = markdown;
  std::string shallow;
  const size_t most_cells = markdown.size() + kSpareCells;
  size_t columns = 0;
  size_t cells = 0;
  while (!markdown.empty()) {
    const std::string_view line = markdown.substr(0, markdown.find_first_of("\r\n"));
    const size_t ending = markdown.substr(line.size()).starts_with("\r\n") ? 2 : 1;
    markdown.remove_prefix(std::min(markdown.size(), line.size() + ending));
    if (const size_t excess = FindExcessMarker(line); excess != line.npos) {
      if (shallow.empty()) shallow = whole;
      shallow[line.data() - whole.data() + excess] = 'x';
    }
    if (line.find_first_not_of("> \t") == line.npos) {
      columns = 0;
    } else if (line.find_first_not_of("|-:> \t") == line.npos) {
      columns = std::max(columns, static_cast<size_t>(std::ranges::count(line, '|')));
    }
    cells += columns;
    if (cells > most_cells) {
      Fail(ErrorCode::kLimitExceeded, "the Markdown's tables have more cells than it has bytes");
    }
  }
  return shallow;
}

// cmark-gfm gives each block a buffer, and ends it with a zero only when it writes to it. An empty
// cell's or heading's content would be whatever the heap held.
void* ReallocateZeroed(void* block, size_t size) {
  const cmark_mem& usual = *cmark_get_default_mem_allocator();
  return block == nullptr ? usual.calloc(1, size) : usual.realloc(block, size);
}

MarkdownTree ParseUnchecked(std::string_view markdown) {
  // While it parses, cmark-gfm keeps its extensions' special characters in a global table.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  cmark_gfm_core_extensions_ensure_registered();
  static cmark_mem memory = {cmark_get_default_mem_allocator()->calloc, ReallocateZeroed,
                             cmark_get_default_mem_allocator()->free};
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new_with_mem(CMARK_OPT_FOOTNOTES, &memory), cmark_parser_free);
  for (const char* name : {"table", "strikethrough", "autolink", "tasklist"}) {
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser.get(), markdown.data(), markdown.size());
  return {cmark_parser_finish(parser.get()), cmark_node_free};
}

}  // namespace

MarkdownTree ParseMarkdown(std::string_view markdown) {
  // Only the parser knows whether those markers nest, or are text, as in a block of code.
  if (const std::string shallow = CheckLimits(markdown); !shallow.empty()) {
    CheckDepth(ParseUnchecked(shallow).get());
  }
  MarkdownTree tree = ParseUnchecked(markdown);
  CheckDepth(tree.get());
  return tree;
}

}  // namespace xiyi::markup

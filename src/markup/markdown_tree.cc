#include "markup/markdown_tree.h"

#include <cmark-gfm-extension_api.h>

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "markup/run.h"

// Its own header includes one that is not installed.
extern "C" void cmark_gfm_core_extensions_ensure_registered();  // NOLINT(*-identifier-naming)

namespace xiyi::markup {
namespace {

constexpr size_t kSpareCells = 100'000;

// How many quotes and list items a line could open.
size_t CountMarkers(std::string_view line) {
  line = line.substr(0, line.find_first_not_of(">-+*.)0123456789 \t"));
  size_t count = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const bool before_blank = at + 1 < line.size() && (line[at + 1] == ' ' || line[at + 1] == '\t');
    count += line[at] == '>' || (before_blank && std::string_view("-+*.)").find(line[at]) < 5);
  }
  return count;
}

// The parser walks all open blocks for each marker, and fills every short row up with cells.
void CheckLimits(std::string_view markdown) {
  const size_t most_cells = markdown.size() + kSpareCells;
  size_t columns = 0;
  size_t cells = 0;
  while (!markdown.empty()) {
    const std::string_view line = markdown.substr(0, markdown.find_first_of("\r\n"));
    const size_t ending = markdown.substr(line.size()).starts_with("\r\n") ? 2 : 1;
    markdown.remove_prefix(std::min(markdown.size(), line.size() + ending));
    if (CountMarkers(line) > kMaxDepth) FailTooDeep();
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
}

// cmark-gfm gives each block a buffer, and ends it with a zero only when it writes to it. An empty
// cell's or heading's content would be whatever the heap held.
void* ReallocateZeroed(void* block, size_t size) {
  const cmark_mem& usual = *cmark_get_default_mem_allocator();
  return block == nullptr ? usual.calloc(1, size) : usual.realloc(block, size);
}

}  // namespace

MarkdownTree ParseMarkdown(std::string_view markdown) {
  CheckLimits(markdown);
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

}  // namespace xiyi::markup

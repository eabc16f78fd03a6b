#include "translation/markup/markdown_tree.h"

#include <cmark-gfm-extension_api.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/mutex.h"
#include "translation/markup/characters.h"

// Its own header includes one that is not installed.
extern "C" void cmark_gfm_core_extensions_ensure_registered();  // NOLINT(*-identifier-naming)

namespace xiyi::markup {
namespace {

constexpr size_t kSpareCells = 100'000;
constexpr size_t kFeedBytes = 16384;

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
    ParseBudget::Step();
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

cmark_parser* NewParser(cmark_mem* memory) {
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);
  cmark_parser* parser = cmark_parser_new_with_mem(CMARK_OPT_DEFAULT, memory);
  for (const char* name : {"table", "strikethrough", "autolink"}) {
    cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(name));
  }
  return parser;
}

// While it parses inlines, cmark-gfm keeps its extensions' special characters in a global table.
// This lock guards the table, and a long parse hands it to waiting threads at short intervals.
class InlineLock {
 public:
  InlineLock() {
    // A child of fork must not inherit the locks from a thread that it does not have.
    [[maybe_unused]] static const int registered = pthread_atfork(LockBoth, UnlockBoth, UnlockBoth);
    Acquire();
    held = this;
  }
  InlineLock(const InlineLock&) = delete;
  InlineLock& operator=(const InlineLock&) = delete;
  ~InlineLock() {
    held = nullptr;
    table_mutex.Unlock();
  }

  // The analysis cannot see that `held` stands for the lock.
  static void OnAllocation() XIYI_ANNOTATE(no_thread_safety_analysis) {
    if (held == nullptr || ++held->allocations_ % kAllocationsPerLock != 0) return;
    table_mutex.Unlock();
    Acquire();
    // Another parse may have cleared the table.
    static cmark_parser* const idle = NewParser(cmark_get_default_mem_allocator());
    cmark_manage_extensions_special_characters(idle, 1);
  }

 private:
  static constexpr size_t kAllocationsPerLock = 4096;

  // The thread that waits holds `next_mutex`, so the one that unlocked cannot overtake it.
  static void Acquire() XIYI_ANNOTATE(acquire_capability(table_mutex)) {
    const MutexLock next(next_mutex);
    table_mutex.Lock();
  }
  static void LockBoth() XIYI_ANNOTATE(acquire_capability(next_mutex, table_mutex)) {
    next_mutex.Lock();
    table_mutex.Lock();
  }
  static void UnlockBoth() XIYI_ANNOTATE(release_capability(next_mutex, table_mutex)) {
    table_mutex.Unlock();
    next_mutex.Unlock();
  }

  static inline Mutex next_mutex;
  static inline Mutex table_mutex;
  static inline thread_local InlineLock* held = nullptr;
  size_t allocations_ = 0;
};

cmark_node* ParseWith(cmark_mem* memory, std::string_view markdown) {
  cmark_parser* parser = NewParser(memory);
  while (!markdown.empty()) {
    const size_t line_end = std::min(markdown.find('\n', kFeedBytes), markdown.size() - 1);
    ParseBudget::Step(line_end / 16);
    const std::string_view lines = markdown.substr(0, line_end + 1);
    cmark_parser_feed(parser, lines.data(), lines.size());
    markdown.remove_prefix(line_end + 1);
  }
  const InlineLock lock;
  return cmark_parser_finish(parser);
}

}  // namespace

// cmark-gfm's allocator: an arena with a free list for each size. Each block follows a word that
// holds its capacity. It throws through the parser's frames, which own nothing outside the arena.
class MarkdownTree::Heap {
 public:
  Heap() : outer_(std::exchange(newest, this)) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { newest = outer_; }

  static cmark_mem* Functions() {
    static cmark_mem functions = {
        [](size_t count, size_t size) { return Reallocate(nullptr, count * size); }, Reallocate,
        Free};
    return &functions;
  }

 private:
  static constexpr size_t kWord = sizeof(size_t);
  static constexpr size_t kSmall = 256;  // Larger capacities are powers of two.

  static size_t CapacityOf(void* block) { return static_cast<size_t*>(block)[-1]; }

  static void*& FreeList(size_t capacity) {
    return newest
        ->free_[capacity <= kSmall ? capacity / kWord : kSmall / kWord + std::bit_width(capacity)];
  }

  // A new block is zeroed: cmark-gfm ends a buffer with a zero only when it writes to it.
  static void* Reallocate(void* old, size_t size) {
    ParseBudget::Step();
    InlineLock::OnAllocation();
    if (old != nullptr && size <= CapacityOf(old)) return old;
    const size_t capacity =
        size <= kSmall ? (std::max(size, kWord) + kWord - 1) / kWord * kWord : std::bit_ceil(size);
    void* block = FreeList(capacity);
    if (block != nullptr) {
      FreeList(capacity) = *static_cast<void**>(block);
    } else {
      auto* header = static_cast<size_t*>(newest->arena_.allocate(kWord + capacity, kWord));
      *header = capacity;
      block = header + 1;
    }
    if (old == nullptr) return std::memset(block, 0, size);
    std::memcpy(block, old, CapacityOf(old));
    Free(old);
    return block;
  }

  static void Free(void* block) {
    if (block == nullptr) return;
    *static_cast<void**>(block) = std::exchange(FreeList(CapacityOf(block)), block);
  }

  static inline thread_local Heap* newest = nullptr;
  Heap* outer_;
  Arena arena_;
  std::array<void*, kSmall / kWord + 65> free_ = {};
};

MarkdownTree::MarkdownTree(std::string_view markdown) : heap_(std::make_unique<Heap>()) {
  // Only the parser knows whether those markers nest, or are text, as in a block of code.
  if (const std::string shallow = CheckLimits(markdown); !shallow.empty()) {
    const Heap scratch;
    CheckDepth(ParseWith(Heap::Functions(), shallow));
  }
  root_ = ParseWith(Heap::Functions(), markdown);
  CheckDepth(root_);
}

MarkdownTree::~MarkdownTree() = default;

}  // namespace xiyi::markup

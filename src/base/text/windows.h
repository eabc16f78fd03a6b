#pragma once

#include <optional>
#include <string_view>

#include "base/text/unicode.h"

// Cuts long text into pieces that a model can read. Sizes are in bytes, which follow the number of
// tokens better than characters do: a Chinese character counts as three letters.
namespace xiyi::text {

// Smaller windows could not hold their overlap.
inline constexpr size_t kSmallestWindow = 48;

struct Window {
  Span span;
  // Whether that edge falls inside a clause, so that what touches it may go on beyond it.
  bool cut_before = false;
  bool cut_after = false;
};

// Covers all but the white space of a region with windows of at most `size` bytes. A window ends
// with its last whole sentence, else line, else clause. If it has none, the next overlaps it.
class WindowCutter {
 public:
  WindowCutter(std::string_view text, Span region, size_t size)
      : text_(text), size_(size), rest_(Trim(text, region)) {}

  std::optional<Window> Next();

 private:
  std::string_view text_;
  size_t size_;
  Span rest_;
  bool cut_ = false;
};

// `centre` with whole sentences, else lines, else clauses on both sides, up to `size` bytes in all.
// A text that fits is returned whole, and so is a longer `centre`.
Span SpanAround(std::string_view text, Span centre, size_t size);

}  // namespace xiyi::text

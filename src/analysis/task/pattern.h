#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>

#include "base/text/unicode.h"

struct pcre2_real_code_8;

namespace xiyi::task {

// A PCRE2 expression over a Phrase's key, compiled on first use and safe from any thread.
//
// {name} stands for a list in words/lists.h. A match never begins or ends inside a Latin word.
// Every repeat must have an upper bound: that is what keeps a search linear in its subject.
class Pattern {
 public:
  enum class Anchor { kNone, kStart, kEnd, kBoth };

  constexpr explicit Pattern(std::string_view source) : source_(source) {}

  // The first match at or after `from`. `subject` must be valid UTF-8.
  std::optional<text::Span> Match(std::string_view subject, Anchor anchor, size_t from = 0) const;

 private:
  std::string_view source_;
  mutable std::once_flag once_;
  // Never freed, so that it outlives any thread still at work when the process exits.
  mutable pcre2_real_code_8* code_ = nullptr;
};

}  // namespace xiyi::task

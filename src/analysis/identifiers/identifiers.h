#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "xiyi/task.h"

// Spans that their form alone can find: numbers with check digits, addresses, a user's own forms.
namespace xiyi::analysis::identifiers {

struct Identifier {
  text::Span span;
  std::string value;
};

enum class Checking {
  kStrict,
  kLenient,  // Also what looks like one but fails a check, such as a mistyped number.
};

// Those that do not overlap, in the text's order and in linear time. The type is from kMobile to
// kCode.
std::vector<Identifier> Find(ValueType type, std::string_view text,
                             Checking checking = Checking::kStrict);

// The same for a label of a task, whose type may also be kPattern or kWords. Its pattern or words
// are compiled once, not for each text; those of a copy of the label are compiled on each call.
// Throws Error(kLimitExceeded) if a pattern needs more steps than the text's length allows.
std::vector<Identifier> Find(const Label& label, std::string_view text);

// Keeps a label's pattern or words compiled for Find(). The label must outlive it, unchanged.
class CompiledLabel {
 public:
  // Throws Error for a pattern that is malformed or cannot be held to linear time.
  explicit CompiledLabel(const Label& label);
  ~CompiledLabel();
  CompiledLabel(const CompiledLabel&) = delete;
  CompiledLabel& operator=(const CompiledLabel&) = delete;

 private:
  const Label* label_;
};

}  // namespace xiyi::analysis::identifiers

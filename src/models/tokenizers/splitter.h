#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

struct pcre2_real_code_8;

namespace xiyi::text {

// The Split pre-tokenizer of the `tokenizers` library. Safe from any thread.
class Splitter {
 public:
  // What becomes of a match.
  enum class Behavior : uint32_t {
    kIsolated,
    kRemoved,
    kMergedWithPrevious,
    kMergedWithNext,
    kContiguous,
  };

  struct Rule {
    Behavior behavior = Behavior::kIsolated;
    uint16_t inverted = 0;  // What lies between matches counts as the matches.
    uint16_t literal = 0;   // The pattern is no regular expression.
  };

  // Throws Error(kModel) for a pattern that cannot be compiled.
  Splitter(std::string_view pattern, Rule rule);

  // Appends the pieces of `text`, which is valid UTF-8. None is empty.
  void Split(std::string_view text, std::vector<std::string_view>& pieces) const;

  // The matches in `text`, which is valid UTF-8, whatever the rule does with them.
  std::vector<Span> Matches(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  Rule rule_;
};

}  // namespace xiyi::text

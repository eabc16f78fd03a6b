#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/text/unicode.h"

struct pcre2_real_code_8;

namespace xiyi::markup {

// A regular expression over bytes, which matches only at a given place. It is never freed, so that
// a static one outlives any thread still at work when the process exits.
class Pattern {
 public:
  // The whole match and the first groups. A group that took no part is empty.
  using Match = std::array<text::Span, 6>;

  explicit Pattern(std::string_view pattern);

  // At the beginning of `within`, whose end is the pattern's $. Spans are offsets into `bytes`.
  std::optional<Match> At(std::string_view bytes, text::Span within) const;
  bool Begins(std::string_view bytes) const { return At(bytes, {0, bytes.size()}).has_value(); }

 private:
  const pcre2_real_code_8* code_;
};

}  // namespace xiyi::markup

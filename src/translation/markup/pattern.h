#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "base/text/unicode.h"

struct pcre2_real_code_8;

namespace xiyi::markup {

// Regular expressions over bytes. They are never freed, so that a static one outlives any thread
// still at work when the process exits.

// One that matches only at a given place.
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

// One that is searched for. White space and # comments in it are ignored.
class SearchPattern {
 public:
  // `mark` is the name of the match's last (*:name).
  using Found = std::function<void(text::Span span, std::string_view mark)>;

  explicit SearchPattern(std::string_view pattern);

  // Finds each match, of which none may be empty. `found` may overwrite the match's bytes. Throws
  // Error(kLimitExceeded) if PCRE2 gives up.
  void ForEach(std::string_view subject, const Found& found) const;
  bool IsIn(std::string_view subject) const;

 private:
  const pcre2_real_code_8* code_;
};

}  // namespace xiyi::markup

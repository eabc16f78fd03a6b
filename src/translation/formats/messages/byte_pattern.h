#pragma once

#include <functional>
#include <string_view>

#include "base/text/unicode.h"

struct pcre2_real_code_8;

namespace xiyi::formats {

// A regular expression of PCRE2 over bytes, in which white space and # comments are ignored. It is
// meant to be static and is never freed, so that it outlives any thread at work during exit.
class BytePattern {
 public:
  // `mark` is the name of the match's last (*:name).
  using Found = std::function<void(text::Span span, std::string_view mark)>;

  explicit BytePattern(std::string_view pattern);

  // Finds each match, of which none may be empty. `found` may overwrite the match's bytes. Throws
  // Error(kLimitExceeded) if PCRE2 gives up.
  void ForEach(std::string_view subject, const Found& found) const;
  bool IsIn(std::string_view subject) const;

 private:
  const pcre2_real_code_8* code_;
};

}  // namespace xiyi::formats

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/text/unicode.h"

namespace xiyi::markup {

// A source and the replacements for parts of it, given out from front to back.
class Splicer {
 public:
  // Borrows it.
  explicit Splicer(std::string_view source) : source_(source) {}

  // Takes the place of the replacements inside `span`. An empty span inserts.
  void Replace(text::Span span, std::string_view bytes);

  // With the replacements inside it. An insertion at either end is outside.
  std::string Copy(text::Span span) const;

  // Appends what lies before `limit` and has not been given out.
  void GiveOut(size_t limit, std::string& out);

 private:
  using Key = std::pair<size_t, size_t>;

  std::string_view source_;
  std::map<Key, std::string> replacements_;
  size_t given_ = 0;
};

}  // namespace xiyi::markup

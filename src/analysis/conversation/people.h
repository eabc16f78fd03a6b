#pragma once

#include <string_view>
#include <vector>

#include "analysis/conversation/dialogue.h"

namespace xiyi::analysis::conversation {

bool IsPronoun(std::string_view words);

// Tells which speaker is meant by 我, 你, 老王 or a given name.
class People {
 public:
  explicit People(const Dialogue& dialogue);

  // The name of the speaker that a span of the dialogue stands for, or none.
  std::string_view Meant(Span span) const;

 private:
  std::string_view Called(std::string_view words) const;
  std::string_view Addressed(size_t line, size_t before) const;

  const Dialogue& dialogue_;
  std::vector<std::string_view> names_;
};

}  // namespace xiyi::analysis::conversation

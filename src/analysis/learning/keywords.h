#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace xiyi::learning {

// Finds the words that tell some texts from the rest. ICU's dictionary segments them.
class Keywords {
 public:
  explicit Keywords(std::span<const std::string> texts);

  // The most telling first. `members` are places among the texts.
  std::vector<std::string> Of(std::span<const size_t> members, size_t most) const;

 private:
  std::vector<std::vector<std::string>> words_;  // Each text's, once each.
  std::unordered_map<std::string, size_t> counts_;
};

}  // namespace xiyi::learning

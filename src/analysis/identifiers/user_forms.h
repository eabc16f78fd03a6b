#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/identifiers/identifiers.h"

namespace xiyi::analysis::identifiers {

// A form that the user gives, compiled. Safe from any thread.
class UserForm {
 public:
  virtual ~UserForm() = default;
  virtual std::vector<Identifier> Find(std::string_view text) const = 0;
};

// Both take valid UTF-8.
std::shared_ptr<const UserForm> CompilePattern(std::string_view pattern);
std::shared_ptr<const UserForm> CompileWords(const std::vector<std::string>& words);

}  // namespace xiyi::analysis::identifiers

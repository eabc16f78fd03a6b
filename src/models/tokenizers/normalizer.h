#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/token.h"

namespace xiyi::text {

// A tokenizer's normalizer. Safe from any thread.
class Normalizer {
 public:
  // Appends its tables. With `lower_case` a text is lowered before anything else.
  static void Compile(const nlohmann::json& description, bool lower_case, std::string& tables);

  // Takes its tables off the front of `tables`, and borrows them.
  explicit Normalizer(std::string_view& tables);

  // Throws Error(kLimitExceeded) if the text grows out of all proportion.
  void Apply(std::vector<Letter>& letters) const;

 private:
  std::vector<std::function<void(std::vector<Letter>&)>> steps_;
};

}  // namespace xiyi::text

#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

#include "base/text/token.h"

namespace xiyi::text {

// Cuts normalised text into the words that WordPiece and Unigram take. Safe from any thread.
class PreTokenizer {
 public:
  using Receiver = std::function<void(std::span<const Letter>)>;

  // Appends its tables.
  static void Compile(const nlohmann::json& description, std::string& tables);

  // Takes its tables off the front of `tables`, and borrows them.
  explicit PreTokenizer(std::string_view& tables);

  // Calls `receive` on each word. None is empty.
  void Split(std::span<const Letter> letters, const Receiver& receive) const {
    SplitFrom(0, letters, receive);
  }

 private:
  struct Step;

  void SplitFrom(size_t stage, std::span<const Letter> letters, const Receiver& receive) const;

  const Step* steps_;
  size_t count_;
};

}  // namespace xiyi::text

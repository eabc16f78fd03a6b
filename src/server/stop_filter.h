#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xiyi::server {

// Ends a text, which comes in pieces, before the first of some strings.
class StopFilter {
 public:
  // None is empty.
  explicit StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {}

  // Returns what is now sure to be part of the text.
  std::string Add(std::string_view piece);

  bool stopped() const { return stopped_; }
  // What may be the beginning of a stop. It is part of the text if no more comes.
  const std::string& held() const { return held_; }

 private:
  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

}  // namespace xiyi::server

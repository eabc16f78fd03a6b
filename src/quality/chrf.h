#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace xiyi::quality {

// A corpus's chrF with sacrebleu's defaults: character n-grams up to 6, no white space, letter case
// kept, and recall weighted by a beta of 2.
class Chrf {
 public:
  Chrf() = default;
  Chrf(std::string_view translation, std::string_view reference);

  Chrf& operator+=(const Chrf& other);

  // From 0 to 100.
  double score() const;

 private:
  struct Counts {
    size_t made = 0;
    size_t expected = 0;
    size_t matched = 0;
  };

  std::array<Counts, 6> orders_{};
};

}  // namespace xiyi::quality

#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "base/json.h"
#include "service/quality/parallel.h"
#include "service/quality/statistics.h"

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

class TranslationScores {
 public:
  // `mistakes` is how many of the worst rows the report shows.
  explicit TranslationScores(size_t mistakes) : most_mistakes_(mistakes) {}

  // A translation that failed counts as an empty one.
  void Add(const ParallelRow& row, const Translation& made);

  // docs/evaluation.md gives its keys.
  OrderedJson Report() const;

 private:
  struct Share {
    void Add(size_t row_kept, size_t row_expected);
    OrderedJson Report() const;

    size_t kept = 0;
    size_t expected = 0;
    Ratio ratio;
  };

  size_t most_mistakes_;
  size_t rows_ = 0;
  Chrf chrf_;
  Share terms_;
  Share tags_;
  std::map<std::string, size_t> notes_;
  std::multimap<double, OrderedJson> mistakes_;  // By chrF.
};

}  // namespace xiyi::quality

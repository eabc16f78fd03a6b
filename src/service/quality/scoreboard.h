#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/json.h"
#include "service/quality/coverage.h"
#include "service/quality/labelled.h"
#include "service/quality/statistics.h"

namespace xiyi::quality {

// kOverlap matches two spans whose intersection over union, in characters, is at least one half.
enum Measure : size_t { kExact, kOverlap };

struct Matching {
  std::vector<bool> right;  // For each result.
  std::vector<bool> found;  // For each answer.
};

// Pairs results with answers of the same label, one to one, the most confident first. A child
// counts only under a parent that overlaps its answer's.
Matching Match(const LabelledRow& row, std::span<const ExtractionResult> results, Measure measure);

// Leaves one of the results that have the same label, words and parent's words, with the highest of
// their confidences.
std::vector<ExtractionResult> WithoutRepeats(std::span<const ExtractionResult> results);

// Sums up how a model's results compare with rows' answers.
class Scoreboard {
 public:
  static constexpr double kUsualPrecision = 0.9;

  // It keeps that many of the worst rows. `threshold` is the one that the results have passed.
  explicit Scoreboard(size_t mistakes, std::optional<float> threshold = {})
      : most_mistakes_(mistakes), threshold_(threshold) {}

  // `row` has been assigned its task.
  void Add(const LabelledRow& row, std::vector<ExtractionResult> results);

  // As docs/quality.md describes it.
  OrderedJson Report(double wanted_precision = kUsualPrecision) const;

 private:
  struct Counts {
    size_t expected = 0;
    size_t found = 0;
    std::array<size_t, 2> right{};  // By Measure.
  };

  struct Tally {
    Counts counts;
    std::array<Ratio, 2> f1;

    void AddRow(const Counts& row);
    OrderedJson Report(bool spans) const;
  };

  void AddChoice(const LabelledRow& row, std::span<const ExtractionResult> results, bool same_set);
  void AddCoverage(const LabelledRow& row, std::span<const ExtractionResult> results,
                   std::span<const ExtractionResult> by_threshold, const Matching& matching,
                   size_t expected);
  void NoteMistakes(const LabelledRow& row, std::span<const ExtractionResult> results,
                    const Matching& matching);

  size_t most_mistakes_;
  std::optional<float> threshold_;
  size_t rows_ = 0;
  bool spans_ = false;
  Tally overall_;
  std::map<std::string, Tally> labels_;
  Ratio accuracy_;
  // From the true class to the chosen one.
  std::map<std::string, std::map<std::string, size_t>> confusion_;
  Reliability reliability_;
  Coverage coverage_;
  std::multimap<double, OrderedJson, std::greater<>> mistakes_;
};

}  // namespace xiyi::quality

#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/json.h"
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

// Leaves one of the results that have the same label, words and parent's words.
std::vector<ExtractionResult> WithoutRepeats(std::span<const ExtractionResult> results);

// Sums up how a model's results compare with rows' answers.
class Scoreboard {
 public:
  // It keeps that many of the worst rows.
  explicit Scoreboard(size_t mistakes) : most_mistakes_(mistakes) {}

  // `row` has been assigned its task.
  void Add(const LabelledRow& row, std::vector<ExtractionResult> results);

  // As docs/evaluation.md describes it.
  OrderedJson Report() const;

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
  void NoteMistakes(const LabelledRow& row, std::span<const ExtractionResult> results,
                    const Matching& matching);

  size_t most_mistakes_;
  size_t rows_ = 0;
  bool spans_ = false;
  Tally overall_;
  std::map<std::string, Tally> labels_;
  Ratio accuracy_;
  // From the true class to the chosen one.
  std::map<std::string, std::map<std::string, size_t>> confusion_;
  Reliability reliability_;
  std::multimap<double, OrderedJson, std::greater<>> mistakes_;
};

}  // namespace xiyi::quality

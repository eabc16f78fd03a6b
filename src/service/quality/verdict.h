#pragma once

#include <map>
#include <string>
#include <vector>

#include "service/quality/labelled.h"

namespace xiyi::quality {

// One row's part in an F1, which is the sum of 2 · right over that of expected + found.
struct RowCounts {
  int right = 0;
  int expected_and_found = 0;

  bool faultless() const { return 2 * right == expected_and_found; }
  bool operator==(const RowCounts&) const = default;
};

// As `xiyi eval` counts exact matches, for each label that the row or the results have.
std::map<std::string, RowCounts> CountsByLabel(const LabelledRow& row,
                                               const std::vector<ExtractionResult>& results);

// Two models' counts on the same rows.
class PairedCounts {
 public:
  void AddRow(RowCounts before, RowCounts after);

  double before() const;
  double after() const;
  // The one-sided p-value of a paired permutation test: how often the two F1s would lie this far
  // apart, and this way round, if each row's two answers were dealt to the models by a coin.
  double Chance() const;

 private:
  RowCounts before_;
  RowCounts after_;
  std::vector<RowCounts> changes_;  // Of the rows that differ.
};

// Decides whether a new model is shown to be better than an old one, on rows that neither learnt.
class Comparison {
 public:
  // A gain on fewer rows than this is always within chance.
  static size_t FewestRows(TaskKind kind);

  void Add(const LabelledRow& row, const std::vector<ExtractionResult>& before,
           const std::vector<ExtractionResult>& after);

  const PairedCounts& overall() const { return overall_; }
  // What speaks against the new model, in sentences. Empty if nothing does.
  std::vector<std::string> Objections() const;

 private:
  TaskKind kind_ = TaskKind::kExtract;
  PairedCounts overall_;
  std::map<std::string, PairedCounts> labels_;
};

}  // namespace xiyi::quality

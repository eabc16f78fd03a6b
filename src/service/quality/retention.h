#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "service/quality/labelled.h"

namespace xiyi::quality {

// A model's results for each of some rows.
using RowResults = std::vector<std::vector<ExtractionResult>>;
using AskModel = std::function<RowResults(std::span<const LabelledRow>)>;

// Guards the labels whose loss cross-validation could not see: a span label with no rows, and a
// class with next to none that the starting model gets right, as when all rows are corrections.
// General texts in which that model is sure of such a label are split in two. One half is replayed
// in training with its answers, and the other half probes the trained model.
class Retention {
 public:
  // `results` are the starting model's for `rows`, which have their tasks.
  Retention(std::span<const LabelledRow> rows, const RowResults& results, const AskModel& start);

  // By their paths.
  const std::set<std::string>& guarded() const { return guarded_; }
  const std::vector<LabelledRow>& replay() const { return replay_; }
  // The labels with no rows, and too few probes to tell whether they are kept.
  std::vector<std::string> Unchecked() const;
  // The classes that `judges` lack, if their loss might go unnoticed: because they are unchecked,
  // or so many that the model could learn to tell the user's texts from general ones instead.
  std::vector<std::string> AtRisk(std::span<const LabelledRow> judges) const;

  struct Kept {
    size_t probes = 0;
    size_t kept = 0;
  };
  std::map<std::string, Kept> Probe(const AskModel& trained) const;
  // In sentences. Empty if the labels are kept.
  std::vector<std::string> Objections(const std::map<std::string, Kept>& labels) const;

 private:
  struct Question {
    LabelledRow row;
    bool may_replay;
  };

  std::vector<Question> Questions(std::span<const LabelledRow> rows);
  void Divide(std::vector<Question> questions, const AskModel& start);

  TaskKind kind_;
  std::set<std::string> with_rows_;
  std::set<std::string> proven_;
  std::set<std::string> guarded_;
  std::vector<LabelledRow> replay_;
  std::vector<LabelledRow> probes_;
  std::vector<std::string> probed_;  // For each probe, its label.
};

}  // namespace xiyi::quality

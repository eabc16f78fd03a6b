#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cli/arguments.h"
#include "quality/labelled.h"

// What `eval` and `finetune` share.
namespace xiyi::cli {

// Reads labelled files and scores models on them. A faulty row is reported and left out.
class Evaluation {
 public:
  explicit Evaluation(Arguments arguments) : arguments_(std::move(arguments)) {}

  // The rows, each with its task. The first file settles the task of all. Throws if none is sound.
  std::vector<quality::LabelledRow> Read(const std::string& path);

  OrderedJson Score(const Config& config, std::span<const quality::LabelledRow> rows);

  size_t faults() const { return faults_; }

 private:
  Task ChooseTask(const std::string& path, std::span<const quality::LabelledRow> rows) const;
  void Fault(const std::string& file, size_t line, std::string_view reason);

  Arguments arguments_;
  std::optional<Task> task_;
  size_t faults_ = 0;
};

bool WantsPrettyReport(const Arguments& arguments);

}  // namespace xiyi::cli

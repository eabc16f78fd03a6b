#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "service/analysis.h"

// What a person who reviews a classification's answers wants to know. Both functions wait for the
// model, and end early with the options' deadline or cancel flag.
namespace xiyi::service {

// For each of the options' examples, whether the task gives it its labels, down to the level that
// they go to. Unset for one that has no labels, or that could not be judged.
struct Judged {
  std::vector<std::optional<bool>> right;    // With the examples of the other folds.
  std::vector<std::optional<bool>> unaided;  // With no examples.
};

// Five-fold cross-validation. Unlabelled examples teach every fold.
Judged CrossValidate(AnalysisService& analyzer, const TaskSpec& spec, const Options& options,
                     const Caller& caller);

// Groups like texts, of which there may be kUnlabelledSample. The options' examples are other texts
// from the same source, which show what is usual there. Their labels do not count.
std::vector<Suggestions::Group> GroupTexts(AnalysisService& analyzer, const TaskSpec& spec,
                                           std::span<const std::string> texts,
                                           const Options& options);

}  // namespace xiyi::service

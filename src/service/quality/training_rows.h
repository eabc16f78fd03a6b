#pragma once

#include <set>
#include <vector>

#include "base/json.h"
#include "service/quality/labelled.h"
#include "xiyi/config.h"

namespace xiyi::quality {

// A row for the trainer (docs/training.md) for each window that the default model would read,
// with the wordings that it would see. `row` has been assigned its task.
// If `known` is given, the row tells only of the span labels with those paths.
std::vector<OrderedJson> TrainingRowsOf(const LabelledRow& row, const Config& config,
                                        const std::set<std::string>* known = nullptr);

// For each row, its fold, counted from 0. The rows of each label are spread over the folds, the
// rarest label first. Copies of a text stay together.
std::vector<size_t> DealFolds(const std::vector<LabelledRow>& rows, size_t folds);

// Removes the rows of `test` whose text is in `trained`, and returns how many.
size_t DropSeen(std::vector<LabelledRow>& test, const std::vector<LabelledRow>& trained);

// The bytes of the adapter that `config` names, or of the built-in one.
std::string AdapterBytes(const Config& config);
bool IsAdapter(const std::string& path, const Config& config);
// Frees the cache of the adapter that `config` names.
void Uncache(const Config& config);

}  // namespace xiyi::quality

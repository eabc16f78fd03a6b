#pragma once

#include "analysis/learning/class_tree.h"
#include "analysis/query.h"

namespace xiyi::analysis::adapted {

// From the query's reading, and its learner if it has one, to its findings.
void Decide(const learning::ClassTree& tree, Query& query);

}  // namespace xiyi::analysis::adapted

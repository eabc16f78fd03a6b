#pragma once

#include <cstddef>

#include "service/analysis.h"

namespace xiyi::service {

// Whether an example answered that text for that task, and a model had given the example's labels.
bool IsByModelLabelledExample(const Analyses& analyses, size_t text, size_t task);

}  // namespace xiyi::service

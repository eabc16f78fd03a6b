#pragma once

#include <vector>

#include "analysis/quantities/cursor.h"
#include "analysis/quantities/quantities.h"

namespace xiyi::analysis::quantities {

// Find() for kAmount and kNumber.
std::vector<Quantity> FindNumbers(ValueType type, const FoldedText& text);

}  // namespace xiyi::analysis::quantities

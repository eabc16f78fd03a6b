#pragma once

#include <string_view>

namespace xiyi::kserve {

// Counts what a ModelInferRequest holds before it is parsed, since parsing makes an object of a
// hundred bytes from a field of two. Throws if that is beyond a limit or a tensor's own shape.
void CheckGrpcLimits(std::string_view message);

}  // namespace xiyi::kserve

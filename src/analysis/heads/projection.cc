#include "analysis/heads/projection.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace xiyi::analysis::heads {

void RequireNumbers(std::span<const float> values) {
  if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return;
  Fail(ErrorCode::kModel,
       "the model's results for this text are not numbers; its weights may be damaged");
}

std::vector<float> Project(const Request& request, std::span<const float> row) {
  RequireNumbers(row);
  std::vector<float> values(row.begin(), row.end());
  for (const models::Projection& projection : request.model.projections) {
    std::vector<float> next(projection.bias.begin(), projection.bias.end());
    const size_t width = projection.weights.size() / next.size();
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] += request.kernels.dot(projection.weights.subspan(i * width, width), values.data());
    }
    RequireNumbers(next);
    if (projection.tanh) {
      for (float& value : next) value = std::tanh(value);
    }
    values = std::move(next);
  }
  return values;
}

}  // namespace xiyi::analysis::heads

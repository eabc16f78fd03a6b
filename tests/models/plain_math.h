#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "support/tiny_model.h"

// What the reference encoders are written with.
namespace xiyi::testing {

using Vector = std::vector<double>;

inline Vector operator+(Vector a, const Vector& b) {
  std::ranges::transform(a, b, a.begin(), std::plus());
  return a;
}

inline Vector RowOf(const TinyTensor& tensor, size_t row) {
  const float* first = &tensor.values[row * tensor.shape.back()];
  return {first, first + tensor.shape.back()};
}

inline Vector Times(const TinyTensor& matrix, const Vector& x) {
  Vector y(matrix.shape[0]);
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = std::inner_product(x.begin(), x.end(), &matrix.values[i * x.size()], 0.0);
  }
  return y;
}

inline Vector Standardized(Vector x, double epsilon) {
  const auto count = static_cast<double>(x.size());
  const double mean = std::reduce(x.begin(), x.end()) / count;
  for (double& value : x) value -= mean;
  const double variance = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / count;
  for (double& value : x) value /= std::sqrt(variance + epsilon);
  return x;
}

inline Vector Gelu(Vector x) {
  for (double& value : x) value *= (1 + std::erf(value / std::numbers::sqrt2)) / 2;
  return x;
}

}  // namespace xiyi::testing

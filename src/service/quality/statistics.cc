#include "service/quality/statistics.h"

#include <algorithm>
#include <cmath>

namespace xiyi::quality {

void Ratio::AddRow(size_t part, size_t whole) {
  const auto a = static_cast<double>(part);
  const auto b = static_cast<double>(whole);
  rows_ += whole > 0 ? 1 : 0;
  part_ += a;
  whole_ += b;
  part_squares_ += a * a;
  whole_squares_ += b * b;
  products_ += a * b;
}

Interval Ratio::interval() const {
  constexpr double kZ = 1.96;
  if (rows_ == 0) return {0, 1};
  const double p = value();
  const double residuals = part_squares_ - 2 * p * products_ + p * p * whole_squares_;
  const double n =
      residuals > 1e-9 ? std::min(whole_, p * (1 - p) * whole_ * whole_ / residuals) : rows_;
  const double centre = p + kZ * kZ / (2 * n);
  const double radius = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n));
  const double shrink = 1 + kZ * kZ / n;
  return {std::max(0.0, (centre - radius) / shrink), std::min(1.0, (centre + radius) / shrink)};
}

void Reliability::Add(float confidence, bool right) {
  const auto place = static_cast<size_t>(confidence * static_cast<float>(bins_.size()));
  Bin& bin = bins_[std::min(place, bins_.size() - 1)];
  ++bin.results;
  bin.right += right ? 1 : 0;
  bin.confidence += confidence;
}

double Reliability::error() const {
  double gaps = 0;
  size_t results = 0;
  for (const Bin& bin : bins_) {
    gaps += std::abs(bin.confidence - static_cast<double>(bin.right));
    results += bin.results;
  }
  return results > 0 ? gaps / static_cast<double>(results) : 0;
}

}  // namespace xiyi::quality

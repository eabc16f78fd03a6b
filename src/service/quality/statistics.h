#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "base/json.h"

namespace xiyi::quality {

// Rounds to the four decimals that reports show.
inline double Rounded(double value) { return std::round(value * 1e4) / 1e4; }

inline double RoundedShare(double part, size_t whole) {
  return whole > 0 ? Rounded(part / static_cast<double>(whole)) : 0;
}

struct Interval {
  double low;
  double high;
};

// Wilson's 95% interval of the share `p` of `n` independent trials.
inline Interval WilsonInterval(double p, double n) {
  constexpr double kZ = 1.96;
  const double centre = p + kZ * kZ / (2 * n);
  const double radius = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n));
  const double shrink = 1 + kZ * kZ / n;
  return {std::max(0.0, (centre - radius) / shrink), std::min(1.0, (centre + radius) / shrink)};
}

// A sum over rows divided by another, such as an accuracy or an F1.
class Ratio {
 public:
  void AddRow(size_t part, size_t whole) {
    const auto a = static_cast<double>(part);
    const auto b = static_cast<double>(whole);
    rows_ += whole > 0 ? 1 : 0;
    part_ += a;
    whole_ += b;
    part_squares_ += a * a;
    whole_squares_ += b * b;
    products_ += a * b;
  }

  // 0 if there is nothing to divide by.
  double value() const { return whole_ > 0 ? part_ / whole_ : 0; }

  // Wilson's 95% interval. Spans in one row are correlated, so the effective sample size is
  // estimated from the variance between rows. For an accuracy it is the number of rows.
  Interval interval() const {
    if (rows_ == 0) return {0, 1};
    const double p = value();
    const double residuals = part_squares_ - 2 * p * products_ + p * p * whole_squares_;
    const double n =
        residuals > 1e-9 ? std::min(whole_, p * (1 - p) * whole_ * whole_ / residuals) : rows_;
    return WilsonInterval(p, n);
  }

 private:
  double rows_ = 0;
  double part_ = 0;
  double whole_ = 0;
  double part_squares_ = 0;
  double whole_squares_ = 0;
  double products_ = 0;
};

inline OrderedJson Bounds(const Ratio& ratio) {
  const Interval interval = ratio.interval();
  return {Rounded(interval.low), Rounded(interval.high)};
}

// Measures calibration: how well confidences match the observed accuracy.
class Reliability {
 public:
  void Add(float confidence, bool right) {
    const auto place = static_cast<size_t>(confidence * static_cast<float>(bins_.size()));
    Bin& bin = bins_[std::min(place, bins_.size() - 1)];
    ++bin.results;
    bin.right += right ? 1 : 0;
    bin.confidence += confidence;
  }

  // The error is the expected calibration error: the mean gap over the bins, weighted by their
  // results.
  OrderedJson Report() const {
    double gaps = 0;
    size_t results = 0;
    OrderedJson bins = OrderedJson::array();
    for (const Bin& bin : bins_) {
      if (bin.results == 0) continue;
      const auto right = static_cast<double>(bin.right);
      gaps += std::abs(bin.confidence - right);
      results += bin.results;
      bins.push_back({{"results", bin.results},
                      {"confidence", RoundedShare(bin.confidence, bin.results)},
                      {"right", RoundedShare(right, bin.results)}});
    }
    return {{"error", RoundedShare(gaps, results)}, {"bins", bins}};
  }

 private:
  struct Bin {
    size_t results = 0;
    size_t right = 0;
    double confidence = 0;  // The sum.
  };

  std::array<Bin, 10> bins_{};  // Each a tenth wide.
};

}  // namespace xiyi::quality

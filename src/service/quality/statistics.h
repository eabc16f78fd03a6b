#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace xiyi::quality {

// Rounds to the four decimals that reports show.
inline double Rounded(double value) { return std::round(value * 1e4) / 1e4; }

struct Interval {
  double low;
  double high;
};

// A sum over rows divided by another, such as an accuracy or an F1.
class Ratio {
 public:
  void AddRow(size_t part, size_t whole);

  // 0 if there is nothing to divide by.
  double value() const { return whole_ > 0 ? part_ / whole_ : 0; }

  // Wilson's 95% interval. Spans in one row are correlated, so the effective sample size is
  // estimated from the variance between rows. For an accuracy it is the number of rows.
  Interval interval() const;

 private:
  double rows_ = 0;
  double part_ = 0;
  double whole_ = 0;
  double part_squares_ = 0;
  double whole_squares_ = 0;
  double products_ = 0;
};

// Measures calibration: how well confidences match the observed accuracy.
class Reliability {
 public:
  struct Bin {
    size_t results = 0;
    size_t right = 0;
    double confidence = 0;  // The sum.
  };

  void Add(float confidence, bool right);

  // Each a tenth wide.
  const std::array<Bin, 10>& bins() const { return bins_; }
  // The expected calibration error: the mean gap over the bins, weighted by their results.
  double error() const;

 private:
  std::array<Bin, 10> bins_{};
};

}  // namespace xiyi::quality

#include "runtime/generation/step_costs.h"

#include <algorithm>
#include <span>

namespace xiyi::generation {
namespace {

constexpr size_t kFewestTimes = 3;
// Steps, after which a size that none of them had is forgotten.
constexpr uint64_t kMemory = 2048;
constexpr double kLeastSeconds = 1e-9;

// Reorders the values.
double LowerQuartile(std::span<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 4];
}

}  // namespace

StepCosts::StepCosts(double shared) : shared_(shared) { Fit(); }

// Of the first size with that many rows, or else the last.
size_t StepCosts::IndexOf(size_t rows) {
  return std::ranges::lower_bound(kSizes, std::min(rows, kSizes.back())) - kSizes.begin();
}

double StepCosts::SecondsWithLogits(size_t rows) const {
  if (rows == 0) return 0;
  const size_t above = IndexOf(rows);
  if (rows >= kSizes[above]) {
    return curve_[above] * static_cast<double>(rows) / static_cast<double>(kSizes[above]);
  }
  const double part = static_cast<double>(kSizes[above] - rows) /
                      static_cast<double>(kSizes[above] - kSizes[above - 1]);
  return curve_[above] - part * (curve_[above] - curve_[above - 1]);
}

double StepCosts::Seconds(StepSize size) const {
  return shared_ * SecondsWithLogits(size.rows) +
         (1 - shared_) * SecondsWithLogits(size.logit_rows);
}

double StepCosts::Work(StepSize size) const {
  return shared_ * static_cast<double>(size.rows) +
         (1 - shared_) * static_cast<double>(size.logit_rows);
}

// How many times as long as estimated the latest steps took, if enough of them had an estimate.
std::optional<double> StepCosts::Slowdown(const Times* ignored) const {
  std::array<double, std::tuple_size_v<decltype(latest_)>> ratios{};
  size_t count = 0;
  for (const auto& [size, seconds] : latest_) {
    const Times& times = times_[IndexOf(size.rows)];
    if (size.rows == 0 || times.estimate == 0 || &times == ignored) continue;
    ratios[count++] = seconds / Seconds(size);
  }
  if (count < kFewestTimes) return std::nullopt;
  return LowerQuartile(std::span(ratios).first(count));
}

void StepCosts::Learn(Times& times, StepSize size, double seconds) const {
  // What it would have taken if every row had logits.
  const double of_logits = (1 - shared_) * SecondsWithLogits(size.logit_rows);
  if (size.logit_rows < size.rows) seconds = std::max(seconds, (seconds - of_logits) / shared_);
  times.recent[times.count++ % times.recent.size()] =
      seconds * static_cast<double>(kSizes[IndexOf(size.rows)]) / static_cast<double>(size.rows);
  if (times.count < kFewestTimes) return;
  auto copy = times.recent;
  times.estimate = LowerQuartile(std::span(copy).first(std::min(times.count, copy.size())));
}

void StepCosts::Record(StepSize size, double seconds) {
  seconds = std::max(seconds, kLeastSeconds);
  Times& own = times_[IndexOf(size.rows)];
  const std::optional<double> slowdown = Slowdown(&own);
  if (slowdown || own.estimate == 0) Learn(own, size, seconds / slowdown.value_or(1));
  own.last_step = ++steps_;
  latest_[steps_ % latest_.size()] = {size, seconds};
  Fit();

  const double factor = Slowdown(nullptr).value_or(1);
  for (Times& times : times_) {
    times.estimate *= factor;
    for (double& time : times.recent) time *= factor;
  }
  Fit();
}

// More rows never cost less in all. Fewer rows, if untimed, are taken to cost no less for each.
void StepCosts::Fit() {
  double above = 0;
  double of_a_row = 0;
  for (size_t i = kSizes.size(); i-- > 0;) {
    Times& times = times_[i];
    if (steps_ - times.last_step > kMemory) times = {.last_step = steps_};
    const auto rows = static_cast<double>(kSizes[i]);
    if (times.estimate > 0) {
      above = above > 0 ? std::min(above, times.estimate) : times.estimate;
      of_a_row = above / rows;
    }
    curve_[i] = of_a_row * rows;
  }
  double below = kLeastSeconds;
  for (double& seconds : curve_) below = seconds = std::max(seconds, below);
}

}  // namespace xiyi::generation

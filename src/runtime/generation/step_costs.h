#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace xiyi::generation {

// A step's tokens. Only `logit_rows` of them go through the end of the last layer and the head.
struct StepSize {
  size_t rows = 0;
  size_t logit_rows = 0;
};

// What a step of the decoder costs, learnt from the times of recent steps.
//
// Noise only ever adds time, so a size's estimate is a low one among its last times. A host also
// has slow spells, which must not be blamed on the sizes that happen to run in them. So all
// estimates rise and fall together with the latest steps, and a size is judged only against the
// other sizes that ran just before it.
//
// A size that has not run lately gets the lowest cost that the others allow. So whoever plans by
// these costs tries every size that might be good, and no unlucky time is believed for ever.
class StepCosts {
 public:
  // `shared` is the share of the weights that every row meets, above 0 and at most 1.
  explicit StepCosts(double shared);

  void Record(StepSize size, double seconds);
  // Above 0 for a step with rows. At first it is next to nothing, and the same for all sizes.
  double Seconds(StepSize size) const;
  // Its arithmetic, where a row with logits counts as 1.
  double Work(StepSize size) const;

 private:
  static constexpr auto kSizes =
      std::to_array<size_t>({1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13,
                             14, 15, 16, 20, 24, 28, 32, 40, 48, 64, 80, 96, 128});

  struct Times {
    std::array<double, 32> recent{};
    size_t count = 0;
    uint64_t last_step = 0;
    double estimate = 0;  // 0 while there are too few.
  };

  struct Step {
    StepSize size;
    double seconds = 0;
  };

  static size_t IndexOf(size_t rows);
  double SecondsWithLogits(size_t rows) const;
  std::optional<double> Slowdown(const Times* ignored) const;
  void Learn(Times& times, StepSize size, double seconds) const;
  void Fit();

  const double shared_;
  uint64_t steps_ = 0;
  std::array<Step, 12> latest_{};
  std::array<Times, kSizes.size()> times_{};
  std::array<double, kSizes.size()> curve_{};  // For steps in which each row has logits.
};

}  // namespace xiyi::generation

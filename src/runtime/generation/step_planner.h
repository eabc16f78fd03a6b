#pragma once

#include <span>
#include <vector>

#include "base/call_context.h"
#include "runtime/generation/step_costs.h"

// Decides which streams' rows make up the decoder's next step. It has no clock and no state.
//
// Once a step is bound by arithmetic, a further row adds no throughput and only delays the others.
// So the streams are put in order, and the step ends where more rows would gain too little.
namespace xiyi::generation {

// What a running stream asks of a step.
struct Demand {
  int64_t priority = 0;
  Clock::time_point arrived{};
  std::optional<Clock::time_point> deadline{};
  // Its tokens that are not computed yet: the rest of its prompt, or the one that it chose last.
  size_t pending = 1;
  // A guess at how many it has yet to choose, at least 1.
  size_t to_come = 1;
  // How many rows were computed since it last had one.
  size_t passed_over = 0;
  // Whether another stream waits to share its prompt.
  bool awaited = false;
  // Of the tokens that it can guess after a single pending one. See Drafter::Chances.
  std::vector<double> chances{};

  // The answer. Rows past the pending ones are for guesses.
  size_t rows = 0;
};

struct StepLimits {
  size_t rows;  // No fewer than there are streams.
  // Whether no further stream could start. Only throughput counts then, so none is held back.
  bool full;
};

// Sets each demand's rows. There must be a demand, and at least one gets a row.
void PlanStep(std::span<Demand> demands, const StepCosts& costs, StepLimits limits,
              Clock::time_point now);

}  // namespace xiyi::generation

#include "runtime/generation/step_planner.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace xiyi::generation {
namespace {

// These three were chosen in a simulation of random arrivals, on the costs of several processors
// and formats. Halving or doubling any of them changes little.
//
// The throughput that a shorter step may give up, divided by the streams, since all bear the loss.
constexpr double kTolerance = 0.2;
// The slowest replies are the long ones. So a stream queues as if it had arrived earlier, by this
// share of the time that it would still take alone. That also lets a batch of streams end together.
constexpr double kHeadStart = 0.5;
// No stream waits behind one that has this many times its own work left.
constexpr double kFarLonger = 8;

// Several new prompts, and the streams that are answering, share a step.
constexpr size_t kPiecesInAStep = 4;
// A stream is not held back once its deadline is within this many times its need.
constexpr double kDeadlineMargin = 3;
// Guesses must promise this many times the throughput, since costs and chances are estimates.
constexpr double kWorthGuessing = 1.03;

class StepPlanner {
 public:
  StepPlanner(std::span<Demand> demands, const StepCosts& costs, StepLimits limits,
              Clock::time_point now)
      : costs_(costs),
        limits_(limits),
        piece_((limits.rows + kPiecesInAStep - 1) / kPiecesInAStep),
        now_(now) {
    order_.reserve(demands.size());
    for (Demand& demand : demands) {
      demand.rows = 0;
      order_.push_back(&demand);
    }
    oldest_ = &*std::ranges::min_element(demands, {}, &Demand::arrived);
    std::ranges::stable_sort(order_, {}, [this](const Demand* demand) {
      const double waited = SecondsBetween(demand->arrived, now_);
      return std::pair(demand->priority, -waited - kHeadStart * SecondsLeft(*demand, 1));
    });
  }

  void Plan() {
    ServeThoseThatCannotWait();
    Give(*order_.front(), limits_.rows);
    const size_t certain = given_.size();
    for (Demand* demand : order_) Give(*demand, piece_);
    for (Demand* demand : order_) Give(*demand, limits_.rows);
    if (limits_.full || !CutShort(certain)) AddGuesses();
  }

 private:
  // A row of the step, and the step's size up to it.
  struct Row {
    Demand* demand;
    StepSize size;
  };

  static double SecondsBetween(Clock::time_point from, Clock::time_point to) {
    // Each is converted first, since the difference from a far deadline may not fit.
    using Seconds = std::chrono::duration<double>;
    return (Seconds(to.time_since_epoch()) - Seconds(from.time_since_epoch())).count();
  }

  // If its steps had that many streams.
  double SecondsLeft(const Demand& demand, size_t streams) const {
    return costs_.Seconds({demand.pending - 1, 0}) +
           static_cast<double>(demand.to_come) * costs_.Seconds({streams, streams});
  }

  bool IsPressed(const Demand& demand) const {
    return demand.deadline && SecondsBetween(now_, *demand.deadline) <
                                  kDeadlineMargin * SecondsLeft(demand, order_.size());
  }

  // The oldest is among them, so none starves, and a document's first passage keeps streaming.
  void ServeThoseThatCannotWait() {
    std::vector<Demand*> chosen;
    double longest = 0;  // Of those ahead with the same priority.
    for (size_t i = 0; i < order_.size(); ++i) {
      Demand& demand = *order_[i];
      if (i > 0 && demand.priority != order_[i - 1]->priority) longest = 0;
      const double work = costs_.Work({demand.pending - 1 + demand.to_come, demand.to_come});
      const bool paused_long = demand.pending == 1 && demand.passed_over >= limits_.rows;
      if (limits_.full || i == 0 || &demand == oldest_ || demand.awaited || paused_long ||
          longest > kFarLonger * work || IsPressed(demand)) {
        chosen.push_back(&demand);
      }
      longest = std::max(longest, work);
    }
    // Their prompts may not all fit.
    std::ranges::stable_sort(chosen, {}, [this](const Demand* demand) {
      return std::tuple(demand->pending > 1, demand != oldest_, demand->priority, demand->pending);
    });
    for (Demand* demand : chosen) Give(*demand, piece_);
  }

  // Raises its rows to `rows`, as far as it has them and the step has room.
  void Give(Demand& demand, size_t rows) {
    while (demand.rows < std::min(rows, demand.pending) && given_.size() < limits_.rows) {
      const size_t earlier = given_.empty() ? 0 : given_.back().size.logit_rows;
      const bool last = ++demand.rows == demand.pending;
      given_.push_back({&demand, {given_.size() + 1, earlier + (last ? 1 : 0)}});
    }
  }

  // Ends the step at the first row after which neither the next nor all the rest would gain much.
  // Returns whether it dropped any.
  bool CutShort(size_t certain) {
    const auto throughput = [this](size_t rows) {
      const StepSize size = given_[rows - 1].size;
      return costs_.Work(size) / costs_.Seconds(size);
    };
    const double much = 1 + kTolerance / static_cast<double>(order_.size());
    const double of_all = throughput(given_.size());
    size_t kept = certain;
    while (kept < given_.size() &&
           much * throughput(kept) < std::max(of_all, throughput(kept + 1))) {
      ++kept;
    }
    for (const Row& dropped : std::span(given_).subspan(kept)) --dropped.demand->rows;
    return kept < given_.size();
  }

  // The likeliest first, and as many as give the highest expected throughput.
  void AddGuesses() {
    std::vector<std::pair<double, Demand*>> guesses;
    for (Demand* demand : order_) {
      for (const double chance : demand->chances) guesses.emplace_back(chance, demand);
    }
    std::ranges::stable_sort(guesses, std::greater(), &std::pair<double, Demand*>::first);
    guesses.resize(std::min(guesses.size(), limits_.rows - given_.size()));

    const StepSize size = given_.back().size;
    double work = costs_.Work(size);
    double best = kWorthGuessing * work / costs_.Seconds(size);
    size_t worthwhile = 0;
    for (size_t count = 1; count <= guesses.size(); ++count) {
      work += guesses[count - 1].first;
      const double throughput = work / costs_.Seconds({size.rows + count, size.logit_rows + count});
      if (throughput <= best) continue;
      best = throughput;
      worthwhile = count;
    }
    for (const auto& guess : std::span(guesses).first(worthwhile)) ++guess.second->rows;
  }

  const StepCosts& costs_;
  const StepLimits limits_;
  const size_t piece_;
  const Clock::time_point now_;
  std::vector<Demand*> order_;
  const Demand* oldest_ = nullptr;
  std::vector<Row> given_;
};

}  // namespace

void PlanStep(std::span<Demand> demands, const StepCosts& costs, StepLimits limits,
              Clock::time_point now) {
  StepPlanner(demands, costs, limits, now).Plan();
}

}  // namespace xiyi::generation

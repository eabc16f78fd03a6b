#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <list>
#include <random>
#include <vector>

#include "runtime/generation/step_planner.h"

// The planner and its cost estimate, on a made-up machine with a made-up clock.
namespace xiyi::testing {

// A step's milliseconds at 1, 2, 4, 8, 16 and 128 rows.
using Machine = std::array<double, 6>;
inline constexpr Machine kTwoFreeRows = {5.5, 6.8, 12.6, 25, 49.5, 390};
inline constexpr Machine kFourFreeRows = {1.45, 1.45, 1.45, 2.3, 4.5, 35};
inline constexpr Machine kNoFreeRows = {0.74, 0.87, 1.41, 2.42, 4.34, 32};
inline constexpr Machine kManyFreeRows = {1.45, 1.45, 1.5, 1.6, 2.1, 13};
inline constexpr double kShared = 0.5;

inline double SecondsOn(const Machine& machine, size_t rows) {
  constexpr Machine kRows = {1, 2, 4, 8, 16, 128};
  const auto count = static_cast<double>(rows);
  size_t i = 0;
  while (i + 2 < kRows.size() && count > kRows[i + 1]) ++i;
  const double part = (count - kRows[i]) / (kRows[i + 1] - kRows[i]);
  return rows == 0 ? 0 : std::lerp(machine[i], machine[i + 1], part) / 1000;
}

inline double SecondsOn(const Machine& machine, generation::StepSize size) {
  return std::lerp(SecondsOn(machine, size.logit_rows), SecondsOn(machine, size.rows), kShared);
}

inline Clock::time_point At(double seconds) {
  return Clock::time_point(
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds)));
}

struct Arrival {
  double at;
  size_t prompt;
  size_t reply;
  size_t expected = reply;
  double done = 0;
};

// Lengths are log-normal, and known only to about a quarter.
inline std::vector<Arrival> RandomArrivals(unsigned seed, size_t count, double rate) {
  std::mt19937 random(seed);
  std::lognormal_distribution<> length(3, 0.7);
  std::lognormal_distribution<> error(0, 0.25);
  std::exponential_distribution<> gap(1);
  std::vector<Arrival> arrivals;
  arrivals.reserve(count);
  double time = 0;
  while (arrivals.size() < count) {
    const double tokens = std::clamp(std::round(length(random)), 3.0, 128.0);
    time += gap(random);
    arrivals.push_back({time, static_cast<size_t>(tokens), static_cast<size_t>(tokens),
                        static_cast<size_t>(std::ceil(tokens * error(random)))});
  }
  for (Arrival& arrival : arrivals) arrival.at *= static_cast<double>(count) / rate / time;
  return arrivals;
}

// Sets when each is done, and returns the last of those times. Without `planned`, every stream is
// in every step. The times that the planner sees are noisy, with spikes and slow spells, but the
// clock is not, so that two runs can be compared.
inline double Simulate(const Machine& machine, std::span<Arrival> arrivals, bool planned,
                       generation::StepCosts& costs, double now = 0) {
  constexpr size_t kStreams = 16;
  std::mt19937 random(At(now + arrivals.back().at).time_since_epoch().count() + arrivals[0].prompt);
  std::exponential_distribution<> jitter(20);
  std::vector<generation::Demand> demands;
  std::vector<std::pair<Arrival*, size_t>> streams;  // With the tokens made so far.
  size_t next = 0;
  for (size_t step = 0; next < arrivals.size() || !streams.empty(); ++step) {
    if (streams.empty()) now = std::max(now, arrivals[next].at);
    for (; next < arrivals.size() && arrivals[next].at <= now && streams.size() < kStreams;
         ++next) {
      streams.emplace_back(&arrivals[next], 0);
      demands.push_back({.arrived = At(arrivals[next].at), .pending = arrivals[next].prompt});
    }
    for (size_t i = 0; i < streams.size(); ++i) {
      const auto [arrival, made] = streams[i];
      demands[i].to_come =
          std::max(arrival->expected - std::min(arrival->expected, made), made / 8 + 1);
    }
    PlanStep(demands, costs, {128, !planned || streams.size() == kStreams}, At(now));

    generation::StepSize size;
    for (const generation::Demand& demand : demands) {
      size.rows += demand.rows;
      size.logit_rows += demand.rows == demand.pending ? 1 : 0;
    }
    const double seconds = SecondsOn(machine, size);
    const double spike = random() % 10 == 0 ? 3 : 1;
    const double spell = step / 150 % 3 == 1 ? 1.3 : 1;
    costs.Record(size, seconds * (1 + jitter(random)) * spike * spell);
    now += seconds;

    for (size_t i = streams.size(); i-- > 0;) {
      generation::Demand& demand = demands[i];
      demand.passed_over = demand.rows > 0 ? 0 : demand.passed_over + size.rows;
      demand.pending -= demand.rows;
      if (demand.pending > 0) continue;
      demand.pending = 1;
      if (++streams[i].second < streams[i].first->reply) continue;
      streams[i].first->done = now;
      streams.erase(streams.begin() + static_cast<ptrdiff_t>(i));
      demands.erase(demands.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  return now;
}

inline double P95(std::span<const Arrival> arrivals) {
  std::vector<double> waits(arrivals.size());
  std::ranges::transform(arrivals, waits.begin(), [](const Arrival& a) { return a.done - a.at; });
  std::ranges::sort(waits);
  return waits[waits.size() * 95 / 100];
}

}  // namespace xiyi::testing

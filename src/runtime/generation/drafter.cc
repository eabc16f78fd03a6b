#include "runtime/generation/drafter.h"

#include <algorithm>

namespace xiyi::generation {
namespace {

// How many guesses a rate's first value counts for, and about how many the rate remembers.
constexpr size_t kFirstWeight = 8;
constexpr size_t kMostWeight = 128;
// No row is ever quite free.
constexpr double kLeastChance = 0.05;

}  // namespace

AcceptanceRates::AcceptanceRates() {
  counts_.fill(kFirstWeight);
  for (size_t i = 0; i < kLengths; ++i) {
    rates_[i] = static_cast<double>(i + 1) / static_cast<double>(i + 4);
  }
}

void AcceptanceRates::Record(size_t matched, bool right) {
  const size_t i = IndexOf(matched);
  counts_[i] = std::min(counts_[i] + 1, kMostWeight);
  rates_[i] += ((right ? 1 : 0) - rates_[i]) / static_cast<double>(counts_[i]);
}

void Drafter::Follow(int32_t id) {
  if (runs_[place_] > 0) {
    const bool right = prompt_[place_] == id;
    rates_.Record(runs_[place_], right);
    if (right) copied_ = place_;
  }
  for (size_t at = prompt_.size() - 1; at > 0; --at) {
    runs_[at] = prompt_[at - 1] == id ? runs_[at - 1] + 1 : 0;
  }
  // Of equal matches the next after what was copied last, since tags mostly keep their order.
  const auto split = runs_.begin() + static_cast<ptrdiff_t>(copied_);
  const auto later = std::max_element(split + 1, runs_.end());
  const auto earlier = std::max_element(runs_.begin(), split + 1);
  place_ = (later != runs_.end() && *later >= *earlier ? later : earlier) - runs_.begin();
}

std::span<const int32_t> Drafter::Draft() const {
  return std::span(prompt_).subspan(runs_[place_] > 0 ? place_ : prompt_.size());
}

std::vector<double> Drafter::Chances(size_t most) const {
  most = std::min(most, Draft().size());
  std::vector<double> chances;
  chances.reserve(most);
  for (double chance = 1; chances.size() < most;) {
    chance *= rates_.Of(runs_[place_] + chances.size());
    if (chance < kLeastChance) break;
    chances.push_back(chance);
  }
  return chances;
}

}  // namespace xiyi::generation

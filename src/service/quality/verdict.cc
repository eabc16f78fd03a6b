#include "service/quality/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "base/format.h"
#include "service/quality/scoreboard.h"

namespace xiyi::quality {
namespace {

// Classes can be taught by examples instead, so a wrong refusal costs less there.
double HighestChance(TaskKind kind) { return kind == TaskKind::kClassify ? 0.05 : 0.1; }

// A label is clearly worse if its F1 falls this far, with at most this chance.
struct ClearFall {
  double fall;
  double chance;
};
constexpr std::array<ClearFall, 2> kClearFalls = {{{0.2, 0.1}, {0.05, 0.01}}};

// Up to this many rows that differ, every deal is tried. Beyond it, as many are drawn.
constexpr size_t kRowsDealtInFull = 14;

void AddTo(RowCounts& sum, RowCounts part, int times = 1) {
  sum.right += times * part.right;
  sum.expected_and_found += times * part.expected_and_found;
}

double F1Of(RowCounts counts) {
  return counts.expected_and_found > 0 ? 2.0 * counts.right / counts.expected_and_found : 0;
}

}  // namespace

std::map<std::string, RowCounts> CountsByLabel(const LabelledRow& row,
                                               const std::vector<ExtractionResult>& results) {
  Scoreboard board(0);
  board.Add(row, results);
  const OrderedJson report = board.Report();
  std::map<std::string, RowCounts> counts;
  for (const OrderedJson& tally : report["labels"]) {
    const int expected = tally["expected"];
    const double right = std::round(tally["exact"]["recall"].get<double>() * expected);
    counts[tally["label"]] = {static_cast<int>(right), expected + tally["found"].get<int>()};
  }
  return counts;
}

void PairedCounts::AddRow(RowCounts before, RowCounts after) {
  AddTo(before_, before);
  AddTo(after_, after);
  if (before != after) AddTo(changes_.emplace_back(after), before, -1);
}

double PairedCounts::before() const { return F1Of(before_); }
double PairedCounts::after() const { return F1Of(after_); }

double PairedCounts::Chance() const {
  const double gap = after() - before();
  const double direction = gap < 0 ? -1 : 1;
  const bool in_full = changes_.size() <= kRowsDealtInFull;
  const size_t deals = size_t{1} << std::min(changes_.size(), kRowsDealtInFull);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same rows must get the same verdict.
  std::mt19937_64 random;
  size_t as_far = 1;  // Deal 0 is the one that was seen.
  for (size_t deal = 1; deal < deals; ++deal) {
    RowCounts first = before_;
    RowCounts second = after_;
    uint64_t coins = deal;
    for (size_t row = 0; row < changes_.size(); ++row, coins >>= 1) {
      if (!in_full && row % 64 == 0) coins = random();
      const auto swapped = static_cast<int>(coins & 1);
      AddTo(first, changes_[row], swapped);
      AddTo(second, changes_[row], -swapped);
    }
    if (direction * (F1Of(second) - F1Of(first) - gap) > -1e-12) ++as_far;
  }
  return static_cast<double>(as_far) / static_cast<double>(deals);
}

size_t Comparison::FewestRows(TaskKind kind) {
  return static_cast<size_t>(std::ceil(-std::log2(HighestChance(kind))));
}

void Comparison::Add(const LabelledRow& row, const std::vector<ExtractionResult>& before,
                     const std::vector<ExtractionResult>& after) {
  kind_ = row.kind();
  std::map<std::string, std::pair<RowCounts, RowCounts>> by_label;
  for (const auto& [label, counts] : CountsByLabel(row, before)) by_label[label].first = counts;
  for (const auto& [label, counts] : CountsByLabel(row, after)) by_label[label].second = counts;
  std::pair<RowCounts, RowCounts> all;
  for (const auto& [label, both] : by_label) {
    labels_[label].AddRow(both.first, both.second);
    AddTo(all.first, both.first);
    AddTo(all.second, both.second);
  }
  overall_.AddRow(all.first, all.second);
}

std::vector<std::string> Comparison::Objections() const {
  std::vector<std::string> objections;
  if (overall_.after() <= overall_.before()) {
    objections.emplace_back("it scores no higher than the adapter that it started from");
  } else if (const double chance = overall_.Chance(); chance > HighestChance(kind_)) {
    objections.push_back(
        Formatted("on so few rows its gain may be chance (p = {:.2f}, and at most {} counts)",
                  chance, HighestChance(kind_)));
  }
  for (const auto& [label, counts] : labels_) {
    const auto applies = [&](ClearFall clear) {
      return counts.before() - counts.after() >= clear.fall && counts.Chance() <= clear.chance;
    };
    if (std::ranges::any_of(kClearFalls, applies)) {
      objections.push_back(Formatted("the F1 of \"{}\" falls from {:.2f} to {:.2f}", label,
                                     counts.before(), counts.after()));
    }
  }
  return objections;
}

}  // namespace xiyi::quality

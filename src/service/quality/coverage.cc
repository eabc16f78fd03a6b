#include "service/quality/coverage.h"

#include <algorithm>
#include <cmath>

#include "service/quality/statistics.h"

namespace xiyi::quality {
namespace {

// A number of few digits that, as a float, is above `dropped` and from `floor` to `kept`.
double ThresholdBetween(float dropped, float kept, float floor) {
  constexpr int kMostDigits = 12;
  double scale = 100;
  for (int digits = 2; digits <= kMostDigits; ++digits, scale *= 10) {
    for (const double steps : {std::ceil(kept * scale), std::floor(kept * scale)}) {
      const auto read = static_cast<float>(steps / scale);
      if (read > dropped && read >= floor && read <= kept) return steps / scale;
    }
  }
  return kept;
}

double ShareOf(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void Coverage::AddChoice(std::span<const Item> item) {
  ++total_;
  ++expected_;
  AddRow(item);
}

void Coverage::AddResults(std::span<const Item> items, size_t expected, float floor) {
  by_results_ = true;
  floor_ = std::max(floor_, floor);
  total_ += items.size();
  expected_ += expected;
  AddRow(items);
}

void Coverage::AddRow(std::span<const Item> items) {
  for (const Item& item : items) entries_.push_back({item, rows_});
  ++rows_;
}

std::vector<Coverage::Cut> Coverage::Cuts() const {
  std::vector<Entry> sorted = entries_;
  std::erase_if(sorted, [&](const Entry& entry) { return !(entry.item.confidence >= floor_); });
  std::ranges::sort(sorted, std::greater(),
                    [](const Entry& entry) { return entry.item.confidence; });
  std::vector<Cut> cuts;
  std::vector<bool> row_seen(rows_);
  Cut cut;
  for (const auto& [item, row] : sorted) {
    ++cut.kept;
    cut.right += item.right ? 1 : 0;
    cut.rows += row_seen[row] ? 0 : 1;
    row_seen[row] = true;
    cut.lowest_kept = item.confidence;
    cut.highest_dropped = cut.kept < sorted.size() ? sorted[cut.kept].item.confidence : -1;
    if (cut.highest_dropped < cut.lowest_kept) cuts.push_back(cut);
  }
  return cuts;
}

OrderedJson Coverage::Describe(const Cut& cut) const {
  const double precision = ShareOf(cut.right, cut.kept);
  const Interval interval = WilsonInterval(precision, static_cast<double>(cut.rows));
  OrderedJson point{{"threshold", ThresholdBetween(cut.highest_dropped, cut.lowest_kept, floor_)},
                    {"kept", cut.kept},
                    {"share", Rounded(ShareOf(cut.kept, total_))},
                    {"precision", Rounded(precision)},
                    {"precision_interval", {Rounded(interval.low), Rounded(interval.high)}}};
  if (by_results_) point["recall"] = RoundedShare(static_cast<double>(cut.right), expected_);
  return point;
}

OrderedJson Coverage::Report(double wanted_precision) const {
  constexpr size_t kSteps = 10;
  const std::vector<Cut> cuts = Cuts();
  OrderedJson points = OrderedJson::array();
  size_t last_kept = 0;
  for (size_t step = kSteps; step > 0 && !cuts.empty(); --step) {
    const size_t wanted = std::min((total_ * step + kSteps - 1) / kSteps, cuts.back().kept);
    const Cut& cut = *std::ranges::lower_bound(cuts, wanted, {}, &Cut::kept);
    if (std::exchange(last_kept, cut.kept) != cut.kept) points.push_back(Describe(cut));
  }

  const Cut* reached = nullptr;
  const Cut* assured = nullptr;
  for (const Cut& cut : cuts) {
    const double precision = ShareOf(cut.right, cut.kept);
    if (cut.kept < kFewestKept || precision < wanted_precision) continue;
    reached = &cut;
    // A row's results are correlated, so it counts once.
    if (WilsonInterval(precision, static_cast<double>(cut.rows)).low >= wanted_precision) {
      assured = &cut;
    }
  }
  return {{"unit", by_results_ ? "results" : "rows"},
          {"total", total_},
          {"points", std::move(points)},
          {"target_precision", wanted_precision},
          {"reached", reached != nullptr ? Describe(*reached) : OrderedJson()},
          {"assured", assured != nullptr ? Describe(*assured) : OrderedJson()}};
}

}  // namespace xiyi::quality

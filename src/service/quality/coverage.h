#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/json.h"

namespace xiyi::quality {

// Precision against the share of answers that a threshold keeps: the risk-coverage curve.
class Coverage {
 public:
  struct Item {
    float confidence = 0;  // The highest threshold that keeps it.
    bool right = false;
  };

  // Fewer right answers in a row may well be luck, so no threshold is named for them.
  static constexpr size_t kFewestKept = 10;

  // A row that has one answer. Without an item, no threshold keeps it.
  void AddChoice(std::span<const Item> item);
  // A row whose results are kept or dropped one by one, and how many it should have had. Those
  // under `floor` were never seen, so nothing is said of a lower threshold.
  void AddResults(std::span<const Item> items, size_t expected, float floor);

  // As docs/quality.md describes it. Each threshold in it, read as a float, keeps exactly the
  // items that it is reported with.
  OrderedJson Report(double wanted_precision) const;

 private:
  struct Entry {
    Item item;
    size_t row = 0;
  };
  // What a threshold keeps.
  struct Cut {
    size_t kept = 0;
    size_t right = 0;
    size_t rows = 0;
    float lowest_kept = 0;
    float highest_dropped = -1;
  };

  void AddRow(std::span<const Item> items);
  // One after each distinct confidence, the highest first.
  std::vector<Cut> Cuts() const;
  OrderedJson Describe(const Cut& cut) const;

  std::vector<Entry> entries_;
  size_t rows_ = 0;
  size_t total_ = 0;
  size_t expected_ = 0;
  bool by_results_ = false;
  float floor_ = 0;
};

}  // namespace xiyi::quality

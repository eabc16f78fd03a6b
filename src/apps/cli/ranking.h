#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "files/rows/reader.h"
#include "xiyi/predictor.h"

namespace xiyi::cli {

// Keeps the best rows for each query, in memory that does not grow with the others.
class Ranking {
 public:
  struct Ranked {
    size_t index;  // Among all the rows, from 0.
    rows::Row row;
    Prediction prediction;
  };

  explicit Ranking(size_t most) : most_(most) {}

  // Rows must come in order, which also settles ties. One that failed ranks below all others.
  void Add(const std::string& query, const rows::Row& row, const Prediction& prediction) {
    const size_t place = places_.try_emplace(query, places_.size()).first->second;
    queries_.resize(places_.size());
    Best& best = queries_[place];
    best.emplace(std::pair(!prediction.error, prediction.score), Ranked{rows_++, row, prediction});
    if (best.size() > most_) best.erase(std::prev(best.end()));
  }

  // Each query's rows best first, with the queries in the order in which they first came.
  void ForEach(const auto& visit) const {
    for (const Best& best : queries_) {
      for (const auto& entry : best) visit(entry.second);
    }
  }

 private:
  using Best = std::multimap<std::pair<bool, float>, Ranked, std::greater<>>;

  size_t most_;
  size_t rows_ = 0;
  std::map<std::string, size_t> places_;  // In `queries_`.
  std::vector<Best> queries_;
};

}  // namespace xiyi::cli

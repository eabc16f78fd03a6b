#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "apps/cli/console.h"
#include "base/format.h"
#include "service/writers.h"

namespace xiyi::cli {

// Counts who answered a run's rows, and why answers stayed unconfirmed. For one thread.
class AnswererTally {
 public:
  void Add(const Outcome& outcome) {
    // An upstream's errors may all differ.
    constexpr size_t kMostReasons = 5;
    if (outcome.answered_by) ++rows_[*outcome.answered_by];
    if (outcome.unconfirmed.empty()) return;
    ++unconfirmed_;
    if (reasons_.size() < kMostReasons || reasons_.contains(outcome.unconfirmed)) {
      ++reasons_[outcome.unconfirmed];
    }
  }

  // {"model","example","upstream"}, each a number of rows.
  OrderedJson Json() const {
    OrderedJson json;
    for (const Answerer who : {Answerer::kModel, Answerer::kExample, Answerer::kUpstream}) {
      json[service::NameOf(who)] = rows_.contains(who) ? rows_.at(who) : 0;
    }
    return json;
  }

  size_t unconfirmed() const { return unconfirmed_; }

  void WarnOfUnconfirmed() const {
    if (unconfirmed_ == 0) return;
    std::string line = Formatted("rows that stayed unconfirmed, with xiyi's own answer: {}",  //
                                 unconfirmed_);
    size_t others = unconfirmed_;
    for (const auto& [reason, count] : reasons_) {
      line += Formatted("; {} because {}", count, reason);
      others -= count;
    }
    if (others > 0) line += Formatted("; {} for other reasons", others);
    Warn(line);
  }

 private:
  std::map<Answerer, size_t> rows_;
  size_t unconfirmed_ = 0;
  std::map<std::string, size_t> reasons_;
};

}  // namespace xiyi::cli

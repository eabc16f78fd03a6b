#pragma once

#include <cctype>

#include "runtime/scheduling/job.h"

namespace xiyi::scheduling {

// A step that costs 10. Capitals do not join other letters.
struct Letter final : Step {
  Letter(char letter, size_t count) : name(letter), rows(count) {}

  size_t Rows() const override { return rows; }
  size_t Cost() const override { return 10; }
  bool Joins(const Step& first) const override {
    return (std::isupper(name) != 0) == (std::isupper(static_cast<const Letter&>(first).name) != 0);
  }

  char name;
  size_t rows;
};

inline char NameOf(const Step& step) { return static_cast<const Letter&>(step).name; }

inline Job Steps(char name, int count, bool await_each = false, size_t rows = 1) {
  for (int i = 0; i < count; ++i) {
    Letter step(name, rows);
    co_yield step;
    if (await_each) co_yield AwaitSteps();
  }
  co_yield AwaitSteps();
}

}  // namespace xiyi::scheduling

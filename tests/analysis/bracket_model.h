#pragma once

#include <gtest/gtest.h>

#include "analysis/job_runner.h"

namespace xiyi::testing {

// A model for which the label 甲 is whatever stands in 《》, and 乙 in 「」. It also marks a
// window's edge where a bracket is left open.
class BracketModel : public ::testing::Test, protected JobRunner<models::AdaptedModel> {
 protected:
  BracketModel() : JobRunner(TinyModel::Adapted(), std::bind_front(&BracketModel::Fill, this)) {}

  void Fill(const nn::Sequence& sequence, uint32_t token, std::span<float> row) const {
    const auto [first, end] = sequence.segments.back().tokens;  // [SEP] ▁ text [SEP]
    const std::span text(&sequence.ids[first + 2], &sequence.ids[end - 1]);
    const int32_t id = sequence.ids[token];
    row[models::kSpanQuery + 127] = row[models::kSpanKey + 127] =
        12;  // The pair that barely turns.
    for (const size_t kind : {0, 1}) {
      const std::array brackets = {Id(kind == 0 ? "《" : "「"), Id(kind == 0 ? "》" : "」")};
      const auto earliest = std::ranges::find_first_of(text, brackets);
      const auto latest =
          std::find_first_of(text.rbegin(), text.rend(), brackets.begin(), brackets.end());
      const bool begun = earliest != text.end() && *earliest == brackets[1] && token == first + 2;
      const bool open = latest != text.rend() && *latest == brackets[0] && token == end - 2;
      // A label is three tokens, whose rows are averaged.
      if (id == Id(kind == 0 ? "甲" : "乙"))
        row[models::kStartQuery + kind] = row[models::kEndQuery + kind] = 3;
      if (id == brackets[0] || begun)
        row[models::kStartKey + kind] = strength - static_cast<float>(token) / 10;
      if (id == brackets[1] || open)
        row[models::kEndKey + kind] = 100 - static_cast<float>(token) / 10;
    }
  }

  float strength = 100;
  const Task flat = Task::FromSchema(R"({"甲":null,"乙":null})");
  const Task nested = Task::FromSchema(R"({"甲":{"乙":null}})");
};

}  // namespace xiyi::testing

#pragma once

#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/learning/learner.h"
#include "base/text/token.h"
#include "compute/kernels/kernels.h"
#include "xiyi/config.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::analysis {

using text::Span;

inline constexpr int kNoParent = ExtractionResult::kNoParent;
inline constexpr float kDefaultThreshold = 0.5F;

// An intermediate result, not yet sorted or converted to the public type.
struct Finding {
  const Label* label;
  Span span;  // Unused for a class.
  float confidence;
  int parent;  // The index of an earlier finding, or kNoParent.
};

// One request, as the jobs of either model family see it.
class Query {
 public:
  // `input` and `settings` are borrowed. Throws if the text is past the limit.
  Query(std::string_view input, Task asked, Options chosen, const Config& settings,
        const kernels::Kernels& arithmetic);

  // Each adds to a per-request count, and throws once that exceeds its limit.
  void CountSpans(size_t spans);
  void CountParents(size_t parents);

  // Spans are candidates above this logit: 0, or less if the threshold is below one half.
  float LogitFloor() const;

  // Whether a span, or a class that is judged by itself, is confident enough.
  bool Passes(float confidence) const {
    return confidence >= options.threshold.value_or(kDefaultThreshold);
  }

  // Leaves the `top` most confident findings, in their order. They must have no children yet.
  void KeepTop();

  std::string_view text;
  Task task;
  Options options;
  const Config& config;
  const kernels::Kernels& kernels;

  // Taken from the task, unless a RexUniNLU marker at the start of the text overrides them.
  TaskKind kind;
  bool multi;
  // The part of the text to analyse, which excludes that marker.
  Span body;

  // For the default model's classification. A reading that is set beforehand saves the passes.
  const learning::Learner* learner = nullptr;
  bool only_reads = false;
  learning::SharedReading reading;
  learning::Verdict verdict;

  std::vector<Finding> findings;

 private:
  void CheckRate(size_t count, size_t limit, std::string_view what, std::string_view setting) const;

  size_t thousands_ = 1;  // The text's length in thousands of characters, rounded up.
  size_t spans_ = 0;
  size_t parents_ = 0;
};

inline float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

// What the model reads for an extraction label.
inline const std::string& SpanWording(const Label& label) {
  return label.description.empty() ? label.name : label.description;
}

// What the model reads for a class.
std::string ClassWording(const Label& label);

std::vector<int32_t> IdsOf(std::span<const text::Token> tokens);

// A finished query's findings, in the order and form that Outcome describes.
std::vector<ExtractionResult> ResultsOf(const Query& query);

}  // namespace xiyi::analysis

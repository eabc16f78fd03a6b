#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/learning/learner.h"
#include "analysis/memo.h"
#include "analysis/quantities/quantities.h"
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
// Converts Config's window sizes, which are in Chinese characters, to bytes.
inline constexpr size_t kBytesPerChineseCharacter = 3;

inline bool IsConversation(const Options& options) {
  return options.conversation || !options.speaker.empty();
}

// An intermediate result, not yet sorted or converted to the public type.
struct Finding {
  const Label* label;
  Span span;  // Unused for a class.
  float confidence;
  int parent;  // The index of an earlier finding, or kNoParent.
  Value value{};
  // In a conversation.
  Span speaker{};
  Span time{};
};

// For each class of a tree: its logit in one window of a text, unless it was not read there.
using WindowLogits = std::vector<std::optional<float>>;
using LogitMemo = Memo<WindowLogits>;

// One request, as the jobs of either model family see it.
class Query {
 public:
  // `input` and `settings` are borrowed. Throws if the text is past the limit.
  Query(std::string_view input, Task asked, Options chosen, const Config& settings,
        const kernels::Kernels& arithmetic);

  // The same request, of another text.
  Query About(std::string_view other) const;

  // Each adds to a per-request count, and throws once that exceeds its limit.
  void CountSpans(size_t spans);
  void CountParents(size_t parents);

  // Spans are candidates above this logit: 0, or less if the threshold is below one half.
  float LogitFloor() const;

  // Whether a span, or a class that is judged by itself, is confident enough.
  bool Passes(float confidence) const {
    return confidence >= options.threshold.value_or(kDefaultThreshold);
  }

  bool Owns(Span span) const { return owned.begin <= span.begin && span.begin < owned.end; }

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
  quantities::Today today;
  size_t extract_window;  // In bytes.

  // For an excerpt of a conversation, whose top-level spans must begin in the part that it owns.
  bool in_conversation = false;
  Span owned;
  // For a conversation's classes: where each window's logits are kept, and what they depend on.
  LogitMemo* memo = nullptr;
  std::string fingerprint;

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

// Throws if the text is past Limits::max_text_bytes.
void CheckLength(std::string_view text, const Limits& limits);

// Sets the results' offsets in code points from those in bytes, in one sweep over the text.
void CountCharacters(std::string_view text, std::vector<ExtractionResult>& results);

// A finished query's findings, in the order and form that Outcome describes.
std::vector<ExtractionResult> ResultsOf(const Query& query);

}  // namespace xiyi::analysis

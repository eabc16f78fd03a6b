#pragma once

#include <optional>
#include <span>

#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::opinion {

// Whether an answer is less confident than Options::ask_below, as docs/examples.md defines
// it. What an answer only just leaves out counts too, so it is judged by a probe: the results at a
// lower threshold. A sure probe is usually the answer as well, so that a sure text is run only
// once.
class Doubt {
 public:
  // Borrows the task.
  Doubt(const Task& task, const Options& options);

  std::optional<float> probe_threshold() const { return probe_threshold_; }

  bool IsDoubtful(std::span<const ExtractionResult> probe) const;
  // Whether the default model would give these same results at the options' own threshold. The
  // probe must not be doubtful.
  bool IsAnswer(std::span<const ExtractionResult> probe) const;

 private:
  bool IsDoubtful(std::span<const ExtractionResult> probe, const std::vector<Label>& siblings,
                  int parent, float of_parent) const;

  const Task& task_;
  float ask_below_;
  std::optional<float> threshold_;
  size_t top_;
  float near_miss_;  // The least confidence of one.
  std::optional<float> probe_threshold_;
};

}  // namespace xiyi::opinion

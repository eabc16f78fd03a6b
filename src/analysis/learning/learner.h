#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/learning/reading.h"
#include "base/call_context.h"
#include "compute/kernels/kernels.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::learning {

class FeatureSpace;

// What a learner was fitted to.
struct Summary {
  size_t labelled = 0;
  size_t unlabelled = 0;
  std::vector<std::string> classes_without_examples{};
};

struct Verdict {
  // As Reading::logits.
  std::vector<float> logits;
  bool is_example = false;
  std::vector<NearExample> nearest{};
};

// A classification task's examples, and what they teach. It is immutable, so safe from any thread.
class Learner {
 public:
  // Labels are whole paths, spelt as the task spells them. There is a reading for each example.
  // The last `teaching_only` examples are no answers to their own texts.
  Learner(const Task& task, std::vector<Example> examples, std::span<const SharedReading> readings,
          const kernels::Kernels& kernels, const CallContext& context, size_t teaching_only = 0);
  ~Learner();

  const std::vector<Example>& examples() const;
  const Summary& summary() const;
  const FeatureSpace& space() const;
  // The memory that it holds, roughly.
  size_t bytes() const;

  // The text must not be blank.
  Verdict Judge(std::string_view text, const Reading& reading, size_t nearest) const;

  // The example whose labels Judge() gives this text, or null.
  const Example* EqualTo(std::string_view text) const;

  // Labelled examples by their wording alone, for a caller that has no reading.
  std::vector<NearExample> Nearest(std::string_view text, size_t count) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace xiyi::learning

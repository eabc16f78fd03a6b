#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "xiyi/examples.h"

namespace xiyi {

// What may differ from one request to the next.
struct Options {
  // Keeps results at least this confident. Unset, it is 0.5 for spans and multi-label classes,
  // and the best single-label class is always returned. When it is set, a subclass is judged by its
  // whole path: the product of its own confidence and its ancestors'.
  std::optional<float> threshold;
  // Keeps this many of the most confident top-level spans, or of each set of sibling classes.
  // 0 means one for a single-label task, and otherwise all.
  size_t top = 0;

  // Both end a request before its next batch: with kDeadlineExceeded, or once *cancelled is true
  // with kCancelled.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::shared_ptr<const std::atomic<bool>> cancelled;

  // Answers in the manner of RexUniNLU's Python pipeline. A leading [CLASSIFY] or
  // [MULTICLASSIFY] in the text makes the task a classification, with the marker as each class's
  // span; only whole paths from root to leaf are returned, each by itself, in upstream's order.
  bool rex_compatible = false;

  // Lower goes first, from its next batch on.
  int priority = 0;

  // An adapter's file to use in place of the analyzer's own. Its first use loads it, which may take
  // seconds; Validate does that ahead. Adapters share one batcher and the weights that they leave
  // alone, and a file that changes is loaded again.
  std::string adapter{};

  // For a classification with the default model. Their first use with a task runs each through the
  // model; Validate does that ahead.
  Examples examples{};
  // How many of the nearest labelled examples an outcome shows.
  size_t nearest = 0;

  // A text whose answer is less confident than this goes to Config::upstream.
  std::optional<float> ask_below{};
  // A file to which the upstream's answers are added, as model-labelled examples.
  std::string save_examples{};
  // Personal data is replaced by pseudonyms in whatever is sent to the upstream.
  bool mask_upstream = false;

  // The day from which relative dates count: a date, or "now". Without it they get no value.
  std::string today{};
  // Reads the text as speakers' turns. Naming a speaker implies it, and keeps the task to what that
  // speaker said.
  bool conversation = false;
  std::string speaker{};
};

}  // namespace xiyi

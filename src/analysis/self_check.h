#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/model.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::analysis {

using Runner =
    std::function<Outcome(std::string_view text, const Task& task, const Options& options)>;

// Runs a few built-in sentences through both, and returns a warning if the answers differ much.
std::optional<std::string> CompareAnswers(const Runner& int8, const Runner& fp32);

struct Sample {
  const nn::Encoder* encoder;
  nn::Sequence sequence;
};

// What the model's encoders get for some of those sentences, in extraction and in classification.
std::vector<Sample> BuiltInSamples(const models::Model& model, const kernels::Kernels& kernels);

}  // namespace xiyi::analysis

#pragma once

#include <vector>

#include "models/fine_tuned_model.h"
#include "models/model.h"

// What a model's encoders get for a few built-in sentences, to check a device with.
namespace xiyi::analysis {

struct Sample {
  const nn::Encoder* encoder;
  nn::Sequence sequence;
};

// In extraction and in classification.
std::vector<Sample> BuiltInSamples(const models::Model& model, const kernels::Kernels& kernels);
// Alone and as a pair, with a row for each token.
std::vector<Sample> BuiltInSamples(const models::FineTunedModel& model);

}  // namespace xiyi::analysis

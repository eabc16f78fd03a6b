#pragma once

#include <string>

#include "models/balancing.h"
#include "models/pack.h"

// The check of an int8 encoder against fp32, and the cure where it fails.
namespace xiyi::models {

// One encoder in both precisions. Heads are ignored.
struct EncoderPair {
  std::string variant;  // As for ReadMatrices.
  const nn::Encoder& int8;
  const nn::Encoder& fp32;
};

// Compares the last states on built-in sentences. If they differ too much it packs, in fp32, those
// matrices that remove the most error for their cost, until they do not. So it usually packs none.
void PackPreciseMatrices(const EncoderPair& encoders, const CommonWeights& common,
                         kernels::Device& device, const ProgressCallback& progress,
                         PackWriter& writer);

}  // namespace xiyi::models

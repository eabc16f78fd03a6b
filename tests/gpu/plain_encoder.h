#pragma once

#include <span>
#include <vector>

#include "compute/nn/encoder.h"

// An fp32 nn::Encoder in plain loops, for where nn::Encode cannot be built. A test holds the two
// to the same results.
namespace xiyi::testing {

using Rows = std::vector<float>;

float PlainActivation(float x, nn::Activation activation);
// With the matrix's bias, if it has one.
Rows PlainProduct(const Rows& input, const nn::Matrix& matrix,
                  nn::Activation activation = nn::Activation::kNone);
Rows PlainNorm(Rows rows, size_t width, const nn::Norm& norm);
// Before LayerNorm.
Rows PlainEmbeddings(const nn::Encoder& encoder, const nn::Sequence& sequence);
Rows PlainNeighbours(const Rows& rows, size_t width, size_t taps);
// `apart` is for an encoder's separate layers.
Rows PlainAttention(const Rows& qkv, size_t heads, const nn::Layer& layer,
                    const nn::Sequence& sequence, bool apart);
Rows OutputRows(const Rows& rows, const nn::Sequence& sequence);

Rows PlainEncode(const nn::Encoder& encoder, const nn::Sequence& sequence);

// ‖actual - expected‖ / ‖expected‖, or NaN if their sizes differ.
double RelativeError(std::span<const float> actual, std::span<const float> expected);

}  // namespace xiyi::testing

#pragma once

#include <array>
#include <memory>
#include <string>

#include "models/decoder_source.h"

namespace xiyi::models {

// How a checkpoint stores matrices in 8-bit floats (E4M3), which have a scale for the whole tensor,
// for each row or for each block. Scales of activations are not needed, and are ignored.
class Fp8Scheme {
 public:
  // From config.json. Throws Error(kModel) if it names any other quantisation.
  explicit Fp8Scheme(const Settings& settings);

  // A matrix of kFloat8, read as floats with its scales applied.
  StoredTensor Widened(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const std::string& name) const;

 private:
  using Extent = std::array<uint64_t, 2>;  // In rows and inputs.

  // How much of the matrix shares a scale, or zeros if the scales fit it in no known way.
  Extent ExtentOfScale(const Shape& matrix, const Shape& scales) const;

  Extent block_{};  // Zeros if the settings give none.
};

}  // namespace xiyi::models

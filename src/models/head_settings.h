#pragma once

#include <vector>

#include "models/architecture.h"
#include "models/fine_tuned_model.h"

namespace xiyi::models {

// What the JSON files of a user's own model say of all that follows its encoder.
struct HeadSettings {
  // Throws Error(kModel), naming any setting that xiyi does not implement.
  static HeadSettings Read(const fs::path& folder, const Architecture& architecture);

  // A sentence-transformers module that follows the pooling.
  struct Dense {
    fs::path folder;
    size_t inputs;
    size_t outputs;
    bool has_bias;
    bool tanh;
  };

  ModelInfo info{};  // Without its name and version.
  // Of a sequence classifier's first linear map.
  kernels::Activation activation = kernels::Activation::kTanh;
  std::vector<Pooling> poolings{};
  bool pools_prompt = true;
  std::vector<Dense> dense{};
  bool lower_case = false;
};

}  // namespace xiyi::models

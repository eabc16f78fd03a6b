#pragma once

#include <string>

#include "base/file_stamp.h"
#include "models/checkpoint.h"
#include "models/pack.h"

namespace xiyi::models {

// The original files of a user's own model, downloaded if need be.
class FineTunedSource {
 public:
  FineTunedSource(const Config& config, const Cache& cache);

  const std::string& name() const { return name_; }
  const fs::path& folder() const { return folder_; }
  // Differs whenever any of the files does.
  const std::string& fingerprint() const { return fingerprint_; }
  // Throws if a file has changed since it was fingerprinted. Call it before committing a pack.
  void RequireUnchanged() const { stamps_.RequireUnchanged(); }

 private:
  std::string name_;
  fs::path folder_;
  std::string fingerprint_;
  FileStamps stamps_;
};

// The weights in a folder: model.safetensors, its shards, or pytorch_model.bin. A LayerNorm's gamma
// and beta, as old checkpoints call them, become its weight and bias.
Checkpoint OpenWeights(const fs::path& folder);

}  // namespace xiyi::models

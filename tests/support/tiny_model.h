#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "xiyi/config.h"

// Models of both families with seeded weights. Their answers mean nothing, but they take every
// path that real ones do, in milliseconds and with no download.
namespace xiyi::testing {

struct TinyTensor {
  std::vector<uint64_t> shape;
  std::vector<float> values;
};

using TinyTensors = std::map<std::string, TinyTensor>;
using Metadata = std::map<std::string, std::string>;

std::string ToSafetensors(const TinyTensors& tensors, const Metadata& metadata = {});

struct TinyModel {
  static TinyModel Adapted();
  static TinyModel Rex();

  // Writes the model's files into `folder`, and returns a configuration that loads them with a
  // cache beside them.
  Config Write(const std::filesystem::path& folder) const;

  Json config;
  TinyTensors weights;
  std::map<std::string, std::string> tokenizer_files;
  TinyTensors adapter;
  Metadata adapter_metadata;
};

}  // namespace xiyi::testing

#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "base/format.h"
#include "support/random.h"
#include "support/tiny_model.h"

namespace xiyi::testing {

// Adds seeded tensors under the names that transformers gives them.
class TensorMaker {
 public:
  TensorMaker(TinyTensors& tensors, unsigned seed) : tensors_(tensors), random_(seed) {}

  void Add(const std::string& name, const std::vector<uint64_t>& shape, float deviation,
           float mean = 0) {
    size_t count = 1;
    for (const uint64_t size : shape) count *= size;
    tensors_[name] = {shape, random_.Normal(count, deviation, mean)};
  }

  // For inputs of deviation 1, the outputs' is about `gain`.
  void AddMatrix(const std::string& name, uint64_t outputs, uint64_t inputs, float gain) {
    Add(name, {outputs, inputs}, gain / std::sqrt(static_cast<float>(inputs)));
  }

  void AddLinear(const std::string& name, uint64_t outputs, uint64_t inputs, float gain = 1) {
    AddMatrix(name + ".weight", outputs, inputs, gain);
    Add(name + ".bias", {outputs}, 0.1F);
  }

  void AddNorm(const std::string& name, uint64_t width) {
    Add(name + ".LayerNorm.weight", {width}, 0.1F, 1);
    Add(name + ".LayerNorm.bias", {width}, 0.1F);
  }

  void AddDeberta(const std::string& prefix, const Json& config, uint64_t vocabulary) {
    const uint64_t width = config["hidden_size"];
    const uint64_t inner = config["intermediate_size"];
    Add(prefix + "embeddings.word_embeddings.weight", {vocabulary, width}, 1);
    AddNorm(prefix + "embeddings", width);
    Add(prefix + "encoder.rel_embeddings.weight",
        {2 * config["position_buckets"].get<uint64_t>(), width}, 1);
    AddNorm(prefix + "encoder", width);
    for (int layer = 0; layer < config["num_hidden_layers"]; ++layer) {
      const std::string name = Formatted("{}encoder.layer.{}.", prefix, layer);
      for (const char* map : {"query", "key", "value"}) {
        AddLinear(Formatted("{}attention.self.{}_proj", name, map), width, width, 1.2F);
      }
      AddLinear(name + "attention.output.dense", width, width);
      AddNorm(name + "attention.output", width);
      AddLinear(name + "intermediate.dense", inner, width);
      AddLinear(name + "output.dense", width, inner);
      AddNorm(name + "output", width);
    }
  }

 private:
  TinyTensors& tensors_;
  Random random_;
};

}  // namespace xiyi::testing

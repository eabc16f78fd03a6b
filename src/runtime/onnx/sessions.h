#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/topology.h"
#include "runtime/onnx/model_file.h"
#include "xiyi/onnx.h"

namespace Ort {
struct Session;
}

namespace xiyi::onnx {

// A model loaded into ONNX Runtime, for each of its instances. Safe from any thread.
class Sessions {
 public:
  Sessions(const std::string& path, const OnnxOptions& options);
  ~Sessions();

  const std::vector<TensorSpec>& inputs() const { return inputs_; }
  const std::vector<TensorSpec>& outputs() const { return outputs_; }
  const GraphFacts& facts() const { return facts_; }
  // Of an output's columns. Empty unless it was a ZipMap.
  std::vector<std::string> Classes(const std::string& output) const;
  // A sentence for each of the graph's outputs that is not among outputs().
  std::vector<std::string> Warnings() const;
  // Throws if it is one of those.
  void RefuseLeftOut(const std::string& output) const;
  // For each instance, where the thread that calls Run belongs.
  const std::vector<Core>& cores() const { return cores_; }
  // Of one instance.
  size_t threads() const { return threads_; }
  // Whether the optimised graph came from the cache.
  bool cached() const { return cached_; }

  // The places of these among outputs(). Empty means all.
  std::vector<size_t> OutputIndices(std::span<const std::string> names) const;

  // The inputs must have passed CheckInputs.
  std::vector<Tensor> Run(size_t instance, std::span<const Tensor> inputs,
                          std::span<const size_t> outputs) const;
  // On every instance.
  void WarmUp(std::span<const Tensor> inputs) const;

 private:
  mutable std::vector<Ort::Session> sessions_;  // Their Run is not const, but is thread-safe.
  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  std::vector<std::string> left_out_;
  GraphFacts facts_;
  std::vector<Core> cores_;
  size_t threads_ = 1;
  bool cached_ = false;
};

}  // namespace xiyi::onnx

#pragma once

#include <functional>
#include <memory>

#include "base/quota.h"
#include "runtime/onnx/phases.h"
#include "runtime/onnx/row_check.h"
#include "runtime/onnx/sessions.h"
#include "runtime/scheduling/batcher.h"

namespace xiyi::onnx {

// An ONNX model behind the batcher: one queue, which all its instances draw on.
class BatchedModel {
 public:
  // `phases` are those of all the batches that the request was in.
  using Done = std::function<void(OnnxOutcome outcome, const Phases& phases)>;

  // Of all the requests that are being run in parts.
  static constexpr size_t kMaxSplitOutputBytes = size_t{1} << 30;

  struct Serving {
    // Otherwise each request runs alone, though one of too many rows is still split.
    bool merge = true;
    // Called for each batch that has run, on its instance's thread.
    std::function<void(size_t rows, const Phases& phases)> on_batch{};
    // What requests will bring, if that is known better than the graph says.
    std::vector<TensorSpec> inputs{};
  };

  // Warms the sessions up, if the options say so.
  BatchedModel(std::unique_ptr<const Sessions> sessions, const OnnxOptions& options,
               Serving serving);

  const Sessions& sessions() const { return *sessions_; }
  // A sentence for each output that is left out, and each of `outputs` that is batched less than
  // the options ask. Empty `outputs` means all.
  std::vector<std::string> Warnings(std::span<const std::string> outputs = {}) const;

  // As OnnxModel's. Of `request` it reads the inputs and outputs.
  void Submit(OnnxRequest request, CallContext context, scheduling::QueueOptions queueing,
              Done done);
  void Flush() { batcher_.Flush(); }
  void Drain() { batcher_.Drain(); }
  void Close() { batcher_.Close(); }

 private:
  const std::unique_ptr<const Sessions> sessions_;
  const size_t max_rows_;
  const Serving serving_;
  const Padding padding_;
  RowCheck rows_;  // Empty if all outputs passed, or nothing is batched.
  const size_t required_inputs_;
  Quota split_outputs_{kMaxSplitOutputBytes};
  scheduling::Batcher batcher_;  // Last, so that it stops first.
};

}  // namespace xiyi::onnx

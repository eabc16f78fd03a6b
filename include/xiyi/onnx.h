#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "xiyi/batching.h"
#include "xiyi/error.h"
#include "xiyi/export.h"
#include "xiyi/tensor.h"

namespace xiyi {

enum class GraphOptimization { kNone, kBasic, kExtended, kAll };

// How an ONNX model is set up. The defaults give one request at a time the least latency.
struct OnnxOptions {
  // Batches that run at once, on the CPU or on each CUDA device.
  size_t instances = 1;
  // For each instance. 0 shares the usable cores among them. A small model is fastest with 1.
  size_t threads = 0;
  // Above 1, independent branches of the graph run side by side.
  size_t inter_op_threads = 1;
  // Keeps each thread on a core of its own, if there are enough. For a machine that does no more.
  bool pin_threads = false;
  // Needs a runtime with the CUDA provider; without one, loading fails.
  std::vector<int> cuda_devices;

  GraphOptimization optimization = GraphOptimization::kAll;
  bool memory_arena = true;
  bool memory_pattern = true;
  bool warm_up = true;
  // For the optimised graph. Empty means $XIYI_CACHE_DIR, or else xiyi in the user's cache folder.
  std::string cache_dir;

  // The rest is for Submit. With a max_batch_size, each input's first dimension is its rows. A
  // request with more rows is split; the outputs of all such requests together may take 1 GiB. The
  // model is tried at loading, and a request for an output that does not keep its rows apart is
  // neither merged nor split.
  Batching batching;
  // An input whose zeros make the model ignore a position. With it, requests of different lengths
  // are padded into one batch.
  std::string padding_mask;
  // Unfinished requests, at most 65,000. Beyond it Submit fails with kOverloaded.
  size_t queue_capacity = 4096;
};

struct OnnxRequest {
  std::vector<Tensor> inputs;
  // Which to compute, in this order. Empty means all.
  std::vector<std::string> outputs{};
  // Lower goes first.
  int priority = 0;
  // Both end a request before its next batch, as an analyzer's Options do.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  std::shared_ptr<const std::atomic<bool>> cancelled{};
};

struct OnnxOutcome {
  std::vector<Tensor> outputs;  // Empty if there is an error.
  std::optional<Error> error{};
};

// Any ONNX model, on ONNX Runtime. Safe from any number of threads. Failures are Errors; nothing
// prints, aborts or exits. Outputs own their memory, and may outlive the model.
class XIYI_API OnnxModel {
 public:
  using Callback = std::function<void(OnnxOutcome)>;

  explicit OnnxModel(const std::string& path, const OnnxOptions& options = {});
  // Ends unfinished requests with kCancelled.
  ~OnnxModel();

  // What is moved from may only be assigned to or destroyed.
  OnnxModel(OnnxModel&& other) noexcept;
  OnnxModel& operator=(OnnxModel&& other) noexcept;

  const std::vector<TensorSpec>& inputs() const;
  const std::vector<TensorSpec>& outputs() const;
  // A ZipMap's output is given as its scores, FP32 [rows, classes]. These are the classes of its
  // columns, integers in decimal. Empty for any other output.
  std::vector<std::string> Classes(const std::string& output) const;
  // A sentence for each output that is no tensor and so is left out, or that cannot be batched.
  std::vector<std::string> Warnings() const;

  // Computes on the caller's thread, in no batch. Empty `outputs` means all.
  std::vector<Tensor> Run(const std::vector<Tensor>& inputs,
                          const std::vector<std::string>& outputs = {}) const;

  // Returns at once, and calls `done` exactly once: on an instance's thread, or on the caller's if
  // the request is refused. `done` may Submit, but must not wait for the model or destroy it. A
  // request that fails harms no other in its batch.
  void Submit(OnnxRequest request, Callback done);

  std::future<OnnxOutcome> Submit(OnnxRequest request) {
    const auto promise = std::make_shared<std::promise<OnnxOutcome>>();
    std::future<OnnxOutcome> future = promise->get_future();
    Submit(std::move(request),
           [promise](OnnxOutcome outcome) { promise->set_value(std::move(outcome)); });
    return future;
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compute/gpu/worker.h"
#include "gpu/plain_encoder.h"
#include "gpu/synthetic_encoder.h"

// What a card must get right. The tests run these on a simulated one, bench/gpu/run on a real one.
namespace xiyi::testing {

struct Finding {
  bool passed() const { return error <= limit; }

  std::string what;
  double error;  // Relative, of the worst sequence.
  double limit;
};

// Small ones that between them take every path of every kernel.
std::vector<EncoderShape> SmallShapes();
// Texts of these lengths, with labels of both kinds, and sequences of no pattern.
std::vector<nn::Sequence> AwkwardBatch(SyntheticEncoder& model, std::span<const size_t> lengths);

// A row of results for each sequence.
std::vector<Rows> EncodeEach(nn::Backend& backend, const nn::Encoder& encoder,
                             std::span<const nn::Sequence> sequences);

// That a sequence gets the same bits at every place in a batch of every size. cuBLASLt chooses its
// kernels by the size, and does not promise that they agree.
Finding CheckBatchSizes(const std::shared_ptr<gpu::Device>& device, SyntheticEncoder& model,
                        size_t most_tokens);

// Each kernel by itself, and then the whole encoder, against plain fp32 on the CPU. Also that each
// sequence gets the same bits alone as in its batch.
std::vector<Finding> CheckCard(const std::shared_ptr<gpu::Device>& device, SyntheticEncoder& model,
                               std::span<const nn::Sequence> sequences);

}  // namespace xiyi::testing

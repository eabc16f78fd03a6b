#pragma once

#include "gpu/batch_plan.h"
#include "gpu/replica.h"

namespace xiyi::gpu {

// What QueueForward needs for this many tokens.
size_t ScratchBytes(const nn::Encoder& encoder, size_t tokens);

// Queues the whole encoder. `output` gets the batch's rows of output, and has room for whole
// groups of kRowGroup.
void QueueForward(Device& device, const nn::Encoder& encoder, const Replica& weights,
                  const Batch& batch, std::byte* scratch, float* output);

// Queues each of the encoder's products in many sizes up to `tokens`, on whatever the buffers hold.
// cuBLASLt loads a kernel when a size first calls for it, which no request should wait for.
void QueueWarmUp(Device& device, const nn::Encoder& encoder, const Replica& weights, size_t tokens,
                 std::byte* scratch, float* output);

}  // namespace xiyi::gpu

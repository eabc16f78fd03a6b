#pragma once

#include <cuda_runtime_api.h>

#include "compute/cuda/operations.h"

namespace xiyi::gpu {

// On the current device.
cudaError_t Launch(const Operation& operation, cudaStream_t stream);

}  // namespace xiyi::gpu

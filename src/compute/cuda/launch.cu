#include "compute/cuda/dispatch.h"
#include "compute/cuda/launch.h"

namespace xiyi::gpu {
namespace {

constexpr int kWarpsInBlock = 4;

template <typename Kernel>
__global__ void __launch_bounds__(kWarpsInBlock* kLanes) RunWarps(const Kernel kernel, int warps) {
  __shared__ typename Kernel::Shared shared[kWarpsInBlock];
  const int own = static_cast<int>(threadIdx.x / kLanes);
  const int warp = static_cast<int>(blockIdx.x) * kWarpsInBlock + own;
  if (warp < warps) kernel(warp, shared[own]);
}

}  // namespace

cudaError_t Launch(const Operation& operation, cudaStream_t stream) {
  // Clear any earlier error, which its caller has already handled.
  static_cast<void>(cudaGetLastError());
  Dispatch(operation, [stream](const auto& kernel) {
    const int warps = kernel.warps();
    const int blocks = (warps + kWarpsInBlock - 1) / kWarpsInBlock;
    if (blocks > 0) RunWarps<<<blocks, kWarpsInBlock * kLanes, 0, stream>>>(kernel, warps);
  });
  return cudaGetLastError();
}

}  // namespace xiyi::gpu

#pragma once

#include <map>
#include <tuple>

#include "kernels/gpu/cuda_errors.h"

namespace xiyi::gpu {

// Matrix products by cuBLASLt on the current device, each shape planned once.
class Products {
 public:
  void Queue(const Multiply& product, cudaStream_t stream);

 private:
  // NVIDIA's recommendation for Hopper. Without it the heuristic leaves out some fast kernels.
  static constexpr size_t kWorkspaceBytes = size_t{32} << 20;

  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

  struct Plan {
    Plan(cublasLtHandle_t library, const Multiply& product, int rows);

    Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> description;
    Layout weights;
    Layout input;
    Layout output;
    cublasLtMatmulHeuristicResult_t choice{};
  };

  Owned<cublasLtHandle_t, cublasLtDestroy> library_{cublasLtCreate};
  // One serves all products, since they are queued on one stream.
  Owned<void*, cudaFree> workspace_{
      [](void** memory) { return cudaMalloc(memory, kWorkspaceBytes); }};
  // By rows, columns, depth, and whether the output is in halves.
  std::map<std::tuple<int, int, int, bool>, Plan> plans_;
};

}  // namespace xiyi::gpu

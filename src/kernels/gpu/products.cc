#include "kernels/gpu/products.h"

namespace xiyi::gpu {
namespace {

template <typename Value>
void Set(cublasLtMatmulDesc_t description, cublasLtMatmulDescAttributes_t name, Value value) {
  Check(cublasLtMatmulDescSetAttribute(description, name, static_cast<const void*>(&value),
                                       sizeof(Value)));
}

}  // namespace

// cuBLASLt's matrices are column-major, so to it this is outputᵀ = weights · inputᵀ.
Products::Plan::Plan(cublasLtHandle_t library, const Multiply& product, int rows)
    : description(cublasLtMatmulDescCreate, CUBLAS_COMPUTE_32F, CUDA_R_32F),
      weights(cublasLtMatrixLayoutCreate, CUDA_R_16F, product.depth, product.columns,
              product.depth),
      input(cublasLtMatrixLayoutCreate, CUDA_R_16F, product.depth, rows, product.depth),
      output(cublasLtMatrixLayoutCreate, product.halves != nullptr ? CUDA_R_16F : CUDA_R_32F,
             product.columns, rows, product.columns) {
  Set(description, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  if (product.halves != nullptr) {
    Set(description, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    Set(description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
  }

  // Splitting the depth among blocks would make the order of a sum, and so an answer's last bits,
  // depend on the size of its batch.
  const Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference(
      cublasLtMatmulPreferenceCreate);
  const uint32_t unsplit = CUBLASLT_REDUCTION_SCHEME_NONE;
  Check(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                             &unsplit, sizeof unsplit));
  const uint64_t workspace = kWorkspaceBytes;
  Check(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace, sizeof workspace));
  int found = 0;
  Check(cublasLtMatmulAlgoGetHeuristic(library, description, weights, input, output, output,
                                       preference, 1, &choice, &found));
  if (found == 0) Check(CUBLAS_STATUS_NOT_SUPPORTED);
}

void Products::Queue(const Multiply& product, cudaStream_t stream) {
  if (product.rows == 0) return;
  const int rows = (product.rows + kRowGroup - 1) / kRowGroup * kRowGroup;
  const bool halves = product.halves != nullptr;
  const Plan& plan =
      plans_.try_emplace({rows, product.columns, product.depth, halves}, library_, product, rows)
          .first->second;
  if (halves) Set(plan.description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
  void* output = halves ? static_cast<void*>(product.halves) : product.floats;
  const float one = 1;
  const float zero = 0;
  Check(cublasLtMatmul(library_, plan.description, &one, product.weights, plan.weights,
                       product.input, plan.input, &zero, output, plan.output, output, plan.output,
                       &plan.choice.algo, workspace_, kWorkspaceBytes, stream));
}

}  // namespace xiyi::gpu

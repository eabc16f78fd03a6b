#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include <exception>
#include <string>

#include "kernels/gpu/card.h"

// Inside the module a failure is thrown as a Status, and returned where it leaves.
namespace xiyi::gpu {

inline void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  throw Status(error == cudaErrorMemoryAllocation ? Fault::kOutOfMemory : Fault::kFailed,
               std::string(cudaGetErrorString(error)) + " (" + cudaGetErrorName(error) + ")");
}

inline void Check(cublasStatus_t error) {
  if (error == CUBLAS_STATUS_SUCCESS) return;
  throw Status(
      error == CUBLAS_STATUS_ALLOC_FAILED ? Fault::kOutOfMemory : Fault::kFailed,
      std::string(cublasLtGetStatusString(error)) + " (" + cublasLtGetStatusName(error) + ")");
}

template <typename Body>
Status StatusOf(const Body& body) {
  try {
    body();
    return {};
  } catch (const Status& status) {
    return status;
  } catch (const std::exception& error) {
    return {Fault::kFailed, error.what()};
  }
}

// A handle, with the function that destroys it.
template <typename Handle, auto kDestroy>
class Owned {
 public:
  // `create` is CUDA's function, which takes the handle's address first.
  template <typename Create, typename... Arguments>
  explicit Owned(Create create, Arguments... arguments) {
    Check(create(&handle_, arguments...));
  }
  ~Owned() { kDestroy(handle_); }

  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

}  // namespace xiyi::gpu

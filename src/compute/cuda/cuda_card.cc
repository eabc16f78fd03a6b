// A Card on CUDA's runtime, and the module's entry.
#include <exception>
#include <map>
#include <string>
#include <tuple>

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "compute/cuda/card.h"
#include "compute/cuda/launch.h"

namespace xiyi::gpu {
namespace {

// Inside the module a failure is thrown as a Status. StatusOf returns it at the module's boundary.

void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  throw Status(error == cudaErrorMemoryAllocation ? Fault::kOutOfMemory : Fault::kFailed,
               std::string(cudaGetErrorString(error)) + " (" + cudaGetErrorName(error) + ")");
}

void Check(cublasStatus_t error) {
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

template <typename Value>
void Set(cublasLtMatmulDesc_t description, cublasLtMatmulDescAttributes_t name, Value value) {
  Check(cublasLtMatmulDescSetAttribute(description, name, static_cast<const void*>(&value),
                                       sizeof(Value)));
}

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

// Turing, whose tensor cores are the first that a kernel can address by register.
constexpr int kOldestCapability = 75;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

// Runs `body` with the device current. A sticky error, which has ruined the CUDA context, is
// recognised because the next call returns it too.
template <typename Body>
Status On(int device, const Body& body) {
  Status status = StatusOf([&] {
    Check(cudaSetDevice(device));
    body();
  });
  if (status.fault != Fault::kFailed) return status;
  const Status again = StatusOf([] { Check(cudaDeviceSynchronize()); });
  return again.ok() ? status : Status(Fault::kLost, again.message.data());
}

class CudaChannel final : public Channel {
 public:
  CudaChannel(int device, cudaStream_t work) : device_(device), work_(work) {}

  Status Send(void* device, const void* host, size_t bytes) override {
    return On(device_, [&] {
      Check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, copies_));
      Order(copies_, work_);
    });
  }

  Status Fetch(void* host, const void* device, size_t bytes) override {
    return On(device_, [&] {
      Order(work_, copies_);
      if (bytes > 0) Check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, copies_));
    });
  }

  Status Wait() override {
    return On(device_, [&] {
      Check(cudaEventRecord(done_, copies_));
      Check(cudaEventSynchronize(done_));
    });
  }

 private:
  void Order(cudaStream_t first, cudaStream_t second) {
    Check(cudaEventRecord(reached_, first));
    Check(cudaStreamWaitEvent(second, reached_));
  }

  const int device_;
  cudaStream_t work_;
  const Stream copies_{cudaStreamCreateWithFlags, cudaStreamNonBlocking};
  const Event reached_{cudaEventCreateWithFlags, cudaEventDisableTiming};
  // Waiting sleeps, since the other threads need the cores for tokenising.
  const Event done_{cudaEventCreateWithFlags, cudaEventDisableTiming | cudaEventBlockingSync};
};

class CudaCard final : public Card {
 public:
  CudaCard(int device, std::string name) : device_(device), name_(std::move(name)) {}

  const char* name() const override { return name_.c_str(); }

  Status Allocate(Memory memory, size_t bytes, void*& address) override {
    return On(device_, [&] {
      Check(memory == Memory::kPinned ? cudaHostAlloc(&address, bytes, cudaHostAllocDefault)
                                      : cudaMalloc(&address, bytes));
    });
  }

  // A lost card's memory goes with the process.
  void Free(Memory memory, void* address) override {
    cudaSetDevice(device_);
    cudaStreamSynchronize(work_);
    memory == Memory::kPinned ? cudaFreeHost(address) : cudaFree(address);
  }

  Status OpenChannel(Channel*& channel) override {
    return On(device_, [&] { channel = new CudaChannel(device_, work_); });
  }

  Status Queue(const Operation& operation) override {
    return On(device_, [&] { Check(Launch(operation, work_)); });
  }

  Status Queue(const Multiply& product) override {
    return On(device_, [&] { products_.Queue(product, work_); });
  }

 private:
  const int device_;
  const std::string name_;
  const Stream work_{cudaStreamCreateWithFlags, cudaStreamNonBlocking};
  Products products_;
};

[[noreturn]] void Refuse(const std::string& reason) { throw Status(Fault::kFailed, reason); }

std::string CudaVersion(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

Card* Open(int device) {
  int driver = 0;
  Check(cudaDriverGetVersion(&driver));
  if (driver == 0) Refuse("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted == cudaErrorInsufficientDriver) {
    Refuse("the NVIDIA driver is for CUDA " + CudaVersion(driver) + ", and xiyi was built with " +
           CudaVersion(CUDART_VERSION));
  }
  Check(counted);
  if (device >= count) Refuse("the last GPU in sight is cuda:" + std::to_string(count - 1));

  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, device));
  if (10 * properties.major + properties.minor < kOldestCapability) {
    Refuse(std::string(properties.name) + " is too old; xiyi needs compute capability 7.5");
  }
  Check(cudaSetDevice(device));
  return new CudaCard(device, properties.name);
}

}  // namespace

}  // namespace xiyi::gpu

void XiyiOpenCard2(int index, xiyi::gpu::Card** card, xiyi::gpu::Status* status) {
  *status = xiyi::gpu::StatusOf([&] { *card = xiyi::gpu::Open(index); });
}

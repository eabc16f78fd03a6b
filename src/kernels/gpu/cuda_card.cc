// A Card on CUDA's runtime, and the module's entry.
#include <string>

#include "kernels/gpu/card.h"
#include "kernels/gpu/cuda_errors.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/products.h"

namespace xiyi::gpu {
namespace {

// Turing, whose tensor cores are the first that a kernel can address by register.
constexpr int kOldestCapability = 75;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

// Runs `body` with the device current. An error that has ruined the device's context is returned by
// every later call, which is how it is told from one that has not.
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

void XiyiOpenCard1(int index, xiyi::gpu::Card** card, xiyi::gpu::Status* status) {
  *status = xiyi::gpu::StatusOf([&] { *card = xiyi::gpu::Open(index); });
}

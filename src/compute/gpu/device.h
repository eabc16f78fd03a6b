#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "compute/cuda/card.h"
#include "xiyi/error.h"

namespace xiyi::gpu {

class OutOfMemory final : public Error {
 public:
  explicit OutOfMemory(const std::string& message) : Error(ErrorCode::kLimitExceeded, message) {}
};

// A Card whose failures are exceptions that name it.
class Device {
 public:
  Device(int index, std::unique_ptr<Card> card);

  Card& card() const { return *card_; }
  // Such as "cuda:0 (NVIDIA A10)".
  const std::string& name() const { return name_; }
  bool lost() const { return lost_; }

  // Throws OutOfMemory, or Error(kInternal).
  void Check(const Status& status);
  void Queue(const Operation& operation) { Check(card_->Queue(operation)); }
  void Queue(const Multiply& product) { Check(card_->Queue(product)); }
  std::unique_ptr<Channel> OpenChannel();

 private:
  const std::unique_ptr<Card> card_;
  const std::string name_;
  std::atomic<bool> lost_ = false;
};

// Device memory or pinned host memory. It keeps its Device alive.
class Buffer {
 public:
  Buffer(std::shared_ptr<Device> device, Memory memory, size_t bytes = 0);
  ~Buffer() { Release(); }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  template <typename T>
  T* As() const {
    return static_cast<T*>(address_);
  }
  size_t bytes() const { return bytes_; }

  // If it has to grow, its contents are lost. If it cannot, it is left empty.
  void Reserve(size_t bytes);
  void Release();

 private:
  const std::shared_ptr<Device> device_;
  const Memory memory_;
  void* address_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace xiyi::gpu

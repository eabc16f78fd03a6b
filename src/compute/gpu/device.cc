#include "compute/gpu/device.h"

#include <utility>

namespace xiyi::gpu {

Device::Device(int index, std::unique_ptr<Card> card)
    : card_(std::move(card)), name_("cuda:" + std::to_string(index) + " (" + card_->name() + ")") {}

void Device::Check(const Status& status) {
  if (status.ok()) return;
  if (status.fault == Fault::kOutOfMemory) throw OutOfMemory(name_ + " is out of memory");
  std::string message = name_ + " failed: " + status.message.data();
  if (status.fault == Fault::kLost) {
    lost_ = true;
    message += "; it cannot be used until this process is restarted";
  }
  throw Error(ErrorCode::kInternal, message);
}

std::unique_ptr<Channel> Device::OpenChannel() {
  Channel* channel = nullptr;
  Check(card_->OpenChannel(channel));
  return std::unique_ptr<Channel>(channel);
}

Buffer::Buffer(std::shared_ptr<Device> device, Memory memory, size_t bytes)
    : device_(std::move(device)), memory_(memory) {
  Reserve(bytes);
}

void Buffer::Reserve(size_t bytes) {
  if (bytes <= bytes_) return;
  Release();
  void* address = nullptr;
  const Status status = device_->card().Allocate(memory_, bytes, address);
  if (status.fault == Fault::kOutOfMemory && memory_ == Memory::kPinned) {
    throw OutOfMemory("the host is out of pinned memory for " + device_->name());
  }
  device_->Check(status);
  address_ = address;
  bytes_ = bytes;
}

void Buffer::Release() {
  if (address_ != nullptr) device_->card().Free(memory_, std::exchange(address_, nullptr));
  bytes_ = 0;
}

}  // namespace xiyi::gpu

#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "compute/cuda/operations.h"

// The whole interface of the CUDA module. The module has a C++ runtime of its own, so neither
// exceptions nor anything that owns memory cross it.
namespace xiyi::gpu {

enum class Fault {
  kNone,
  kOutOfMemory,
  kFailed,  // The card can go on.
  kLost,    // It will fail everything until the process ends.
};

struct [[nodiscard]] Status {
  Status() { message[0] = '\0'; }
  Status(Fault kind, std::string_view text) : fault(kind) {
    message[text.copy(message.data(), message.size() - 1)] = '\0';
  }

  bool ok() const { return fault == Fault::kNone; }

  Fault fault = Fault::kNone;
  std::array<char, 252> message;
};

enum class Memory { kDevice, kPinned };

// Copies that run beside a card's computing. One thread uses it at a time.
class Channel {
 public:
  virtual ~Channel() = default;

  // What is queued on the card afterwards waits for the copy.
  virtual Status Send(void* device, const void* host, size_t bytes) = 0;
  // The copy waits for what is queued on the card already.
  virtual Status Fetch(void* host, const void* device, size_t bytes) = 0;
  // Returns when all its copies are done.
  virtual Status Wait() = 0;
};

// A GPU and one queue of work on it. Any thread may call it, but only one at a time may queue.
class Card {
 public:
  virtual ~Card() = default;

  virtual const char* name() const = 0;

  virtual Status Allocate(Memory memory, size_t bytes, void*& address) = 0;
  // Waits for the queued work first.
  virtual void Free(Memory memory, void* address) = 0;
  // The caller deletes it, before the card.
  virtual Status OpenChannel(Channel*& channel) = 0;

  virtual Status Queue(const Operation& operation) = 0;
  virtual Status Queue(const Multiply& product) = 0;
};

}  // namespace xiyi::gpu

// The caller deletes the card. Change the number whenever this file or operations.h changes, so
// that another version's module is refused.
extern "C" __attribute__((visibility("default"))) void XiyiOpenCard2(int index,
                                                                     xiyi::gpu::Card** card,
                                                                     xiyi::gpu::Status* status);

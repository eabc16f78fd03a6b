#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

#include "nn/encoder.h"

namespace xiyi::scheduling {

// One sequence to encode, and what to do with its rows.
struct Pass {
  const nn::Encoder* encoder = nullptr;
  nn::Sequence sequence;
  // Runs on the worker. A job's passes are decoded in the order in which it yielded them.
  std::function<void(const nn::Sequence& sequence, nn::Output output)> decode;
};

// Yield this to go on only when all of the job's earlier passes have been decoded.
struct AwaitPasses {};

// A request's work, written as a coroutine that yields passes:
//
//   for (each window) co_yield pass;
//   co_yield AwaitPasses();
//   … use what they found, perhaps for more passes …
//
// It is resumed only when a batch has room, so a long document is tokenised as it is consumed and
// takes turns with short requests. It must await its passes before it returns, since their decoders
// refer to its variables. An exception, from it or a decoder, fails this job alone.
class [[nodiscard]] Job {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the language chooses these names.
  struct promise_type {
    Job get_return_object() { return Job(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    // Kept for Advance to throw, so that the frame can still be destroyed in the ordinary way.
    void unhandled_exception() { failure = std::current_exception(); }

    // Takes the pass's contents.
    std::suspend_always yield_value(Pass& pass) {
      next = std::move(pass);
      return {};
    }
    static std::suspend_always yield_value(AwaitPasses /*tag*/) { return {}; }

    std::optional<Pass> next;
    std::exception_ptr failure;
  };
  // NOLINTEND(readability-identifier-naming)

  Job(Job&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Job& operator=(Job&&) = delete;
  ~Job() {
    if (handle_) handle_.destroy();
  }

  bool done() const { return handle_.done(); }

  // Runs to the next pass. Returns none if the job now awaits its passes, or is done.
  std::optional<Pass> Advance() {
    handle_.resume();
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
    return std::exchange(handle_.promise().next, std::nullopt);
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Job(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace xiyi::scheduling

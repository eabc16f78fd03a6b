#pragma once

#include <concepts>
#include <coroutine>
#include <exception>
#include <memory>
#include <span>
#include <utility>

namespace xiyi::scheduling {

// What a job puts into a batch: a sequence to encode, or some rows of tensors.
class Step {
 public:
  virtual ~Step() = default;

  // Towards a batch's size.
  virtual size_t Rows() const { return 1; }
  // Towards its budget.
  virtual size_t Cost() const { return 0; }
  // Whether it can share a batch with `first`, which is of the same class.
  virtual bool Joins(const Step& first) const = 0;
};

// What computes batches. Only its worker's thread calls it.
class Runner {
 public:
  virtual ~Runner() = default;

  // If it throws, the batch is halved and run again until the steps at fault are found.
  virtual void Run(std::span<Step* const> batch) = 0;
  // Hands a step of the last Run its result, unless its job has failed. Called in their order.
  virtual void Deliver(Step& step, size_t index) = 0;
  // How many cores a Run keeps busy.
  virtual size_t threads() const { return 1; }
  // Whether every Run from now on will fail. This alone any thread may call.
  virtual bool Lost() const { return false; }
};

// Yield this to go on only when all of the job's earlier steps have been delivered.
struct AwaitSteps {};
// Yield this, with no step undelivered, to let a batch go by. Only other jobs of the same queue may
// be waited for so.
struct NotYet {};

// A request's work, written as a coroutine that yields steps:
//
//   for (each window) co_yield step;
//   co_yield AwaitSteps();
//   … use what they found, perhaps for more steps …
//
// It is resumed only when a batch has room, so a long document is tokenised as it is consumed and
// takes turns with short requests. It must await its steps before it returns, since their delivery
// refers to its variables. An exception, from it or a delivery, fails this job alone.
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

    // Takes the step's contents.
    template <std::derived_from<Step> Kind>
    std::suspend_always yield_value(Kind& step) {
      next = std::make_unique<Kind>(std::move(step));
      return {};
    }
    static std::suspend_always yield_value(AwaitSteps /*tag*/) { return {}; }
    std::suspend_always yield_value(NotYet /*tag*/) {
      held = true;
      return {};
    }

    bool held = false;
    std::unique_ptr<Step> next;
    std::exception_ptr failure;
  };
  // NOLINTEND(readability-identifier-naming)

  Job(Job&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Job& operator=(Job&&) = delete;
  ~Job() {
    if (handle_) handle_.destroy();
  }

  bool done() const { return handle_.done(); }
  // Whether it last yielded NotYet.
  bool held() const { return handle_.promise().held; }

  // Runs to the next step. Returns null if the job now awaits its steps, is held, or is done.
  std::unique_ptr<Step> Advance() {
    handle_.promise().held = false;
    handle_.resume();
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
    return std::move(handle_.promise().next);
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Job(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace xiyi::scheduling

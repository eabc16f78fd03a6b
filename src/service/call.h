#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/admission.h"
#include "xiyi/translator.h"

// What calls of every kind of job have in common.
namespace xiyi::service {

struct Caller {
  WhenFull when_full = WhenFull::kWait;
  uint64_t client = 0;  // As in CallContext.
};

// A call's texts. Copies share them.
class Texts {
 public:
  // An item without a value, where a request had something other than a string, fails alone.
  explicit Texts(std::vector<std::optional<std::string>> owned = {});
  explicit Texts(std::string owned);
  // They must outlive the call.
  static Texts Borrow(std::string_view text);
  static Texts Borrow(std::span<const std::string> texts);

  size_t size() const { return shared_->views.size(); }
  size_t bytes() const { return shared_->bytes; }
  std::optional<std::string_view> operator[](size_t index) const { return shared_->views[index]; }

 private:
  struct Shared {
    std::vector<std::optional<std::string>> owned;
    std::vector<std::optional<std::string_view>> views;
    size_t bytes = 0;
  };
  void Add(std::optional<std::string_view> text);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// How texts ended, for a server's metrics.
struct Report {
  std::string_view name;  // A named task's, or for translation "text", "file" or "chat".
  const std::optional<Error>& error;
  Clock::duration time{};
  size_t count = 1;
  std::span<const TranslationNote> notes{};
};

// What a server sets, beside a model's configuration. The callbacks are called on any thread.
struct ServiceOptions {
  std::function<void(const Report&)> observer{};
  // Told of reloads. It gets no text or task.
  std::function<void(const std::string& line)> log{};
  // Told how far examples have been read, on the thread that binds their task.
  ProgressCallback on_progress{};
  // Of one call, for each of an analyzer's workers. Fewer let other calls in sooner.
  size_t texts_at_once = 64;
  // Long texts that may be under translation at once. Parsed, they take many times their size.
  size_t document_bytes = SIZE_MAX / 4;
};

// Whether an error concerns a whole call, and not only the text that met it.
inline bool EndsCall(const Error& error) {
  return error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kDeadlineExceeded;
}

template <typename PublicOptions>
CallContext ContextOf(const PublicOptions& options, const Caller& caller) {
  return {options.deadline, options.cancelled, options.priority, caller.client};
}

inline Error NotAString() { return {ErrorCode::kInvalidArgument, "the text is not a string"}; }

// The message of a call that finds `places` in use.
std::string QueueIsFull(size_t places);

// A callback, and the future that gets what it is called with.
template <typename Value>
std::pair<std::function<void(Value)>, std::future<Value>> Promise() {
  const auto promise = std::make_shared<std::promise<Value>>();
  return {[promise](Value value) { promise->set_value(std::move(value)); }, promise->get_future()};
}

}  // namespace xiyi::service

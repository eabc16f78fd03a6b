#pragma once

#include <future>
#include <memory>

namespace xiyi {

// Owns an object and lends it out as shared pointers. Its destructor waits for the last of them,
// so the object is destroyed on the owner's thread and never on one of its own workers.
template <typename Object>
class Lender {
 public:
  explicit Lender(std::unique_ptr<Object> object) : object_(std::move(object)) {
    const auto promise = std::make_shared<std::promise<void>>();
    returned_ = promise->get_future();
    loan_ = {object_.get(), [promise](Object* /*object*/) { promise->set_value(); }};
  }
  ~Lender() {
    loan_.reset();
    returned_.wait();
  }

  const std::shared_ptr<Object>& Lend() const { return loan_; }

 private:
  std::unique_ptr<Object> object_;
  std::future<void> returned_;
  std::shared_ptr<Object> loan_;
};

}  // namespace xiyi

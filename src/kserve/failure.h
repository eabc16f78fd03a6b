#pragma once

#include <string>

#include "base/error.h"

namespace xiyi::kserve {

// Why a request is not answered. Both protocols take their codes from its HTTP status.
class Failure : public Error {
 public:
  Failure(int status, const std::string& message)
      : Error(ErrorCode::kInvalidArgument, message), status_(status) {}
  explicit Failure(const Error& error);

  int status() const { return status_; }

 private:
  int status_;
};

template <typename... Args>
[[noreturn]] void Refuse(int status, std::format_string<Args...> format, Args&&... args) {
  throw Failure(status, Formatted(format, std::forward<Args>(args)...));
}

// Call it in a catch block.
Failure CurrentFailure();

}  // namespace xiyi::kserve

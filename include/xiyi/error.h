#pragma once

#include <stdexcept>
#include <string>

#include "xiyi/export.h"

namespace xiyi {

enum class ErrorCode {
  kInvalidArgument,   // A task, schema, option or configuration that cannot be used.
  kLimitExceeded,     // The input is past a stated limit; the message names the setting.
  kModel,             // Model or adapter files are missing, damaged or do not belong together.
  kNetwork,           // A download failed.
  kIo,                // A file could not be read or written.
  kOverloaded,        // The queue is full; try again later.
  kDeadlineExceeded,  // The request's deadline passed before it finished.
  kCancelled,         // The request was cancelled, or its analyzer destroyed.
  kInternal,
  kIncomplete,   // Part of a translation is missing, or is not in the target language.
  kNotFound,     // There is no such named task, or on a server no such model.
  kUnsupported,  // Another server offers this, and xiyi does not.
  kUnavailable,  // A server is stopping, or holds all that it can.
  kForbidden,    // A server's key or settings do not allow it.
};

// What the library throws. what() names the cause, in words fit to show to a user.
class XIYI_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace xiyi

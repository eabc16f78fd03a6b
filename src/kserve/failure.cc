#include "kserve/failure.h"

namespace xiyi::kserve {
namespace {

int StatusOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kModel:
      return 400;
    case ErrorCode::kLimitExceeded:
      return 413;
    case ErrorCode::kOverloaded:
      return 429;
    case ErrorCode::kCancelled:
      return 499;
    case ErrorCode::kNetwork:
      return 502;
    case ErrorCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

Failure::Failure(const Error& error) : Error(error), status_(StatusOf(error.code())) {}

Failure CurrentFailure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (...) {
    return Failure(CurrentError());
  }
}

}  // namespace xiyi::kserve

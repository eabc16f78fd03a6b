#include "scheduling/request.h"

namespace xiyi::scheduling {

void Finish(Request request, std::optional<Error> error) {
  {
    const Job ended = std::move(request.job);
  }
  try {
    request.done(std::move(error));
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell.
  }
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kLimitExceeded, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an unknown exception"};
  }
}

}  // namespace xiyi::scheduling

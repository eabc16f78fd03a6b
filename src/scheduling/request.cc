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

}  // namespace xiyi::scheduling

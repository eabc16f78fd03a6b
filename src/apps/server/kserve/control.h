#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "service/repository/repository.h"

// KServe's and Triton's calls other than inference, for both protocols. Failures are thrown.
namespace xiyi::kserve {

enum class Control {
  kServerLive,
  kServerReady,
  kServerMetadata,
  kModelReady,
  kModelMetadata,
  kModelConfig,
  kModelStatistics,
  kRepositoryIndex,
  kRepositoryModelLoad,
  kRepositoryModelUnload,
};

// By its gRPC method, such as "ModelReady".
std::optional<Control> ControlNamed(std::string_view method);

// These may take long.
inline bool ChangesRepository(Control call) { return call >= Control::kRepositoryModelLoad; }

// From a request's message to its response's. `stopping` makes nothing ready.
std::string AnswerGrpc(Control call, std::string_view request, Repository& repository,
                       bool stopping);

// From the path's model and version, and the body, to the response's body.
std::string AnswerHttp(Control call, const std::string& model, const std::string& version,
                       std::string_view body, Repository& repository, bool stopping);

}  // namespace xiyi::kserve

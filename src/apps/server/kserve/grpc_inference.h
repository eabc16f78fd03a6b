#pragma once

#include <string>
#include <string_view>

#include "service/repository/servable.h"

// Inference in gRPC's messages.
namespace xiyi::kserve {

// What a response needs to know of its request.
struct GrpcForm {
  bool streamed = false;
  std::string model{};
  std::string version{};  // As asked, until the caller knows which one answers.
  std::string id{};
};

// Fills `form` first, so that a failure can be answered under the request's id.
InferRequest ReadGrpcInference(std::string_view message, GrpcForm& form);

std::string WriteGrpcOutputs(const GrpcForm& form, const std::vector<Tensor>& outputs);
// A stream goes on after a request that fails.
std::string WriteStreamedFailure(const GrpcForm& form, const Error& error);

}  // namespace xiyi::kserve

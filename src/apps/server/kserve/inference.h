#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "service/repository/servable.h"

// Inference in HTTP's bodies, which are JSON that binary tensors may follow, and gRPC's messages.
namespace xiyi::kserve {

// What a response needs to know of its request.
struct HttpForm {
  std::string model;
  int64_t version = 0;
  std::optional<std::string> id{};
  std::vector<bool> binary{};  // For each output that was listed.
  bool all_binary = false;     // For any other.
};

struct HttpInference {
  InferRequest request;
  HttpForm form;
};

// `json_size` is the Inference-Header-Content-Length. Inputs may point into `body`, and share it.
HttpInference ReadHttpInference(const std::shared_ptr<std::string>& body,
                                std::optional<std::string_view> json_size, const Servable& model);

struct HttpOutputs {
  std::string body;
  std::optional<size_t> json_size;  // If binary tensors follow.
};

HttpOutputs WriteHttpOutputs(const HttpForm& form, std::span<const Tensor> outputs);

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

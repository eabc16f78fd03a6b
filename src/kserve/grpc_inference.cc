#include "kserve/grpc_inference.h"

#include "kserve/grpc_limits.h"
#include "kserve/infer.pb.h"
#include "kserve/raw_tensor.h"
#include "onnx/tensors.h"
#include "text/unicode.h"

namespace xiyi::kserve {
namespace {

using inference::InferParameter;
using Contents = inference::InferTensor::Contents;

Parameters ReadParameters(const google::protobuf::Map<std::string, InferParameter>& map) {
  Parameters parameters;
  for (const auto& [key, value] : map) {
    if (value.has_bool_param()) parameters.Set(key, value.bool_param());
    if (value.has_int64_param()) parameters.Set(key, value.int64_param());
    if (value.has_string_param()) parameters.Set(key, value.string_param());
    if (value.has_double_param()) parameters.Set(key, value.double_param());
    if (value.has_uint64_param()) {
      parameters.Set(key,
                     static_cast<int64_t>(std::min<uint64_t>(value.uint64_param(), INT64_MAX)));
    }
  }
  return parameters;
}

template <typename T>
const auto& ListOf(const Contents& contents) {
  if constexpr (std::is_same_v<T, bool>) {
    return contents.bools();
  } else if constexpr (std::is_same_v<T, float>) {
    return contents.floats();
  } else if constexpr (std::is_same_v<T, double>) {
    return contents.doubles();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return contents.int64s();
  } else if constexpr (std::is_same_v<T, uint64_t>) {
    return contents.uint64s();
  } else if constexpr (std::is_signed_v<T>) {
    return contents.ints();
  } else {
    return contents.uints();
  }
}

// The model checks their number against the shape.
void ReadContents(const Contents& contents, const std::shared_ptr<const void>& owner,
                  Tensor& tensor) {
  if (tensor.type == DataType::kString) {
    return tensor.strings.assign(contents.strings().begin(), contents.strings().end());
  }
  WithNumberType(tensor, "sent as typed contents; use raw_input_contents", [&]<typename T>(T) {
    const auto& list = ListOf<T>(contents);
    if constexpr (sizeof(T) == sizeof list[0]) {
      tensor.data = list.data();
      tensor.bytes = list.size() * sizeof(T);
      tensor.owner = owner;
    } else {
      if (!std::ranges::all_of(list, [](auto value) { return std::in_range<T>(value); })) {
        Refuse(400, "a value of input '{}' is not a valid {}", tensor.name,
               DataTypeName(tensor.type));
      }
      tensor = Tensor::Own(tensor.name, std::vector<T>(list.begin(), list.end()), tensor.shape);
    }
  });
}

void Identify(const GrpcForm& form, inference::ModelInferResponse& response) {
  response.set_model_name(form.model);
  response.set_model_version(form.version);
  response.set_id(form.id);
  // Each request has one response.
  if (form.streamed) (*response.mutable_parameters())["triton_final_response"].set_bool_param(true);
}

}  // namespace

InferRequest ReadGrpcInference(std::string_view message, GrpcForm& form) {
  CheckGrpcLimits(message);
  const auto parsed = std::make_shared<inference::ModelInferRequest>();
  if (!parsed->ParseFromString(message)) Refuse(400, "the request's message cannot be parsed");
  form.model = parsed->model_name();
  form.version = parsed->model_version();
  form.id = parsed->id();

  InferRequest request;
  request.parameters = ReadParameters(parsed->parameters());
  const auto& raw = parsed->raw_input_contents();
  size_t strings = 0;
  for (const inference::InferTensor& input : parsed->inputs()) {
    ReadParameters(input.parameters());
    Tensor tensor =
        Announce(input.name(), input.datatype(), {input.shape().begin(), input.shape().end()});
    CountStrings(tensor, strings);
    if (raw.empty()) {
      ReadContents(input.contents(), parsed, tensor);
    } else if (raw.size() == parsed->inputs_size() && !input.has_contents()) {
      ReadRaw(raw[static_cast<int>(request.inputs.size())], parsed, tensor);
    } else {
      Refuse(400, "raw_input_contents must have one entry for each input, and none have contents");
    }
    request.inputs.push_back(std::move(tensor));
  }
  for (const auto& output : parsed->outputs()) {
    request.outputs.push_back(
        {output.name(), ReadParameters(output.parameters()).Count("classification").value_or(0)});
  }
  return request;
}

std::string WriteGrpcOutputs(const GrpcForm& form, const std::vector<Tensor>& outputs) {
  inference::ModelStreamInferResponse streamed;
  inference::ModelInferResponse& response = *streamed.mutable_infer_response();
  Identify(form, response);
  for (const Tensor& output : outputs) {
    inference::InferTensor& tensor = *response.add_outputs();
    tensor.set_name(output.name);
    tensor.set_datatype(DataTypeName(output.type));
    tensor.mutable_shape()->Add(output.shape.begin(), output.shape.end());
    AppendRaw(output, *response.add_raw_output_contents());
  }
  if (streamed.ByteSizeLong() > INT_MAX) Refuse(413, "the outputs are more than gRPC's 2 GiB");
  return form.streamed ? streamed.SerializeAsString() : response.SerializeAsString();
}

std::string WriteStreamedFailure(const GrpcForm& form, const Failure& failure) {
  inference::ModelStreamInferResponse response;
  response.set_error_message(text::ToValidUtf8(failure.what()));
  Identify(form, *response.mutable_infer_response());
  return response.SerializeAsString();
}

}  // namespace xiyi::kserve

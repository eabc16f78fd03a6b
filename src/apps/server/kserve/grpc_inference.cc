#include <algorithm>

#include "apps/server/kserve/infer.pb.h"
#include "apps/server/kserve/inference.h"
#include "base/text/unicode.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

using inference::InferParameter;
using Contents = inference::InferTensor::Contents;

// Counts what a ModelInferRequest holds before it is parsed, since parsing makes an object of a
// hundred bytes from a field of two. Throws if that is beyond a limit or a tensor's own shape.
class FieldCounter {
 public:
  void CountRequest(std::string_view message) {
    using Request = inference::ModelInferRequest;
    size_t tensors = 0;
    wire::ForEachField(message, [&](const wire::Field& field) {
      const bool input = field.HasBytes(Request::kInputsFieldNumber);
      const bool output = field.HasBytes(Request::kOutputsFieldNumber);
      if ((input || output) && ++tensors > kMostTensors) {
        Invalid("more than {} tensors", kMostTensors);
      }
      CountField(field, Request::kParametersFieldNumber);
      if (input) CountInput(field.bytes);
      if (!output) return;
      wire::ForEachField(field.bytes, [&](const wire::Field& part) {
        CountField(part, Request::Output::kParametersFieldNumber);
      });
    });
  }

 private:
  using Input = inference::InferTensor;

  void CountOne() {
    constexpr size_t kMostFields = 20 * kMostTensors;
    if (++fields_ > kMostFields) Invalid("more than {} fields beside the values", kMostFields);
  }

  // Of a message that has its map of parameters under this number.
  void CountField(const wire::Field& field, int parameters) {
    constexpr int kMapValue = 2;
    CountOne();
    if (!field.HasBytes(parameters)) return;
    wire::ForEachField(field.bytes, [&](const wire::Field& part) {
      CountOne();
      if (!part.HasBytes(kMapValue)) return;
      wire::ForEachField(part.bytes, [&](const wire::Field&) { CountOne(); });
    });
  }

  // The values that a field of typed contents holds.
  size_t CountValues(const wire::Field& field) {
    if (field.HasBytes(Input::Contents::kStringsFieldNumber)) {
      CountStrings(1, strings_);
      return 1;
    }
    const bool packed = field.type == wire::Type::kBytes;
    if (field.number == Input::Contents::kFloatsFieldNumber) {
      if (packed || field.type == wire::Type::kFixed32) return field.bytes.size() / sizeof(float);
    } else if (field.number == Input::Contents::kDoublesFieldNumber) {
      if (packed || field.type == wire::Type::kFixed64) return field.bytes.size() / sizeof(double);
    } else if (field.number < Input::Contents::kFloatsFieldNumber) {
      if (field.type == wire::Type::kVarint) return 1;
      if (packed)
        return std::ranges::count_if(field.bytes, [](uint8_t byte) { return byte < 0x80; });
    }
    CountOne();
    return 0;
  }

  void CountInput(std::string_view input) {
    const std::string_view name = wire::Find(input, Input::kNameFieldNumber);
    Shape shape;
    wire::ForEachInteger(input, Input::kShapeFieldNumber, [&](uint64_t size) {
      if (shape.size() <= kMaxRank) shape.push_back(static_cast<int64_t>(size));
    });
    const size_t needed = ElementCount(shape, name);
    size_t values = 0;
    wire::ForEachField(input, [&](const wire::Field& field) {
      CountField(field, Input::kParametersFieldNumber);
      if (!field.HasBytes(Input::kContentsFieldNumber)) return;
      wire::ForEachField(field.bytes,
                         [&](const wire::Field& list) { values += CountValues(list); });
    });
    if (values == 0 || values == needed) return;
    Invalid("input '{}' has {} values, but its shape {} needs {}", name, values, ShapeText(shape),
            needed);
  }

  size_t fields_ = 0;
  size_t strings_ = 0;
};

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
        Invalid("a value of input '{}' is not a valid {}", tensor.name, DataTypeName(tensor.type));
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
  // A shorter one cannot exceed a limit, since a field takes two bytes.
  if (message.size() > 2 * kMostTensors) FieldCounter().CountRequest(message);
  const auto parsed = std::make_shared<inference::ModelInferRequest>();
  if (!parsed->ParseFromString(message)) Invalid("the request's message cannot be parsed");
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
      Invalid("raw_input_contents must have one entry for each input, and none have contents");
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
  if (streamed.ByteSizeLong() > INT_MAX)
    Fail(ErrorCode::kLimitExceeded, "the outputs are more than gRPC's 2 GiB");
  return form.streamed ? streamed.SerializeAsString() : response.SerializeAsString();
}

std::string WriteStreamedFailure(const GrpcForm& form, const Error& error) {
  inference::ModelStreamInferResponse response;
  response.set_error_message(text::ToValidUtf8(error.what()));
  Identify(form, *response.mutable_infer_response());
  return response.SerializeAsString();
}

}  // namespace xiyi::kserve

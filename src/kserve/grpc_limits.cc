#include "kserve/grpc_limits.h"

#include <algorithm>

#include "kserve/infer.pb.h"
#include "kserve/raw_tensor.h"
#include "kserve/servable.h"
#include "onnx/tensors.h"
#include "onnx/wire.h"

namespace xiyi::kserve {
namespace {

namespace wire = onnx::wire;

class FieldCounter {
 public:
  void CountRequest(std::string_view message) {
    using Request = inference::ModelInferRequest;
    size_t tensors = 0;
    wire::ForEachField(message, [&](const wire::Field& field) {
      const bool input = field.HasBytes(Request::kInputsFieldNumber);
      const bool output = field.HasBytes(Request::kOutputsFieldNumber);
      if ((input || output) && ++tensors > kMostTensors) {
        Refuse(400, "more than {} tensors", kMostTensors);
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
    if (++fields_ > kMostFields) Refuse(400, "more than {} fields beside the values", kMostFields);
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
    onnx::Shape shape;
    wire::ForEachInteger(input, Input::kShapeFieldNumber, [&](uint64_t size) {
      if (shape.size() <= onnx::kMaxRank) shape.push_back(static_cast<int64_t>(size));
    });
    const size_t needed = onnx::ElementCount(shape, name);
    size_t values = 0;
    wire::ForEachField(input, [&](const wire::Field& field) {
      CountField(field, Input::kParametersFieldNumber);
      if (!field.HasBytes(Input::kContentsFieldNumber)) return;
      wire::ForEachField(field.bytes,
                         [&](const wire::Field& list) { values += CountValues(list); });
    });
    if (values == 0 || values == needed) return;
    Refuse(400, "input '{}' has {} values, but its shape {} needs {}", name, values,
           onnx::ShapeText(shape), needed);
  }

  size_t fields_ = 0;
  size_t strings_ = 0;
};

}  // namespace

void CheckGrpcLimits(std::string_view message) {
  // A shorter one can pass no limit, as a field takes two bytes.
  if (message.size() > 2 * kMostTensors) FieldCounter().CountRequest(message);
}

}  // namespace xiyi::kserve

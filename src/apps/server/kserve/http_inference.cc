#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/server/kserve/inference.h"
#include "apps/server/kserve/json_reader.h"
#include "base/json_string.h"
#include "base/text/unicode.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

using json::Expect;
using json::Object;
using json::Value;

constexpr std::string_view kAsJson = "sent as JSON; use binary data";

template <typename T>
bool ParseWhole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

// From the token itself, since JSON's own grammar has no NaN or Infinity.
template <typename T>
bool ParseElement(std::string_view token, T& element) {
  while (!token.empty() && token.back() <= ' ') token.remove_suffix(1);
  if constexpr (std::is_same_v<T, bool>) {
    element = token == "true";
    return element || token == "false";
  } else if constexpr (std::is_same_v<T, float>) {
    double wide = 0;
    if (!ParseWhole(token, wide)) return false;
    element = static_cast<float>(wide);
    return std::isinf(element) == std::isinf(wide);
  } else {
    return ParseWhole(token, element);
  }
}

template <typename Visit>
void ForEachElement(Value list, const Tensor& tensor, size_t depth, const Visit& visit) {
  if (depth > kMaxRank) Invalid("the data of '{}' is nested too deeply", tensor.name);
  for (Value element : Expect(list.get_array(), "data", "an array")) {
    if (const std::string_view token = element.raw_json_token(); token.starts_with('[')) {
      ForEachElement(element, tensor, depth + 1, visit);
    } else {
      visit(element, token);
    }
  }
}

// `room` is the bytes of JSON that are not yet known to hold other values.
void ReadData(Value data, size_t& room, Tensor& tensor) {
  const size_t count = ElementCount(tensor.shape, tensor.name);
  if (count > room / 2) {
    Invalid("input '{}' has fewer values than its shape {} needs", tensor.name,
            ShapeText(tensor.shape));
  }
  room -= 2 * count;
  size_t found = 0;
  if (tensor.type == DataType::kString) {
    tensor.strings.reserve(count);
    ForEachElement(data, tensor, 1, [&](Value element, std::string_view) {
      if (found++ < count) tensor.strings.emplace_back(json::String(element, "each of BYTES data"));
    });
  } else {
    tensor = Blank(std::move(tensor.name), tensor.type, std::move(tensor.shape));
    // Through a pointer, so that the walk is compiled once and not for each type.
    bool (*parse)(std::string_view token, void* values, size_t index) = nullptr;
    WithNumberType(tensor, kAsJson, [&]<typename T>(T) {
      parse = [](std::string_view token, void* values, size_t index) {
        return ParseElement(token, static_cast<T*>(values)[index]);
      };
    });
    ForEachElement(data, tensor, 1, [&](Value, std::string_view token) {
      if (found < count && !parse(token, Writable(tensor), found)) {
        Invalid("value {} of input '{}' is not a valid {}", found, tensor.name,
                DataTypeName(tensor.type));
      }
      ++found;
    });
  }
  if (found == count) return;
  Invalid("input '{}' has {} values, but its shape {} needs {}", tensor.name, found,
          ShapeText(tensor.shape), count);
}

Parameters ReadParameters(Value object) {
  Parameters parameters;
  const Object members = Expect(object.get_object(), "parameters", "an object");
  json::ForEachMember(members, [&](std::string_view key, Value value) {
    const json::Type type = value.type();
    if (type == json::Type::string) {
      return parameters.Set(key, std::string(json::String(value, key)));
    }
    if (type == json::Type::boolean) return parameters.Set(key, value.get_bool().value());
    const std::string_view token = value.raw_json_token();
    if (int64_t whole = 0; ParseElement(token, whole)) return parameters.Set(key, whole);
    if (double number = 0; ParseElement(token, number)) return parameters.Set(key, number);
    Invalid("the parameter '{}' must be a string, a number, true or false", key);
  });
  return parameters;
}

class Reader {
 public:
  Reader(const std::shared_ptr<std::string>& body, size_t json_size, HttpInference& read)
      : body_(body), json_size_(json_size), room_(json_size), next_byte_(json_size), read_(read) {}

  void Read() {
    json::ReadObject(*body_, json_size_, "the request", [this](Object object) {
      json::ForEachMember(object,
                          [this](std::string_view key, Value value) { ReadMember(key, value); });
    });
    if (next_byte_ < body_->size()) {
      Invalid("{} bytes of the body belong to no input", body_->size() - next_byte_);
    }
    HttpForm& form = read_.form;
    form.all_binary = read_.request.parameters.Flag("binary_data_output").value_or(false);
    for (const std::optional<bool> binary : binary_) {
      form.binary.push_back(binary.value_or(form.all_binary));
    }
  }

 private:
  void ReadMember(std::string_view key, Value value) {
    if (key == "id") read_.form.id = json::String(value, key);
    if (key == "parameters") read_.request.parameters = ReadParameters(value);
    if (key != "inputs" && key != "outputs") return;
    for (Value item : Expect(value.get_array(), key, "an array")) {
      if (++tensors_ > kMostTensors) Invalid("more than {} tensors", kMostTensors);
      const Object object = Expect(item.get_object(), key, "an array of objects");
      key == "inputs" ? ReadInput(object) : ReadOutput(object);
    }
  }

  void ReadInput(Object object) {
    std::optional<std::string_view> name;
    std::optional<std::string_view> datatype;
    std::optional<Shape> shape;
    std::optional<size_t> binary_size;
    std::optional<Tensor> tensor;
    // Kept as text if it comes before what says how to read it.
    std::optional<std::string_view> early_data;
    json::ForEachMember(object, [&](std::string_view key, Value value) {
      if (key == "name") name = json::String(value, "an input's name");
      if (key == "datatype") datatype = json::String(value, key);
      if (key == "parameters") binary_size = ReadParameters(value).Count("binary_data_size");
      if (key == "shape") shape = ReadShape(value);
      if (key != "data") return;
      if (name && datatype && shape) {
        ReadData(value, room_, tensor.emplace(Admit(*name, *datatype, *shape)));
      } else {
        early_data = value.raw_json().value();
      }
    });
    if (!name || !datatype || !shape) Invalid("an input needs a name, a datatype and a shape");
    if ((tensor || early_data) == binary_size.has_value()) {
      Invalid("input '{}' needs either data or a binary_data_size", *name);
    }
    if (!tensor) {
      tensor = Admit(*name, *datatype, *shape);
      early_data ? ReadEarlyData(*early_data, *tensor) : ReadBinary(*binary_size, *tensor);
    }
    read_.request.inputs.push_back(std::move(*tensor));
  }

  Tensor Admit(std::string_view name, std::string_view datatype, const Shape& shape) {
    Tensor tensor = Announce(std::string(name), datatype, shape);
    CountStrings(tensor, strings_);
    return tensor;
  }

  static Shape ReadShape(Value list) {
    Shape shape;
    for (Value size : Expect(list.get_array(), "shape", "an array")) {
      if (shape.size() > kMaxRank) break;
      shape.push_back(Expect(size.get_int64(), "shape", "an array of whole numbers"));
    }
    return shape;
  }

  // It lies inside the body, so the padding that the parser needs is there.
  void ReadEarlyData(std::string_view text, Tensor& tensor) {
    if (!text.starts_with('[')) Invalid("data must be an array");
    simdjson::ondemand::document data =
        second_parser_.iterate(text, text.size() + simdjson::SIMDJSON_PADDING);
    ReadData(data.get_value(), room_, tensor);
  }

  void ReadBinary(size_t size, Tensor& tensor) {
    if (size > body_->size() - next_byte_) {
      Invalid("input '{}' has a binary_data_size of {}, but only {} bytes are left", tensor.name,
              size, body_->size() - next_byte_);
    }
    ReadRaw(std::string_view(*body_).substr(next_byte_, size), body_, tensor);
    next_byte_ += size;
  }

  void ReadOutput(Object object) {
    RequestedOutput& output = read_.request.outputs.emplace_back();
    std::optional<bool>& binary = binary_.emplace_back();
    json::ForEachMember(object, [&](std::string_view key, Value value) {
      if (key == "name") output.name = json::String(value, "an output's name");
      if (key != "parameters") return;
      const Parameters parameters = ReadParameters(value);
      binary = parameters.Flag("binary_data");
      output.classes = parameters.Count("classification").value_or(0);
    });
  }

  const std::shared_ptr<std::string>& body_;
  const size_t json_size_;
  size_t room_;
  size_t next_byte_;
  size_t tensors_ = 0;
  size_t strings_ = 0;
  std::vector<std::optional<bool>> binary_;
  simdjson::ondemand::parser second_parser_;
  HttpInference& read_;
};

// The body is one row of the model's only input.
Tensor ReadBareInput(const std::shared_ptr<std::string>& body, const Servable& model) {
  if (model.inputs().size() != 1) Invalid("a raw request needs a model with one input");
  const TensorSpec& spec = model.inputs()[0];
  Tensor tensor{spec.name, spec.type, spec.shape};
  if (model.batches()) tensor.shape[0] = 1;
  if (std::ranges::count(tensor.shape, -1) > 1) {
    Invalid("a raw request needs an input with at most one variable dimension");
  }
  const auto variable = std::ranges::find(tensor.shape, -1);
  if (variable != tensor.shape.end()) *variable = 1;
  if (spec.type == DataType::kString) {
    tensor.strings = {*body};
    return tensor;
  }
  if (variable != tensor.shape.end()) {
    const size_t unit = ElementCount(tensor.shape, spec.name) * ElementSize(spec.type);
    *variable = static_cast<int64_t>(body->size() / unit);
  }
  ReadRaw(*body, body, tensor);
  return tensor;
}

template <typename T>
void AppendElement(T value, std::string& out) {
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    out += value > 0 ? "Infinity" : "-Infinity";
  } else {
    std::array<char, 32> digits;
    out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }
}

void AppendData(const Tensor& tensor, std::string& out) {
  for (const std::string& string : tensor.strings) {
    if (!text::IsValidUtf8(string)) {
      Invalid("'{}' holds bytes that are not UTF-8, which cannot be {}", tensor.name, kAsJson);
    }
    out += JsonString(string) + ",";
  }
  if (tensor.type != DataType::kString) {
    WithNumberType(tensor, kAsJson, [&]<typename T>(T) {
      for (const T value : std::span(tensor.Values<T>(), tensor.bytes / sizeof(T))) {
        AppendElement(value, out);
        out += ',';
      }
    });
  }
  if (out.back() == ',') out.pop_back();
}

}  // namespace

HttpInference ReadHttpInference(const std::shared_ptr<std::string>& body,
                                std::optional<std::string_view> json_size, const Servable& model) {
  HttpInference read{{}, {model.name(), model.version()}};
  size_t size = body->size();
  if (json_size && (!ParseWhole(*json_size, size) || size > body->size())) {
    Invalid("Inference-Header-Content-Length must be from 0 to the body's {} bytes", body->size());
  }
  if (json_size && size == 0) {
    read.request.inputs.push_back(ReadBareInput(body, model));
    read.form.all_binary = true;
  } else {
    Reader(body, size, read).Read();
  }
  return read;
}

HttpOutputs WriteHttpOutputs(const HttpForm& form, std::span<const Tensor> outputs) {
  HttpOutputs written{Formatted(R"({{{}"model_name":{},"model_version":"{}","outputs":[)",
                                form.id ? R"("id":)" + JsonString(*form.id) + "," : "",
                                JsonString(form.model), form.version),
                      std::nullopt};
  std::string& body = written.body;
  std::vector<const Tensor*> binary;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = outputs[i];
    body += Formatted(R"({}{{"name":{},"datatype":"{}","shape":{},)", i > 0 ? "," : "",
                      JsonString(output.name), DataTypeName(output.type), ShapeText(output.shape));
    if (i < form.binary.size() ? form.binary[i] : form.all_binary) {
      body += Formatted(R"("parameters":{{"binary_data_size":{}}}}})", RawSize({&output, 1}));
      binary.push_back(&output);
    } else {
      body += R"("data":[)";
      AppendData(output, body);
      body += "]}";
    }
  }
  body += "]}";
  if (!binary.empty()) written.json_size = body.size();
  for (const Tensor* output : binary) AppendRaw(*output, body);
  return written;
}

}  // namespace xiyi::kserve

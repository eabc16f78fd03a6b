#include <cmath>

#include "apps/server/kserve/inference.h"
#include "base/text/unicode.h"
#include "runtime/onnx/tensors.h"
#include "runtime/onnx/wire.h"
#include "service/repository/config_file.h"
#include "service/repository/tensors.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::kserve {
namespace {

using testing::FailsWith;
using testing::Random;

constexpr std::string_view kConfig = R"(name: "风控" max_batch_size: 8  # A comment.
  input [{ name: "x" data_type: TYPE_FP32 dims: [2, -1] reshape { shape: [-1, 2] } }]
  dynamic_batching { preferred_batch_size: [2, 4] default_queue_policy { max_queue_size: 3 } }
  parameters { key: 'padding_mask' value: { string_value: "m" } })";

class Unused final : public Servable {
 public:
  Unused() : Servable(ParseConfigText(kConfig), 1, nullptr) {}
  void Flush() override {}
  void Start(InferRequest /*request*/, const Done& /*done*/) override {}
};

std::vector<Tensor> Read(std::string body, std::optional<size_t> json_size = {}) {
  static const Unused model;
  const std::string size = std::to_string(json_size.value_or(body.size()));
  return ReadHttpInference(std::make_shared<std::string>(std::move(body)), size, model)
      .request.inputs;
}

std::string Raw(const Tensor& tensor) {
  std::string bytes;
  AppendRaw(tensor, bytes);
  return bytes;
}

Tensor RandomTensor(Random& random) {
  Tensor tensor =
      onnx::Blank(text::ToValidUtf8(random.Text(3)), static_cast<DataType>(1 + random.Below(14)),
                  onnx::Shape(random.Below(3), static_cast<int64_t>(random.Below(4))));
  for (std::string& string : tensor.strings) string = text::ToValidUtf8(random.Text(4));
  auto* bytes = static_cast<uint8_t*>(onnx::Writable(tensor));
  // Bit 6 is in every float's exponent, so there is no NaN, whose payload JSON would lose.
  const size_t mask = tensor.type == DataType::kBool ? 1 : 0xBF;
  for (size_t i = 0; i < tensor.bytes; ++i) bytes[i] = random.Below(256) & mask;
  return tensor;
}

// A response, made into a request with the same tensors.
HttpOutputs AsRequest(const std::vector<Tensor>& tensors, Random& random) {
  HttpForm form{"m"};
  for (const Tensor& tensor : tensors) {
    const bool half = tensor.type == DataType::kFp16 || tensor.type == DataType::kBf16;
    form.binary.push_back(half || random.Below(2) == 0);
  }
  HttpOutputs written = WriteHttpOutputs(form, tensors);
  written.body.replace(written.body.find(R"("outputs")"), 9, R"( "inputs")");
  return written;
}

TEST(HttpInference, TensorsComeBackToTheBitAndDamageIsOnlyEverRefused) {
  Random random(1);
  size_t refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const std::vector<Tensor> tensors = {RandomTensor(random), RandomTensor(random)};
    const auto [body, json_size] = AsRequest(tensors, random);
    const std::vector<Tensor> read = Read(body, json_size);
    ASSERT_EQ(read.size(), tensors.size());
    for (size_t i = 0; i < read.size(); ++i) {
      EXPECT_EQ(std::tuple(read[i].name, read[i].type, read[i].shape, Raw(read[i])),
                std::tuple(tensors[i].name, tensors[i].type, tensors[i].shape, Raw(tensors[i])));
    }
    try {
      for (const Tensor& tensor : Read(random.Damage(body, body.size()), json_size)) {
        const TensorSpec anything{tensor.name, tensor.type, {}, true};
        EXPECT_NO_THROW(onnx::CheckInputs({&anything, 1}, {&tensor, 1}));
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(HttpInference, ReadsNestedDataNonFiniteValuesAndFieldsInAnyOrder) {
  const Tensor tensor = Read(
                            "\uFEFF"
                            R"({"inputs":[{"data":[[NaN ,-Infinity],[1e-60,2]],
      "datatype":"FP32","shape":[2,2],"name":"x"}]})")
                            .at(0);
  EXPECT_THAT(std::span(tensor.Values<float>(), 4),
              ::testing::ElementsAre(::testing::IsNan(), -INFINITY, 0, 2));
}

TEST(HttpInference, NamesWhatIsWrongWithData) {
  const auto expect = [](const std::string& input, const std::string& cause) {
    EXPECT_THAT([&] { Read(R"({"inputs":[{"name":"x",)" + input + "}]}"); },
                FailsWith(ErrorCode::kInvalidArgument, cause));
  };
  expect(R"("datatype":"INT8","shape":[1],"data":[128])", "not a valid INT8");
  expect(R"("datatype":"FP32","shape":[1],"data":[1e60])", "not a valid FP32");
  expect(R"("datatype":"FP32","shape":[1],"data":["1"])", "not a valid FP32");
  expect(R"("datatype":"FP32","shape":[1],"data":[1,2])", "has 2 values");
  expect(R"("datatype":"FP32","shape":[100000000000],"data":[1])", "fewer values");
  expect(R"("datatype":"FP32","shape":[-1],"data":[1])", "cannot have the shape");
  expect(R"("datatype":"FP16","shape":[1],"data":[1])", "binary");
  expect(R"("datatype":"FP32","shape":[1],"data":)" + std::string(200, '[') + std::string(200, ']'),
         "nested");
  expect(R"("datatype":"FP32","shape":[1])", "either data or");
}

std::string Repeated(const std::string& part, size_t count) {
  std::string whole;
  for (size_t i = 0; i < count; ++i) whole += part;
  return whole;
}

TEST(HttpInference, CountsElementsBeforeItReadsThem) {
  const auto input = [](size_t count, const std::string& values) {
    return Formatted(R"({{"name":"x","datatype":"BYTES","shape":[{}],{}}})", count, values);
  };
  const auto binary = [&](size_t count) {
    return input(count, Formatted(R"("parameters":{{"binary_data_size":{}}})", 4 * count));
  };
  const auto read = [](const std::string& inputs) {
    const std::string json = R"({"inputs":[)" + inputs + "]}";
    return Read(json + std::string(4 * kMostStrings, 0), json.size());
  };
  EXPECT_EQ(read(binary(kMostStrings)).at(0).strings.size(), kMostStrings);
  const auto too_many = FailsWith(ErrorCode::kLimitExceeded, "BYTES elements");
  EXPECT_THAT([&] { read(binary(kMostStrings + 1)); }, too_many);
  EXPECT_THAT([&] { read(input(kMostStrings + 1, R"("data":[])")); }, too_many);
  EXPECT_THAT([&] { read(input(1, R"("data":[""])") + "," + binary(kMostStrings)); }, too_many);
  EXPECT_THAT([&] { read(R"({"name":"x","datatype":"FP32","shape":[2000000000,0],"data":[]})"); },
              FailsWith(ErrorCode::kLimitExceeded, "is empty"));
}

TEST(GrpcInference, CountsFieldsAtEveryDepthBeforeItParsesThem) {
  using onnx::wire::Bytes;
  using onnx::wire::Number;
  const auto read = [](const std::string& type, size_t count, const std::string& more) {
    GrpcForm form;
    const std::string input = Bytes(1, "x") + Bytes(2, type) + Number(3, count) + more;
    return ReadGrpcInference(Bytes(5, input), form).inputs.at(0);
  };
  const auto expect = [&](const std::string& more, const std::string& cause,
                          ErrorCode code = ErrorCode::kInvalidArgument) {
    EXPECT_THAT([&] { read("INT64", 1, more); }, FailsWith(code, cause));
  };
  constexpr size_t kMany = 300'000;
  const std::string zeros(kMany, 0);
  EXPECT_EQ(read("INT64", kMany, Bytes(5, Bytes(3, zeros))).bytes, 8 * kMany);
  EXPECT_EQ(read("FP32", kMany / 4, Bytes(5, Bytes(6, zeros))).bytes, kMany);
  EXPECT_EQ(read("BYTES", kMany, Bytes(5, Repeated(Bytes(8, ""), kMany))).strings.size(), kMany);
  expect(Bytes(5, Bytes(3, zeros)), "has 300000 values");
  expect(Bytes(5, Repeated(Bytes(8, ""), kMostStrings + 1)), "BYTES elements",
         ErrorCode::kLimitExceeded);
  expect(Bytes(3, zeros), "dimensions");
  const std::string unknown = Repeated(Bytes(15, ""), kMany);
  for (const std::string& more : {unknown, Bytes(5, unknown), Bytes(4, Bytes(2, unknown))}) {
    expect(more, "fields beside");
  }
}

TEST(ConfigFile, WhatIsWrittenReadsBackAndDamageIsOnlyEverRefused) {
  Random random(2);
  size_t read = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    try {
      text = ConfigText(*ParseConfigText(random.Damage(std::string(kConfig), kConfig.size())));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
      continue;
    }
    EXPECT_EQ(ConfigText(*ParseConfigText(text)), text);
    ++read;
  }
  EXPECT_GT(read, 50);
}

}  // namespace
}  // namespace xiyi::kserve

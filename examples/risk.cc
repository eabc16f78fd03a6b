// risk MODEL.onnx: scores one row of features with a model of one input.
#include <xiyi/onnx.h>

#include <iostream>

int main(int argc, char** argv) try {
  xiyi::OnnxOptions options;
  options.threads = 1;
  const xiyi::OnnxModel model(argc > 1 ? argv[1] : "model.onnx", options);

  const xiyi::TensorSpec& input = model.inputs().at(0);
  const int64_t width = input.shape.at(1);
  const std::vector<float> features(width, 0.5F);
  const auto outputs = model.Run({xiyi::Tensor::Borrow(input.name, features, {1, width})});
  std::cout << outputs[0].Values<float>()[0] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

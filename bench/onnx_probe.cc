// onnx_probe MODEL.onnx THREADS
//
// Times OnnxModel::Run beside ONNX Runtime's own API, on the same library. As probe does, it
// answers each line of JSON with one. The model's inputs are FP32 or INT64, and its output is FP32.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "runtime/onnx/runtime.h"
#include "xiyi/onnx.h"

namespace xiyi {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;
// Computes the output, starting from nothing but the caller's memory. Copies it out if asked to.
using Engine = std::function<void(const std::vector<Tensor>& inputs, std::vector<float>* output)>;

// From KServe's JSON.
Tensor ReadTensor(const Json& tensor) {
  const Json& data = tensor.at("data");
  return tensor.at("datatype") == "INT64"
             ? Tensor::Own(tensor.at("name"), data.get<std::vector<int64_t>>(), tensor.at("shape"))
             : Tensor::Own(tensor.at("name"), data.get<std::vector<float>>(), tensor.at("shape"));
}

Engine Ours(const std::string& path, size_t threads) {
  OnnxOptions options;
  options.threads = threads;
  return [model = std::make_shared<OnnxModel>(path, options)](const std::vector<Tensor>& inputs,
                                                              std::vector<float>* output) {
    std::vector<Tensor> borrowed;
    borrowed.reserve(inputs.size());
    for (const Tensor& input : inputs) {
      borrowed.push_back({input.name, input.type, input.shape, input.data, input.bytes});
    }
    const std::vector<Tensor> outputs = model->Run(borrowed);
    if (output == nullptr) return;
    const auto* values = outputs[0].Values<float>();
    output->resize(outputs[0].bytes / sizeof(float));
    std::copy_n(values, output->size(), output->begin());
  };
}

// With 0 threads, every setting is the default.
Engine Bare(const Ort::Env& environment, const std::string& path, size_t threads) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(static_cast<int>(threads));
  const auto session = std::make_shared<Ort::Session>(environment, path.c_str(), options);
  const auto memory = std::make_shared<Ort::MemoryInfo>(
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
  return [session, memory, name = session->GetOutputNames().at(0)](
             const std::vector<Tensor>& inputs, std::vector<float>* output) {
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    names.reserve(inputs.size());
    values.reserve(inputs.size());
    for (const Tensor& input : inputs) {
      names.push_back(input.name.c_str());
      values.push_back(Ort::Value::CreateTensor(*memory, const_cast<void*>(input.data), input.bytes,
                                                input.shape.data(), input.shape.size(),
                                                input.type == DataType::kInt64
                                                    ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64
                                                    : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT));
    }
    const char* wanted = name.c_str();
    const std::vector<Ort::Value> outputs = session->Run(Ort::RunOptions(nullptr), names.data(),
                                                         values.data(), values.size(), &wanted, 1);
    if (output == nullptr) return;
    const auto* first = outputs[0].GetTensorData<float>();
    output->assign(first, first + outputs[0].GetTensorTypeAndShapeInfo().GetElementCount());
  };
}

class Probe {
 public:
  Probe(std::string path, size_t threads) : path_(std::move(path)), threads_(threads) {}

  Json Answer(const Json& request) {
    const std::string command = request.at("command");
    if (command == "version") return onnx::RuntimeVersion();
    std::vector<Tensor> inputs;
    for (const Json& tensor : request.at("inputs")) inputs.push_back(ReadTensor(tensor));
    if (command == "run") {
      std::vector<float> output;
      Find(request.at("engine"))(inputs, &output);
      return output;
    }
    if (command == "time") {
      return Time(request.at("engines"), inputs, request.at("turns"), request.at("runs"));
    }
    throw std::invalid_argument("unknown command: " + command);
  }

 private:
  // Loaded on first use, so that an engine that is not measured has no threads.
  const Engine& Find(const std::string& name) {
    Engine& engine = engines_[name];
    if (engine) return engine;
    if (name == "xiyi") return engine = Ours(path_, threads_);
    if (name == "bare") return engine = Bare(environment_, path_, threads_);
    if (name == "default") return engine = Bare(environment_, path_, 0);
    throw std::invalid_argument("unknown engine: " + name);
  }

  // Each engine's median milliseconds for one run.
  Json Time(const std::vector<std::string>& names, const std::vector<Tensor>& inputs, size_t turns,
            size_t runs) {
    std::map<std::string, std::vector<double>> times;
    for (size_t turn = 0; turn < turns; ++turn) {
      for (const std::string& name : names) {
        const Engine& engine = Find(name);
        std::vector<double>& own = times[name];
        for (size_t run = 0; run < runs; ++run) {
          const Clock::time_point start = Clock::now();
          engine(inputs, nullptr);
          own.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
        }
      }
    }
    Json medians;
    for (auto& [name, values] : times) {
      std::ranges::sort(values);
      medians[name] = values.at(values.size() / 2);
    }
    return medians;
  }

  const std::string path_;
  const size_t threads_;
  // Loads the library, for the bare engines too.
  const Ort::Env& environment_ = onnx::Runtime();
  std::map<std::string, Engine> engines_;
};

}  // namespace
}  // namespace xiyi

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: onnx_probe MODEL.onnx THREADS");
  xiyi::Probe probe(argv[1], std::stoul(argv[2]));
  // Reading flushes the answer before.
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << probe.Answer(xiyi::Json::parse(line)) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

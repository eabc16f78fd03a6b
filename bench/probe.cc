// probe CONFIG.json
//
// Lets the benchmark time the engine's insides. It answers each line of JSON on standard input, an
// object with "command" and that command's arguments, with a line of JSON.
#include <chrono>
#include <iostream>
#include <numeric>

#include "analysis/jobs.h"
#include "base/json.h"

namespace xiyi {
namespace {

template <typename Action>
double Milliseconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

Json ToJson(nn::TokenRange range) { return {range.begin, range.end}; }

Json ToJson(const nn::Sequence& sequence) {
  Json segments = Json::array();
  for (const nn::Segment& segment : sequence.segments) {
    Json& ranges = segments.emplace_back(Json::array({ToJson(segment.tokens)}));
    for (const nn::TokenRange keys : segment.keys) ranges.push_back(ToJson(keys));
  }
  Json labels = Json::array();
  for (const nn::TokenRange label : sequence.labels) labels.push_back(ToJson(label));
  return {{"ids", sequence.ids},
          {"positions", sequence.positions},
          {"segments", segments},
          {"labels", labels},
          {"outputs", sequence.outputs}};
}

class Probe {
 public:
  explicit Probe(Config config)
      : config_(std::move(config)),
        isa_(kernels::ChooseIsa(config_.instruction_set)),
        device_(isa_, config_.threads),
        model_(models::LoadModel(config_, device_)) {}

  Json Answer(const Json& request) {
    const std::string command = request.at("command");
    if (command == "instruction_set") return kernels::IsaName(isa_);
    if (command == "encode") return Encode(request.at("batch"));
    if (command == "pool") return Pool(request.at("ids"));
    if (command == "multiply") return Multiply(request.at("shape"));
    if (command == "peak") return Peak();
    if (command == "trace") return Trace(request);
    throw std::invalid_argument("unknown command: " + command);
  }

 private:
  static nn::Sequence WithFullAttention(std::span<const int32_t> ids) {
    nn::Sequence sequence;
    const nn::TokenRange all = sequence.Append(ids, 0);
    sequence.segments.push_back({all, {all}});
    return sequence;
  }

  // The default model's twelve layers, with nothing kept apart.
  nn::Encoder Classifier() const {
    nn::Encoder encoder = std::get<models::AdaptedModel>(model_.weights).classifier;
    encoder.separate_layers = 0;
    return encoder;
  }

  nn::Output Run(const nn::Encoder& encoder, const nn::Sequence& sequence) {
    return nn::Encode(device_, encoder, std::array{&sequence}, labels_);
  }

  // The milliseconds for every row of every layer, as the peers compute: no work is skipped.
  double Encode(const std::vector<std::vector<int32_t>>& batch) {
    std::vector<nn::Sequence> sequences(batch.size());
    std::vector<const nn::Sequence*> pointers;
    for (nn::Sequence& sequence : sequences) {
      sequence = WithFullAttention(batch[pointers.size()]);
      sequence.Read({0, sequence.size()});
      pointers.push_back(&sequence);
    }
    // The peers pool one row of a sequence. A twelfth of the pooler on all rows is more work.
    nn::Encoder encoder = Classifier();
    encoder.head.matrix.columns = kernels::kPanelColumns;
    return Milliseconds([&] { nn::Encode(device_, encoder, pointers, labels_); });
  }

  // The pooler's output.
  Json Pool(const std::vector<int32_t>& ids) {
    nn::Sequence sequence = WithFullAttention(ids);
    sequence.Read({0, 1});
    return Run(Classifier(), sequence)[0];
  }

  // The milliseconds of an int8 product whose input is quantised already.
  double Multiply(const std::array<size_t, 3>& shape) {
    const auto [rows, depth, columns] = shape;
    const nn::Encoder encoder = Classifier();
    const nn::Layer& layer = encoder.layers.front();
    for (const nn::Matrix& matrix :
         {layer.qkv, layer.attention_output, layer.ffn_up, layer.ffn_down}) {
      if (matrix.depth != depth || matrix.columns != columns) continue;
      device_.arena.Reset();
      const kernels::Operand input = AllocateOperand(device_, matrix, rows);
      std::vector<float> values(depth);
      std::iota(values.begin(), values.end(), 0.0F);
      for (size_t row = 0; row < rows; ++row) device_.kernels.store(values, input, row, 0);
      auto* output = device_.arena.Allocate<float>(rows * columns);
      return Milliseconds([&] {
        kernels::Multiply(device_, {.input = &input, .matrix = &matrix, .output = output}, rows);
      });
    }
    throw std::invalid_argument("the model has no matrix of this shape");
  }

  // In billions of operations a second, on all threads.
  double Peak() {
    constexpr size_t kSteps = 100'000;
    std::vector<double> operations(100 * device_.pool.size());
    const double milliseconds = Milliseconds([&] {
      device_.pool.ParallelFor(operations.size(), [&](size_t task, size_t /*thread*/) {
        operations[task] = device_.kernels.multiply_in_registers(kSteps);
      });
    });
    return std::reduce(operations.begin(), operations.end()) / milliseconds / 1e6;
  }

  // The passes of an extraction, each with its last row of output.
  Json Trace(const Json& request) {
    const std::string text = request.at("text");
    const Task task = request.contains("task")
                          ? Task::FromDescription(request.at("task").get<std::string>())
                          : Task::FromSchema(request.at("schema").get<std::string>());
    analysis::Query query(text, task, {}, config_, device_.kernels);
    scheduling::Job job = std::visit(
        [&](const auto& weights) { return analysis::Extract(weights, query); }, model_.weights);
    Json passes = Json::array();
    while (!job.done()) {
      const std::unique_ptr<scheduling::Step> step = job.Advance();
      const auto* pass = static_cast<const analysis::Pass*>(step.get());
      if (!pass) continue;
      const nn::Output output = Run(*pass->encoder, pass->sequence);
      passes.emplace_back(ToJson(pass->sequence))["last_row"] =
          output[pass->sequence.outputs.size() - 1];
      pass->decode(pass->sequence, output);
    }
    return passes;
  }

  const Config config_;
  const kernels::Isa isa_;
  kernels::Device device_;
  const models::Model model_;
  nn::LabelStates labels_;
};

}  // namespace
}  // namespace xiyi

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: probe CONFIG.json");
  xiyi::Probe probe(xiyi::Config::FromFile(argv[1]));
  // Reading flushes the answer before.
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << probe.Answer(xiyi::Json::parse(line)) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Sweeps an ONNX model's threads, instances and batch size, and writes the best configuration.
#include <algorithm>
#include <random>

#include "apps/cli/trials.h"
#include "base/error.h"
#include "service/admission.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/repository.h"
#include "service/repository/tensors.h"

namespace xiyi::cli {
namespace {

using inference::ModelConfig;

fs::path ConfigPathOf(const TuneArguments& tuning) {
  if (!tuning.output.empty()) return tuning.output;
  fs::path version = fs::absolute(tuning.model).lexically_normal().parent_path();
  if (version.filename() == "model.onnx") version = version.parent_path();
  const bool in_repository = kserve::ParseVersion(version.filename().native()).has_value();
  return (in_repository ? version.parent_path() : fs::path()) / "config.pbtxt";
}

// Zeros would let a tree or a sparse kernel take a short cut.
std::vector<Tensor> Inputs(const std::vector<TensorSpec>& specs, int64_t length) {
  std::vector<Tensor> inputs = kserve::SampleInputs(specs, 1, length, length);
  std::mt19937 random;
  for (Tensor& input : inputs) {
    if (input.type != DataType::kFp32 || input.name.find("mask") != std::string::npos) continue;
    std::generate_n(static_cast<float*>(kserve::Writable(input)), input.bytes / sizeof(float),
                    [&] { return std::uniform_real_distribution<float>()(random); });
  }
  return inputs;
}

std::vector<Trial> SweepOnnx(const TuneArguments& tuning, const ModelConfig& config,
                             const std::vector<Tensor>& inputs) {
  const bool batches = config.max_batch_size() > 0;
  OnnxOptions options = kserve::OptionsOf(config);
  options.queue_capacity = service::kMaxQueueCapacity;
  const auto load = [&](const Trial& setting) -> SendRequest {
    options.threads = setting.threads;
    options.instances = setting.instances;
    options.batching = {batches ? setting.batch_size : 0};
    const auto model = std::make_shared<OnnxModel>(tuning.model, options);
    return [&inputs, model](std::function<void(std::optional<Error>)> done) {
      model->Submit({inputs}, [end = std::move(done)](OnnxOutcome outcome) {
        end(std::move(outcome.error));
      });
    };
  };
  return Sweep(tuning, batches ? tuning.max_batch_size : 1, load);
}

void Apply(const Trial& best, ModelConfig& config) {
  (*config.mutable_parameters())["intra_op_thread_count"].set_string_value(
      std::to_string(best.threads));
  for (auto& group : *config.mutable_instance_group()) group.clear_name();
  auto& groups = *config.mutable_instance_group();
  groups.erase(groups.begin() + 1, groups.end());
  groups[0].set_count(static_cast<int>(best.instances));
  if (config.max_batch_size() == 0) return;
  config.set_max_batch_size(static_cast<int>(best.batch_size));
  // As it was measured: what arrives during a batch makes the next.
  config.mutable_dynamic_batching()->clear_preferred_batch_size();
  config.mutable_dynamic_batching()->clear_max_queue_delay_microseconds();
  for (auto& sample : *config.mutable_model_warmup()) {
    sample.set_batch_size(std::min<uint32_t>(sample.batch_size(), best.batch_size));
  }
}

int TuneOnnx(const TuneArguments& tuning) {
  if (!fs::is_regular_file(tuning.model)) Invalid("there is no ONNX file {}", tuning.model);
  const fs::path path = ConfigPathOf(tuning);
  const kserve::ConfigPointer config = kserve::ReadConfigFile(path);
  const fs::path file_name = fs::path(tuning.model).filename();
  if (file_name != "model.onnx") config->set_default_model_filename(file_name.string());
  const std::vector<Tensor> inputs =
      Inputs(kserve::CompleteFromFile(*config, tuning.model), tuning.length);

  const std::optional<Trial> best = ChooseTrial(tuning, SweepOnnx(tuning, *config, inputs));
  if (!best) return kFailed;
  Apply(*best, *config);
  WriteTunedFile(path, kserve::ConfigText(*config));
  return 0;
}

}  // namespace

Runner SetUpTune(CLI::App& command) {
  const auto tuning = std::make_shared<TuneArguments>();
  command
      .add_option("model,--model", tuning->model,
                  "An ONNX file, or your own BERT model's name or folder")
      ->required();
  command.add_option("--p99", tuning->p99_ms, "The budget, in milliseconds. Default: 10")
      ->check(Within(1e-6, 1e7));
  command.add_option("--seconds", tuning->seconds, "Of each measurement. Default: 1")
      ->check(Within(0.01, 3600.0));
  command.add_option("--max-batch-size", tuning->max_batch_size, "Default: 64")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--length", tuning->length,
                  "Of variable dimensions, or of a text in tokens. Default: 128")
      ->check(CLI::Range(1, 1 << 20));
  command.add_option(
      "--output", tuning->output,
      "Default: an ONNX model's config.pbtxt. For a BERT model, a file for --config");
  AddReportFormat(command, tuning->format);
  return [&command, tuning] {
    const bool is_onnx = fs::is_regular_file(tuning->model) || tuning->model.ends_with(".onnx");
    return is_onnx ? TuneOnnx(*tuning) : TuneOwnModel(command, *tuning);
  };
}

}  // namespace xiyi::cli

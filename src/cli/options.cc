#include "cli/options.h"

#include <cmath>

#include "cli/commands.h"
#include "cli/progress.h"
#include "xiyi/error.h"

namespace xiyi::cli {

// CLI::Range alone lets "nan" through.
CLI::Validator Within(double least, double most) {
  const CLI::Validator is_number(
      [](const std::string& value) {
        return std::isnan(std::strtod(value.c_str(), nullptr)) ? value + " is not a number" : "";
      },
      "");
  return CLI::Range(least, most) & is_number;
}

CLI::Option* AddText(CLI::App& group, const std::string& name, std::optional<std::string>& target,
                     const std::string& help) {
  return group.add_option_function<std::string>(
      name, [&target](const std::string& value) { target = value; }, help);
}

void AddModelOptions(CLI::App& command, Arguments& arguments) {
  CLI::App& model = *command.add_option_group("Model");
  AddText(model, "--model", arguments.model, "default, rex, or a folder");
  AddText(model, "--adapter", arguments.adapter, "An adapter file for the default model");
  AddChoice<Precision>(model, "--precision", arguments.precision,
                       {{"int8", Precision::kInt8}, {"fp32", Precision::kFp32}},
                       "On the CPU. Default: int8");
  model.add_option("--threads", arguments.threads, "Default: the usable cores")
      ->check(CLI::Range(0, 1024));
  AddChoice<Goal>(model, "--goal", arguments.goal,
                  {{"latency", Goal::kLatency}, {"throughput", Goal::kThroughput}},
                  "How threads are shared among requests. Default: latency");
  model.add_option("--workers", arguments.workers, "Batches that run at once. Default: by --goal")
      ->check(CLI::Range(0, 1024));
  AddText(model, "--device", arguments.device,
          "cpu, or NVIDIA GPUs: cuda, cuda:N, or a list such as cuda:0,1. Default: cpu. "
          "The GPU back end has not yet run on a GPU");
  model.add_option("--config", arguments.config_file, "A JSON file of settings and limits");
}

void AddReportFormat(CLI::App& command, Arguments& arguments) {
  AddChoice<Format>(
      command, "--format", arguments.format,
      {{"pretty", Format::kPretty}, {"json", Format::kJsonLines}, {"jsonl", Format::kJsonLines}},
      "Default: pretty on a terminal");
}

int ExitStatusOf(const std::function<int()>& run) {
  try {
    return run();
  } catch (const Error& error) {
    Tell(error.what());
    const bool wrong_call =
        error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kLimitExceeded;
    return wrong_call ? kWrongCall : kFailed;
  } catch (const std::exception& error) {
    Tell(error.what());
    return kFailed;
  }
}

}  // namespace xiyi::cli

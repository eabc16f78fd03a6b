#pragma once

#include <CLI/CLI.hpp>

#include "cli/arguments.h"

// What the command and the server's program, to which it hands over, share of their command lines.
namespace xiyi::cli {

inline constexpr const char* kServeSummary = "Serve analysis and ONNX models over HTTP and gRPC";
inline constexpr const char* kTuneSummary = "Find an ONNX model's best threads and batch size";

template <typename Enum, typename Target>
CLI::Option* AddChoice(CLI::App& group, const std::string& name, Target& target,
                       const std::vector<std::pair<std::string, Enum>>& choices,
                       const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices](const std::string& chosen) {
    target = std::ranges::find(choices, chosen, &std::pair<std::string, Enum>::first)->second;
  };
  return group.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

CLI::Validator Within(double least, double most);

// For an option whose value may be an empty string.
CLI::Option* AddText(CLI::App& group, const std::string& name, std::optional<std::string>& target,
                     const std::string& help);

void AddModelOptions(CLI::App& command, Arguments& arguments);
void AddReportFormat(CLI::App& command, Arguments& arguments);

// Returns what `run` does, or else tells what it threw and returns the exit status for that.
int ExitStatusOf(const std::function<int()>& run);

}  // namespace xiyi::cli

#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/options.h"
#include "base/file.h"

// What `xiyi tune` does with any model: it measures settings, and chooses within a budget.
namespace xiyi::cli {

using Seconds = std::chrono::duration<double>;

struct TuneArguments {
  std::string model;
  double p99_ms = 10;
  double seconds = 1;
  size_t max_batch_size = 64;
  int64_t length = 128;
  std::string output;
  Format format = Format::kAuto;
};

struct Trial {
  size_t threads = 0;  // Of each instance.
  size_t instances = 0;
  size_t batch_size = 0;

  double requests_per_second = 0;
  double p50_ms = 0;
  double p99_ms = 0;
};

// Starts a request, and calls its argument on any thread when that ends.
using SendRequest = std::function<void(std::function<void(std::optional<Error>)>)>;

// Loads the model with each setting in turn. Keeps as many requests in flight as fill every
// instance's batch.
std::vector<Trial> Sweep(const TuneArguments& tuning, size_t max_batch_size,
                         const std::function<SendRequest(const Trial& setting)>& load);

// Prints the trials, and returns the fastest within the budget. If there is none it says so.
std::optional<Trial> ChooseTrial(const TuneArguments& tuning, std::span<const Trial> trials);

// Keeps a copy of what it replaces. A link stays a link, and a file keeps its permissions.
void WriteTunedFile(const fs::path& path, std::string_view content);

// For a user's own BERT-like model. Returns the exit status.
int TuneOwnModel(const CLI::App& command, const TuneArguments& tuning);

}  // namespace xiyi::cli

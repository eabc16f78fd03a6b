// Scores the adapter, has the Python package train it on the user's rows, and scores it again.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/evaluate.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/settings.h"
#include "models/source.h"
#include "quality/training_rows.h"

namespace xiyi::cli {
namespace {

using quality::LabelledRow;
using Rows = std::vector<LabelledRow>;

constexpr size_t kHoldOutOneIn = 5;
// By default the trainer sees about this many windows, within these epochs.
constexpr double kWindowsSeen = 800;
constexpr double kFewestEpochs = 3;
constexpr double kMostEpochs = 20;

// Moves every fifth text out of `rows`, which is fair to a file sorted by class. Copies of a text
// stay together.
Rows HoldOut(Rows& rows) {
  std::map<std::string, size_t> numbers;
  for (const LabelledRow& row : rows) numbers.try_emplace(row.text, numbers.size() + 1);
  if (numbers.size() < kHoldOutOneIn) {
    Fail(ErrorCode::kInvalidArgument, "fine-tuning needs at least {} different rows, or --test",
         kHoldOutOneIn);
  }
  const auto held = std::ranges::stable_partition(
      rows, [&](const LabelledRow& row) { return numbers[row.text] % kHoldOutOneIn != 0; });
  Rows test(held.begin(), held.end());
  rows.erase(held.begin(), held.end());
  return test;
}

void WriteFile(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.file().Write(bytes);
  file.Commit();
}

// Beside the output, under a fixed name, so that an interrupted run finds its checkpoint again.
class Workshop {
 public:
  explicit Workshop(const fs::path& output) : folder_(output.string() + ".xiyi-training") {
    CreateDirectories(folder_);
  }
  ~Workshop() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  std::string operator/(const char* name) const { return folder_ / name; }

 private:
  fs::path folder_;
};

void RunTrainer(std::vector<std::string> words) {
  const char* chosen = std::getenv("XIYI_TRAINER");
  words.insert(words.begin(), chosen != nullptr ? chosen : "xiyi-train");
  const fs::path kernels = fs::canonical("/proc/self/exe").parent_path() / XIYI_INSTALLED_KERNELS;
  if (fs::exists(kernels)) words.push_back("--kernels=" + kernels.string());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ)) {
    Fail(ErrorCode::kIo,
         "cannot start the trainer {}: {}. Use ./run finetune, or pip install the training folder",
         words[0], std::strerror(error));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    Fail(ErrorCode::kIo, "the trainer failed");
}

// Returns the new adapter's path.
std::string Train(const Arguments& arguments, const Config& config, const Rows& rows,
                  std::string_view start, const Workshop& workshop) {
  std::string lines;
  double windows = 0;
  for (const LabelledRow& row : rows) {
    for (const OrderedJson& window : quality::TrainingRowsOf(row, config)) {
      lines += ToJsonLine(window) + "\n";
      ++windows;
    }
  }
  WriteFile(workshop / "rows.jsonl", lines);
  WriteFile(workshop / "start.safetensors", start);
  const double epochs = arguments.epochs.value_or(
      std::clamp(kWindowsSeen / std::max(windows, 1.0), kFewestEpochs, kMostEpochs));

  std::vector<std::string> words = {"train",
                                    "--data=" + workshop / ".",
                                    "--start=" + workshop / "start.safetensors",
                                    "--output=" + workshop / "trained.safetensors",
                                    std::format("--epochs={}", epochs),
                                    "--step-tokens=500",
                                    "--keep-wordings"};
  if (config.threads > 0) words.push_back(std::format("--threads={}", config.threads));
  if (config.precision == Precision::kFp32) words.emplace_back("--precision=fp32");
  if (!config.model.empty() && config.model != "default")
    words.push_back("--model=" + config.model);
  RunTrainer(std::move(words));
  return workshop / "trained.safetensors";
}

void CheckOutput(const Arguments& arguments) {
  std::error_code absent;
  if (fs::is_directory(arguments.output) ||
      fs::equivalent(arguments.output, arguments.input.path, absent) ||
      fs::equivalent(arguments.output, arguments.test_file, absent)) {
    Fail(ErrorCode::kInvalidArgument,
         "--output must name an adapter file, not a folder or the rows");
  }
}

}  // namespace

int Finetune(const Arguments& arguments) {
  CheckOutput(arguments);
  Config config = ReadConfig(arguments);
  Evaluation evaluation(arguments);
  Rows rows = evaluation.Read(arguments.input.path);
  const Rows test =
      arguments.test_file.empty() ? HoldOut(rows) : evaluation.Read(arguments.test_file);
  const models::Cache cache(config);
  if (config.model == "rex" ||
      models::ModelSource(config, cache).family() == models::Family::kRex) {
    Fail(ErrorCode::kInvalidArgument, "RexUniNLU takes no adapter; only the default model does");
  }
  const Workshop workshop(arguments.output);

  const OrderedJson before = evaluation.Score(config, test);
  Tell(std::format("training on {} rows; {} others score {}", rows.size(), test.size(),
                   Headline(before)));
  config.adapter = Train(arguments, config, rows,
                         models::AdapterSource(config.adapter, cache).bytes(), workshop);
  const OrderedJson after = evaluation.Score(config, test);
  fs::rename(config.adapter, arguments.output);

  if (after["exact"]["f1"] < before["exact"]["f1"]) {
    Tell("warning: the new adapter scores lower; check the labels, or add rows");
  }
  const OrderedJson report = {{"adapter", arguments.output},
                              {"trained_rows", rows.size()},
                              {"faulty_rows", evaluation.faults()},
                              {"before", before},
                              {"after", after}};
  Print(WantsPrettyReport(arguments)
            ? std::format("On {} rows that it was not trained on:\n  before  {}\n  after   {}\n"
                          "Use it with --adapter {}\n",
                          test.size(), Headline(before), Headline(after),
                          Printable(arguments.output))
            : ToJsonLine(report) + "\n");
  return evaluation.faults() == 0 ? 0 : kFailed;
}

}  // namespace xiyi::cli

// Scores the adapter, has the Python package train it on the user's rows, and scores it again.
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/evaluate.h"
#include "cli/interrupt.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/read_files.h"
#include "cli/report.h"
#include "cli/settings.h"
#include "models/source.h"
#include "quality/training_rows.h"
#include "rows/output_file.h"

namespace xiyi::cli {
namespace {

using quality::LabelledRow;
using Rows = std::vector<LabelledRow>;

constexpr const char* kRowsFile = "rows.jsonl";
constexpr const char* kStartFile = "start.safetensors";
constexpr const char* kTrainedFile = "trained.safetensors";

// By default the trainer sees about this many windows, within these epochs.
constexpr double kWindowsSeen = 800;
constexpr double kFewestEpochs = 3;
constexpr double kMostEpochs = 20;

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
    lock_.emplace(folder_, O_RDONLY);
    if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      Fail(ErrorCode::kIo, "cannot write {}: another run is training it", output.string());
    }
  }
  // After a failure, a checkpoint or a trained adapter keeps the folder in being.
  ~Workshop() {
    std::error_code ignored;
    for (const char* input : {kRowsFile, kStartFile}) fs::remove(folder_ / input, ignored);
    fs::remove(folder_, ignored);
  }

  std::string operator/(const char* name) const { return folder_ / name; }

 private:
  fs::path folder_;
  std::optional<File> lock_;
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
  if (waitpid(child, &status, 0) == child && status == 0) return;
  Fail(ErrorCode::kIo, "the trainer {}; the same command resumes from its last checkpoint",
       WIFSIGNALED(status) ? Formatted("was stopped by signal {}", WTERMSIG(status))
                           : Formatted("ended with status {}", WEXITSTATUS(status)));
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
  WriteFile(workshop / kRowsFile, lines);
  WriteFile(workshop / kStartFile, start);
  const double epochs = arguments.epochs.value_or(
      std::clamp(kWindowsSeen / std::max(windows, 1.0), kFewestEpochs, kMostEpochs));

  std::vector<std::string> words = {"train",
                                    "--data=" + workshop / ".",
                                    "--start=" + workshop / kStartFile,
                                    "--output=" + workshop / kTrainedFile,
                                    Formatted("--epochs={}", epochs),
                                    "--step-tokens=500",
                                    "--keep-wordings"};
  if (config.threads > 0) words.push_back(Formatted("--threads={}", config.threads));
  if (config.precision == Precision::kFp32) words.emplace_back("--precision=fp32");
  if (!config.model.empty() && config.model != "default")
    words.push_back("--model=" + config.model);
  RunTrainer(std::move(words));
  return workshop / kTrainedFile;
}

bool IsAdapter(const fs::path& path, const models::Cache& cache) try {
  return models::AdapterSource(path, cache).Open().metadata["format"] == "xiyi-adapter";
} catch (const Error&) {
  return false;
}

void CheckOutput(const fs::path& output, const models::Cache& cache) {
  if (!fs::exists(output)) return;
  if (fs::is_regular_file(output) && (fs::is_empty(output) || IsAdapter(output, cache))) return;
  Fail(ErrorCode::kInvalidArgument, "--output would replace {}, which is not an adapter",
       output.string());
}

// Not by renaming it, which would replace a link and lose the earlier file's permissions.
void MoveToOutput(const fs::path& trained, const std::string& path) {
  const Uninterrupted whole_adapter;
  rows::OutputFile output(path);
  output.Begin();
  output.Append(MappedFile(trained).bytes());
  output.Finish({.answered = 1});
  fs::remove(trained);
}

// Takes them out of `rows`, unless the user has given others.
Rows TestRows(const std::string& file, Evaluation& evaluation, Rows& rows) {
  Rows test = file.empty() ? quality::HoldOut(rows) : evaluation.Read(file);
  if (const size_t seen = quality::DropSeen(test, rows); seen > 0) {
    Tell(Formatted("warning: rows of --test that are also in --data are not scored: {}", seen));
  }
  if (test.empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "no row is left to score on: give more rows, or a --test file of other texts");
  }
  return test;
}

}  // namespace

int Finetune(const Arguments& arguments) {
  Config config = ReadConfig(arguments);
  const models::Cache cache(config);
  CheckOutput(arguments.output, cache);
  RefuseToWriteReadFile(arguments);
  Evaluation evaluation(arguments);
  Rows rows = evaluation.Read(arguments.input.path);
  const Rows test = TestRows(arguments.test_file, evaluation, rows);
  if (config.model == "rex" ||
      models::ModelSource(config, cache).family() == models::Family::kRex) {
    Fail(ErrorCode::kInvalidArgument, "RexUniNLU takes no adapter; only the default model does");
  }
  const Workshop workshop(arguments.output);

  const OrderedJson before = evaluation.Score(config, test);
  Tell(Formatted("training on {} rows; {} others score {}", rows.size(), test.size(),
                 Headline(before)));
  config.adapter = Train(arguments, config, rows,
                         models::AdapterSource(config.adapter, cache).bytes(), workshop);
  const OrderedJson after = evaluation.Score(config, test);
  MoveToOutput(config.adapter, arguments.output);

  if (after["exact"]["f1"] < before["exact"]["f1"]) {
    Tell("warning: the new adapter scores lower; check the labels, or add rows");
  }
  const OrderedJson report = {{"adapter", arguments.output},
                              {"trained_rows", rows.size()},
                              {"faulty_rows", evaluation.faults()},
                              {"before", before},
                              {"after", after}};
  Print(WantsPrettyReport(arguments)
            ? Formatted("On {} rows that it was not trained on:\n  before  {}\n  after   {}\n"
                        "Use it with --adapter {}\n",
                        test.size(), Headline(before), Headline(after), Printable(arguments.output))
            : ToJsonLine(report) + "\n");
  return evaluation.faults() == 0 ? 0 : kFailed;
}

}  // namespace xiyi::cli

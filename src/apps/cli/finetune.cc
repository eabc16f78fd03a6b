// Scores the adapter, has the Python package train it on the user's rows, and scores it again.
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "apps/cli/console.h"
#include "apps/cli/evaluate.h"
#include "apps/cli/options.h"
#include "base/error.h"
#include "base/file.h"
#include "files/rows/output_file.h"
#include "service/identity.h"
#include "service/quality/training_rows.h"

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
class TrainingFolder {
 public:
  explicit TrainingFolder(const fs::path& output) : folder_(output.string() + ".xiyi-training") {
    CreateDirectories(folder_);
    lock_.emplace(folder_, O_RDONLY);
    if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      Fail(ErrorCode::kIo, "cannot write {}: another run is training it", output.string());
    }
  }
  // After a failure, a checkpoint or a trained adapter keeps the folder from being removed.
  ~TrainingFolder() {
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
std::string Train(const Config& config, const Rows& rows, std::optional<double> given_epochs,
                  const TrainingFolder& folder) {
  std::string lines;
  double windows = 0;
  for (const LabelledRow& row : rows) {
    for (const OrderedJson& window : quality::TrainingRowsOf(row, config)) {
      lines += ToJsonLine(window) + "\n";
      ++windows;
    }
  }
  WriteFile(folder / kRowsFile, lines);
  WriteFile(folder / kStartFile, quality::AdapterBytes(config));
  const double epochs = given_epochs.value_or(
      std::clamp(kWindowsSeen / std::max(windows, 1.0), kFewestEpochs, kMostEpochs));

  std::vector<std::string> words = {"train",
                                    "--data=" + folder / ".",
                                    "--start=" + folder / kStartFile,
                                    "--output=" + folder / kTrainedFile,
                                    Formatted("--epochs={}", epochs),
                                    "--step-tokens=500",
                                    "--keep-wordings"};
  if (config.threads > 0) words.push_back(Formatted("--threads={}", config.threads));
  if (config.precision == Precision::kFp32) words.emplace_back("--precision=fp32");
  if (!config.model.empty() && config.model != "default")
    words.push_back("--model=" + config.model);
  RunTrainer(std::move(words));
  return folder / kTrainedFile;
}

void CheckOutput(const fs::path& output, const Config& config) {
  if (!fs::exists(output)) return;
  if (fs::is_regular_file(output) && (fs::is_empty(output) || quality::IsAdapter(output, config)))
    return;
  Invalid("--output would replace {}, which is not an adapter", output.string());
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
    Warn(Formatted("rows of --test that are also in --data are not scored: {}", seen));
  }
  if (test.empty()) {
    Invalid("no row is left to score on: give more rows, or a --test file of other texts");
  }
  return test;
}

class Finetune {
 public:
  explicit Finetune(CLI::App& command) : command_(command), evaluation_(command, "--data,--input") {
    command.add_option("--output", output_, "The adapter file to write")->required();
    command.add_option("--test", test_file_, "Rows to score on. Default: a fifth of --data");
    command.add_option("--epochs", epochs_, "Default: more for fewer rows")
        ->check(Within(1.0, 1000.0));
  }

  int Run() {
    Config config = ReadConfig(command_);
    ReadAnalysisOptions(command_);  // A wrong value is refused before any file is made.
    CheckOutput(output_, config);
    for (const std::string& path : {evaluation_.input.path, test_file_}) {
      RefuseToWriteReadFile(command_, config, evaluation_.TaskFilesBeside(path));
    }
    config.tasks.clear();
    Rows rows = evaluation_.Read(evaluation_.input.path);
    const Rows test = TestRows(test_file_, evaluation_, rows);
    if (config.model == "rex" || service::IdentityOf(config).is_rex) {
      Invalid("RexUniNLU takes no adapter; only the default model does");
    }
    const TrainingFolder folder(output_);

    const OrderedJson before = evaluation_.Score(config, test);
    Tell(Formatted("training on {} rows; {} others score {}", rows.size(), test.size(),
                   Headline(before)));
    config.adapter = Train(config, rows, epochs_, folder);
    const OrderedJson after = evaluation_.Score(config, test);
    MoveToOutput(config.adapter, output_);

    if (after["exact"]["f1"] < before["exact"]["f1"]) {
      Warn("the new adapter scores lower; check the labels, or add rows");
    }
    const OrderedJson report = {{"adapter", output_},
                                {"trained_rows", rows.size()},
                                {"faulty_rows", evaluation_.faults.count()},
                                {"before", before},
                                {"after", after}};
    Print(WantsPrettyReport(evaluation_.format)
              ? Formatted("On {} rows that it was not trained on:\n  before  {}\n  after   {}\n"
                          "Use it with --adapter {}\n",
                          test.size(), Headline(before), Headline(after), Printable(output_))
              : ToJsonLine(report) + "\n");
    return evaluation_.faults.count() == 0 ? 0 : kFailed;
  }

 private:
  const CLI::App& command_;
  Evaluation evaluation_;
  std::string output_;
  std::string test_file_;
  std::optional<double> epochs_;
};

}  // namespace

Runner SetUpFinetune(CLI::App& command) { return SetUp<Finetune>(command); }

}  // namespace xiyi::cli

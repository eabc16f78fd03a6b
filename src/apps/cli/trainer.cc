#include "apps/cli/trainer.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/format.h"

namespace xiyi::cli {
namespace {

constexpr const char* kPackagedTrainer = "xiyi._training";
constexpr const char* kInstallTrainer = R"(pip install "xiyi[finetune]")";

// The pip package's `xiyi` names its own interpreter. Null if another trainer is to be used.
const char* PackagePython() {
  return std::getenv("XIYI_TRAINER") != nullptr ? nullptr : std::getenv("XIYI_PYTHON");
}

// Returns the status of waitpid(2).
int RunToEnd(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ)) {
    Fail(ErrorCode::kIo, "cannot start the trainer {}: {}. Use ./run finetune, or {}", words[0],
         std::strerror(error), kInstallTrainer);
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child) FailIo("wait for", words[0], errno);
  return status;
}

}  // namespace

TrainingFolder::TrainingFolder(const fs::path& output)
    : folder_(output.string() + ".xiyi-training") {
  CreateDirectories(folder_);
  lock_.emplace(folder_, O_RDONLY);
  if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Fail(ErrorCode::kIo, "cannot write {}: another run is training it", output.string());
  }
}

TrainingFolder::~TrainingFolder() {
  std::error_code ignored;
  for (const fs::path& input : inputs_) fs::remove(input, ignored);
  fs::remove(folder_, ignored);
}

std::string TrainingFolder::AddInput(const std::string& name, std::string_view bytes) {
  AtomicFile file(inputs_.emplace_back(folder_ / name));
  file.file().Write(bytes);
  file.Commit();
  return inputs_.back();
}

void TrainingFolder::Remove() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void RequireTrainer() {
  const char* python = PackagePython();
  if (python == nullptr) return;
  if (RunToEnd({python, "-P", "-m", Formatted("{}.libraries", kPackagedTrainer)}) != 0) {
    Fail(ErrorCode::kIo, "fine-tuning needs PyTorch and a few more libraries: {}", kInstallTrainer);
  }
}

void RunTrainer(std::vector<std::string> words) {
  if (const char* python = PackagePython()) {
    words.insert(words.begin(), {python, "-P", "-m", kPackagedTrainer});
  } else {
    const char* chosen = std::getenv("XIYI_TRAINER");
    words.insert(words.begin(), chosen != nullptr ? chosen : "xiyi-train");
  }
  const fs::path kernels = fs::canonical("/proc/self/exe").parent_path() / XIYI_INSTALLED_KERNELS;
  if (fs::exists(kernels)) words.push_back("--kernels=" + kernels.string());
  const int status = RunToEnd(std::move(words));
  if (status == 0) return;
  Fail(ErrorCode::kIo, "the trainer {}; the same command resumes from its last checkpoint",
       WIFSIGNALED(status) ? Formatted("was stopped by signal {}", WTERMSIG(status))
                           : Formatted("ended with status {}", WEXITSTATUS(status)));
}

}  // namespace xiyi::cli

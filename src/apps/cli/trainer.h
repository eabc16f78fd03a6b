#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

// Runs the Python package in training/ for `xiyi finetune`.
namespace xiyi::cli {

// Holds a run's files. It lies beside the output under a fixed name, so that an interrupted run
// finds its checkpoint again.
class TrainingFolder {
 public:
  explicit TrainingFolder(const fs::path& output);
  // Leaves the folder only if the trainer has written to it.
  ~TrainingFolder();

  // Writes a file for the trainer to read, and returns its path.
  std::string AddInput(const std::string& name, std::string_view bytes);
  std::string operator/(const std::string& name) const { return folder_ / name; }
  // Once there is nothing to resume.
  void Remove() const;

 private:
  fs::path folder_;
  std::optional<File> lock_;
  std::vector<fs::path> inputs_;
};

// Throws if the pip package's trainer is the one to use, and lacks its libraries.
void RequireTrainer();
// `words` follow the program's name. Throws if it fails.
void RunTrainer(std::vector<std::string> words);

}  // namespace xiyi::cli

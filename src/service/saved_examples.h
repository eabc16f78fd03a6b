#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::service {

// The files to which an upstream's answers are added, as JSON Lines that `eval` reads. A file only
// grows, by whole lines, and never gets a second answer for a text. Threads and processes may share
// it, and a person may edit it meanwhile.
class SavedExamples {
 public:
  // `log`, if any, is told when a file begins to fail.
  explicit SavedExamples(std::function<void(const std::string&)> log = {});
  ~SavedExamples();

  // Throws Error(kInvalidArgument) unless answers of that kind can be added. It creates nothing.
  void Check(const std::string& path, TaskKind kind);

  // Never throws, since the answer is sound whatever becomes of the file.
  void Add(const std::string& path, TaskKind kind, std::string_view text,
           std::span<const ExtractionResult> results);

  // For each file that has missed an answer: how many, and the last cause. They quote no text.
  std::vector<std::string> Failures() const;

 private:
  class Index;
  struct Failure {
    size_t answers = 0;
    std::string cause;
  };

  std::shared_ptr<Index> IndexOf(const std::string& path);

  const std::function<void(const std::string&)> log_;
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<Index>> indexes_ XIYI_GUARDED_BY(mutex_);
  std::map<std::string, Failure> failures_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::service

#include "service/learners.h"

#include <algorithm>

#include "analysis/conversation/conversation.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "service/examples.h"

namespace xiyi::service {
namespace {

std::string LearnerKey(const BoundTask& task) {
  return Formatted("{} {} {} {} {}", task.model_version, task.options.examples.digest(),
                   task.task.ToJson(), task.options.conversation, task.options.speaker);
}

std::string StampsOf(const Examples& examples) {
  std::string stamps;
  for (const ExampleFile& file : examples.files()) stamps += FileStamp(file.path) + '\n';
  return stamps;
}

// The file of saved answers is not there until the first is saved.
Examples WithoutUnsaved(const Options& options) {
  std::vector<ExampleFile> files = options.examples.files();
  const auto unsaved = [&](const ExampleFile& file) {
    std::error_code ignored;
    return !options.save_examples.empty() &&
           fs::weakly_canonical(file.path, ignored) ==
               fs::weakly_canonical(options.save_examples, ignored) &&
           (!fs::exists(file.path, ignored) || fs::is_empty(file.path, ignored));
  };
  if (std::erase_if(files, unsaved) == 0) return options.examples;
  return Examples(options.examples.rows(), std::move(files));
}

// An example may be a whole transcript, or already the one speaker's words.
std::string AsSpoken(const std::string& example, const std::string& speaker) try {
  return analysis::conversation::Spoken(example, speaker);
} catch (const Error&) {
  return analysis::conversation::Spoken(example, "");
}

}  // namespace

bool Learners::Take(const std::string& key, const std::string& stamps, BoundTask& task) {
  const auto found = std::ranges::find(fitted_, key, &Fitted::key);
  if (found == fitted_.end() || found->stamps != stamps) return false;
  fitted_.splice(fitted_.begin(), fitted_, found);
  task.learner = found->learner;
  task.faults = found->faults;
  return true;
}

void Learners::Keep(Fitted fitted) {
  constexpr size_t kMostLearners = 64;
  constexpr size_t kMostBytes = 512 << 20;
  std::erase_if(fitted_, [&](const Fitted& old) { return old.key == fitted.key; });
  fitted_.push_front(std::move(fitted));
  size_t count = 0;
  size_t bytes = 0;
  std::erase_if(fitted_, [&](const Fitted& kept) {
    bytes += kept.bytes;
    ++count;
    return count > 1 && (count > kMostLearners || bytes > kMostBytes);
  });
}

bool Learners::Find(BoundTask& task) {
  task.readings_seed = readings_.SeedOf(task);
  const std::string key = LearnerKey(task);
  const std::string stamps = StampsOf(task.options.examples);
  const MutexLock lock(mutex_);
  return Take(key, stamps, task);
}

void Learners::Fit(BoundTask& task, const CallContext& context, Quoting quoting) {
  constexpr auto kLookAtContext = std::chrono::milliseconds(20);
  if (!std::holds_alternative<models::AdaptedModel>(task.model->weights)) {
    Invalid("RexUniNLU takes no examples; only the default model does");
  }
  // Stamped before the files are read, so that a change meanwhile is not missed.
  Fitted fitted{LearnerKey(task), StampsOf(task.options.examples), nullptr, {}};
  const std::string key = fitted.key;
  {
    const MutexLock lock(mutex_);
    for (;;) {
      if (Take(key, fitted.stamps, task)) return;
      if (fitting_.insert(key).second) break;
      ended_.WaitUntil(mutex_, Clock::now() + kLookAtContext);
      context.Check();
    }
  }
  std::optional<Error> error;
  try {
    TaskExamples read = ReadExamples(WithoutUnsaved(task.options), task.task, quoting);
    const auto first_untouched = read.rows.end() - static_cast<ptrdiff_t>(read.untouched);
    std::vector<Example> untouched(first_untouched, read.rows.end());
    read.rows.erase(first_untouched, read.rows.end());
    const auto is_too_long = [&](const Example& row) { return row.text.size() > max_text_bytes_; };
    std::erase_if(untouched, is_too_long);
    const size_t too_long = std::erase_if(read.rows, is_too_long);
    if (too_long > 0) {
      read.faults.push_back(
          Formatted("examples left out for having over {} bytes (limits.max_text_bytes): {}",
                    max_text_bytes_, too_long));
    }
    if (analysis::IsConversation(task.options)) {
      for (Example& row : read.rows) row.text = AsSpoken(row.text, task.options.speaker);
      for (Example& row : untouched) row.text = AsSpoken(row.text, task.options.speaker);
      std::erase_if(untouched, [](const Example& row) { return row.text.empty(); });
      const size_t silent =
          std::erase_if(read.rows, [](const Example& row) { return row.text.empty(); });
      if (silent > 0) {
        read.faults.push_back(
            Formatted("examples left out since the speaker says nothing in them: {}", silent));
      }
    }
    task.faults = fitted.faults = std::move(read.faults);
    std::ranges::copy(untouched, std::back_inserter(read.rows));
    const auto readings = readings_.Of(read.rows, task, context);
    task.learner = fitted.learner = std::make_shared<learning::Learner>(
        task.task, std::move(read.rows), readings, readings_.kernels(), context, untouched.size());
    fitted.bytes = fitted.learner->bytes();
  } catch (...) {
    error = CurrentError();
  }
  const MutexLock lock(mutex_);
  fitting_.erase(key);
  ended_.NotifyAll();
  if (error) throw Error(*error);
  Keep(std::move(fitted));
}

std::vector<std::string> Learners::Faults() const {
  const MutexLock lock(mutex_);
  std::vector<std::string> faults;
  for (const Fitted& kept : fitted_) std::ranges::copy(kept.faults, std::back_inserter(faults));
  return faults;
}

}  // namespace xiyi::service

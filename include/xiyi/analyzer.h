#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "xiyi/config.h"
#include "xiyi/error.h"
#include "xiyi/export.h"
#include "xiyi/mask.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/statistics.h"
#include "xiyi/task.h"

namespace xiyi {

// Borrowed for the length of the call, not copied.
struct AnalysisRequest {
  const char* text;
  size_t text_len;
  const char* task_desc;
  size_t desc_len;
};

// What BatchExtract throws when a text fails: the first failure, with every text's outcome.
class XIYI_API BatchError : public Error {
 public:
  BatchError(ErrorCode code, const std::string& message, std::vector<Outcome> outcomes)
      : Error(code, message),
        outcomes_(std::make_shared<const std::vector<Outcome>>(std::move(outcomes))) {}

  const std::vector<Outcome>& outcomes() const noexcept { return *outcomes_; }

 private:
  std::shared_ptr<const std::vector<Outcome>> outcomes_;
};

// A task of Config::tasks, with its options.
struct NamedTask {
  Task task;
  Options options;
};

// A loaded model and the threads that run it.
//
//   xiyi::SemanticAnalyzer analyzer{xiyi::Config{}};
//   for (const auto& result : analyzer.ZeroShotExtract(text, "提取人名和公司")) …
//
// Any number of threads may call one analyzer. Their requests are batched together, and an answer
// never depends on the others. Failures are thrown as Error; nothing prints, aborts or exits.
class XIYI_API SemanticAnalyzer {
 public:
  using Callback = std::function<void(Outcome)>;

  // Without a model, until Initialize succeeds.
  SemanticAnalyzer();
  // Loads a model, downloading and packing it on first use.
  explicit SemanticAnalyzer(const Config& config);
  // Ends unfinished requests with kCancelled.
  ~SemanticAnalyzer();

  SemanticAnalyzer(SemanticAnalyzer&& other) noexcept;
  SemanticAnalyzer& operator=(SemanticAnalyzer&& other) noexcept;

  // Empty paths and 0 threads mean what the configuration file says, or the defaults. On failure
  // it returns false, keeps any model that it had, and leaves the reason in LastError(). A model
  // that it replaces first finishes the calls that wait for it.
  bool Initialize(const std::string& model_path, const std::string& config_path,
                  int num_threads = 0);
  std::string LastError() const;
  // What loading the model found doubtful, and why the named tasks are out of date, if they are.
  std::vector<std::string> Warnings() const;
  Statistics GetStatistics() const;

  // As the file has it now. Throws Error(kNotFound).
  NamedTask GetNamedTask(const std::string& name) const;

  // How this analyzer reads a description.
  std::vector<Question> Explain(std::string_view description) const;

  // Does what the description asks, be it extraction or classification. It may also be the name of
  // a named task. Of several questions, each is a result whose type is its name, and whose children
  // are its answers.
  std::vector<ExtractionResult> ZeroShotExtract(const std::string& text,
                                                const std::string& task_description);
  std::vector<ExtractionResult> ZeroShotExtract(const AnalysisRequest& request);
  // Throws BatchError, after all texts have run, if any failed.
  std::vector<std::vector<ExtractionResult>> BatchExtract(const std::vector<std::string>& texts,
                                                          const std::string& task_description);

  // Throws if no text could run with these, such as when the task is past the limits.
  void Validate(const Task& task, const Options& options = {}) const;

  std::vector<ExtractionResult> Analyze(std::string_view text, const Task& task,
                                        const Options& options = {});
  // One outcome a text. Throws only what Validate would.
  std::vector<Outcome> AnalyzeBatch(const std::vector<std::string>& texts, const Task& task,
                                    const Options& options = {});

  // Returns at once, and calls `done` exactly once: on a worker's thread, or on the caller's if the
  // request is refused. Several workers may each be in a callback at the same time. `done` holds up
  // other requests while it runs; it may Submit, but must not wait for the analyzer or destroy it,
  // and what it throws is ignored.
  void Submit(std::string text, const Task& task, const Options& options, Callback done);

  std::future<Outcome> Submit(std::string text, const Task& task, const Options& options = {}) {
    const auto promise = std::make_shared<std::promise<Outcome>>();
    std::future<Outcome> future = promise->get_future();
    Submit(std::move(text), task, options,
           [promise](Outcome outcome) { promise->set_value(std::move(outcome)); });
    return future;
  }

  // Replaces the text's names, addresses and identifiers.
  Masked Mask(std::string_view text, const MaskOptions& options = {});
  // One for each text. Throws only for faulty options.
  std::vector<Masked> MaskBatch(const std::vector<std::string>& texts,
                                const MaskOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi

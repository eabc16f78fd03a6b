#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/text/token.h"
#include "service/call.h"
#include "service/tasks.h"
#include "xiyi/config.h"
#include "xiyi/result.h"
#include "xiyi/statistics.h"

namespace xiyi::service {

class Readings;

struct AnalysisCall {
  Texts texts;
  // A spec is compiled off the caller's thread, unless the cache has it.
  std::variant<TaskSpec, BoundTask, std::vector<BoundTask>> task;
  // With bound tasks, only its deadline, cancel flag and priority count.
  Options options{};
  Caller caller{};
  // Keeps in memory what the model makes of each text in a classification, so that a call with
  // other examples need not run it again. Every class is then read, as it is with examples.
  bool keeps_readings = false;
};

struct Analyses {
  const Outcome& Of(size_t text, size_t task) const { return outcomes[text * tasks.size() + task]; }

  Texts texts;
  std::vector<BoundTask> tasks{};  // Empty if they could not be bound.
  // Each text's with each task. A class whose span is the whole text has no copy of it.
  std::vector<Outcome> outcomes{};
  // What ended the whole call: its task, a full queue, its deadline or its cancellation. The
  // outcomes that it left unanswered have it too.
  std::optional<Error> error{};
};

// One outcome a text, in which each task is a result with its answers as children. A text fails if
// any of its tasks did.
std::vector<Outcome> JoinedOutcomes(const Analyses& analyses);

// What Suggest finds. All numbers are places among its texts.
struct Suggestions {
  struct Group {
    std::vector<size_t> texts;  // The most typical first.
    std::vector<std::string> words;
  };

  std::vector<size_t> picks;  // The texts to label, best first.
  // How many texts fell to a catch-all or got no class, and the groups among them.
  size_t unclassed = 0;
  std::vector<Group> groups{};
};

// The one way to an analysis model. Safe from any thread.
class AnalysisService {
 public:
  // Of a spec's call, counting each text once for each task.
  static constexpr size_t kMaxItems = 100'000;

  // Downloads and packs the model if need be.
  explicit AnalysisService(Config config, ServiceOptions options = {});
  // Ends unfinished calls with kCancelled.
  ~AnalysisService();

  // Both throw if no text could run so, and may take long to load an adapter or to read examples. A
  // spec of kind kClassify refuses an extraction. The options overrule a named task's.
  BoundTask Bind(const Task& task, const Options& options) const;
  std::vector<BoundTask> Bind(const TaskSpec& spec, const Options& options) const;

  // Never waits or throws, and calls `done` once, on any thread. With no texts it only binds.
  void Submit(AnalysisCall call, std::function<void(Analyses)> done);
  // The same, waiting. Throws if it is called from a callback of this service.
  Analyses Run(AnalysisCall call);

  // Chooses `count` of at most kUnlabelledSample texts for a person to label. It waits.
  Suggestions Suggest(std::span<const std::string> texts, const BoundTask& task, size_t count);

  // What the model has made of recent texts, for the rest of this layer.
  Readings& readings();

  // As the model's published tokenizer does it.
  std::vector<text::Token> Tokenize(std::string_view text) const;

  std::vector<BoundTask> NamedTasks() const;
  // Soon, even if their file seems unchanged.
  void ReloadTasks();

  // Brings the weights into memory.
  void WarmUp();
  // From now on no batch waits to fill.
  void Flush();
  // Whether all of its GPUs have failed for good.
  bool Lost() const;

  // What loading found doubtful, why the named tasks are out of date, and examples left out.
  std::vector<std::string> Warnings() const;
  // Those of them that tell of answers which `save_examples` has missed.
  std::vector<std::string> SavingFailures() const;
  Statistics GetStatistics() const;
  size_t queued_texts() const;
  // How many single texts a caller should keep submitted to fill every batch.
  size_t texts_at_once() const;
  size_t max_text_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::service

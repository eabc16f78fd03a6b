#include "xiyi/analyzer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "analysis/engine.h"
#include "base/error.h"

namespace xiyi {
namespace {

using analysis::Engine;

// Compiled descriptions. A service uses few, so a full cache simply starts again.
class TaskCache {
 public:
  Task Get(std::string_view description) {
    constexpr size_t kCapacity = 256;
    std::unique_lock lock(mutex_);
    if (const auto known = tasks_.find(description); known != tasks_.end()) return known->second;
    lock.unlock();
    Task task = Task::FromDescription(description);
    lock.lock();
    if (tasks_.size() >= kCapacity) tasks_.clear();
    tasks_.emplace(description, task);
    return task;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Task, std::less<>> tasks_;
};

std::string_view Borrow(const char* data, size_t size, std::string_view field) {
  if (data == nullptr && size > 0) {
    Fail(ErrorCode::kInvalidArgument, "AnalysisRequest::{} is null, but its length is {}", field,
         size);
  }
  return {data, size};
}

}  // namespace

struct SemanticAnalyzer::State {
  ~State() { Replace(nullptr); }

  static State& Of(const std::unique_ptr<State>& state) {
    if (!state) Fail(ErrorCode::kInvalidArgument, "the analyzer has been moved from");
    return *state;
  }

  std::shared_ptr<Engine> Loaded() {
    const std::scoped_lock lock(mutex);
    if (!engine) {
      Fail(ErrorCode::kInvalidArgument, "the analyzer has no model: {}",
           error.empty() ? "call Initialize first" : error);
    }
    return engine;
  }

  void Replace(std::shared_ptr<Engine> other) {
    {
      const std::scoped_lock lock(mutex);
      engine.swap(other);
      error.clear();
    }
    // It must end on this thread: the last user might be a callback, on the thread that it joins.
    while (other.use_count() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  TaskCache tasks;
  std::mutex mutex;
  std::shared_ptr<Engine> engine;
  std::string error;
};

SemanticAnalyzer::SemanticAnalyzer() : state_(std::make_unique<State>()) {}

SemanticAnalyzer::SemanticAnalyzer(const Config& config) : SemanticAnalyzer() {
  try {
    state_->Replace(std::make_shared<Engine>(config));
  } catch (...) {
    throw CurrentError();
  }
}

SemanticAnalyzer::~SemanticAnalyzer() = default;
SemanticAnalyzer::SemanticAnalyzer(SemanticAnalyzer&& other) noexcept = default;
SemanticAnalyzer& SemanticAnalyzer::operator=(SemanticAnalyzer&& other) noexcept = default;

bool SemanticAnalyzer::Initialize(const std::string& model_path, const std::string& config_path,
                                  int num_threads) {
  if (!state_) state_ = std::make_unique<State>();
  try {
    if (num_threads < 0) {
      Fail(ErrorCode::kInvalidArgument, "num_threads must not be negative, but is {}", num_threads);
    }
    Config config = config_path.empty() ? Config() : Config::FromFile(config_path);
    if (!model_path.empty()) config.model = model_path;
    if (num_threads > 0) config.threads = num_threads;
    state_->Replace(std::make_shared<Engine>(config));
    return true;
  } catch (...) {
    const std::scoped_lock lock(state_->mutex);
    state_->error = CurrentError().what();
    return false;
  }
}

std::string SemanticAnalyzer::LastError() const {
  const std::scoped_lock lock(State::Of(state_).mutex);
  return state_->error;
}

std::vector<std::string> SemanticAnalyzer::Warnings() const {
  const std::scoped_lock lock(State::Of(state_).mutex);
  return state_->engine ? state_->engine->warnings() : std::vector<std::string>();
}

Statistics SemanticAnalyzer::GetStatistics() const {
  return State::Of(state_).Loaded()->GetStatistics();
}

std::vector<ExtractionResult> SemanticAnalyzer::ZeroShotExtract(
    const std::string& text, const std::string& task_description) {
  return Analyze(text, State::Of(state_).tasks.Get(task_description));
}

std::vector<ExtractionResult> SemanticAnalyzer::ZeroShotExtract(const AnalysisRequest& request) {
  return Analyze(
      Borrow(request.text, request.text_len, "text"),
      State::Of(state_).tasks.Get(Borrow(request.task_desc, request.desc_len, "task_desc")));
}

std::vector<std::vector<ExtractionResult>> SemanticAnalyzer::BatchExtract(
    const std::vector<std::string>& texts, const std::string& task_description) {
  std::vector<Outcome> outcomes =
      AnalyzeBatch(texts, State::Of(state_).tasks.Get(task_description));
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (const std::optional<Error> error = outcomes[i].error) {
      throw BatchError(error->code(), Formatted("texts[{}]: {}", i, error->what()),
                       std::move(outcomes));
    }
  }
  std::vector<std::vector<ExtractionResult>> results;
  results.reserve(outcomes.size());
  for (Outcome& outcome : outcomes) results.push_back(std::move(outcome.results));
  return results;
}

void SemanticAnalyzer::Validate(const Task& task, const Options& options) const {
  State::Of(state_).Loaded()->Validate(task, options);
}

std::vector<ExtractionResult> SemanticAnalyzer::Analyze(std::string_view text, const Task& task,
                                                        const Options& options) {
  const std::shared_ptr<Engine> engine = State::Of(state_).Loaded();
  engine->Validate(task, options);
  Outcome outcome = std::move(engine->Run({&text, 1}, task, options).front());
  if (outcome.error) throw Error(*outcome.error);
  return std::move(outcome.results);
}

std::vector<Outcome> SemanticAnalyzer::AnalyzeBatch(const std::vector<std::string>& texts,
                                                    const Task& task, const Options& options) {
  const std::shared_ptr<Engine> engine = State::Of(state_).Loaded();
  engine->Validate(task, options);
  return engine->Run(std::vector<std::string_view>(texts.begin(), texts.end()), task, options);
}

void SemanticAnalyzer::Submit(std::string text, const Task& task, const Options& options,
                              Callback done) {
  const auto owned = std::make_shared<const std::string>(std::move(text));
  const Callback finish = [owned, done = std::move(done)](Outcome outcome) {
    try {
      done(std::move(outcome));
    } catch (...) {  // NOLINT(bugprone-empty-catch): as documented.
    }
  };
  std::shared_ptr<Engine> engine;
  try {
    engine = State::Of(state_).Loaded();
    engine->Validate(task, options);
  } catch (const Error& error) {
    return finish({{}, error});
  }
  engine->Submit(engine->model(), *owned, task, options, finish);
}

}  // namespace xiyi

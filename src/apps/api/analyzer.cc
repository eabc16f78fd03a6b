#include "xiyi/analyzer.h"

#include "base/error.h"
#include "base/lender.h"
#include "service/analysis.h"
#include "service/masking.h"

namespace xiyi {
namespace {

using service::AnalysisService;
using service::Texts;

std::string_view Borrow(const char* data, size_t size, std::string_view field) {
  if (data == nullptr && size > 0) {
    Invalid("AnalysisRequest::{} is null, but its length is {}", field, size);
  }
  return {data, size};
}

std::vector<service::BoundTask> Described(const AnalysisService& analyzer,
                                          std::string_view description) {
  return analyzer.Bind({service::TaskSpec::Form::kDescription, std::string(description)}, {});
}

// Gives each class the copy of the text that the service leaves out.
std::vector<Outcome> OutcomesOf(service::Analyses analyses) {
  if (analyses.tasks.size() > 1) analyses.outcomes = service::JoinedOutcomes(analyses);
  for (size_t i = 0; i < analyses.outcomes.size(); ++i) {
    for (ExtractionResult& result : analyses.outcomes[i].results) {
      if (result.text.empty())
        result.text =
            analyses.texts[i]->substr(result.start_pos, result.end_pos - result.start_pos);
    }
  }
  return std::move(analyses.outcomes);
}

std::vector<ExtractionResult> OnlyResults(service::Analyses analyses) {
  Outcome outcome = std::move(OutcomesOf(std::move(analyses)).front());
  if (outcome.error) throw Error(*outcome.error);
  return std::move(outcome.results);
}

}  // namespace

struct SemanticAnalyzer::State {
  static State& Of(const std::unique_ptr<State>& state) {
    if (!state) Invalid("the analyzer has been moved from");
    return *state;
  }

  std::shared_ptr<AnalysisService> Loaded() {
    const MutexLock lock(mutex);
    if (!model)
      Invalid("the analyzer has no model: {}", error.empty() ? "call Initialize first" : error);
    return model->Lend();
  }

  // The old model ends after the lock is released, once the calls that wait for it have.
  void Load(const Config& config) {
    auto other =
        std::make_unique<Lender<AnalysisService>>(std::make_unique<AnalysisService>(config));
    const MutexLock lock(mutex);
    model.swap(other);
    error.clear();
  }

  // Callbacks that the model's end cancels may still call the analyzer, and must find no model.
  ~State() {
    std::unique_ptr<Lender<AnalysisService>> last;
    const MutexLock lock(mutex);
    model.swap(last);
  }

  Mutex mutex;
  std::unique_ptr<Lender<AnalysisService>> model XIYI_GUARDED_BY(mutex);
  std::string error XIYI_GUARDED_BY(mutex);
};

SemanticAnalyzer::SemanticAnalyzer() : state_(std::make_unique<State>()) {}

SemanticAnalyzer::SemanticAnalyzer(const Config& config) : SemanticAnalyzer() {
  state_->Load(config);
}

SemanticAnalyzer::~SemanticAnalyzer() = default;
SemanticAnalyzer::SemanticAnalyzer(SemanticAnalyzer&& other) noexcept = default;
SemanticAnalyzer& SemanticAnalyzer::operator=(SemanticAnalyzer&& other) noexcept = default;

bool SemanticAnalyzer::Initialize(const std::string& model_path, const std::string& config_path,
                                  int num_threads) {
  if (!state_) state_ = std::make_unique<State>();
  try {
    if (num_threads < 0) {
      Invalid("num_threads must not be negative, but is {}", num_threads);
    }
    Config config = config_path.empty() ? Config() : Config::FromFile(config_path);
    if (!model_path.empty()) config.model = model_path;
    if (num_threads > 0) config.threads = num_threads;
    state_->Load(config);
    return true;
  } catch (...) {
    const MutexLock lock(state_->mutex);
    state_->error = CurrentError().what();
    return false;
  }
}

std::string SemanticAnalyzer::LastError() const {
  State& state = State::Of(state_);
  const MutexLock lock(state.mutex);
  return state.error;
}

std::vector<std::string> SemanticAnalyzer::Warnings() const {
  State& state = State::Of(state_);
  const MutexLock lock(state.mutex);
  return state.model ? state.model->Lend()->Warnings() : std::vector<std::string>();
}

Statistics SemanticAnalyzer::GetStatistics() const {
  return State::Of(state_).Loaded()->GetStatistics();
}

NamedTask SemanticAnalyzer::GetNamedTask(const std::string& name) const {
  const service::TaskSpec spec{.form = service::TaskSpec::Form::kNames, .names = {name}};
  const service::BoundTask bound = service::OnlyTask(State::Of(state_).Loaded()->Bind(spec, {}));
  return {bound.task, bound.options};
}

std::vector<Question> SemanticAnalyzer::Explain(std::string_view description) const {
  return service::QuestionsOf(Described(*State::Of(state_).Loaded(), description));
}

std::vector<ExtractionResult> SemanticAnalyzer::ZeroShotExtract(
    const std::string& text, const std::string& task_description) {
  return ZeroShotExtract(
      {text.data(), text.size(), task_description.data(), task_description.size()});
}

std::vector<ExtractionResult> SemanticAnalyzer::ZeroShotExtract(const AnalysisRequest& request) {
  const std::string_view text = Borrow(request.text, request.text_len, "text");
  const std::string_view description = Borrow(request.task_desc, request.desc_len, "task_desc");
  const auto analyzer = State::Of(state_).Loaded();
  return OnlyResults(analyzer->Run({Texts::Borrow(text), Described(*analyzer, description)}));
}

std::vector<std::vector<ExtractionResult>> SemanticAnalyzer::BatchExtract(
    const std::vector<std::string>& texts, const std::string& task_description) {
  const auto analyzer = State::Of(state_).Loaded();
  std::vector<Outcome> outcomes =
      OutcomesOf(analyzer->Run({Texts::Borrow(texts), Described(*analyzer, task_description)}));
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
  State::Of(state_).Loaded()->Bind(task, options);
}

std::vector<ExtractionResult> SemanticAnalyzer::Analyze(std::string_view text, const Task& task,
                                                        const Options& options) {
  const auto analyzer = State::Of(state_).Loaded();
  return OnlyResults(analyzer->Run({Texts::Borrow(text), analyzer->Bind(task, options), options}));
}

std::vector<Outcome> SemanticAnalyzer::AnalyzeBatch(const std::vector<std::string>& texts,
                                                    const Task& task, const Options& options) {
  const auto analyzer = State::Of(state_).Loaded();
  return OutcomesOf(analyzer->Run({Texts::Borrow(texts), analyzer->Bind(task, options), options}));
}

Masked SemanticAnalyzer::Mask(std::string_view text, const MaskOptions& options) {
  return service::Masking{Texts::Borrow(text), options}.RunOne(*State::Of(state_).Loaded());
}

std::vector<Masked> SemanticAnalyzer::MaskBatch(const std::vector<std::string>& texts,
                                                const MaskOptions& options) {
  return service::Masking{Texts::Borrow(texts), options}.Run(*State::Of(state_).Loaded());
}

void SemanticAnalyzer::Submit(std::string text, const Task& task, const Options& options,
                              Callback done) {
  const auto finish = [done = std::move(done)](Outcome outcome) {
    try {
      done(std::move(outcome));
    } catch (...) {  // NOLINT(bugprone-empty-catch): as documented.
    }
  };
  try {
    const auto analyzer = State::Of(state_).Loaded();
    using service::TaskSpec;
    service::AnalysisCall call{
        Texts(std::move(text)), TaskSpec(), options, {service::WhenFull::kRefuse}};
    if (options.examples.empty() && options.save_examples.empty()) {
      call.task = analyzer->Bind(task, options);
    } else {
      // The service binds a spec on its own threads, so that reading examples holds up no caller.
      call.task = TaskSpec{.form = TaskSpec::Form::kCompiled, .compiled = task};
    }
    analyzer->Submit(std::move(call), [finish](service::Analyses analyses) {
      if (analyses.outcomes.empty()) return finish({{}, analyses.error});
      finish(std::move(OutcomesOf(std::move(analyses)).front()));
    });
  } catch (const Error& error) {
    finish({{}, error});
  }
}

}  // namespace xiyi

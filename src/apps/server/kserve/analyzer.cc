// The analyzer as a KServe model.
#include <algorithm>

#include "apps/server/metrics.h"
#include "apps/server/services.h"
#include "base/error.h"
#include "service/repository/config_file.h"
#include "service/writers.h"

namespace xiyi::server {
namespace {

using Form = service::TaskSpec::Form;

constexpr std::string_view kConfig = R"(
  name: "xiyi"
  version_policy { latest { num_versions: 1 } }
  input [
    { name: "text" data_type: TYPE_STRING dims: -1 },
    { name: "task" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "schema" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "labels" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "tasks" data_type: TYPE_STRING dims: -1 optional: true }
  ]
  output { name: "results" data_type: TYPE_STRING dims: -1 }
)";

void ReadTaskInput(Tensor& input, service::TaskSpec& spec) {
  std::vector<std::string>& strings = input.strings;
  if (input.name == "tasks") {
    spec.Choose(Form::kNames);
    spec.names = std::move(strings);
  } else if (input.name == "labels" && strings.size() > 1) {
    spec.Choose(Form::kClassArray, ToJsonLine(strings));
  } else if (strings.size() != 1) {
    Invalid("input '{}' must hold one string, not {}", input.name, strings.size());
  } else {
    const Form other = input.name == "schema" ? Form::kSchema : Form::kClassList;
    spec.Choose(input.name == "task" ? Form::kDescription : other, std::move(strings[0]));
  }
}

OnnxOutcome ResultsTensor(const service::Analyses& analyses, bool by_name) try {
  Tensor results{"results", DataType::kString, {static_cast<int64_t>(analyses.texts.size())}};
  for (size_t i = 0; i < analyses.texts.size(); ++i) {
    results.strings.push_back(ToJsonLine(service::AnalysisJson(analyses, i, by_name)));
  }
  OnnxOutcome outcome;
  outcome.outputs.push_back(std::move(results));
  return outcome;
} catch (...) {
  return {{}, CurrentError()};
}

class AnalyzerServable final : public kserve::Servable {
 public:
  AnalyzerServable(service::AnalysisService& analysis, service::Executor& executor,
                   Metrics& metrics)
      : Servable(kserve::BuiltInConfig(kConfig), 1, std::make_shared<kserve::Statistics>()),
        service_(analysis),
        executor_(executor),
        metrics_(metrics) {}

  void Flush() override { service_.Flush(); }
  bool Lost() const override { return service_.Lost(); }

 private:
  void Start(kserve::InferRequest request, const Done& done) override {
    if (request.outputs.size() > 1 || request.outputs[0].classes > 0) {
      Invalid("'results' can be asked for only once, and not as a classification");
    }
    std::vector<std::optional<std::string>> texts;
    service::TaskSpec spec{.multi = request.parameters.Flag("multi").value_or(false)};
    for (Tensor& input : request.inputs) {
      if (input.name == "text") std::ranges::move(input.strings, std::back_inserter(texts));
      if (input.name != "text") ReadTaskInput(input, spec);
    }
    Options options;
    options.threshold = request.parameters.Number("threshold");
    options.top = request.parameters.Count("top").value_or(0);
    options.nearest = request.parameters.Count("nearest").value_or(0);
    options.ask_below = request.parameters.Number("ask_below");
    options.deadline = request.context.deadline;
    options.cancelled = request.context.cancelled;

    const auto answer = [&executor = executor_, &metrics = metrics_, counts = statistics(), done,
                         began = Clock::now(),
                         by_name = spec.form == Form::kNames](service::Analyses made) {
      const Clock::duration time = Clock::now() - began;
      if (made.error) {
        counts->CountFailure(*made.error, !made.outcomes.empty(), time);
        return done({{}, std::move(made.error)});
      }
      counts->CountBatch(std::min<size_t>(made.texts.size(), 1), {.infer = time});
      counts->CountSuccess(made.texts.size(), time, {}, {.infer = time});
      metrics.CountAnswerers(made);
      const size_t cost = WritingCost(made);
      executor.Dispatch(
          cost, [done, by_name, made = std::move(made)] { done(ResultsTensor(made, by_name)); });
    };
    service_.Submit({service::Texts(std::move(texts)),
                     std::move(spec),
                     std::move(options),
                     {service::WhenFull::kRefuse, request.context.client}},
                    answer);
  }

  service::AnalysisService& service_;
  service::Executor& executor_;
  Metrics& metrics_;
};

}  // namespace

kserve::Repository::Model ServeAnalyzer(service::AnalysisService& analysis,
                                        service::Executor& executor, Metrics& metrics) {
  return std::make_shared<AnalyzerServable>(analysis, executor, metrics);
}

}  // namespace xiyi::server

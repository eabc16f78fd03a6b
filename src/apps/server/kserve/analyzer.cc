// The analyzer as a KServe model.
#include <algorithm>
#include <map>

#include "apps/server/metrics.h"
#include "apps/server/services.h"
#include "base/error.h"
#include "files/rows/turn_list.h"
#include "service/repository/config_file.h"
#include "service/writers.h"

namespace xiyi::server {
namespace {

using Form = service::TaskSpec::Form;

constexpr std::string_view kConfig = R"(
  input [
    { name: "text" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "task" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "schema" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "labels" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "tasks" data_type: TYPE_STRING dims: -1 optional: true },
    { name: "turns" data_type: TYPE_STRING dims: -1 optional: true }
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

// Why lists of turns could not be read, by their places.
using Faults = std::map<size_t, std::string>;

std::vector<std::optional<std::string>> ReadTextInput(Tensor& input, Faults& faults) {
  std::vector<std::optional<std::string>> texts;
  texts.reserve(input.strings.size());
  for (std::string& given : input.strings) {
    try {
      texts.emplace_back(input.name == "text" ? std::move(given) : rows::TranscriptOfJson(given));
    } catch (const Error& error) {
      faults.emplace(texts.size(), error.what());
      texts.emplace_back();
    }
  }
  return texts;
}

OnnxOutcome ResultsTensor(const service::Analyses& analyses, bool by_name,
                          const Faults& faults) try {
  Tensor results{"results", DataType::kString, {static_cast<int64_t>(analyses.texts.size())}};
  for (size_t i = 0; i < analyses.texts.size(); ++i) {
    results.strings.push_back(ToJsonLine(
        faults.contains(i) ? OrderedJson{{"error", faults.at(i)}}
                           : service::WithReading(service::AnalysisJson(analyses, i, by_name),
                                                  analyses.tasks[0])));
  }
  OnnxOutcome outcome;
  outcome.outputs.push_back(std::move(results));
  return outcome;
} catch (...) {
  return {{}, CurrentError()};
}

class AnalyzerServable final : public kserve::Servable {
 public:
  AnalyzerServable(const std::string& name, service::AnalysisService& analysis,
                   service::Executor& executor, Metrics& metrics)
      : Servable(kserve::BuiltInConfig(name, kConfig), 1, std::make_shared<kserve::Statistics>()),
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
    Faults faults;
    const auto has_texts = [](const Tensor& input) {
      return input.name == "text" || input.name == "turns";
    };
    if (std::ranges::count_if(request.inputs, has_texts) != 1) {
      Invalid("give the input 'text', or 'turns' in its place");
    }
    for (Tensor& input : request.inputs) {
      if (has_texts(input)) texts = ReadTextInput(input, faults);
      if (!has_texts(input)) ReadTaskInput(input, spec);
    }
    Options options;
    options.threshold = request.parameters.Number("threshold");
    options.top = request.parameters.Count("top").value_or(0);
    options.nearest = request.parameters.Count("nearest").value_or(0);
    options.ask_below = request.parameters.Number("ask_below");
    options.mask_upstream = request.parameters.Flag("mask_upstream").value_or(false);
    options.today = request.parameters.Text("today").value_or("");
    options.conversation = request.parameters.Flag("conversation").value_or(false);
    options.speaker = request.parameters.Text("speaker").value_or("");
    options.deadline = request.context.deadline;
    options.cancelled = request.context.cancelled;

    const auto answer = [&executor = executor_, &metrics = metrics_, counts = statistics(), done,
                         began = Clock::now(), faults = std::move(faults),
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
      executor.Dispatch(cost, [done, by_name, faults, made = std::move(made)] {
        done(ResultsTensor(made, by_name, faults));
      });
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

kserve::Repository::Model ServeAnalyzer(const std::string& name, service::AnalysisService& analysis,
                                        service::Executor& executor, Metrics& metrics) {
  return std::make_shared<AnalyzerServable>(name, analysis, executor, metrics);
}

}  // namespace xiyi::server

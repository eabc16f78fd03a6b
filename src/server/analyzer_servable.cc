#include "server/analyzer_servable.h"

#include <algorithm>

#include "base/json_string.h"
#include "kserve/config_file.h"
#include "kserve/failure.h"
#include "server/analysis_service.h"

namespace xiyi::server {
namespace {

using Form = TaskSource::Form;
using kserve::Clock;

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

void ReadInput(Tensor& input, AnalysisCall& call) {
  std::vector<std::string>& strings = input.strings;
  if (input.name == "text") {
    call.has_texts = true;
    std::ranges::move(strings, std::back_inserter(call.texts));
  } else if (input.name == "tasks") {
    call.source.Choose(Form::kNames);
    call.source.names = std::move(strings);
  } else if (input.name == "labels" && strings.size() > 1) {
    std::string array;
    for (const std::string& label : strings)
      array += (array.empty() ? "[" : ",") + JsonString(label);
    call.source.Choose(Form::kClassArray, array + "]");
  } else if (strings.size() != 1) {
    kserve::Refuse(400, "input '{}' must hold one string, not {}", input.name, strings.size());
  } else {
    const Form other = input.name == "schema" ? Form::kSchema : Form::kClassList;
    call.source.Choose(input.name == "task" ? Form::kDescription : other, std::move(strings[0]));
  }
}

class AnalyzerServable final : public kserve::Servable {
 public:
  explicit AnalyzerServable(AnalysisService& service)
      : Servable(kserve::BuiltInConfig(kConfig), 1, std::make_shared<kserve::Statistics>()),
        service_(service) {}

  void Hurry() override { service_.Hurry(); }
  bool Lost() const override { return service_.Lost(); }

 private:
  void Start(kserve::InferRequest request, const Done& done) override {
    if (request.outputs.size() > 1 || request.outputs[0].classes > 0) {
      kserve::Refuse(400, "'results' can be asked for only once, and not as a classification");
    }
    AnalysisCall call;
    for (Tensor& input : request.inputs) ReadInput(input, call);
    call.source.multi = request.parameters.Flag("multi").value_or(false);
    call.source.threshold = request.parameters.Number("threshold");
    call.source.top = request.parameters.Count("top");
    Options options;
    options.deadline = request.deadline;
    options.cancelled = std::move(request.cancelled);

    const auto answer = [counts = statistics(), done, began = Clock::now()](Analysis analysis) {
      const Clock::duration time = Clock::now() - began;
      if (analysis.error) {
        counts->CountFailure(*analysis.error, true, time);
        return done({{}, std::move(analysis.error)});
      }
      const size_t rows = analysis.rows.size();
      counts->CountBatch(std::min<size_t>(rows, 1), {.infer = time});
      counts->CountSuccess(rows, time, {}, {.infer = time});
      Tensor results{"results", DataType::kString, {static_cast<int64_t>(rows)}};
      results.strings = std::move(analysis.rows);
      done({{std::move(results)}});
    };
    service_.Submit(std::move(call), TaskKind::kExtract, std::move(options), answer);
  }

  AnalysisService& service_;
};

}  // namespace

std::shared_ptr<kserve::Servable> ServeAnalyzer(AnalysisService& service) {
  return std::make_shared<AnalyzerServable>(service);
}

}  // namespace xiyi::server

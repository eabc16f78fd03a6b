// xiyi's own routes, under /v1.
#include <algorithm>
#include <numeric>

#include "apps/server/handlers.h"
#include "apps/server/metrics.h"
#include "apps/server/native/request.h"
#include "service/masking.h"
#include "service/options.h"
#include "service/writers.h"

namespace xiyi::server {
namespace {

using service::Fields;
using service::TaskSpec;

// Each text's answer has copies of its nearest examples, so a small request could ask for
// gigabytes.
void CheckNearestSize(const Options& options, size_t texts) {
  constexpr size_t kMaxBytes = 256 << 20;
  constexpr size_t kBytesOfAnEntry = 128;
  std::vector<size_t> sizes;
  for (const Example& example : options.examples.rows()) {
    if (!example.labels || options.nearest == 0) continue;
    size_t& size = sizes.emplace_back(kBytesOfAnEntry + example.text.size());
    for (const std::string& label : *example.labels) size += label.size();
  }
  const auto shown =
      sizes.begin() + static_cast<ptrdiff_t>(std::min(sizes.size(), options.nearest));
  std::ranges::partial_sort(sizes, shown, std::greater());
  if (texts * std::reduce(sizes.begin(), shown) <= kMaxBytes) return;
  Fail(ErrorCode::kLimitExceeded,
       "the nearest examples of all texts could take more than {} MiB; send fewer texts, or lower "
       "nearest",
       kMaxBytes >> 20);
}

TextsRequest ReadAnalysis(const HttpCall& call, service::AnalysisCall& analysis) {
  Options& options = analysis.options;
  std::string model;
  Fields fields = service::FieldsOf(options) +
                  Fields{{"keep_readings", &analysis.keeps_readings}, {"model", &model}};
  *std::ranges::find(fields, "examples", &service::Field::key) = ExamplesField(options);
  TextsRequest request = ReadTextsRequest(
      call.TakeBody(),
      std::move(fields) + service::CallFieldsOf(options, call.exchange->request.received),
      &std::get<TaskSpec>(analysis.task), Also::kTurns);
  if (!model.empty() && model != call.services.analyzer_name) {
    Fail(ErrorCode::kNotFound, "the model \"{}\" is not this server's analyzer, which is {}",
         model.substr(0, 100), call.services.analyzer_name);
  }
  analysis.caller = call.Attach(options);
  return request;
}

http::Response WithVersion(std::string body, const service::BoundTask& task) {
  return {.body = std::move(body), .headers = {{"X-Model-Version", task.model_version}}};
}

void StreamTranslations(const HttpCall& call, const TextsRequest& request,
                        service::TranslationCall job) {
  const auto event = [many = request.many](size_t index, const OrderedJson& members) {
    OrderedJson json;
    if (many) json["index"] = index;
    json.update(members);
    return json;
  };
  job.on_text = [=](size_t index, std::string_view piece) {
    call.exchange->SendEvent(ToJsonLine(event(index, {{"delta", piece}})));
  };
  const auto last = std::make_shared<http::Response>(200, std::string(kLastEvent));
  job.on_answer = [=, texts = job.texts](size_t index, const Translation& made) {
    std::string row = request.WithId(event(index, service::TranslationJson(made, texts[index])));
    if (request.many || !made.error) return call.exchange->SendEvent(row);
    *last = {HttpStatusOf(made.error->code()), std::move(row)};
  };
  call.Translator().Submit(std::move(job), [=](const service::Translations& made) {
    made.error ? call.Send(*made.error) : call.exchange->Respond(std::move(*last));
  });
}

}  // namespace

void Analyze(const HttpCall& call, TaskKind kind) {
  service::AnalysisService& analyzer = call.Analyzer();
  service::AnalysisCall analysis{service::Texts(), TaskSpec{.kind = kind}};
  TextsRequest request = ReadAnalysis(call, analysis);
  analysis.texts = request.Take();
  CheckNearestSize(analysis.options, analysis.texts.size());
  const bool by_name = std::get<TaskSpec>(analysis.task).form == TaskSpec::Form::kNames;
  analyzer.Submit(std::move(analysis), [=](service::Analyses made) {
    if (!made.error && request.one && made.tasks.size() == 1) made.error = made.Of(0, 0).error;
    if (made.error) return call.Send(*made.error);
    call.services.metrics.CountAnswerers(made);
    const size_t cost = WritingCost(made);
    call.SendWritten(cost, [request, by_name, made = std::move(made)] {
      const auto row = [&](size_t i) {
        return service::WithReading(service::AnalysisJson(made, i, by_name), made.tasks[0]);
      };
      return WithVersion(request.one ? request.WithId(row(0)) : JsonArray(made.texts.size(), row),
                         made.tasks[0]);
    });
  });
}

void Explain(const HttpCall& call) {
  service::AnalysisService& analyzer = call.Analyzer();
  service::AnalysisCall analysis{service::Texts(), TaskSpec()};
  ReadAnalysis(call, analysis);
  if (std::get<TaskSpec>(analysis.task).form == TaskSpec::Form::kNames) {
    Invalid("give one of task, schema and labels");
  }
  analyzer.Submit(std::move(analysis), [call](const service::Analyses& made) {
    if (made.error) return call.Send(*made.error);
    call.SendWritten(0, [tasks = made.tasks] {
      return WithVersion(ToJsonLine(service::SchemaOf(service::QuestionsOf(tasks))), tasks[0]);
    });
  });
}

void Mask(const HttpCall& call) {
  // Masking a byte takes about as long as reading so many bytes of JSON.
  constexpr size_t kCostOfAByte = 32;
  service::AnalysisService& analyzer = call.Analyzer();
  MaskOptions options;
  TextsRequest request = ReadTextsRequest(
      call.TakeBody(),
      service::FieldsOf(options) + service::CallFieldsOf(options, call.exchange->request.received),
      nullptr, Also::kTurns);
  const service::Caller caller = call.Attach(options);
  const service::Masking masking{request.Take(), options};
  analyzer.Submit(masking.CallFor(analyzer, caller), [=](service::Analyses made) {
    if (made.error) return call.Send(*made.error);
    const size_t cost = WritingCost(made) + masking.texts.bytes() * kCostOfAByte;
    call.SendWritten(cost, [request, masking, made = std::move(made)] {
      const auto row = [&](size_t i) {
        const Masked masked = masking.Of(made, i);
        if (masked.error && request.one) throw Error(*masked.error);
        return service::MaskedJson(masked);
      };
      return WithVersion(request.one ? request.WithId(row(0)) : JsonArray(made.texts.size(), row),
                         made.tasks[0]);
    });
  });
}

void ListTasks(const HttpCall& call) {
  OrderedJson tasks = OrderedJson::array();
  for (const service::BoundTask& task : call.Analyzer().NamedTasks()) {
    tasks.push_back(service::NamedTaskJson(task));
  }
  call.Send({{"tasks", std::move(tasks)}});
}

void Translate(const HttpCall& call) {
  service::TranslationService& translator = call.Translator();
  service::TranslationArguments arguments;
  bool stream = false;
  TextsRequest request = ReadTextsRequest(
      call.TakeBody(),
      service::FieldsOf(arguments) + Fields{{"stream", &stream}} +
          service::CallFieldsOf(arguments.options, call.exchange->request.received),
      nullptr, Also::kNothing);
  service::TranslationCall job{request.Take(), arguments.Resolve()};
  if (job.options.target.empty()) Invalid("give target, one of those that /v1/languages lists");
  if (stream && job.texts.size() == 0) Invalid("texts is empty, so nothing can stream");
  job.all_or_nothing = request.one;
  job.caller = call.Attach(job.options);
  if (stream) return StreamTranslations(call, request, std::move(job));

  translator.Submit(std::move(job), [=](service::Translations made) {
    if (made.error) return call.Send(*made.error);
    const size_t cost = WritingCost(made);
    call.SendWritten(cost, [request, made = std::move(made)]() -> http::Response {
      const auto row = [&](size_t i) {
        return service::TranslationJson(made.each[i], made.texts[i]);
      };
      if (request.many) return {200, JsonArray(made.each.size(), row)};
      const std::optional<Error>& error = made.each[0].error;
      return {error ? HttpStatusOf(error->code()) : 200, request.WithId(row(0))};
    });
  });
}

void ListLanguages(const HttpCall& call) {
  OrderedJson languages;
  for (const Language& language : call.Translator().Languages()) {
    languages.push_back(service::LanguageJson(language));
  }
  call.Send({{"languages", std::move(languages)}});
}

}  // namespace xiyi::server

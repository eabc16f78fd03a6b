// xiyi's own /v1/classify and /v1/extract, where a user's own model answers in its own labels.
#include "apps/server/native/request.h"
#include "apps/server/own_models.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;

// What decides which model a request is for.
struct Addressee {
  std::string model;
  bool has_task = false;
};

Addressee ReadAddressee(std::string& body) {
  Addressee addressee;
  json::ReadObject(body, body.size(), "the request", [&](json::Object object) {
    json::ForEachMember(object, [&](std::string_view key, json::Value value) {
      if (key == "model") addressee.model = json::String(value, key);
      addressee.has_task |= key == "task" || key == "schema" || key == "labels" || key == "tasks";
    });
  });
  return addressee;
}

void AnswerInOwnLabels(const HttpCall& call, kserve::PredictorServable& model,
                       service::PredictionJob wanted) {
  service::PredictionCall job{wanted, service::Texts()};
  std::string name;
  service::Fields fields = service::FieldsOf(job.options);
  std::erase_if(fields, [](const service::Field& field) {
    return field.key != "threshold" && field.key != "top" && field.key != "raw_scores" &&
           field.key != "truncate";
  });
  TextsRequest request = ReadTextsRequest(
      call.TakeBody(),
      fields + service::Fields{{"model", &name}} +
          service::CallFieldsOf(job.options, call.exchange->request.received),
      nullptr, wanted == service::PredictionJob::kClassify ? Also::kPairs : Also::kNothing);
  job.texts = request.Take();
  if (request.pairs) {
    if (request.pairs->size() != job.texts.size()) {
      Invalid("there are {} texts, but {} pairs", job.texts.size(), request.pairs->size());
    }
    job.pairs = service::Texts(*std::exchange(request.pairs, std::nullopt));
  }
  Predict(call, model, std::move(job), kserve::FailedText::kFailsAlone,
          [request](const service::Predictions& made) {
            const auto row = [&](size_t i) {
              OrderedJson answer = {{"text", made.texts[i].value_or("")}};
              answer.update(service::PredictionJson(made.each[i], made.job));
              return answer;
            };
            if (request.many) return JsonArray(made.each.size(), row);
            if (made.each[0].error) throw Error(*made.each[0].error);
            return request.WithId(row(0));
          });
}

}  // namespace

void AnalyzeOrPredict(const HttpCall& call, TaskKind kind) {
  const Services& services = call.services;
  // With no other model to choose, the body is read only once.
  if (OwnModels(services).empty()) return Analyze(call, kind);
  const Addressee addressee = ReadAddressee(call.exchange->request.body);
  auto job = kind == TaskKind::kClassify ? service::PredictionJob::kClassify
                                         : service::PredictionJob::kExtract;
  const bool for_analyzer =
      addressee.model.empty()
          ? addressee.has_task || (services.analysis && ModelsFor(services, {&job, 1}).empty())
          : services.analysis && addressee.model == services.analyzer_name;
  if (for_analyzer) return Analyze(call, kind);
  const OwnModel model = ChooseModel(services, addressee.model, {&job, 1}, UnknownName::kRefuse);
  if (addressee.has_task) {
    Invalid("the model {} answers in its own labels, and takes no task, schema or labels",
            model->name());
  }
  AnswerInOwnLabels(call, *model, job);
}

}  // namespace xiyi::server

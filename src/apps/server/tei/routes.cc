// The routes of Hugging Face's text-embeddings-inference.
#include "apps/server/http/encoding.h"
#include "apps/server/own_models.h"
#include "apps/server/tei/request.h"
#include "service/options.h"
#include "service/repository/prediction_tensors.h"

namespace xiyi::server {
namespace {

using service::PredictionJob;
using InputsForm = TeiRequest::Form;

constexpr PredictionJob kEmbedding[] = {PredictionJob::kEmbed};
constexpr PredictionJob kRanking[] = {PredictionJob::kRerank};
constexpr PredictionJob kPredicting[] = {PredictionJob::kClassify, PredictionJob::kExtract};
constexpr PredictionJob kTakingInputs[] = {PredictionJob::kClassify, PredictionJob::kExtract,
                                           PredictionJob::kEmbed};
constexpr PredictionJob kAnyJob[] = {PredictionJob::kClassify, PredictionJob::kExtract,
                                     PredictionJob::kEmbed, PredictionJob::kRerank};

// With those of the request's options that every job has.
service::PredictionCall CallFor(PredictionJob job, const TeiRequest& request,
                                std::vector<std::optional<std::string>> texts) {
  if (texts.empty()) {
    Invalid("give {}, with at least one text", job == PredictionJob::kRerank ? "texts" : "inputs");
  }
  const PredictOptions& given = request.options;
  return {job,
          service::Texts(std::move(texts)),
          service::Texts(),
          "",
          {.truncate = given.truncate, .deadline = given.deadline, .priority = given.priority}};
}

void EmbedInputs(const HttpCall& call, kserve::PredictorServable& model, TeiRequest& request) {
  if (request.form == InputsForm::kLists) Invalid("inputs must be a string or an array of strings");
  service::PredictionCall job = CallFor(PredictionJob::kEmbed, request, std::move(request.inputs));
  job.options.normalize = request.options.normalize;
  job.options.prompt_name = request.options.prompt_name;
  job.options.dimensions = request.options.dimensions;
  Predict(call, model, std::move(job), kserve::FailedText::kFailsCall,
          [](const service::Predictions& made) {
            std::string body = "[";
            for (const Prediction& each : made.each) {
              if (body.size() > 1) body += ',';
              AppendFloats(each.embedding, body);
            }
            body += ']';
            return body;
          });
}

// Entities are as transformers' pipeline gives them.
OrderedJson LabelsJson(const Prediction& prediction, PredictionJob job) {
  OrderedJson list = OrderedJson::array();
  for (const ExtractionResult& result : prediction.results) {
    if (job == PredictionJob::kClassify) {
      list.push_back({{"score", result.confidence}, {"label", result.type}});
      continue;
    }
    list.push_back({{"entity_group", result.type},
                    {"score", result.confidence},
                    {"word", result.text},
                    {"start", result.start_char},
                    {"end", result.end_char}});
  }
  return list;
}

void ChooseScores(const TeiRequest& request, const ModelInfo& model, PredictOptions& options) {
  const Scoring asked = request.function_to_apply.value_or(model.scoring);
  if (asked != model.scoring && asked != Scoring::kNone) {
    Invalid("function_to_apply can only be the model's own, or none");
  }
  options.raw_scores = request.options.raw_scores || asked == Scoring::kNone;
  kserve::KeepAllClasses(model, options);
  if (request.top_k > 0) options.top = request.top_k;
}

void PredictInputs(const HttpCall& call, kserve::PredictorServable& model, TeiRequest& request) {
  const bool tags = model.info().kind == ModelKind::kTokenClassifier;
  // The Inference API nests even one text's classes, and takes a list of strings for a batch.
  bool single = request.form == InputsForm::kString && (tags || !request.has_parameters);
  if (request.form == InputsForm::kStrings && !tags && !request.has_parameters) {
    if (request.inputs.size() > 2) {
      Invalid(R"(an array of strings is a pair; write a batch as [["a"], ["b"], ["c"]])");
    }
    request.pairs.assign(request.inputs.begin() + 1, request.inputs.end());
    request.inputs.resize(1);
    single = true;
  }
  service::PredictionCall job = CallFor(tags ? PredictionJob::kExtract : PredictionJob::kClassify,
                                        request, std::move(request.inputs));
  if (std::ranges::any_of(request.pairs, &std::optional<std::string>::has_value)) {
    if (tags) Invalid("the model {} finds entities, and takes no pairs", model.name());
    job.pairs = service::Texts(std::move(request.pairs));
  }
  if (!tags) ChooseScores(request, model.info(), job.options);
  Predict(call, model, std::move(job), kserve::FailedText::kFailsCall,
          [single](const service::Predictions& made) {
            const auto row = [&](size_t i) { return LabelsJson(made.each[i], made.job); };
            return single ? ToJsonLine(row(0)) : JsonArray(made.each.size(), row);
          });
}

void RankTexts(const HttpCall& call, TeiRequest& request) {
  const OwnModel model = ChooseModel(call.services, request.model, kRanking, UnknownName::kRefuse);
  if (!request.query) Invalid("give query and texts");
  service::PredictionCall job = CallFor(PredictionJob::kRerank, request, std::move(request.texts));
  job.query = std::move(*request.query);
  job.options.raw_scores = true;
  Predict(call, *model, std::move(job), kserve::FailedText::kFailsCall,
          [raw = request.options.raw_scores,
           with_text = request.return_text](const service::Predictions& made) {
            const std::vector<size_t> order = Ranking(made);
            return JsonArray(order.size(), [&](size_t rank) {
              const size_t index = order[rank];
              const Prediction& each = made.each[index];
              OrderedJson entry = {{"index", index}};
              if (with_text) entry["text"] = *made.texts[index];
              entry["score"] = raw ? each.score : Relevance(each.score);
              if (each.tokens_cut > 0) entry["tokens_cut"] = each.tokens_cut;
              return entry;
            });
          });
}

OrderedJson ModelTypeJson(const ModelInfo& model) {
  if (model.kind == ModelKind::kEmbedder) {
    return {{"embedding", {{"dimensions", model.dimensions}}}};
  }
  // Not ordered, which would take time quadratic in the labels.
  Json labels;
  for (size_t id = 0; id < model.labels.size(); ++id) {
    labels["id2label"][std::to_string(id)] = model.labels[id];
    labels["label2id"][model.labels[id]] = id;
  }
  const bool ranks = model.kind == ModelKind::kSequenceClassifier && model.labels.size() == 1;
  return {{ranks ? "reranker" : "classifier", OrderedJson(labels)}};
}

}  // namespace

http::Response TeiRefusal(int status, std::string_view message) {
  std::string_view type = status < 500 ? "Validation" : "Backend";
  if (status == 429) type = "Overloaded";
  if (status == 503) type = "Unhealthy";
  http::Response response = http::ErrorResponse(status, message);
  response.body = ToJsonLine({{"error", message}, {"error_type", type}});
  return response;
}

void TeiEmbed(const HttpCall& call) {
  TeiRequest request = ReadTeiRequest(call);
  EmbedInputs(call, *ChooseModel(call.services, request.model, kEmbedding, UnknownName::kRefuse),
              request);
}

void TeiPredict(const HttpCall& call) {
  TeiRequest request = ReadTeiRequest(call);
  PredictInputs(call, *ChooseModel(call.services, request.model, kPredicting, UnknownName::kRefuse),
                request);
}

void TeiRerank(const HttpCall& call) {
  TeiRequest request = ReadTeiRequest(call);
  RankTexts(call, request);
}

void TeiInfer(const HttpCall& call) {
  TeiRequest request = ReadTeiRequest(call);
  if (request.query) return RankTexts(call, request);
  const OwnModel model =
      ChooseModel(call.services, request.model, kTakingInputs, UnknownName::kRefuse);
  (model->Does(PredictionJob::kEmbed) ? EmbedInputs : PredictInputs)(call, *model, request);
}

void TeiInfo(const HttpCall& call) {
  if (call.model.empty() && OwnModels(call.services).size() > 1) {
    Invalid("this server has several models; ask /models/NAME/info, with a name of /v1/models");
  }
  const OwnModel model =
      ChooseModel(call.services, http::PercentDecode(call.model), kAnyJob, UnknownName::kRefuse);
  const Config& settings = model->settings();
  const bool on_gpu = service::NamesGpu(settings.device);
  const char* on_cpu = settings.precision == Precision::kFp32 ? "float32" : "int8";
  call.Send({{"model_id", model->name()},
             {"model_sha", model->info().version},
             {"model_dtype", on_gpu ? "float16" : on_cpu},
             {"model_type", ModelTypeJson(model->info())},
             {"max_concurrent_requests", settings.queue_capacity},
             {"max_input_length", model->info().max_tokens},
             {"max_batch_tokens", on_gpu ? settings.gpu_batch_tokens : settings.batch_tokens},
             {"max_batch_requests", nullptr},
             {"max_client_batch_size", model->max_texts()},
             {"auto_truncate", call.services.auto_truncate},
             {"tokenization_workers", model->service().GetStatistics().workers},
             {"version", XIYI_VERSION}});
}

}  // namespace xiyi::server

#include "apps/api/c_handles.h"
#include "service/prediction.h"

// NOLINTBEGIN(readability-identifier-naming)
struct xiyi_predictor {
  std::string warnings;
  std::unique_ptr<xiyi::service::PredictionService> service;
  std::string info{};
};

struct xiyi_predictions {
  // What one text's view points into.
  struct Owner {
    xiyi::Prediction prediction;
    std::optional<xiyi_error> error{};
    std::optional<xiyi_results> results{};
    xiyi_prediction view{};
    xiyi::api::LazyJson json{};
  };

  xiyi::service::PredictionJob job;
  bool token_states;
  std::vector<std::unique_ptr<Owner>> each{};
};
// NOLINTEND(readability-identifier-naming)

namespace xiyi::api {
namespace {

using service::PredictionJob;

service::Texts CopiedTexts(const xiyi_text* texts, size_t count) {
  std::vector<std::optional<std::string>> copies;
  copies.reserve(count);
  for (const xiyi_text& text : std::span(count > 0 ? Given(texts, "texts") : texts, count)) {
    copies.emplace_back(TextOf(text.data, text.size));
  }
  return service::Texts(std::move(copies));
}

std::unique_ptr<xiyi_predictions::Owner> Owned(Prediction made, PredictionJob job) {
  auto owner = std::make_unique<xiyi_predictions::Owner>(std::move(made));
  const Prediction& prediction = owner->prediction;
  xiyi_prediction& view = owner->view;
  if (prediction.error) view.error = &owner->error.emplace(*prediction.error);
  if (!prediction.error && (job == PredictionJob::kClassify || job == PredictionJob::kExtract)) {
    xiyi_results& results = owner->results.emplace(
        job == PredictionJob::kExtract ? TaskKind::kExtract : TaskKind::kClassify,
        Outcome{prediction.results, std::nullopt});
    results.views = ViewsOf(results.outcome.results);
    view.results = &results;
  }
  if (!prediction.embedding.empty()) view.embedding = prediction.embedding.data();
  view.embedding_size = prediction.embedding.size();
  view.score = prediction.score;
  view.tokens = prediction.tokens;
  view.tokens_cut = prediction.tokens_cut;
  return owner;
}

xiyi_error* Predicted(xiyi_predictor* predictor, PredictionJob job, const xiyi_text* texts,
                      const xiyi_text* pairs, size_t count, xiyi_text query, const char* options,
                      xiyi_predictions** out) {
  return Guarded(out, [&] {
    service::PredictionService& model = *Given(predictor, "predictor")->service;
    if (count > service::PredictionService::kMaxTexts) {
      Fail(ErrorCode::kLimitExceeded, "there are {} texts; the limit is {}", count,
           service::PredictionService::kMaxTexts);
    }
    service::PredictionCall call{job, CopiedTexts(texts, count),
                                 CopiedTexts(pairs, pairs != nullptr ? count : 0),
                                 std::string(TextOf(query.data, query.size)),
                                 service::PredictOptionsFromJson(ObjectOr(options))};
    model.Validate(job, call.options, call.query);
    xiyi_predictions predictions{job, call.options.token_states};
    predictions.each.reserve(count);
    service::Predictions made = model.Run(std::move(call));
    for (Prediction& one : made.each) predictions.each.push_back(Owned(std::move(one), job));
    return predictions;
  });
}

}  // namespace
}  // namespace xiyi::api

xiyi_error* xiyi_predictor_new(const char* config, xiyi_predictor** out) {
  return api::Guarded(out, [&] {
    auto predictor = api::Loaded<xiyi_predictor, xiyi::Config>(config);
    predictor.info = xiyi::ToJsonLine(service::ModelInfoJson(predictor.service->info()));
    return predictor;
  });
}

const char* xiyi_predictor_warnings(const xiyi_predictor* predictor) {
  return predictor != nullptr ? predictor->warnings.c_str() : "";
}

const char* xiyi_predictor_info_json(const xiyi_predictor* predictor) {
  return predictor != nullptr ? predictor->info.c_str() : "";
}

void xiyi_predictor_free(xiyi_predictor* predictor) { delete predictor; }

xiyi_error* xiyi_classify(xiyi_predictor* predictor, const xiyi_text* texts, const xiyi_text* pairs,
                          size_t count, const char* options, xiyi_predictions** out) {
  return api::Predicted(predictor, service::PredictionJob::kClassify, texts, pairs, count, {},
                        options, out);
}

xiyi_error* xiyi_extract(xiyi_predictor* predictor, const xiyi_text* texts, size_t count,
                         const char* options, xiyi_predictions** out) {
  return api::Predicted(predictor, service::PredictionJob::kExtract, texts, nullptr, count, {},
                        options, out);
}

xiyi_error* xiyi_embed(xiyi_predictor* predictor, const xiyi_text* texts, size_t count,
                       const char* options, xiyi_predictions** out) {
  return api::Predicted(predictor, service::PredictionJob::kEmbed, texts, nullptr, count, {},
                        options, out);
}

xiyi_error* xiyi_rerank(xiyi_predictor* predictor, const char* query, size_t query_size,
                        const xiyi_text* texts, size_t count, const char* options,
                        xiyi_predictions** out) {
  return api::Predicted(predictor, service::PredictionJob::kRerank, texts, nullptr, count,
                        {query, query_size}, options, out);
}

size_t xiyi_predictions_count(const xiyi_predictions* predictions) {
  return predictions != nullptr ? predictions->each.size() : 0;
}

const xiyi_prediction* xiyi_predictions_at(const xiyi_predictions* predictions, size_t index) {
  return index < xiyi_predictions_count(predictions) ? &predictions->each[index]->view : nullptr;
}

const char* xiyi_predictions_json(const xiyi_predictions* predictions, size_t index) {
  if (index >= xiyi_predictions_count(predictions)) return "";
  const xiyi_predictions::Owner& owner = *predictions->each[index];
  return owner.json.Get([&] {
    return service::PredictionJson(owner.prediction, predictions->job, predictions->token_states);
  });
}

void xiyi_predictions_free(xiyi_predictions* predictions) { delete predictions; }

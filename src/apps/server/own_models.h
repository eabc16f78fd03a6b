#pragma once

#include <span>

#include "apps/server/handlers.h"
#include "service/repository/predictor_servable.h"

// What the routes for users' own BERT-like models have in common.
namespace xiyi::server {

// Hold one only for a moment, and never in a callback.
using OwnModel = std::shared_ptr<kserve::PredictorServable>;
using Jobs = std::span<const service::PredictionJob>;

// The highest version of each, by name: those of --model and those of the repository.
std::vector<OwnModel> OwnModels(const Services& services);
// Those to which a request that names none may go. A cross-encoder counts as a classifier only
// where there is no other, and the other way round.
std::vector<OwnModel> ModelsFor(const Services& services, Jobs jobs);

// Some protocols' clients must send a name, and send one of their vendor's.
enum class UnknownName { kRefuse, kIgnore };

// The model of that name, or with an empty name the only one for those jobs. An unknown name is
// ignored only then too. Its errors list the models.
OwnModel ChooseModel(const Services& services, const std::string& name, Jobs jobs,
                     UnknownName unknown);

// Runs `job` for the request's client, and sends the JSON that `write` makes, on the executor if it
// is long. Headers say which texts were cut.
void Predict(const HttpCall& call, kserve::PredictorServable& model, service::PredictionCall job,
             kserve::FailedText failed,
             std::function<std::string(const service::Predictions&)> write);

// Reads a request's object. `other` gets each member that is no field's.
void ReadMembers(std::string body, const service::Fields& fields,
                 const std::function<void(std::string_view key, kserve::json::Value value)>& other);

// For a field that says at how many tokens to cut. Throws unless that is where the model cuts
// anyway. vLLM's -1 is the greatest size.
void CheckCutLength(std::string_view field, size_t length, const ModelInfo& model);

// As a JSON array, each with the fewest digits that restore it.
void AppendFloats(std::span<const float> values, std::string& json);
size_t TokensRead(const service::Predictions& made);
// The places of texts that were ranked, best first. Equal scores keep their order.
std::vector<size_t> Ranking(const service::Predictions& made);
// From 0 to 1. Texts are ranked by their logits, since the best ones' scores may all round to 1.
float Relevance(float logit);

}  // namespace xiyi::server

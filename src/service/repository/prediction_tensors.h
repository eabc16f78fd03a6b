#pragma once

#include <span>

#include "service/prediction.h"
#include "service/repository/servable.h"

// The tensors that a user's own BERT-like model takes and gives.
namespace xiyi::kserve {

// Fills in what is left out, and checks the rest.
void CompleteForPredictor(inference::ModelConfig& config, const ModelInfo& model);

// Takes the texts out of a request that fits a complete configuration.
service::PredictionCall ReadPredictionTensors(InferRequest& request, const ModelInfo& model);

// Those that are wanted, and then "tokens_cut" if a text was cut and it was not among them.
// `batched` is whether the configuration has a max_batch_size.
OnnxOutcome WritePredictionTensors(const service::Predictions& made, const ModelInfo& model,
                                   std::span<const RequestedOutput> wanted, bool batched);

// Makes a classification give every label's score.
void KeepAllClasses(const ModelInfo& model, PredictOptions& options);

}  // namespace xiyi::kserve

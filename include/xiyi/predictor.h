#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/config.h"
#include "xiyi/error.h"
#include "xiyi/export.h"
#include "xiyi/result.h"
#include "xiyi/statistics.h"

namespace xiyi {

// What a model was trained to give.
enum class ModelKind {
  kSequenceClassifier,  // Classes for a text or a pair. A cross-encoder is one.
  kTokenClassifier,     // Entities.
  kEmbedder,            // A vector. So is any model without a classifier.
};

// How a sequence classifier's logits become confidences.
enum class Scoring {
  kSoftmax,  // One label applies.
  kSigmoid,  // Each label is judged alone.
  kNone,     // A regression.
};

// What a model's own files say of it.
struct ModelInfo {
  std::string name;  // On its hub, or its folder's.
  std::string type;  // Its model_type.
  ModelKind kind = ModelKind::kEmbedder;
  // The most that it reads at once, with its special tokens.
  size_t max_tokens = 0;
  // Differs whenever the weights or the precision do.
  std::string version{};

  // A classifier's, by id. Those of a token classifier are tags, such as B-PER.
  std::vector<std::string> labels{};
  Scoring scoring = Scoring::kSoftmax;

  // An embedder's.
  size_t dimensions = 0;
  bool normalizes = false;
  std::map<std::string, std::string> prompts{};
  std::string default_prompt_name{};
  // How its embeddings are meant to be compared: "cosine", "dot", "euclidean" or "manhattan".
  std::string similarity = "cosine";
};

// What may differ from one request to the next.
struct PredictOptions {
  // Keeps results at least this confident. Unset, it is 0.5 for a model with several labels that
  // are judged alone, and otherwise 0.
  std::optional<float> threshold{};
  // Keeps this many of the most confident. 0 means one where one label applies, and otherwise all.
  size_t top = 0;
  // A class's confidence, and a score, is the logit.
  bool raw_scores = false;

  // Put before each text that is embedded: one of the model's prompts, or else this text. With
  // neither, the model's default prompt is used.
  std::string prompt_name{};
  std::optional<std::string> prompt{};
  // Whether embeddings get a length of 1, even if the model would leave them as they are.
  bool normalize = false;
  // Keeps only the first dimensions of an embedding, normalised again if it was. 0 keeps all.
  size_t dimensions = 0;
  // Gives each token's last state, special tokens included, in place of their pooled vector.
  bool token_states = false;

  // Classes and entities are read from a long text in windows. What is embedded or ranked is cut
  // to the model's length, which Prediction::tokens_cut tells. With false it fails instead, with
  // ErrorCode::kLimitExceeded.
  bool truncate = true;

  // As in Options.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  std::shared_ptr<const std::atomic<bool>> cancelled{};
  int priority = 0;
};

// What became of one text or pair.
struct Prediction {
  // Classes, best first, or entities in the text's order. A class has no span or text.
  std::vector<ExtractionResult> results{};
  // With PredictOptions::token_states, a row for each token.
  std::vector<float> embedding{};
  float score = 0;  // Of a text that was ranked.

  size_t tokens = 0;      // That the model read, with its special tokens.
  size_t tokens_cut = 0;  // That it did not read, from the text's end.
  std::optional<Error> error{};
};

// A user's own BERT-like model, and the threads that run it.
//
//   xiyi::Config config;
//   config.model = "dslim/bert-base-NER";
//   xiyi::Predictor predictor(config);
//   for (const auto& entity : predictor.Extract({"Ann lives in Oslo."})[0].results) …
//
// Any number of threads may call one predictor. Their texts are batched together, and an answer
// never depends on the others. Each call returns a prediction for each text, in order. It throws
// only if no text could run, such as when the model is of another kind.
class XIYI_API Predictor {
 public:
  // Loads the model, downloading and packing it on first use.
  explicit Predictor(const Config& config);
  // Ends unfinished requests with kCancelled.
  ~Predictor();

  Predictor(Predictor&& other) noexcept;
  Predictor& operator=(Predictor&& other) noexcept;

  const ModelInfo& info() const;
  Statistics GetStatistics() const;

  std::vector<Prediction> Classify(const std::vector<std::string>& texts,
                                   const PredictOptions& options = {});
  // Each text with the one of `pairs` at its place.
  std::vector<Prediction> ClassifyPairs(const std::vector<std::string>& texts,
                                        const std::vector<std::string>& pairs,
                                        const PredictOptions& options = {});
  std::vector<Prediction> Extract(const std::vector<std::string>& texts,
                                  const PredictOptions& options = {});
  std::vector<Prediction> Embed(const std::vector<std::string>& texts,
                                const PredictOptions& options = {});
  // Scores how well each text answers the query.
  std::vector<Prediction> Rerank(std::string_view query, const std::vector<std::string>& texts,
                                 const PredictOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi

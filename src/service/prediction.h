#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/text/token.h"
#include "service/call.h"
#include "service/fields.h"
#include "xiyi/predictor.h"

namespace xiyi::service {

enum class PredictionJob { kClassify, kExtract, kEmbed, kRerank };

struct PredictionCall {
  PredictionJob job;
  Texts texts;
  // To classify: none, or the second half of each text. Where one has no value its text is alone.
  Texts pairs = Texts();
  // To rerank. Each text gets its score: PredictOptions::threshold and top are left to whoever
  // sorts them.
  std::string query{};
  PredictOptions options{};
  Caller caller{};
};

struct Predictions {
  PredictionJob job;
  Texts texts;
  std::vector<Prediction> each{};
  // What ended the whole call: its job or options, a full queue, its deadline or its cancellation.
  // The texts that it left unanswered have it too.
  std::optional<Error> error{};
};

// The one way to a user's own BERT-like model. Safe from any thread.
class PredictionService {
 public:
  static constexpr size_t kMaxTexts = 100'000;

  // Downloads and packs the model if need be.
  explicit PredictionService(Config config, ServiceOptions options = {});
  // Ends unfinished calls with kCancelled.
  ~PredictionService();

  const ModelInfo& info() const;
  // Throws if no text could run so, saying what the model can do instead.
  void Validate(PredictionJob job, const PredictOptions& options,
                std::string_view query = {}) const;

  // Never waits or throws, and calls `done` once, on any thread.
  void Submit(PredictionCall call, std::function<void(Predictions)> done);
  // The same, waiting.
  Predictions Run(PredictionCall call);

  // Without the special tokens that frame a text.
  std::vector<text::Token> Tokenize(std::string_view text) const;

  // These are as AnalysisService's.
  void WarmUp();
  void Flush();
  bool Lost() const;
  std::vector<std::string> Warnings() const;
  Statistics GetStatistics() const;
  size_t queued_texts() const;
  size_t texts_at_once() const;
  size_t max_text_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether `config` names a model for AnalysisService, which takes tasks, and not one for
// PredictionService. It downloads no weights.
bool TakesTasks(const Config& config);

// The types that a token classifier's results can have, in the order of its tags.
std::vector<std::string> EntityTypesOf(const ModelInfo& info);

// Without the fields that any call has.
Fields FieldsOf(PredictOptions& options);
// With them, for callers in this process.
PredictOptions PredictOptionsFromJson(std::string_view json);

// {"results"} as an analysis has them, {"embedding"} or {"score"}, and {"tokens_cut"} unless it is
// 0. Or else {"error"}. An embedding's floats are written with the fewest digits that restore them.
// With `token_states` it is an array for each token.
OrderedJson PredictionJson(const Prediction& prediction, PredictionJob job,
                           bool token_states = false);

// {"name","type","kind","max_tokens","version"}, and the other fields that its kind has.
OrderedJson ModelInfoJson(const ModelInfo& info);

}  // namespace xiyi::service

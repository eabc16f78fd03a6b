#include "xiyi/predictor.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "service/prediction.h"

namespace xiyi {

struct Predictor::State : service::PredictionService {
  using PredictionService::PredictionService;
  using Job = service::PredictionJob;

  static State& Of(const std::unique_ptr<State>& state) {
    if (!state) Invalid("the predictor has been moved from");
    return *state;
  }

  // The caller already holds the texts, so more than the service takes at once go in several calls.
  std::vector<Prediction> Predict(Job job, std::span<const std::string> texts,
                                  const PredictOptions& options,
                                  std::span<const std::string> pairs = {},
                                  std::string_view query = {}) {
    const auto take = [](std::span<const std::string>& rest) {
      const size_t count = std::min(rest.size(), kMaxTexts);
      return service::Texts::Borrow(std::exchange(rest, rest.subspan(count)).first(count));
    };
    Validate(job, options, query);
    std::vector<Prediction> all;
    all.reserve(texts.size());
    while (!texts.empty()) {
      service::Predictions some = Run({job, take(texts), take(pairs), std::string(query), options});
      std::ranges::move(some.each, std::back_inserter(all));
    }
    return all;
  }
};

Predictor::Predictor(const Config& config) : state_(std::make_unique<State>(config)) {}

Predictor::~Predictor() = default;
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;

const ModelInfo& Predictor::info() const { return State::Of(state_).info(); }

Statistics Predictor::GetStatistics() const { return State::Of(state_).GetStatistics(); }

std::vector<Prediction> Predictor::Classify(const std::vector<std::string>& texts,
                                            const PredictOptions& options) {
  return State::Of(state_).Predict(State::Job::kClassify, texts, options);
}

std::vector<Prediction> Predictor::ClassifyPairs(const std::vector<std::string>& texts,
                                                 const std::vector<std::string>& pairs,
                                                 const PredictOptions& options) {
  if (pairs.size() != texts.size()) {
    Invalid("there are {} texts, but {} second halves of pairs", texts.size(), pairs.size());
  }
  return State::Of(state_).Predict(State::Job::kClassify, texts, options, pairs);
}

std::vector<Prediction> Predictor::Extract(const std::vector<std::string>& texts,
                                           const PredictOptions& options) {
  return State::Of(state_).Predict(State::Job::kExtract, texts, options);
}

std::vector<Prediction> Predictor::Embed(const std::vector<std::string>& texts,
                                         const PredictOptions& options) {
  return State::Of(state_).Predict(State::Job::kEmbed, texts, options);
}

std::vector<Prediction> Predictor::Rerank(std::string_view query,
                                          const std::vector<std::string>& texts,
                                          const PredictOptions& options) {
  return State::Of(state_).Predict(State::Job::kRerank, texts, options, {}, query);
}

}  // namespace xiyi

#include "analysis/adapted/name_evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace xiyi::analysis::adapted {
namespace {

// Fitted together with the network's logits, on public sets that the adapter was not trained on.
constexpr float kSharedNgramsWeight = 0.85F;
constexpr float kNearestWordsWeight = 0.5F;
constexpr float kMeanWordWeight = 1.0F;

std::vector<std::string> NormalisedWordings(std::span<const NameEvidence::Name> names) {
  std::vector<std::string> wordings;
  wordings.reserve(names.size());
  for (const NameEvidence::Name& name : names) {
    wordings.push_back(learning::Normalised(name.wording));
  }
  return wordings;
}

std::vector<int32_t> DistinctIds(std::span<const int32_t> ids) {
  std::vector<int32_t> distinct(ids.begin(), ids.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  return distinct;
}

void AddScaled(std::span<const float> vector, float weight, std::vector<float>& sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * vector[i];
}

void ScaleToLengthOne(std::vector<float>& vector, const kernels::Kernels& kernels) {
  const float length = std::sqrt(kernels.dot(vector, vector.data()));
  for (float& value : vector) value = length > 0 ? value / length : 0;
}

}  // namespace

NameEvidence::NameEvidence(const models::WordVectors& vectors, const kernels::Kernels& kernels,
                           std::span<const Name> names)
    : NameEvidence(vectors, kernels, names, NormalisedWordings(names)) {}

NameEvidence::NameEvidence(const models::WordVectors& vectors, const kernels::Kernels& kernels,
                           std::span<const Name> names, std::span<const std::string> normalised)
    : vectors_(vectors),
      kernels_(kernels),
      vocabulary_(normalised, SIZE_MAX),
      ngrams_(vocabulary_.size()) {
  for (const std::string& wording : normalised) ngrams_.Add(vocabulary_.Of(wording));

  // A word that many of the names have tells little.
  std::unordered_map<int32_t, float> sharers;
  for (const Name& name : names) {
    for (const int32_t id : DistinctIds(name.ids)) ++sharers[id];
  }
  for (const Name& name : names) {
    std::vector<Word>& words = words_.emplace_back();
    float total = 0;
    for (const int32_t id : name.ids) {
      const std::span<const float> vector = vectors.Of(id);
      if (vector.empty()) continue;
      words.push_back({vector, std::log(static_cast<float>(1 + names.size()) / sharers[id])});
      total += words.back().weight;
    }
    std::vector<float>& mean = means_.emplace_back(models::kWordWidth);
    for (Word& word : words) {
      word.weight /= total;
      AddScaled(word.vector, word.weight, mean);
    }
    ScaleToLengthOne(mean, kernels);
  }
}

std::vector<float> NameEvidence::Of(std::string_view text, std::span<const int32_t> ids) const {
  learning::SparseVector present = vocabulary_.Of(learning::Normalised(text));
  for (learning::Weighted& entry : present) entry.weight = kSharedNgramsWeight;
  std::vector<float> logits = ngrams_.Products(present);

  std::vector<std::span<const float>> own;
  std::vector<float> mean(models::kWordWidth);
  for (const int32_t id : DistinctIds(ids)) {
    const std::span<const float> vector = vectors_.Of(id);
    if (!vector.empty()) AddScaled(own.emplace_back(vector), 1, mean);
  }
  ScaleToLengthOne(mean, kernels_);

  for (size_t name = 0; name < logits.size(); ++name) {
    logits[name] += kMeanWordWeight * kernels_.dot(mean, means_[name].data());
    for (const Word& word : words_[name]) {
      float nearest = 0;
      for (const std::span<const float> vector : own) {
        nearest = std::max(nearest, kernels_.dot(vector, word.vector.data()));
      }
      logits[name] += kNearestWordsWeight * word.weight * nearest;
    }
  }
  const float centre =
      std::accumulate(logits.begin(), logits.end(), 0.0F) / static_cast<float>(logits.size());
  for (float& logit : logits) logit -= centre;
  return logits;
}

}  // namespace xiyi::analysis::adapted

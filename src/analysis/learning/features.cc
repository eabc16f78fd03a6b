#include "analysis/learning/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xiyi::learning {
namespace {

std::string NameOf(const ClassTree::Class& one) {
  return one.label->catch_all ? "" : Normalised(one.label->name);
}

Vocabulary VocabularyOf(const ClassTree& tree, std::span<const std::string> texts) {
  // Each n-gram has a weight for each class.
  constexpr size_t kMostWeights = 16 << 20;
  std::vector<std::string> all(texts.begin(), texts.end());
  std::ranges::transform(tree.classes, std::back_inserter(all), NameOf);
  return {all, kMostWeights / std::max<size_t>(tree.classes.size(), 32)};
}

// A name's n-grams share a weight of 1 by their rarity. One that several names have counts less.
InvertedIndex IndexNames(const ClassTree& tree, const Vocabulary& vocabulary) {
  std::vector<SparseVector> names;
  std::unordered_map<uint32_t, float> sharers;
  for (const ClassTree::Class& one : tree.classes) {
    for (const Weighted& entry : names.emplace_back(vocabulary.Of(NameOf(one)))) {
      ++sharers[entry.index];
    }
  }
  InvertedIndex index(vocabulary.size());
  for (SparseVector& name : names) {
    float total = 0;
    for (const Weighted& entry : name) total += vocabulary.idf(entry.index);
    for (auto& [at, weight] : name) weight = vocabulary.idf(at) / total / sharers[at];
    index.Add(name);
  }
  return index;
}

}  // namespace

FeatureSpace::FeatureSpace(const ClassTree& tree, std::span<const std::string> texts,
                           std::span<const SharedReading> readings)
    : vocabulary_(VocabularyOf(tree, texts)), names_(IndexNames(tree, vocabulary_)) {
  if (readings.empty()) return;
  const size_t size = readings.front()->states.size();
  const auto count = static_cast<float>(readings.size());
  means_.resize(size);
  gains_.resize(size);
  for (const SharedReading& reading : readings) {
    for (size_t i = 0; i < size; ++i) means_[i] += reading->states[i] / count;
  }
  for (const SharedReading& reading : readings) {
    for (size_t i = 0; i < size; ++i) {
      gains_[i] += (reading->states[i] - means_[i]) * (reading->states[i] - means_[i]) / count;
    }
  }
  // A share of the mean variance keeps a dimension that barely varies from being blown up.
  const size_t width = size / kStateParts;
  for (size_t part = 0; part < kStateParts; ++part) {
    const std::span<float> own = std::span(gains_).subspan(part * width, width);
    const float floor = 0.1F * std::reduce(own.begin(), own.end()) / static_cast<float>(width);
    for (float& value : own) value = floor > 0 ? 1 / std::sqrt(value + floor) : 0;
  }
}

Features FeatureSpace::Of(std::string_view text, const Reading& reading) const {
  Features features{vocabulary_.Of(text), std::vector<float>(means_.size()), reading.logits, {}};
  SparseVector present = features.words;
  for (Weighted& entry : present) entry.weight = 1;
  features.names = names_.Products(present);

  const size_t width = means_.size() / kStateParts;
  for (size_t first = 0; first < means_.size(); first += width) {
    float squares = 0;
    for (size_t i = first; i < first + width; ++i) {
      features.states[i] = (reading.states[i] - means_[i]) * gains_[i];
      squares += features.states[i] * features.states[i];
    }
    const float scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
    for (size_t i = first; i < first + width; ++i) features.states[i] *= scale;
  }
  return features;
}

}  // namespace xiyi::learning

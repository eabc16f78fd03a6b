#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/learning/class_tree.h"
#include "analysis/learning/ngrams.h"
#include "analysis/learning/reading.h"

namespace xiyi::learning {

// A text, as learning sees it.
struct Features {
  std::span<const float> Part(size_t part) const {
    return std::span(states).subspan(part * (states.size() / kStateParts),
                                     states.size() / kStateParts);
  }

  SparseVector words;
  std::vector<float> states;  // Standardised, and each part of length 1.
  // For each class: the model's logit, and how much of the class's name the text has.
  std::vector<float> logits;
  std::vector<float> names;
};

// How alike two texts are, from the cosines of their words and of their middle layer's states.
inline float Similarity(float words, float states) { return (2 * words + states) / 3; }

// The vocabulary and the spread of states of a user's texts, with or without labels.
class FeatureSpace {
 public:
  // The texts are normalised, and each has its reading.
  FeatureSpace(const ClassTree& tree, std::span<const std::string> texts,
               std::span<const SharedReading> readings);

  Features Of(std::string_view text, const Reading& reading) const;

  const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  const Vocabulary vocabulary_;
  InvertedIndex names_;
  std::vector<float> means_;
  std::vector<float> gains_;
};

}  // namespace xiyi::learning

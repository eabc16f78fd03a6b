#pragma once

#include <span>
#include <vector>

#include "analysis/learning/evidence.h"

// A class's logit is a weighted sum of its evidence. The weights are those under which held-out
// examples are likeliest, so they also calibrate the confidences.
namespace xiyi::learning {

// One held-out decision: among classes, or between one class and an option of no evidence.
struct Decision {
  std::vector<Evidence> options;
  size_t right;
  float weight = 1;
};

// Weights to start from, and how many decisions' worth of trust holds each in place.
struct Prior {
  Evidence weights;
  Evidence precisions;
};

float Weigh(const Evidence& weights, const Evidence& evidence);

// The most probable weights of a conditional logit, by Newton's method.
Evidence FitWeights(std::span<const Decision> decisions, const Prior& prior);

// The same, for decisions that come from cross-validation on a group's cases.
Evidence CrossValidate(const ClassTree::Siblings& group, std::span<const Case> cases,
                       const Fitting& fitting);

// Turns logits into probabilities, and returns the log of the sum of their exponentials.
float Softmax(std::span<float> values);

inline constexpr size_t kFolds = 5;

}  // namespace xiyi::learning

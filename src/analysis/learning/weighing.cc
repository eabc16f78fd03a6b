#include "analysis/learning/weighing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xiyi::learning {
namespace {

// Both were fitted on the development sets that docs/examples.md lists. A precision is the same
// multiple of its source's usual variance.
constexpr Prior kExclusivePrior = {{0.6F, 1.2F, -0.22F, -0.23F, 1.7F, 2.9F, 0.85F, 5.9F, 0.9F, 0},
                                   {75, 0.8F, 8, 11, 0.8F, 0.8F, 0.8F, 0.8F, 20, 1}};
constexpr Prior kIndependentPrior = {
    {0.5F, 0.7F, -0.22F, -0.35F, 2.8F, 3.8F, 1.3F, 2.7F, 1.1F, -0.2F},
    {40, 0.4F, 40, 40, 0.4F, 0.4F, 0.4F, 0.4F, 40, 10}};

using Vector = std::array<double, kSources>;

// The negative log-posterior, with its gradient and Hessian.
struct Objective {
  Objective(std::span<const Decision> decisions, const Prior& prior, const Evidence& weights) {
    for (size_t i = 0; i < kSources; ++i) {
      hessian[i][i] = prior.precisions[i];
      gradient[i] = prior.precisions[i] * (weights[i] - prior.weights[i]);
      loss += gradient[i] * (weights[i] - prior.weights[i]) / 2;
    }
    std::vector<float> chances;
    for (const Decision& decision : decisions) {
      chances.clear();
      for (const Evidence& option : decision.options) chances.push_back(Weigh(weights, option));
      const float right = chances[decision.right];
      loss += decision.weight * (Softmax(chances) - right);
      Add(decision, chances);
    }
  }

  void Add(const Decision& decision, std::span<const float> chances) {
    Vector mean{};
    for (size_t k = 0; k < chances.size(); ++k) {
      for (size_t i = 0; i < kSources; ++i) mean[i] += chances[k] * decision.options[k][i];
    }
    for (size_t i = 0; i < kSources; ++i) {
      gradient[i] += decision.weight * (mean[i] - decision.options[decision.right][i]);
    }
    for (size_t k = 0; k < chances.size(); ++k) {
      const Evidence& option = decision.options[k];
      for (size_t i = 0; i < kSources; ++i) {
        const double scale = decision.weight * chances[k] * (option[i] - mean[i]);
        for (size_t j = 0; j < kSources; ++j) hessian[i][j] += scale * (option[j] - mean[j]);
      }
    }
  }

  // By Gauss-Jordan elimination. The Hessian is positive definite, so it needs no pivoting.
  Vector NewtonStep() const {
    auto matrix = hessian;
    Vector step = gradient;
    for (size_t pivot = 0; pivot < kSources; ++pivot) {
      for (size_t i = 0; i < kSources; ++i) {
        if (i == pivot) continue;
        const double factor = matrix[i][pivot] / matrix[pivot][pivot];
        for (size_t j = pivot; j < kSources; ++j) matrix[i][j] -= factor * matrix[pivot][j];
        step[i] -= factor * step[pivot];
      }
    }
    for (size_t i = 0; i < kSources; ++i) step[i] /= matrix[i][i];
    return step;
  }

  double loss = 0;
  Vector gradient{};
  std::array<Vector, kSources> hessian{};
};

// Deals each class's cases out in turn, so that the folds have like shares of it.
std::vector<size_t> FoldsOf(std::span<const Case> cases, size_t classes) {
  std::vector<size_t> next(classes + 1);
  std::iota(next.begin(), next.end(), 0);
  std::vector<size_t> folds(cases.size());
  std::ranges::transform(cases, folds.begin(), [&](const Case& one) {
    return next[one.classes.empty() ? classes : one.classes[0]]++ % kFolds;
  });
  return folds;
}

void AddIndependent(const Sources& sources, const Case& held, std::vector<Decision>& decisions) {
  const std::vector<Evidence> evidence = sources.Of(*held.features);
  for (size_t place = 0; place < evidence.size(); ++place) {
    if (!sources.Knows(place)) continue;
    decisions.push_back({{Evidence{}, evidence[place]},
                         static_cast<size_t>(std::ranges::count(held.classes, place))});
  }
}

// Classes without cases are not among the options. They could only ever be wrong here, and the
// weights would learn to bury them.
void AddExclusive(const Sources& sources, const Case& held, float weight,
                  std::vector<Decision>& decisions) {
  if (!sources.Knows(held.classes[0])) return;
  const std::vector<Evidence> evidence = sources.Of(*held.features);
  Decision& decision = decisions.emplace_back(std::vector<Evidence>(), 0, weight);
  for (size_t place = 0; place < evidence.size(); ++place) {
    if (place == held.classes[0]) decision.right = decision.options.size();
    if (sources.Knows(place)) decision.options.push_back(evidence[place]);
  }
}

}  // namespace

float Weigh(const Evidence& weights, const Evidence& evidence) {
  return std::inner_product(weights.begin(), weights.end(), evidence.begin(), 0.0F);
}

float Softmax(std::span<float> values) {
  const float best = std::ranges::max(values);
  float sum = 0;
  for (float& value : values) sum += value = std::exp(value - best);
  for (float& value : values) value /= sum;
  return best + std::log(sum);
}

Evidence FitWeights(std::span<const Decision> decisions, const Prior& prior) {
  constexpr int kMostTries = 30;
  constexpr double kEnough = 0.01;
  Evidence weights = prior.weights;
  Objective at(decisions, prior, weights);
  double length = 1;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const Vector step = at.NewtonStep();
    if (std::inner_product(step.begin(), step.end(), at.gradient.begin(), 0.0) < kEnough) break;
    Evidence moved;
    for (size_t i = 0; i < kSources; ++i) {
      moved[i] = static_cast<float>(weights[i] - length * step[i]);
    }
    const Objective there(decisions, prior, moved);
    if (there.loss < at.loss) {
      weights = moved;
      at = there;
      length = 1;
    } else {
      length /= 2;
    }
  }
  return weights;
}

Evidence CrossValidate(const ClassTree::Siblings& group, std::span<const Case> cases,
                       const Fitting& fitting) {
  // Ten weights need no more, so a large set is not fitted for every fold.
  constexpr size_t kEnoughHeldOut = 2000;
  const std::vector<size_t> counts = CountCases(cases, group.classes.size());
  std::vector<size_t> sorted = counts;
  std::erase(sorted, 0);
  std::ranges::sort(sorted);
  // A class with very many cases counts for little more than a usual one.
  const auto usual = static_cast<float>(3 + (sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2]));

  const std::vector<size_t> folds = FoldsOf(cases, counts.size());
  std::vector<Decision> decisions;
  size_t held_out = 0;
  for (size_t fold = 0; fold < kFolds && held_out < kEnoughHeldOut; ++fold) {
    std::vector<Case> kept;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (folds[i] != fold) kept.push_back(cases[i]);
    }
    if (kept.empty() || kept.size() == cases.size()) continue;
    const Sources sources(group, kept, fitting);
    for (size_t i = 0; i < cases.size() && held_out < kEnoughHeldOut; ++i) {
      if (folds[i] != fold) continue;
      ++held_out;
      if (group.independent) {
        AddIndependent(sources, cases[i], decisions);
      } else {
        const auto count = static_cast<float>(counts[cases[i].classes[0]]);
        AddExclusive(sources, cases[i], std::min(1.0F, usual / count), decisions);
      }
    }
  }
  return FitWeights(decisions, group.independent ? kIndependentPrior : kExclusivePrior);
}

}  // namespace xiyi::learning

#include "analysis/learning/evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xiyi::learning {

std::vector<size_t> CountCases(std::span<const Case> cases, size_t classes) {
  std::vector<size_t> counts(classes);
  for (const Case& one : cases) {
    for (const size_t place : one.classes) ++counts[place];
  }
  return counts;
}

std::vector<Level> LevelsOnOthers(std::span<const std::vector<float>> sums,
                                  std::span<const float> counts) {
  std::vector<Level> levels(counts.size());
  for (size_t own = 0; own < counts.size(); ++own) {
    float sum = 0;
    float weight = 0;
    for (size_t other = 0; other < counts.size(); ++other) {
      if (other == own) continue;
      sum += sums[other][own] / (counts[other] + 1);
      weight += counts[other] / (counts[other] + 1);
    }
    levels[own] = {weight > 0 ? sum / weight : 0, weight / (weight + 1)};
  }
  return levels;
}

std::vector<float> Centred(std::span<const Level> levels) {
  float sum = 0;
  float weight = 0;
  for (const auto [logit, trust] : levels) {
    sum += trust * logit;
    weight += trust;
  }
  std::vector<float> centred(levels.size());
  std::ranges::transform(levels, centred.begin(), [&](const Level& level) {
    return weight > 0 ? (level.logit - sum / weight) * level.trust : 0;
  });
  return centred;
}

Sources::Sources(const ClassTree::Siblings& group, std::span<const Case> cases,
                 const Fitting& fitting)
    : group_(&group),
      cases_(cases.size()),
      counts_(CountCases(cases, group.classes.size())),
      of_classes_(counts_.size()) {
  group.independent ? DescribeIndependent(cases) : DescribeExclusive(cases);
  std::vector<const Features*> rows;
  std::vector<float> targets(cases.size() * counts_.size());
  for (const Case& one : cases) {
    for (const size_t place : one.classes) targets[rows.size() * counts_.size() + place] = 1;
    rows.push_back(one.features);
  }
  for (size_t view = 0; view <= Ridge::kWords; ++view) {
    ridges_.emplace_back(view, rows, targets, fitting);
  }
}

void Sources::DescribeExclusive(std::span<const Case> cases) {
  const size_t size = counts_.size();
  std::vector sums(size, std::vector<float>(size));
  for (const Case& one : cases) {
    for (size_t place = 0; place < size; ++place) {
      sums[one.classes[0]][place] += one.features->logits[group_->classes[place]];
    }
  }
  const std::vector<float> counts(counts_.begin(), counts_.end());
  std::vector<Level> levels(size);
  for (size_t place = 0; place < size; ++place) {
    const float count = counts[place];
    levels[place] = {sums[place][place] / std::max(count, 1.0F), count / (count + 2)};
  }
  const std::vector<float> own = Centred(levels);
  const std::vector<float> others = Centred(LevelsOnOthers(sums, counts));
  for (size_t place = 0; place < size; ++place) {
    of_classes_[place][kLogitOfOwn] = own[place];
    of_classes_[place][kLogitOfOthers] = others[place];
    of_classes_[place][kFrequency] = 1 / std::sqrt(counts[place] + 1);
  }
}

void Sources::DescribeIndependent(std::span<const Case> cases) {
  const auto total = static_cast<float>(cases.size());
  const auto classes = static_cast<float>(counts_.size());
  const auto marks = static_cast<float>(std::reduce(counts_.begin(), counts_.end()));
  const float usual = classes == 1 ? 0.5F : (marks / classes + 1) / (total + 2);
  for (size_t place = 0; place < counts_.size(); ++place) {
    Evidence& fixed = of_classes_[place];
    for (const Case& one : cases) {
      const bool has = std::ranges::count(one.classes, place) > 0;
      fixed[has ? kLogitOfOwn : kLogitOfOthers] += one.features->logits[group_->classes[place]];
    }
    const auto count = static_cast<float>(counts_[place]);
    fixed[kLogitOfOwn] /= count + 2;
    fixed[kLogitOfOthers] /= total - count + 2;
    const float rate = (count + kPriorCases * usual) / (total + kPriorCases);
    fixed[kFrequency] = std::log(rate / (1 - rate));
    fixed[kConstant] = 1;
  }
}

std::vector<Evidence> Sources::Of(const Features& features) const {
  std::vector<Evidence> evidence = of_classes_;
  for (size_t place = 0; place < evidence.size(); ++place) {
    evidence[place][kModelLogit] = features.logits[group_->classes[place]];
    evidence[place][kNameInText] = features.names[group_->classes[place]];
  }
  for (size_t view = 0; view < ridges_.size(); ++view) {
    const std::vector<float> scores = ridges_[view].Predict(features);
    for (size_t place = 0; place < evidence.size(); ++place) {
      evidence[place][kOfMiddleLayer + view] = scores[place];
    }
  }
  return evidence;
}

}  // namespace xiyi::learning

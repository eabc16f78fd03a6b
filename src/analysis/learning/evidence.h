#pragma once

#include <array>
#include <span>
#include <vector>

#include "analysis/learning/class_tree.h"
#include "analysis/learning/ridge.h"

namespace xiyi::learning {

// What speaks for or against one class of one text.
enum Source : size_t {
  kModelLogit,
  kNameInText,
  // The model's mean logit for the class on the examples that lack it, and on those that have it.
  kLogitOfOthers,
  kLogitOfOwn,
  // Ridge regressions on the examples, one for each view.
  kOfMiddleLayer,
  kOfUpperLayer,
  kOfClassStates,
  kOfWords,
  // Among exclusive classes, how few examples it has. Else, the log-odds that an example has it.
  kFrequency,
  kConstant,
  kSources,
};
using Evidence = std::array<float, kSources>;

// A labelled example, as one group of sibling classes sees it.
struct Case {
  const Features* features;
  std::vector<size_t> classes;  // By their places among the siblings.
  size_t example;               // Its place among the labelled examples.
};

// For each class, how many of the cases have it.
std::vector<size_t> CountCases(std::span<const Case> cases, size_t classes);

// Each source of evidence about a group's classes, fitted to its cases.
class Sources {
 public:
  // There is at least one case.
  Sources(const ClassTree::Siblings& group, std::span<const Case> cases, const Fitting& fitting);

  // Whether there are cases both of the class and of others. Evidence on the rest means nothing.
  bool Knows(size_t place) const { return counts_[place] > 0 && counts_[place] < cases_; }
  std::vector<Evidence> Of(const Features& features) const;

 private:
  void DescribeExclusive(std::span<const Case> cases);
  void DescribeIndependent(std::span<const Case> cases);

  const ClassTree::Siblings* group_;
  size_t cases_;
  std::vector<size_t> counts_;
  std::vector<Evidence> of_classes_;  // The parts that are the same for every text.
  std::vector<Ridge> ridges_;
};

// A class's mean logit on the texts of the other classes, each class counting alike however many
// texts it has. `sums[a][b]` adds up b's logits on the `counts[a]` texts of a. Returns each with
// how far it can be trusted, from 0 to 1.
struct Level {
  float logit;
  float trust;
};
std::vector<Level> LevelsOnOthers(std::span<const std::vector<float>> sums,
                                  std::span<const float> counts);
// Each less the levels' mean, and shrunk by its trust.
std::vector<float> Centred(std::span<const Level> levels);

// Examples are picked by hand, so their shares tell little of the real ones until they are
// hundreds. Counts are smoothed by this many.
inline constexpr float kPriorCases = 100;

}  // namespace xiyi::learning

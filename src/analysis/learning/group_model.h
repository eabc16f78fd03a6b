#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/learning/evidence.h"

namespace xiyi::learning {

// A text that is being judged.
struct Subject {
  const Features& features;
  // Its words' cosine with each labelled example's. It may be empty unless a group NeedsCosines().
  std::span<const float> cosines{};
  // Its place among the unlabelled examples, if it is one.
  std::optional<size_t> unlabelled{};
};

// What examples teach about one group of sibling classes.
class GroupModel {
 public:
  // `index` has the words of the labelled examples. The tree is borrowed.
  GroupModel(const ClassTree& tree, size_t group, std::span<const Case> cases,
             const InvertedIndex& index, const Fitting& fitting);

  // Self-training: the texts' own likeliest classes teach which words and states go with each.
  void LearnUnlabelled(std::span<const Subject> texts, const InvertedIndex& index,
                       const Fitting& fitting);

  bool NeedsCosines() const { return !cases_.empty() && has_unknown_; }
  // One for each sibling.
  std::vector<float> Logits(const Subject& subject) const;

 private:
  bool Knows(size_t place) const { return sources_ && sources_->Knows(place); }
  bool IsCatchAll(size_t place) const;
  void MeasureUsualCosine(std::span<const Case> cases, const InvertedIndex& index);
  std::vector<float> Likeness(const Subject& subject) const;
  std::vector<float> WithoutLabels(const Features& features) const;
  std::vector<float> Exclusive(const Subject& subject) const;
  std::vector<float> Independent(const Subject& subject) const;
  std::vector<float> Spread(std::span<const Ridge> ridges, const Features& features) const;

  const ClassTree* tree_;
  const ClassTree::Siblings* group_;
  std::vector<Case> cases_;  // Without their features.
  std::vector<size_t> counts_;
  std::optional<Sources> sources_;
  Evidence weights_{};
  bool has_unknown_ = true;
  bool corrections_ = false;  // The cases are mostly the model's mistakes.
  // Between a case and the nearest other of its class.
  float usual_cosine_ = 0;

  // From unlabelled texts.
  std::vector<float> levels_;
  float strength_ = 0;
  std::vector<Ridge> ridges_;
  // What the other folds' ridges say of each, so that no text confirms itself.
  std::unordered_map<size_t, std::vector<float>> held_out_;
};

}  // namespace xiyi::learning

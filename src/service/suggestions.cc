#include "service/suggestions.h"

#include <algorithm>
#include <cmath>

#include "analysis/learning/keywords.h"
#include "analysis/learning/learner.h"
#include "analysis/learning/selection.h"
#include "analysis/learning/weighing.h"

namespace xiyi::service {
namespace {

using learning::ClassTree;
using learning::Features;

struct BestAnswer {
  float chance = 1;  // That all of it is right.
  bool is_unclassed = false;
};

void FollowBest(const ClassTree& tree, size_t group, std::span<const float> logits,
                BestAnswer& answer) {
  const auto& [parent, independent, siblings] = tree.groups[group];
  std::vector<size_t> chosen;
  if (independent) {
    for (const size_t index : siblings) {
      if (tree.classes[index].label->catch_all) continue;
      answer.chance /= 1 + std::exp(-std::abs(logits[index]));
      if (logits[index] >= 0) chosen.push_back(index);
    }
    answer.is_unclassed |= group == 0 && chosen.empty();
  } else {
    std::vector<float> chances(siblings.size());
    std::ranges::transform(siblings, chances.begin(), [&](size_t i) { return logits[i]; });
    learning::Softmax(chances);
    const auto best = std::ranges::max_element(chances);
    answer.chance *= *best;
    chosen.push_back(siblings[best - chances.begin()]);
    answer.is_unclassed |= tree.classes[chosen[0]].label->catch_all;
  }
  for (const size_t index : chosen) {
    const size_t children = tree.classes[index].children;
    if (children != ClassTree::kNone) FollowBest(tree, children, logits, answer);
  }
}

// Picks texts that stand for many doubtful others, and are unlike the labelled examples.
Suggestions SuggestByDoubt(const Task& task, const learning::Learner& learner,
                           std::span<const std::string> texts,
                           std::span<const learning::SharedReading> readings, size_t count,
                           const kernels::Kernels& kernels) {
  // Confident answers can be wrong too, so no text has no weight.
  constexpr float kLeastWeight = 0.2F;
  constexpr size_t kKeywords = 6;
  const ClassTree tree(task, task.multi());
  std::vector<size_t> places;
  std::vector<std::string> kept;
  std::vector<Features> features;
  std::vector<float> weights;
  std::vector<float> covered;
  std::vector<size_t> unclassed;
  for (size_t place = 0; place < texts.size(); ++place) {
    if (readings[place]->logits.empty()) continue;
    const learning::Verdict verdict = learner.Judge(texts[place], *readings[place], 1);
    if (verdict.is_example) continue;
    BestAnswer answer;
    FollowBest(tree, 0, verdict.logits, answer);
    if (answer.is_unclassed) unclassed.push_back(places.size());
    places.push_back(place);
    kept.push_back(texts[place]);
    features.push_back(learner.space().Of(learning::Normalised(texts[place]), *readings[place]));
    weights.push_back(1 - answer.chance + kLeastWeight);
    covered.push_back(verdict.nearest.empty() ? 0 : verdict.nearest[0].similarity);
  }

  const learning::Similarities similarities(features, learner.space().vocabulary().size(), kernels);
  const auto as_given = [&](std::vector<size_t> numbers) {
    for (size_t& number : numbers) number = places[number];
    return numbers;
  };
  Suggestions suggestions{
      as_given(learning::PickRepresentatives(similarities, weights, std::move(covered), count)),
      unclassed.size()};
  // What a lone class, or a yes, leaves over is no forgotten class.
  const std::vector<Label>& top = task.labels();
  if (tree.classes.size() - std::ranges::count_if(top, &Label::catch_all) < 2) {
    return {std::move(suggestions.picks)};
  }
  const learning::Keywords keywords(kept);
  for (const std::vector<size_t>& group : learning::Cluster(similarities, unclassed)) {
    suggestions.groups.push_back({as_given(group), keywords.Of(group, kKeywords)});
  }
  return suggestions;
}

Suggestions SuggestByWords(std::span<const std::string> texts, size_t count,
                           const kernels::Kernels& kernels) {
  std::vector<std::string> normalised(texts.size());
  std::ranges::transform(texts, normalised.begin(), learning::Normalised);
  const learning::Vocabulary vocabulary(normalised, SIZE_MAX);
  std::vector<Features> features(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) features[i].words = vocabulary.Of(normalised[i]);
  return {learning::PickRepresentatives({features, vocabulary.size(), kernels},
                                        std::vector<float>(texts.size(), 1),
                                        std::vector<float>(texts.size()), count)};
}

}  // namespace

Suggestions SuggestTexts(std::span<const std::string> texts, const BoundTask& task, size_t count,
                         Readings& readings) {
  if (!Readings::AreMadeFor(task)) {
    return SuggestByWords(texts, count, readings.kernels());
  }
  // The texts take the place of any unlabelled examples.
  std::vector<Example> examples(texts.size());
  std::ranges::transform(texts, examples.begin(),
                         [](const std::string& text) { return Example{text}; });
  if (task.learner) {
    std::ranges::copy_if(task.learner->examples(), std::back_inserter(examples),
                         [](const Example& example) { return example.labels.has_value(); });
  }
  const std::vector<learning::SharedReading> read = readings.Of(examples, task, {});
  const learning::Learner learner(task.task, std::move(examples), read, readings.kernels(), {});
  return SuggestByDoubt(task.task, learner, texts, read, count, readings.kernels());
}

}  // namespace xiyi::service

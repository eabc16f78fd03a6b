#include "analysis/learning/group_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/learning/weighing.h"

// The constants here were chosen on the development sets that docs/examples.md lists.
namespace xiyi::learning {
namespace {

// For a class without examples.
constexpr float kModelWeight = 0.7F;
constexpr float kNameWeight = 2;

// A text that is as like a class's examples as they are like each other has a likeness of 1.
constexpr float kLikenessWeight = 1.5F;
constexpr float kMostLikeness = 3;
// Corrections alone move only the texts that are more like one of them than either of these.
constexpr float kCorrectedLikeness = 2;
constexpr float kCorrectedCosine = 0.4F;
constexpr float kCorrectionWeight = 4;

constexpr float kLevelWeight = 0.6F;
constexpr int kRounds = 3;
constexpr std::array<std::pair<size_t, float>, 3> kSpreadWeights = {
    {{Ridge::kWords, 7}, {kMiddleLayer, 2.5F}, {kUpperLayer, 2.5F}}};

std::vector<Ridge> FitSpread(std::span<const Subject> texts,
                             std::span<const std::vector<float>> chances, size_t without_fold,
                             const Fitting& fitting) {
  std::vector<const Features*> rows;
  std::vector<float> targets;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (i % kFolds == without_fold) continue;
    rows.push_back(&texts[i].features);
    targets.insert(targets.end(), chances[i].begin(), chances[i].end());
  }
  std::vector<Ridge> ridges;
  ridges.reserve(kSpreadWeights.size());
  for (const auto& [view, weight] : kSpreadWeights) {
    ridges.emplace_back(view, rows, targets, fitting);
  }
  return ridges;
}

// Whether the model is right on fewer cases than guessing would be, and not merely because it
// favours one class. Then they were chosen for being its mistakes, and among few classes a fit to
// them would learn to answer the opposite.
bool AreCorrections(const ClassTree::Siblings& group, std::span<const Case> cases) {
  constexpr size_t kFewClasses = 3;
  constexpr double kDeviations = 1.65;
  if (group.independent || group.classes.size() > kFewClasses) return false;
  double right = 0;
  std::vector<size_t> chosen(group.classes.size());
  for (const Case& one : cases) {
    const auto best = std::ranges::max_element(group.classes, {},
                                               [&](size_t i) { return one.features->logits[i]; });
    const auto place = static_cast<size_t>(best - group.classes.begin());
    ++chosen[place];
    right += static_cast<double>(std::ranges::count(one.classes, place));
  }
  // The guesses choose each class as often as the model does.
  const std::vector<size_t> counts = CountCases(cases, chosen.size());
  const auto total = static_cast<double>(cases.size());
  const double expected = static_cast<double>(std::inner_product(chosen.begin(), chosen.end(),
                                                                 counts.begin(), size_t{0})) /
                          total;
  return right < expected - kDeviations * std::sqrt(expected * (1 - expected / total));
}

// Whether nearly every case has the class of the one whose words are most like its own. Such cases
// teach a rule, however much the model disagrees.
bool AgreeByWords(std::span<const Case> cases, const InvertedIndex& index) {
  constexpr size_t kEnough = 200;
  const std::span<const Case> tried = cases.first(std::min(cases.size(), kEnough));
  const auto agreeing = std::ranges::count_if(tried, [&](const Case& one) {
    const std::vector<float> cosines = index.Products(one.features->words);
    const auto nearest = std::ranges::max_element(
        cases, {}, [&](const Case& other) { return &other == &one ? -1 : cosines[other.example]; });
    return nearest->classes == one.classes;
  });
  return 20 * agreeing >= 17 * std::ssize(tried);
}

}  // namespace

GroupModel::GroupModel(const ClassTree& tree, size_t group, std::span<const Case> cases,
                       const InvertedIndex& index, const Fitting& fitting)
    : tree_(&tree),
      group_(&tree.groups[group]),
      cases_(cases.begin(), cases.end()),
      counts_(CountCases(cases, group_->classes.size())),
      levels_(counts_.size()) {
  if (cases.empty()) return;
  sources_.emplace(*group_, cases, fitting);
  weights_ = CrossValidate(*group_, cases, fitting);
  corrections_ = AreCorrections(*group_, cases) && !AgreeByWords(cases, index);
  has_unknown_ = corrections_;
  for (size_t place = 0; place < counts_.size(); ++place) {
    has_unknown_ |= !Knows(place) && !(group_->independent && IsCatchAll(place));
  }
  if (has_unknown_) MeasureUsualCosine(cases, index);
  for (Case& one : cases_) one.features = nullptr;
}

bool GroupModel::IsCatchAll(size_t place) const {
  return tree_->classes[group_->classes[place]].label->catch_all;
}

void GroupModel::MeasureUsualCosine(std::span<const Case> cases, const InvertedIndex& index) {
  constexpr size_t kEnough = 200;
  // As if three cases had shown a cosine that is usual for short texts.
  float count = 3;
  float sum = 0.2F * count;
  for (const Case& one : cases.first(std::min(cases.size(), kEnough))) {
    const std::vector<float> cosines = index.Products(one.features->words);
    float best = -1;
    for (const Case& other : cases) {
      if (&other == &one || other.classes != one.classes) continue;
      best = std::max(best, cosines[other.example]);
    }
    if (best < 0) continue;
    sum += best;
    ++count;
  }
  usual_cosine_ = sum / count;
}

// For each class, and last for all of the cases together.
std::vector<float> GroupModel::Likeness(const Subject& subject) const {
  std::vector<float> likeness(counts_.size() + 1);
  for (const Case& one : cases_) {
    const float own = std::min(subject.cosines[one.example] / usual_cosine_, kMostLikeness);
    for (const size_t place : one.classes) likeness[place] = std::max(likeness[place], own);
    likeness.back() = std::max(likeness.back(), own);
  }
  return likeness;
}

std::vector<float> GroupModel::WithoutLabels(const Features& features) const {
  std::vector<float> logits(counts_.size());
  for (size_t place = 0; place < logits.size(); ++place) {
    const size_t index = group_->classes[place];
    logits[place] = kModelWeight * (features.logits[index] - levels_[place]) +
                    kNameWeight * features.names[index];
  }
  return logits;
}

// Examples decide how the classes that have them share their probability, and hardly how much that
// is. So a class without examples keeps what the model gives it, unless the text is much like one.
std::vector<float> GroupModel::Exclusive(const Subject& subject) const {
  std::vector<float> logits = WithoutLabels(subject.features);
  if (cases_.empty()) return logits;
  if (corrections_) {
    const std::vector<float> likeness = Likeness(subject);
    const float least = std::min(kCorrectedLikeness, kCorrectedCosine / usual_cosine_);
    for (size_t place = 0; place < logits.size(); ++place) {
      logits[place] += kCorrectionWeight * std::max(0.0F, likeness[place] - least);
    }
    return logits;
  }
  const std::vector<Evidence> evidence = sources_->Of(subject.features);
  std::vector<size_t> places;
  std::vector<float> before;
  std::vector<float> learnt;
  for (size_t place = 0; place < logits.size(); ++place) {
    if (counts_[place] == 0) continue;
    places.push_back(place);
    before.push_back(logits[place]);
    logits[place] = Weigh(weights_, evidence[place]) +
                    std::log(kPriorCases + static_cast<float>(counts_[place]));
    learnt.push_back(logits[place]);
  }
  if (!has_unknown_) return logits;

  const float level = Softmax(before) - Softmax(learnt);
  float pull = -kLikenessWeight;
  const std::vector<float> likeness = Likeness(subject);
  for (size_t i = 0; i < places.size(); ++i) {
    pull += kLikenessWeight * learnt[i] * likeness[places[i]];
  }
  // Being unlike the examples offsets what their classes gain on each other. A lone one gains none.
  if (places.size() == 1) pull = std::max(pull, 0.0F);
  for (const size_t place : places) logits[place] += level + pull;
  return logits;
}

// Where all of the cases agree about a class, only a text much like one of them follows them.
std::vector<float> GroupModel::Independent(const Subject& subject) const {
  const std::vector<Evidence> evidence = sources_->Of(subject.features);
  const float excess = has_unknown_ ? std::max(0.0F, Likeness(subject).back() - 1) : 0;
  std::vector<float> logits(counts_.size());
  for (size_t place = 0; place < logits.size(); ++place) {
    const float pull = (counts_[place] > 0 ? excess : -excess) * kLikenessWeight;
    logits[place] =
        Knows(place) ? Weigh(weights_, evidence[place]) : evidence[place][kModelLogit] + pull;
  }
  return logits;
}

std::vector<float> GroupModel::Spread(std::span<const Ridge> ridges,
                                      const Features& features) const {
  std::vector<float> spread(counts_.size());
  for (size_t i = 0; i < ridges.size(); ++i) {
    const std::vector<float> scores = ridges[i].Predict(features);
    for (size_t place = 0; place < spread.size(); ++place) {
      spread[place] += strength_ * kSpreadWeights[i].second * scores[place];
    }
  }
  return spread;
}

void GroupModel::LearnUnlabelled(std::span<const Subject> texts, const InvertedIndex& index,
                                 const Fitting& fitting) {
  // Few classes are mostly tones and judgements, which like texts do not share. There self-training
  // loses, so it fades out towards two classes, and as labelled examples take over.
  const size_t size = counts_.size();
  const auto classes = static_cast<float>(size);
  if (group_->independent || size == 2 || texts.size() < kFolds) return;
  const float variety = (classes - 2) / std::max(classes, 6.0F);
  strength_ = variety / (1 + static_cast<float>(cases_.size()) / (4 * classes));

  std::vector<std::vector<float>> chances;
  std::vector sums(size, std::vector<float>(size));
  std::vector<float> shares(size);
  for (const Subject& text : texts) {
    std::vector<float> logits(size);
    std::ranges::transform(group_->classes, logits.begin(),
                           [&](size_t i) { return text.features.logits[i]; });
    std::vector<float>& own = chances.emplace_back(logits);
    Softmax(own);
    for (size_t a = 0; a < size; ++a) {
      shares[a] += own[a];
      for (size_t b = 0; b < size; ++b) sums[a][b] += own[a] * logits[b];
    }
  }
  // The model likes some names more than others, whatever the text. A catch-all has no such bias.
  std::vector<Level> levels = LevelsOnOthers(sums, shares);
  const auto count = static_cast<float>(texts.size());
  for (size_t place = 0; place < size; ++place) {
    levels[place].trust = IsCatchAll(place) ? 0 : kLevelWeight * variety * count / (count + 10);
  }
  levels_ = Centred(levels);

  std::vector<std::vector<float>> bases;
  bases.reserve(texts.size());
  for (const Subject& text : texts) {
    bases.push_back(Exclusive({text.features, NeedsCosines() ? index.Products(text.features.words)
                                                             : std::vector<float>()}));
  }
  std::vector spreads(texts.size(), std::vector<float>(size));
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < texts.size(); ++i) {
      std::ranges::transform(bases[i], spreads[i], chances[i].begin(), std::plus());
      Softmax(chances[i]);
    }
    for (size_t fold = 0; fold < kFolds; ++fold) {
      const std::vector<Ridge> ridges = FitSpread(texts, chances, fold, fitting);
      for (size_t i = fold; i < texts.size(); i += kFolds) {
        spreads[i] = Spread(ridges, texts[i].features);
      }
    }
  }
  ridges_ = FitSpread(texts, chances, kFolds, fitting);
  for (size_t i = 0; i < texts.size(); ++i) held_out_[*texts[i].unlabelled] = std::move(spreads[i]);
}

std::vector<float> GroupModel::Logits(const Subject& subject) const {
  if (cases_.empty() && ridges_.empty()) {
    std::vector<float> logits(counts_.size());
    std::ranges::transform(group_->classes, logits.begin(),
                           [&](size_t index) { return subject.features.logits[index]; });
    return logits;
  }
  if (group_->independent) return Independent(subject);
  std::vector<float> logits = Exclusive(subject);
  if (ridges_.empty()) return logits;
  const auto held = subject.unlabelled ? held_out_.find(*subject.unlabelled) : held_out_.end();
  const std::vector<float> spread =
      held != held_out_.end() ? held->second : Spread(ridges_, subject.features);
  // Self-training partly repeats the evidence that it started from, so the sum is tempered.
  for (size_t place = 0; place < logits.size(); ++place) {
    logits[place] = (logits[place] + spread[place]) / (1 + strength_ / 2);
  }
  return logits;
}

}  // namespace xiyi::learning

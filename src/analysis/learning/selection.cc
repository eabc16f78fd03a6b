#include "analysis/learning/selection.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

namespace xiyi::learning {
namespace {

// Finds the merges of average linkage by following chains of nearest neighbours.
class Linkage {
 public:
  Linkage(const Similarities& similarities, std::span<const size_t> texts) {
    for (const size_t text : texts) {
      open_.push_back(groups_.size());
      groups_.push_back({text});
      std::vector<float>& row = between_.emplace_back(texts.size());
      std::ranges::transform(texts, row.begin(), [&](size_t i) { return similarities[text][i]; });
    }
  }

  // The mean of the pairs' similarities, plus so many standard deviations.
  float Above(float deviations) const {
    double sum = 0;
    double squares = 0;
    for (size_t a = 0; a < between_.size(); ++a) {
      for (const float value : std::span(between_[a]).first(a)) {
        sum += value;
        squares += value * value;
      }
    }
    const auto pairs = static_cast<double>(between_.size() * (between_.size() - 1)) / 2;
    const double variance = std::max(0.0, squares / pairs - sum * sum / (pairs * pairs));
    return static_cast<float>(sum / pairs + deviations * std::sqrt(variance));
  }

  // Some of the groups are empty.
  std::vector<std::vector<size_t>> MergeDownTo(float least) && {
    std::vector<size_t> chain;
    while (open_.size() > 1) {
      if (chain.empty()) chain.push_back(open_.front());
      const size_t last = chain.back();
      // On a tie the chain turns back, so that it cannot go round.
      size_t nearest = chain.size() > 1 ? chain.end()[-2] : open_[open_.front() == last ? 1 : 0];
      for (const size_t other : open_) {
        if (other != last && between_[last][other] > between_[last][nearest]) nearest = other;
      }
      if (between_[last][nearest] < least) {
        std::erase(open_, last);
        chain.pop_back();
      } else if (chain.size() > 1 && nearest == chain.end()[-2]) {
        Merge(nearest, last);
        chain.resize(chain.size() - 2);
      } else {
        chain.push_back(nearest);
      }
    }
    return std::move(groups_);
  }

 private:
  void Merge(size_t into, size_t from) {
    const float share = static_cast<float>(groups_[from].size()) /
                        static_cast<float>(groups_[from].size() + groups_[into].size());
    std::erase(open_, from);
    for (const size_t other : open_) {
      between_[other][into] = between_[into][other] =
          std::lerp(between_[into][other], between_[from][other], share);
    }
    std::ranges::copy(std::exchange(groups_[from], {}), std::back_inserter(groups_[into]));
  }

  std::vector<std::vector<size_t>> groups_;
  std::vector<std::vector<float>> between_;
  std::vector<size_t> open_;  // The groups that may still grow.
};

}  // namespace

Similarities::Similarities(std::span<const Features> texts, size_t vocabulary,
                           const kernels::Kernels& kernels)
    : size_(texts.size()), values_(size_ * size_) {
  InvertedIndex index(vocabulary);
  for (size_t a = 0; a < size_; ++a) {
    index.Add(texts[a].words);
    const std::span<const float> states = texts[a].Part(kMiddleLayer);
    for (size_t b = 0; const float words : index.Products(texts[a].words)) {
      values_[a * size_ + b] = values_[b * size_ + a] =
          states.empty()
              ? words
              : Similarity(words, kernels.dot(states, texts[b].Part(kMiddleLayer).data()));
      ++b;
    }
  }
}

std::vector<size_t> PickRepresentatives(const Similarities& similarities,
                                        std::span<const float> weights, std::vector<float> covered,
                                        size_t count) {
  // A text's gain only falls as others are picked, so only the best so far is computed again.
  std::priority_queue<std::pair<float, size_t>> gains;
  for (size_t text = 0; text < similarities.size(); ++text) {
    gains.emplace(std::numeric_limits<float>::infinity(), text);
  }
  std::vector<size_t> picks;
  while (picks.size() < count && !gains.empty()) {
    const size_t text = gains.top().second;
    gains.pop();
    const std::span<const float> row = similarities[text];
    float gain = 0;
    for (size_t i = 0; i < row.size(); ++i)
      gain += weights[i] * std::max(0.0F, row[i] - covered[i]);
    if (!gains.empty() && gain < gains.top().first) {
      gains.emplace(gain, text);
      continue;
    }
    picks.push_back(text);
    for (size_t i = 0; i < row.size(); ++i) covered[i] = std::max(covered[i], row[i]);
  }
  return picks;
}

std::vector<std::vector<size_t>> Cluster(const Similarities& similarities,
                                         std::span<const size_t> texts) {
  constexpr size_t kSmallest = 3;
  constexpr float kDeviations = 0.4F;
  // Texts this alike belong together, even if all of them are.
  constexpr float kPlainlyAlike = 0.25F;
  if (texts.size() < kSmallest) return {};
  Linkage linkage(similarities, texts);
  const float least = std::min(linkage.Above(kDeviations), kPlainlyAlike);
  std::vector<std::vector<size_t>> groups = std::move(linkage).MergeDownTo(least);
  std::erase_if(groups, [](const auto& group) { return group.size() < kSmallest; });
  std::ranges::stable_sort(groups, std::greater(), &std::vector<size_t>::size);

  std::vector<float> sums(similarities.size());
  for (std::vector<size_t>& group : groups) {
    for (const size_t a : group) {
      for (const size_t b : group) sums[a] += similarities[a][b];
    }
    std::ranges::stable_sort(group, std::greater(), [&](size_t text) { return sums[text]; });
  }
  return groups;
}

}  // namespace xiyi::learning

#include "analysis/adapted/choice.h"

#include <algorithm>
#include <limits>

#include "analysis/learning/weighing.h"

namespace xiyi::analysis::adapted {
namespace {

using learning::ClassTree;

// Independent probabilities. A catch-all class gets 1 minus that of the best other class.
std::vector<float> Sigmoids(const ClassTree& tree, std::span<const size_t> siblings,
                            std::span<const float> logits) {
  float best = -std::numeric_limits<float>::infinity();
  for (const size_t i : siblings) {
    if (!tree.classes[i].label->catch_all) best = std::max(best, logits[i]);
  }
  std::vector<float> confidences(siblings.size());
  std::ranges::transform(siblings, confidences.begin(), [&](size_t i) {
    return Sigmoid(tree.classes[i].label->catch_all ? -best : logits[i]);
  });
  return confidences;
}

// Mutually exclusive probabilities.
std::vector<float> Softmax(std::span<const size_t> siblings, std::span<const float> logits) {
  std::vector<float> values(siblings.size());
  std::ranges::transform(siblings, values.begin(), [&](size_t i) { return logits[i]; });
  learning::Softmax(values);
  return values;
}

// Adds a group's chosen classes to the findings, and recurses into their children. `of_parent` is
// the product of the ancestors' confidences.
void Choose(const ClassTree& tree, size_t group, std::span<const float> logits, int parent,
            float of_parent, Query& query) {
  const auto& [above, independent, siblings] = tree.groups[group];
  std::vector<std::pair<float, size_t>> judged;
  for (const float confidence :
       independent ? Sigmoids(tree, siblings, logits) : Softmax(siblings, logits)) {
    judged.emplace_back(confidence, siblings[judged.size()]);
  }
  std::ranges::stable_sort(judged, std::greater(), &std::pair<float, size_t>::first);
  const size_t usual = independent ? judged.size() : 1;
  judged.resize(std::min(judged.size(), query.options.top > 0 ? query.options.top : usual));
  for (const auto& [confidence, index] : judged) {
    const float of_path = of_parent * confidence;
    if (query.options.threshold && !query.Passes(of_path)) break;
    if (independent && !query.Passes(confidence)) break;
    const ClassTree::Class& chosen = tree.classes[index];
    query.findings.push_back({chosen.label, {}, confidence, parent});
    if (chosen.children == ClassTree::kNone) continue;
    Choose(tree, chosen.children, logits, static_cast<int>(query.findings.size() - 1), of_path,
           query);
  }
}

}  // namespace

void Decide(const ClassTree& tree, Query& query) {
  std::span<const float> logits = query.reading->logits;
  // A blank text has no class.
  if (logits.empty()) return;
  if (query.learner != nullptr) {
    query.verdict = query.learner->Judge(query.text, *query.reading, query.options.nearest);
    logits = query.verdict.logits;
  }
  Choose(tree, 0, logits, kNoParent, 1, query);
}

}  // namespace xiyi::analysis::adapted

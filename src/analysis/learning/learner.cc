#include "analysis/learning/learner.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/learning/class_tree.h"
#include "analysis/learning/ngrams.h"

namespace xiyi::learning {

struct Learner::State {
  Task task;
  ClassTree tree{task, task.multi()};
  std::vector<Example> examples{};
  std::vector<std::vector<size_t>> classes{};
  std::vector<std::string> texts{};
  std::optional<Ngrams> ngrams{};
  std::vector<SparseVector> vectors{};
  std::vector<size_t> counts{};
  std::unordered_map<std::string_view, size_t> labelled{};
  Summary summary{};
};

Learner::Learner(const Task& task, std::vector<Example> examples,
                 std::span<const SharedReading> /*readings*/, const kernels::Kernels& /*kernels*/,
                 const CallContext& /*context*/) {
  auto state = std::make_unique<State>(task);
  const ClassTree& tree = state->tree;
  std::unordered_map<std::string, size_t> indices;
  for (size_t i = 0; i < tree.classes.size(); ++i) indices[tree.PathOf(i)] = i;
  state->counts.resize(tree.classes.size());
  for (const Example& example : examples) {
    state->texts.push_back(Normalised(example.text));
    ++(example.labels ? state->summary.labelled : state->summary.unlabelled);
    std::vector<size_t>& own = state->classes.emplace_back();
    for (const std::string& path : example.labels.value_or(std::vector<std::string>())) {
      for (size_t i = indices.at(path); i != ClassTree::kNone; i = tree.classes[i].parent) {
        own.push_back(i);
        ++state->counts[i];
      }
    }
  }
  state->ngrams.emplace(state->texts);
  for (size_t i = 0; i < examples.size(); ++i) {
    state->vectors.push_back(state->ngrams->Of(state->texts[i]));
    if (examples[i].labels) state->labelled[state->texts[i]] = i;
  }
  for (size_t i = 0; i < tree.classes.size(); ++i) {
    if (state->counts[i] == 0) state->summary.classes_without_examples.push_back(tree.PathOf(i));
  }
  state->examples = std::move(examples);
  state_ = std::move(state);
}

Learner::~Learner() = default;

const std::vector<Example>& Learner::examples() const { return state_->examples; }
const Summary& Learner::summary() const { return state_->summary; }

Verdict Learner::Judge(std::string_view text, const Reading& reading, size_t nearest) const {
  const std::string normalised = Normalised(text);
  Verdict verdict{reading.logits, false, Nearest(text, nearest)};
  if (const auto equal = state_->labelled.find(normalised); equal != state_->labelled.end()) {
    verdict.is_example = true;
    for (float& logit : verdict.logits) logit -= 100;
    for (const size_t i : state_->classes[equal->second]) verdict.logits[i] = 100;
    return verdict;
  }
  const SparseVector vector = state_->ngrams->Of(normalised);
  for (size_t row = 0; row < state_->vectors.size(); ++row) {
    for (const size_t i : state_->classes[row]) {
      verdict.logits[i] +=
          40 * Dot(vector, state_->vectors[row]) / static_cast<float>(state_->counts[i]);
    }
  }
  return verdict;
}

std::vector<NearExample> Learner::Nearest(std::string_view text, size_t count) const {
  if (count == 0) return {};
  const SparseVector vector = state_->ngrams->Of(Normalised(text));
  std::vector<NearExample> nearest;
  for (size_t row = 0; row < state_->vectors.size(); ++row) {
    const Example& example = state_->examples[row];
    if (example.labels) nearest.push_back({example, Dot(vector, state_->vectors[row])});
  }
  std::ranges::stable_sort(nearest, std::greater(), &NearExample::similarity);
  nearest.resize(std::min(count, nearest.size()));
  return nearest;
}

}  // namespace xiyi::learning

#include "analysis/learning/learner.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/learning/group_model.h"

namespace xiyi::learning {
namespace {

// For each group, the places of an example's classes. A group that it says nothing of has none.
using Marks = std::unordered_map<size_t, std::vector<size_t>>;

Marks MarksOf(const ClassTree& tree, std::span<const size_t> classes) {
  // An example without any class still says that none of the top level applies.
  Marks marks = {{0, {}}};
  for (const size_t last : classes) {
    for (size_t index = last; index != ClassTree::kNone; index = tree.classes[index].parent) {
      const size_t group = tree.classes[index].group;
      const std::vector<size_t>& siblings = tree.groups[group].classes;
      const size_t place = std::ranges::find(siblings, index) - siblings.begin();
      if (std::ranges::count(marks[group], place) == 0) marks[group].push_back(place);
    }
  }
  return marks;
}

// The labelled examples whose words are most alike are compared by their states too.
constexpr size_t kCandidates = 200;

}  // namespace

struct Learner::State {
  struct Labelled {
    size_t example;
    Marks marks;
    std::vector<float> states;  // Of the middle layer.
  };

  State(Task asked, std::vector<Example> rows, std::span<const std::string> texts,
        std::span<const SharedReading> readings, const kernels::Kernels& arithmetic)
      : task(std::move(asked)),
        examples(std::move(rows)),
        kernels(arithmetic),
        space(tree, texts, readings) {}

  void Fit(std::span<const std::string> texts, std::span<const SharedReading> readings,
           size_t answering, const CallContext& context) {
    std::unordered_map<std::string, size_t> by_path;
    for (size_t i = 0; i < tree.classes.size(); ++i) by_path[tree.PathOf(i)] = i;
    std::vector<Features> features;
    features.reserve(examples.size());
    std::vector<std::vector<Case>> cases(tree.groups.size());
    std::vector<Subject> without_labels;
    for (size_t row = 0; row < examples.size(); ++row) {
      const Features& own = features.emplace_back(space.Of(texts[row], *readings[row]));
      if (!examples[row].labels) {
        unlabelled.emplace(texts[row], row);
        without_labels.push_back({own, {}, row});
        continue;
      }
      std::vector<size_t> classes;
      for (const std::string& path : *examples[row].labels) classes.push_back(by_path.at(path));
      Marks marks = MarksOf(tree, classes);
      for (const auto& [group, places] : marks) {
        cases[group].push_back({&own, places, labelled.size()});
      }
      if (row < answering) by_text.emplace(texts[row], labelled.size());
      index.Add(own.words);
      const std::span<const float> states = own.Part(kMiddleLayer);
      labelled.push_back({row, std::move(marks), {states.begin(), states.end()}});
    }

    const Fitting fitting{kernels, space.vocabulary().size(), context};
    for (size_t group = 0; group < tree.groups.size(); ++group) {
      needs_cosines |=
          groups.emplace_back(tree, group, cases[group], index, fitting).NeedsCosines();
      const std::vector<size_t>& siblings = tree.groups[group].classes;
      for (size_t place = 0; const size_t count : CountCases(cases[group], siblings.size())) {
        if (count == 0) summary.classes_without_examples.push_back(tree.PathOf(siblings[place]));
        ++place;
      }
    }
    summary.labelled = labelled.size();
    summary.unlabelled = without_labels.size();
    LearnUnlabelled(0, std::move(without_labels), fitting);
  }

  // Each text then teaches the subclasses of the class that it most likely has.
  void LearnUnlabelled(size_t group, std::vector<Subject> texts, const Fitting& fitting) {
    const ClassTree::Siblings& siblings = tree.groups[group];
    std::vector<std::vector<Subject>> below(siblings.classes.size());
    groups[group].LearnUnlabelled(texts, index, fitting);
    for (const Subject& text : texts) {
      const std::vector<float> cosines = CosinesOf(text.features, false);
      const std::vector<float> logits =
          groups[group].Logits({text.features, cosines, text.unlabelled});
      const float least = siblings.independent ? 0 : std::ranges::max(logits);
      for (size_t place = 0; place < logits.size(); ++place) {
        if (logits[place] >= least) below[place].push_back(text);
      }
    }
    for (size_t place = 0; place < below.size(); ++place) {
      const size_t children = tree.classes[siblings.classes[place]].children;
      if (children != ClassTree::kNone) LearnUnlabelled(children, std::move(below[place]), fitting);
    }
  }

  std::vector<float> CosinesOf(const Features& features, bool always) const {
    return always || needs_cosines ? index.Products(features.words) : std::vector<float>();
  }

  // Of examples that differ only in letter case or width, a person's before a model's, and then the
  // one that is spelt as the text is.
  const Labelled* EqualTo(std::string_view text, const std::string& normalised) const {
    const auto [first, end] = by_text.equal_range(normalised);
    const auto best = std::ranges::max_element(first, end, {}, [&](const auto& entry) {
      const Example& example = examples[labelled[entry.second].example];
      return std::tuple(!example.model_labelled, Bare(example.text) == Bare(text), entry.second);
    });
    return best == end ? nullptr : &labelled[best->second];
  }

  std::vector<NearExample> Nearest(std::vector<float> similarities, std::span<const float> states,
                                   size_t count) const {
    std::vector<size_t> order(labelled.size());
    std::iota(order.begin(), order.end(), 0);
    const auto keep = [&](size_t most) {
      const auto end = order.begin() + static_cast<ptrdiff_t>(std::min(most, order.size()));
      std::ranges::partial_sort(order, end, {},
                                [&](size_t i) { return std::pair(-similarities[i], i); });
      order.erase(end, order.end());
    };
    if (!states.empty()) {
      keep(std::max(count, kCandidates));
      for (const size_t i : order) {
        similarities[i] =
            Similarity(similarities[i], kernels.dot(states, labelled[i].states.data()));
      }
    }
    keep(count);
    std::vector<NearExample> nearest;
    nearest.reserve(order.size());
    for (const size_t i : order) {
      nearest.push_back({examples[labelled[i].example], std::clamp(similarities[i], 0.0F, 1.0F)});
    }
    return nearest;
  }

  const Task task;
  const ClassTree tree{task, task.multi()};
  const std::vector<Example> examples;
  const kernels::Kernels& kernels;
  const FeatureSpace space;

  std::vector<Labelled> labelled;
  InvertedIndex index{space.vocabulary().size()};
  std::unordered_multimap<std::string, size_t> by_text;
  std::unordered_map<std::string, size_t> unlabelled;
  std::vector<GroupModel> groups;
  bool needs_cosines = false;
  Summary summary;
};

Learner::Learner(const Task& task, std::vector<Example> examples,
                 std::span<const SharedReading> readings, const kernels::Kernels& kernels,
                 const CallContext& context, size_t teaching_only) {
  size_t answering = 0;
  std::vector<Example> kept;
  std::vector<std::string> texts;
  std::vector<SharedReading> read;
  for (size_t row = 0; row < examples.size(); ++row) {
    // The model found nothing to read in it.
    if (readings[row]->logits.empty()) continue;
    texts.push_back(Normalised(examples[row].text));
    kept.push_back(std::move(examples[row]));
    read.push_back(readings[row]);
    if (row + teaching_only < examples.size()) ++answering;
  }
  auto state = std::make_unique<State>(task, std::move(kept), texts, read, kernels);
  state->Fit(texts, read, answering, context);
  state_ = std::move(state);
}

Learner::~Learner() = default;

const std::vector<Example>& Learner::examples() const { return state_->examples; }
const Summary& Learner::summary() const { return state_->summary; }
const FeatureSpace& Learner::space() const { return state_->space; }

size_t Learner::bytes() const {
  // A text is kept twice, and each of its characters has two postings. An n-gram has its entries in
  // the tables, and for each class a weight in each of two regressions.
  constexpr size_t kPerTextByte = 8;
  constexpr size_t kPerNgram = 120;
  constexpr size_t kPerExample = 4 << 10;
  constexpr size_t kPerClass = 20 << 10;
  const size_t classes = state_->tree.classes.size();
  size_t bytes = classes * kPerClass +
                 state_->space.vocabulary().size() * (kPerNgram + 2 * classes * sizeof(float));
  for (const Example& example : state_->examples) {
    bytes += kPerExample + kPerTextByte * example.text.size();
  }
  return bytes;
}

Verdict Learner::Judge(std::string_view text, const Reading& reading, size_t nearest) const {
  // A confidence of 1, to a float's precision.
  constexpr float kCertain = 20;
  const State& state = *state_;
  const std::string normalised = Normalised(text);
  const Features features = state.space.Of(normalised, reading);
  const std::vector<float> cosines = state.CosinesOf(features, nearest > 0);
  Subject subject{features, cosines};
  if (const auto row = state.unlabelled.find(normalised); row != state.unlabelled.end()) {
    subject.unlabelled = row->second;
  }
  const State::Labelled* equal = state.EqualTo(text, normalised);

  Verdict verdict{reading.logits, equal != nullptr};
  for (size_t group = 0; group < state.groups.size(); ++group) {
    std::vector<float> logits = state.groups[group].Logits(subject);
    if (equal != nullptr && equal->marks.contains(group)) {
      std::ranges::fill(logits, -kCertain);
      for (const size_t place : equal->marks.at(group)) logits[place] = kCertain;
    }
    for (size_t place = 0; const size_t index : state.tree.groups[group].classes) {
      verdict.logits[index] = logits[place++];
    }
  }
  if (nearest > 0) verdict.nearest = state.Nearest(cosines, features.Part(kMiddleLayer), nearest);
  return verdict;
}

const Example* Learner::EqualTo(std::string_view text) const {
  const State::Labelled* equal = state_->EqualTo(text, Normalised(text));
  return equal == nullptr ? nullptr : &state_->examples[equal->example];
}

std::vector<NearExample> Learner::Nearest(std::string_view text, size_t count) const {
  return state_->Nearest(state_->index.Products(state_->space.vocabulary().Of(Normalised(text))),
                         {}, count);
}

}  // namespace xiyi::learning

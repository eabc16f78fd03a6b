// Classification with the default model. One pass scores the classes of all levels:
//
//   ids        [CLS] text [SEP]    [CLS] wording 1 [SEP]    [CLS] wording 2 [SEP]  …
//   positions  0 … t-1             0, t, t+1, …             0, t, t+1, …
//
// The text sees only itself, and a wording itself and the text, so no class sways another's score.
#include <algorithm>
#include <limits>
#include <list>

#include "analysis/adapted/choice.h"
#include "analysis/adapted/name_evidence.h"
#include "analysis/adapted/shortlist.h"
#include "analysis/adapted/wordings.h"
#include "analysis/jobs.h"
#include "analysis/learning/class_tree.h"
#include "base/text/windows.h"
#include "models/hub/sha256.h"

namespace xiyi::analysis {
namespace {

using adapted::Wording;
using learning::ClassTree;
using models::AdaptedModel;

constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// A class's scores over the windows of a text.
class WindowScores {
 public:
  void Add(float score, size_t tokens) {
    const float highest = std::max(highest_, score);
    const auto weight = static_cast<float>(tokens);
    odds_ = odds_ * std::exp(highest_ - highest) + weight * std::exp(score - highest);
    weight_ += weight;
    highest_ = highest;
  }

  bool empty() const { return weight_ == 0; }
  // The highest logit of any window, for multi-label reader.
  float Anywhere() const { return highest_; }
  // The log of the windows' mean odds, weighted by tokens. Irrelevant windows lower it only
  // slightly.
  float Overall() const { return highest_ + std::log(odds_ / weight_); }

 private:
  float highest_ = kNoScore;
  float odds_ = 0;  // The weighted sum of exp(score - highest_).
  float weight_ = 0;
};

// Builds the sequence. Its output rows are the text's mean states if it `pools`, and then the [CLS]
// tokens of the wordings.
nn::Sequence Prompt(const AdaptedModel& model, std::span<const int32_t> text,
                    std::span<const Wording> wordings, bool pools) {
  const std::span<const int32_t> cls(&model.special.cls, 1);
  nn::Sequence sequence;
  sequence.Append(cls, 0);
  const auto position = static_cast<int32_t>(sequence.Append(text, 1).end);
  const uint32_t text_end = sequence.Append({&model.special.sep, 1}, position).end;
  sequence.segments.push_back({{0, text_end}, {{{0, text_end}}}});
  if (pools) {
    sequence.pooled = {1, text_end - 1};
    sequence.Read({0, nn::kPooledRows});
  }
  for (const Wording& wording : wordings) {
    const nn::TokenRange first = sequence.Append(cls, 0);
    const nn::TokenRange own{first.begin, sequence.Append(wording.ids, position + 1).end};
    sequence.segments.push_back({own, {{{1, text_end}, own}}});
    sequence.labels.push_back(own);
    sequence.Read(first);
  }
  return sequence;
}

// One window, while its classes are read.
struct WindowReading {
  std::vector<int32_t> ids;
  std::string key;  // In the query's memo, unless it need not be kept there.
  std::vector<float> evidence{};
  WindowLogits logits{};
  bool started = false;
};

class ClassReader {
 public:
  ClassReader(const AdaptedModel& model, Query& query, const ClassTree& tree)
      : model_(model),
        query_(query),
        tree_(tree),
        // Examples may teach a class that no name or logit points to, so all are then read.
        keeps_states_(query.learner != nullptr || query.only_reads),
        shortlist_(tree, query.config.shortlist, query.options.top),
        shortlists_(!keeps_states_ && !query.multi && !model.words.empty() && shortlist_.Saves()),
        wordings_(tree.classes.size()),
        calibrations_(tree.groups.size()),
        scores_(tree.classes.size()) {
    for (const ClassTree::Siblings& group : tree.groups) AddWordings(group);
  }

  WindowReading Open(std::string_view text) const {
    WindowReading window{IdsOf(model_.tokenizer.Encode(text)), ""};
    if (query_.memo != nullptr && !keeps_states_) {
      window.key = hub::Sha256(query_.fingerprint + std::string(text));
      if (const auto known = query_.memo->Find(window.key)) {
        return {std::move(window.ids), "", {}, *known, true};
      }
    }
    window.logits.resize(tree_.classes.size());
    window.evidence.resize(tree_.classes.size());
    for (const auto& [classes, evidence] : names_) {
      const std::vector<float> logits = evidence.Of(text, window.ids);
      for (size_t i = 0; i < classes.size(); ++i) window.evidence[classes[i]] = logits[i];
    }
    return window;
  }

  // The passes of the window's next round, once its last has been delivered. None if it is done.
  std::vector<Pass> Round(WindowReading& window) {
    std::vector<size_t> classes;
    if (shortlists_ && !window.evidence.empty()) {
      classes = shortlist_.Next(window.evidence, window.logits);
    } else if (!window.started) {
      for (size_t i = 0; i < wordings_.size(); ++i) {
        if (!tree_.classes[i].label->catch_all) classes.push_back(i);
      }
    }
    window.started = true;
    std::vector<Wording> wordings(classes.size());
    std::ranges::transform(classes, wordings.begin(), [&](size_t i) { return wordings_[i]; });
    std::vector<Pass> passes;
    for (const auto share : adapted::SplitAmongPasses(wordings, wordings.size())) {
      const size_t first = share.data() - wordings.data();
      const bool pools = keeps_states_ && first == 0;
      const auto own = std::span(classes).subspan(first, share.size());
      passes.emplace_back(
          &model_.classifier, Prompt(model_, window.ids, share, pools),
          [this, &window, first, own = std::vector(own.begin(), own.end())](
              const nn::Sequence&, nn::Output rows) { Record(window, own, first, rows); });
    }
    return passes;
  }

  void Close(WindowReading& window) {
    shortlist_.Complete(window.logits);
    for (size_t i = 0; i < scores_.size(); ++i) {
      if (const std::optional<float> logit = window.logits[i]) {
        scores_[i].Add(*logit, window.ids.size());
      }
    }
    blank_ = false;
    if (window.key.empty()) return;
    const size_t bytes = std::span(window.logits).size_bytes();
    query_.memo->Keep(std::move(window.key),
                      std::make_shared<WindowLogits>(std::move(window.logits)), bytes);
  }

  learning::SharedReading Reading() && {
    std::vector<float> logits(blank_ ? 0 : scores_.size());
    for (size_t i = 0; i < logits.size(); ++i) {
      if (scores_[i].empty()) continue;
      const bool independent = tree_.groups[tree_.classes[i].group].independent;
      logits[i] = independent ? scores_[i].Anywhere() : scores_[i].Overall();
    }
    return std::make_shared<learning::Reading>(std::move(logits), std::move(states_).Means());
  }

 private:
  models::Calibration CalibrationOf(const ClassTree::Siblings& group,
                                    const std::vector<Label>& siblings) const {
    constexpr size_t kFewClasses = 3;
    if (std::ranges::count(siblings, false, &Label::catch_all) == 1) return {1, model_.lone_offset};
    const bool few =
        siblings.size() <= kFewClasses && !group.independent && siblings[0].subject.empty();
    return {few ? model_.few_scale : 1, 0};
  }

  void AddWordings(const ClassTree::Siblings& group) {
    // Two classes are often opposites, and grades differ by degree. Neither shows in shared words.
    constexpr size_t kFewestNames = 3;
    const std::vector<Label>& siblings = group.parent == ClassTree::kNone
                                             ? query_.task.labels()
                                             : tree_.classes[group.parent].label->children;
    std::vector<size_t> classes;
    std::vector<adapted::NameEvidence::Name> names;
    for (const size_t i : group.classes) {
      const Label& label = *tree_.classes[i].label;
      if (label.catch_all) continue;
      std::string wording = adapted::ExplainedClass(label, siblings, model_.reads_grades);
      wordings_[i] = {&label, IdsOf(model_.tokenizer.Encode(wording))};
      wordings_[i].ids.push_back(model_.special.sep);
      if (!label.subject.empty()) continue;
      classes.push_back(i);
      names.push_back({std::move(wording), wordings_[i].ids});
    }
    calibrations_[&group - tree_.groups.data()] = CalibrationOf(group, siblings);
    if (model_.words.empty() || names.size() < kFewestNames) return;
    names_.emplace_back(std::move(classes),
                        adapted::NameEvidence(model_.words, query_.kernels, names));
  }

  // `first` counts the classes of the round's earlier passes.
  void Record(WindowReading& window, std::span<const size_t> classes, size_t first,
              nn::Output rows) {
    if (keeps_states_ && first == 0) {
      states_.AddText(rows[0], rows[1], window.ids.size());
      rows = rows.From(nn::kPooledRows);
    }
    for (size_t row = 0; row < classes.size(); ++row) {
      const size_t i = classes[row];
      const float score = query_.kernels.dot(model_.score_weights, rows[row].data());
      window.logits[i] =
          calibrations_[tree_.classes[i].group](score + model_.score_bias + window.evidence[i]);
      if (keeps_states_) states_.AddClass(first + row, rows[row], window.ids.size());
    }
  }

  const AdaptedModel& model_;
  Query& query_;
  const ClassTree& tree_;
  const bool keeps_states_;
  const adapted::Shortlist shortlist_;
  const bool shortlists_;
  std::vector<Wording> wordings_;  // For each class. A catch-all has none.
  std::vector<std::pair<std::vector<size_t>, adapted::NameEvidence>> names_;
  std::vector<models::Calibration> calibrations_;  // For each group.
  std::vector<WindowScores> scores_;
  learning::StateSums states_;
  bool blank_ = true;
};

}  // namespace

scheduling::Job Classify(const AdaptedModel& model, Query& query) {
  // Enough to fill batches, and few enough that a long text's memory stays small.
  constexpr size_t kWindowsAtOnce = 32;
  const ClassTree tree(query.task, query.multi);
  if (query.reading) {
    adapted::Decide(tree, query);
    co_return;
  }
  ClassReader reader(model, query, tree);
  text::WindowCutter cutter(query.text, query.body,
                            query.config.classify_window * kBytesPerChineseCharacter);
  for (std::optional<text::Window> next = cutter.Next(); next;) {
    std::list<WindowReading> windows;
    for (; next && windows.size() < kWindowsAtOnce; next = cutter.Next()) {
      WindowReading& window = windows.emplace_back(reader.Open(next->span.In(query.text)));
      if (window.ids.empty()) {
        windows.pop_back();
        continue;
      }
      for (Pass& pass : reader.Round(window)) co_yield pass;
    }
    for (bool more = true; std::exchange(more, false);) {
      co_yield scheduling::AwaitSteps();
      for (WindowReading& window : windows) {
        for (Pass& pass : reader.Round(window)) {
          more = true;
          co_yield pass;
        }
      }
    }
    for (WindowReading& window : windows) reader.Close(window);
  }
  query.reading = std::move(reader).Reading();
  if (!query.only_reads) adapted::Decide(tree, query);
}

}  // namespace xiyi::analysis

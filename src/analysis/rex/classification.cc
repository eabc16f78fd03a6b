// Classification with RexUniNLU. A marker token leads the text, and a class is a label that links
// to it. A strict round follows only labels with all three links; if that reaches no leaf, a second
// round follows every label.
#include <algorithm>
#include <limits>

#include "analysis/jobs.h"
#include "analysis/rex/hint.h"

namespace xiyi::analysis {
namespace {

using models::RexModel;
using rex::Group;
using rex::Hint;

// Upstream returns the multi-label classes above this, or else the best one.
constexpr double kMultiLabelThreshold = 0.9;

// Group::parent for a stray path: one through a span other than the marker. The reference
// implementation follows these too. They are never results, but they share a prompt with the paths
// that are, and so affect their scores.
constexpr int kStray = kNoParent - 1;

// A confidence over windows: their mean for a single label, and the highest for several.
class WindowConfidence {
 public:
  void Add(double confidence) {
    sum_ += confidence;
    highest_ = std::max(highest_, confidence);
    ++count_;
  }
  bool empty() const { return count_ == 0; }
  double Value(bool multi) const { return multi ? highest_ : sum_ / count_; }

 private:
  double sum_ = 0;
  double highest_ = 0;
  int count_ = 0;
};

struct LabelScore {
  const Label* label;
  int parent;  // An index into scores_.
  WindowConfidence all{};
  WindowConfidence linked{};  // Over the windows in which all three links exist.
  float weakest_link = -std::numeric_limits<float>::infinity();  // The maximum over windows.
};

class Classification {
 public:
  Classification(const RexModel& model, Query& query)
      : model_(model),
        query_(query),
        text_(query.body.In(query.text)),
        tokens_(model.tokenizer.Encode(text_)),
        marker_(query.multi ? model.special.multi_classify : model.special.classify),
        level_{{{}, &query.task.labels(), kNoParent}} {}

  size_t tokens() const { return tokens_.size(); }
  std::span<const Group> level() const { return level_; }

  Pass WindowPass(const std::shared_ptr<const Hint>& hint, size_t begin) {
    const size_t count = std::min(tokens_.size() - begin, hint->WindowSize() - 1);
    std::vector<int32_t> ids = IdsOf(std::span(tokens_).subspan(begin, count));
    ids.insert(ids.begin(), marker_);
    // Strays are not followed in a long text, where their number would grow with it.
    const bool strays = strict_ && count == tokens_.size() &&
                        std::ranges::any_of(hint->questions, [](const rex::Question& question) {
                          return !question.label->children.empty();
                        });
    return {&model_.encoder, hint->WithText(ids, strays ? ids.size() : 1),
            [=, this](const nn::Sequence& sequence, nn::Output rows) {
              Decode(*hint, rex::Links(model_, query_.kernels, *hint, sequence, rows));
            }};
  }

  // Ends a level. When no level follows, it chooses the answer or begins the second round.
  void Descend() {
    JudgeCatchAlls();
    if (level_.front().parent == kNoParent) top_level_ = scores_.size();
    level_ = std::exchange(next_, {});
    indices_.clear();
    if (std::ranges::any_of(level_, [](const Group& group) { return group.parent != kStray; }))
      return;
    level_.clear();
    if (Choose() || !strict_) return;

    // Begin the second round. The top level's scores are kept, since they would not change.
    strict_ = false;
    scores_.erase(scores_.begin() + static_cast<ptrdiff_t>(top_level_), scores_.end());
    const Group top{{}, &query_.task.labels(), kNoParent};
    for (ptrdiff_t i = 0; i < std::ssize(scores_); ++i)
      Follow(top, *scores_[i].label, {&marker_, 1}, i);
    level_ = std::exchange(next_, {});
    if (level_.empty()) Choose();
  }

 private:
  struct Path {
    size_t leaf;  // An index into scores_.
    bool accepted;
    double confidence;  // The mean over the path's labels, by which upstream ranks paths.
    double product;     // The product of those confidences.
  };

  void Follow(const Group& group, const Label& label, std::span<const int32_t> span,
              ptrdiff_t index) {
    if (label.children.empty()) return;
    if (index == kStray) query_.CountParents(1);
    next_.push_back(group.Extended(model_, label, query_.kind, span, static_cast<int>(index)));
  }

  void Decode(const Hint& hint, const rex::Links& links) {
    for (size_t i = 0; i < hint.questions.size(); ++i) {
      const auto& [group, label] = hint.questions[i];
      const std::array logits = {links.Pair(0, 0), links.End(0, i), links.Start(0, i)};
      const float weakest = std::ranges::min(logits);
      if (group->parent == kStray) {
        if (weakest > 0 && links.tokens() > 1) Follow(*group, *label, {&marker_, 1}, kStray);
        continue;
      }
      const auto [entry, added] = indices_.try_emplace({group, label}, scores_.size());
      if (added) scores_.push_back({label, group->parent});
      LabelScore& score = scores_[entry->second];
      const float mean = (Sigmoid(logits[0]) + Sigmoid(logits[1]) + Sigmoid(logits[2])) / 3;
      const double confidence = std::round(mean * 1e4) / 1e4;
      if (strict_ ? weakest > 0 && score.linked.empty() : added) {
        Follow(*group, *label, {&marker_, 1}, entry->second);
      }
      score.all.Add(confidence);
      if (weakest > 0) score.linked.Add(confidence);
      score.weakest_link = std::max(score.weakest_link, weakest);
    }
    if (links.tokens() > 1) FollowStrays(hint, links);
  }

  void FollowStrays(const Hint& hint, const rex::Links& links) {
    for (const rex::Hit& hit : links.HitsAbove(0)) {
      const auto& [group, label] = hint.questions[hit.question];
      if (hit.last == 0 || label->children.empty()) continue;
      const Span bytes{hit.first == 0 ? 0 : tokens_[hit.first - 1].span.begin,
                       tokens_[hit.last - 1].span.end};
      std::vector<int32_t> span = IdsOf(model_.tokenizer.Encode(bytes.In(text_)));
      if (hit.first == 0) span.insert(span.begin(), marker_);
      Follow(*group, *label, span, kStray);
    }
  }

  // A catch-all holds when none of its siblings has all three links.
  void JudgeCatchAlls() {
    for (const Group& group : level_) {
      const auto catch_all = std::ranges::find_if(*group.labels, &Label::catch_all);
      if (group.parent == kStray || catch_all == group.labels->end()) continue;
      LabelScore score{&*catch_all, group.parent};
      for (const Label& sibling : *group.labels) {
        if (sibling.catch_all) continue;
        const float link = scores_[indices_.at({&group, &sibling})].weakest_link;
        score.weakest_link = std::max(score.weakest_link, link);
      }
      score.all.Add(Sigmoid(-score.weakest_link));
      if (score.weakest_link <= 0) score.linked = score.all;
      if (Accepted(score)) Follow(group, *catch_all, {&marker_, 1}, std::ssize(scores_));
      scores_.push_back(score);
    }
  }

  bool Accepted(const LabelScore& score) const { return !strict_ || !score.linked.empty(); }

  double Confidence(const LabelScore& score) const {
    return (strict_ && Accepted(score) ? score.linked : score.all).Value(query_.multi);
  }

  std::vector<Path> Paths() const {
    std::vector<Path> paths;
    for (size_t leaf = 0; leaf < scores_.size(); ++leaf) {
      if (!scores_[leaf].label->children.empty()) continue;
      double sum = 0;
      double product = 1;
      int steps = 0;
      for (int i = static_cast<int>(leaf); i != kNoParent; i = scores_[i].parent, ++steps) {
        sum += Confidence(scores_[i]);
        product *= Confidence(scores_[i]);
      }
      paths.push_back({leaf, Accepted(scores_[leaf]), sum / steps, product});
    }
    return paths;
  }

  // Returns false if no path was accepted.
  bool Choose() {
    std::vector<Path> paths = Paths();
    std::ranges::stable_sort(paths, std::greater(), [](const Path& path) {
      return std::pair(path.accepted, path.confidence);
    });
    if (paths.empty() || !paths.front().accepted) return false;

    const Options& options = query_.options;
    if (options.threshold) {
      std::erase_if(paths, [&](const Path& path) {
        return (options.rex_compatible ? path.confidence : path.product) < *options.threshold;
      });
    } else if (query_.multi) {
      const auto unsure = [](const Path& path) {
        return !path.accepted || path.confidence <= kMultiLabelThreshold;
      };
      paths.erase(std::find_if(paths.begin() + 1, paths.end(), unsure), paths.end());
    }
    const size_t usual = query_.multi ? paths.size() : 1;
    paths.resize(std::min(paths.size(), options.top > 0 ? options.top : usual));
    if (options.rex_compatible && query_.multi) std::ranges::sort(paths, {}, &Path::leaf);

    std::map<int, int> findings = {{kNoParent, kNoParent}};
    for (const Path& path : paths) AddFinding(static_cast<int>(path.leaf), findings);
    return true;
  }

  // Adds a scored label and its ancestors as findings, unless `findings` maps them already, and
  // returns the finding's index.
  int AddFinding(int index, std::map<int, int>& findings) {
    if (findings.contains(index)) return findings[index];
    const LabelScore& score = scores_[index];
    const int parent = AddFinding(score.parent, findings);
    query_.findings.push_back({score.label, {}, static_cast<float>(Confidence(score)), parent});
    return findings[index] = static_cast<int>(query_.findings.size() - 1);
  }

  const RexModel& model_;
  Query& query_;
  const std::string_view text_;
  const std::vector<text::Token> tokens_;
  const int32_t marker_;

  bool strict_ = true;
  std::vector<LabelScore> scores_;
  size_t top_level_ = 0;  // How many of scores_ belong to the top level.
  std::vector<Group> level_;
  std::vector<Group> next_;
  std::map<std::pair<const Group*, const Label*>, ptrdiff_t> indices_;  // Into scores_.
};

}  // namespace

scheduling::Job Classify(const RexModel& model, Query& query) {
  rex::HintWriter writer(model, query.kind);
  Classification classification(model, query);
  // A blank text has no class, though upstream gives it one.
  if (classification.tokens() == 0 && !query.options.rex_compatible) co_return;
  for (; !classification.level().empty(); classification.Descend()) {
    writer.Begin(classification.level());
    while (const std::shared_ptr<const Hint> hint = writer.Next()) {
      size_t begin = 0;
      do {
        Pass pass = classification.WindowPass(hint, begin);
        co_yield pass;
        begin += hint->WindowSize() - 1;
      } while (begin < classification.tokens());
    }
    co_yield scheduling::AwaitSteps();
  }
}

}  // namespace xiyi::analysis

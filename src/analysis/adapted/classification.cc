// Classification with the default model. One pass scores the classes of all levels:
//
//   ids        [CLS] text [SEP]    [CLS] wording 1 [SEP]    [CLS] wording 2 [SEP]  …
//   positions  0 … t-1             0, t, t+1, …             0, t, t+1, …
//
// The text sees only itself, and a wording itself and the text, so no class sways another's score.
#include <algorithm>
#include <limits>
#include <map>

#include "analysis/adapted/wordings.h"
#include "analysis/jobs.h"
#include "analysis/learning/class_tree.h"
#include "analysis/learning/weighing.h"
#include "base/text/windows.h"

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

  // The highest logit of any window, for multi-label classification.
  float Anywhere() const { return highest_; }
  // The log of the windows' mean odds, weighted by tokens. Irrelevant windows lower it only
  // slightly.
  float Overall() const { return highest_ + std::log(odds_ / weight_); }

 private:
  float highest_ = kNoScore;
  float odds_ = 0;  // The weighted sum of exp(score - highest_).
  float weight_ = 0;
};

using Scores = std::map<const Label*, WindowScores>;

void CollectWordings(const AdaptedModel& model, const std::vector<Label>& labels,
                     std::vector<Wording>& wordings) {
  for (const Label& label : labels) {
    if (!label.catch_all) {
      std::vector<int32_t> ids = IdsOf(model.tokenizer.Encode(adapted::ExplainedClass(label)));
      ids.push_back(model.special.sep);
      wordings.push_back({&label, std::move(ids)});
    }
    CollectWordings(model, label.children, wordings);
  }
}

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

// Independent probabilities. A catch-all class gets 1 minus that of the best other class.
std::vector<float> Sigmoids(const ClassTree& tree, std::span<const size_t> siblings,
                            std::span<const float> logits) {
  float best = kNoScore;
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

std::vector<float> LogitsOf(const ClassTree& tree, const Scores& scores) {
  std::vector<float> logits(tree.classes.size());
  std::ranges::transform(tree.classes, logits.begin(), [&](const ClassTree::Class& one) {
    if (one.label->catch_all) return 0.0F;
    const WindowScores& own = scores.at(one.label);
    return tree.groups[one.group].independent ? own.Anywhere() : own.Overall();
  });
  return logits;
}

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

}  // namespace

scheduling::Job Classify(const AdaptedModel& model, Query& query) {
  const ClassTree tree(query.task, query.multi);
  if (query.reading) {
    Decide(tree, query);
    co_return;
  }
  std::vector<Wording> wordings;
  CollectWordings(model, query.task.labels(), wordings);
  const auto shares = adapted::SplitAmongPasses(wordings, wordings.size());
  const bool keeps_states = query.learner != nullptr || query.only_reads;
  learning::StateSums states;
  Scores scores;

  text::WindowCutter cutter(query.text, query.body,
                            query.config.classify_window * adapted::kBytesPerChineseCharacter);
  while (const std::optional<text::Window> window = cutter.Next()) {
    const std::vector<int32_t> text = IdsOf(model.tokenizer.Encode(window->span.In(query.text)));
    if (text.empty()) continue;
    for (const std::span<const Wording> share : shares) {
      const bool pools = keeps_states && share.data() == wordings.data();
      const auto decode = [&, share, pools, tokens = text.size()](const nn::Sequence&,
                                                                  nn::Output rows) {
        if (pools) {
          states.AddText(rows[0], rows[1], tokens);
          rows = rows.From(nn::kPooledRows);
        }
        for (size_t i = 0; i < share.size(); ++i) {
          const float score = query.kernels.dot(model.score_weights, rows[i].data());
          scores[share[i].label].Add(score + model.score_bias, tokens);
          if (keeps_states) states.AddClass(&share[i] - wordings.data(), rows[i], tokens);
        }
      };
      Pass pass{&model.classifier, Prompt(model, text, share, pools), decode};
      co_yield pass;
    }
  }
  co_yield scheduling::AwaitSteps();
  query.reading = std::make_shared<learning::Reading>(
      scores.empty() ? std::vector<float>() : LogitsOf(tree, scores), std::move(states).Means());
  if (!query.only_reads) Decide(tree, query);
}

}  // namespace xiyi::analysis

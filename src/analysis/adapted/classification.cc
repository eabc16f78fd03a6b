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
#include "base/text/windows.h"

namespace xiyi::analysis {
namespace {

using adapted::Wording;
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

// Builds the sequence. Its output rows are the [CLS] tokens of the wordings.
nn::Sequence Prompt(const AdaptedModel& model, std::span<const int32_t> text,
                    std::span<const Wording> wordings) {
  const std::span<const int32_t> cls(&model.special.cls, 1);
  nn::Sequence sequence;
  sequence.Append(cls, 0);
  const auto position = static_cast<int32_t>(sequence.Append(text, 1).end);
  const uint32_t text_end = sequence.Append({&model.special.sep, 1}, position).end;
  sequence.segments.push_back({{0, text_end}, {{{0, text_end}}}});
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
std::vector<float> Sigmoids(const std::vector<Label>& siblings, const Scores& scores) {
  float best = kNoScore;
  for (const Label& label : siblings) {
    if (!label.catch_all) best = std::max(best, scores.at(&label).Anywhere());
  }
  std::vector<float> confidences(siblings.size());
  std::ranges::transform(siblings, confidences.begin(), [&](const Label& label) {
    return Sigmoid(label.catch_all ? -best : scores.at(&label).Anywhere());
  });
  return confidences;
}

// Mutually exclusive probabilities. A catch-all class has the logit 0.
std::vector<float> Softmax(const std::vector<Label>& siblings, const Scores& scores) {
  std::vector<float> values(siblings.size());
  std::ranges::transform(siblings, values.begin(), [&](const Label& label) {
    return label.catch_all ? 0 : scores.at(&label).Overall();
  });
  const float best = std::ranges::max(values);
  float sum = 0;
  for (float& value : values) sum += value = std::exp(value - best);
  for (float& value : values) value /= sum;
  return values;
}

// Adds the chosen siblings to the findings, and recurses into their children. `of_parent` is the
// product of the ancestors' confidences.
void Choose(const std::vector<Label>& siblings, const Scores& scores, int parent, float of_parent,
            Query& query) {
  // A single class is a binary decision, since its softmax would always be 1.
  const bool each_alone = query.multi || siblings.size() == 1;
  std::vector<Finding> judged;
  for (const float confidence :
       each_alone ? Sigmoids(siblings, scores) : Softmax(siblings, scores)) {
    judged.push_back({&siblings[judged.size()], {}, confidence, parent});
  }
  std::ranges::stable_sort(judged, std::greater(), &Finding::confidence);
  const size_t usual = each_alone ? judged.size() : 1;
  judged.resize(std::min(judged.size(), query.options.top > 0 ? query.options.top : usual));
  for (const Finding& finding : judged) {
    const float of_path = of_parent * finding.confidence;
    if (query.options.threshold && !query.Passes(of_path)) break;
    if (each_alone && !query.Passes(finding.confidence)) break;
    query.findings.push_back(finding);
    if (finding.label->children.empty()) continue;
    Choose(finding.label->children, scores, static_cast<int>(query.findings.size() - 1), of_path,
           query);
  }
}

}  // namespace

scheduling::Job Classify(const AdaptedModel& model, Query& query) {
  std::vector<Wording> wordings;
  CollectWordings(model, query.task.labels(), wordings);
  const auto shares = adapted::SplitAmongPasses(wordings, wordings.size());
  Scores scores;

  text::WindowCutter cutter(query.text, query.body,
                            query.config.classify_window * adapted::kBytesPerChineseCharacter);
  while (const std::optional<text::Window> window = cutter.Next()) {
    const std::vector<int32_t> text = IdsOf(model.tokenizer.Encode(window->span.In(query.text)));
    if (text.empty()) continue;
    for (const std::span<const Wording> share : shares) {
      const auto decode = [&, share, tokens = text.size()](const nn::Sequence&, nn::Output rows) {
        for (size_t i = 0; i < share.size(); ++i) {
          const float score = query.kernels.dot(model.score_weights, rows[i].data());
          scores[share[i].label].Add(score + model.score_bias, tokens);
        }
      };
      Pass pass{&model.classifier, Prompt(model, text, share), decode};
      co_yield pass;
    }
  }
  co_yield scheduling::AwaitSteps();
  // A blank text has no class.
  if (!scores.empty()) Choose(query.task.labels(), scores, kNoParent, 1, query);
}

}  // namespace xiyi::analysis

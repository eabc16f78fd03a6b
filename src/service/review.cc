#include "service/review.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/learning/keywords.h"
#include "analysis/learning/learner.h"
#include "analysis/learning/selection.h"
#include "base/error.h"
#include "service/examples.h"
#include "service/quality/labelled.h"
#include "service/readings.h"
#include "service/writers.h"

namespace xiyi::service {
namespace {

BoundTask BindClassification(const AnalysisService& analyzer, TaskSpec spec,
                             const Options& options) {
  spec.kind = TaskKind::kClassify;
  return OnlyTask(analyzer.Bind(spec, options));
}

// An example's labels are sorted.
std::optional<bool> GivesLabels(const Outcome& outcome, const Example& example, const Task& task) {
  // Another spelling of the text was among the examples.
  if (outcome.error || outcome.answered_by == Answerer::kExample) return std::nullopt;
  const std::vector<std::string>& labels = *example.labels;
  if (!task.multi() && !labels.empty()) {
    return std::ranges::count(quality::PathsOf(outcome.results), labels[0]) > 0;
  }
  auto given =
      AnswerRow(task.kind(), "", outcome.results)["labels"].get<std::vector<std::string>>();
  std::ranges::sort(given);
  return given == labels;
}

}  // namespace

Judged CrossValidate(AnalysisService& analyzer, const TaskSpec& spec, const Options& options,
                     const Caller& caller) {
  constexpr size_t kFolds = 5;
  if (options.examples.empty()) Invalid("give examples, which are the rows to judge by");
  BoundTask task = BindClassification(analyzer, spec, options);
  const CallContext context = ContextOf(options, caller);
  // They are in the order of a hash, so dealing them in turn is as good as at random.
  const std::vector<Example> examples = task.learner->examples();
  const std::vector<learning::SharedReading> readings =
      analyzer.readings().Of(examples, task, context);

  std::unordered_map<uint64_t, std::pair<std::optional<bool>, std::optional<bool>>> by_text;
  for (size_t fold = 0; fold < kFolds; ++fold) {
    std::vector<Example> taught;
    std::vector<learning::SharedReading> taught_readings;
    std::vector<const Example*> held;
    std::vector<std::string> texts;
    for (size_t row = 0, labelled = 0; row < examples.size(); ++row) {
      if (examples[row].labels && labelled++ % kFolds == fold) {
        held.push_back(&examples[row]);
        texts.push_back(examples[row].text);
      } else {
        taught.push_back(examples[row]);
        taught_readings.push_back(readings[row]);
      }
    }
    if (held.empty()) break;
    const auto answer = [&] {
      Analyses made = analyzer.Run({Texts::Borrow(texts), task, options, caller, true});
      if (made.error) throw Error(*made.error);
      return std::move(made.outcomes);
    };
    task.learner = nullptr;
    const std::vector<Outcome> unaided = answer();
    if (!taught.empty()) {
      task.learner = std::make_shared<learning::Learner>(
          task.task, std::move(taught), taught_readings, analyzer.readings().kernels(), context);
    }
    const std::vector<Outcome> aided = answer();
    for (size_t i = 0; i < held.size(); ++i) {
      const std::optional<bool> right = GivesLabels(aided[i], *held[i], task.task);
      if (!right) continue;
      by_text[SampleKey(texts[i])] = {right, GivesLabels(unaided[i], *held[i], task.task)};
    }
  }

  // Of rows with one text only the last is judged, so that none counts twice.
  const std::vector<Example>& rows = options.examples.rows();
  Judged judged{std::vector<std::optional<bool>>(rows.size()), {}};
  judged.unaided = judged.right;
  for (size_t i = rows.size(); i-- > 0;) {
    if (!rows[i].labels) continue;
    std::tie(judged.right[i], judged.unaided[i]) =
        std::exchange(by_text[SampleKey(rows[i].text)], {});
  }
  return judged;
}

std::vector<Suggestions::Group> GroupTexts(AnalysisService& analyzer, const TaskSpec& spec,
                                           std::span<const std::string> texts,
                                           const Options& options) {
  constexpr size_t kKeywords = 6;
  if (std::max(texts.size(), options.examples.rows().size()) > kUnlabelledSample) {
    Fail(ErrorCode::kLimitExceeded, "there may be at most {} texts, and as many examples",
         kUnlabelledSample);
  }
  Options plain = options;
  plain.examples = {};
  const BoundTask task = BindClassification(analyzer, spec, plain);

  std::vector<Example> rows;
  std::vector<size_t> places;  // Of the rows that are to be grouped, which come first.
  const auto add = [&](const std::string& text) {
    const bool fits = text.size() <= analyzer.max_text_bytes() && !text::Trim(text).empty();
    if (fits) rows.push_back({text});
    return fits;
  };
  for (size_t place = 0; place < texts.size(); ++place) {
    if (add(texts[place])) places.push_back(place);
  }
  if (places.empty()) return {};
  for (const Example& other : options.examples.rows()) add(other.text);

  // A model that gives no readings leaves the words to go by.
  std::vector<learning::SharedReading> read;
  if (Readings::AreMadeFor(task)) read = analyzer.readings().Of(rows, task, ContextOf(options, {}));
  if (std::ranges::any_of(read, [](const auto& one) { return one->logits.empty(); })) read.clear();
  std::vector<std::string> all(rows.size());
  std::ranges::transform(rows, all.begin(), &Example::text);
  std::vector<std::string> normalised(all.size());
  std::ranges::transform(all, normalised.begin(), learning::Normalised);

  std::vector<learning::Features> features(places.size());
  size_t vocabulary = 0;
  if (read.empty()) {
    const learning::Vocabulary words(normalised, SIZE_MAX);
    for (size_t i = 0; i < features.size(); ++i) features[i].words = words.Of(normalised[i]);
    vocabulary = words.size();
  } else {
    const learning::ClassTree tree(task.task, task.task.multi());
    const learning::FeatureSpace space(tree, normalised, read);
    for (size_t i = 0; i < features.size(); ++i) features[i] = space.Of(normalised[i], *read[i]);
    vocabulary = space.vocabulary().size();
  }

  std::vector<size_t> members(places.size());
  std::iota(members.begin(), members.end(), 0);
  const learning::Keywords keywords(all);
  std::vector<Suggestions::Group> groups;
  for (std::vector<size_t>& group :
       learning::Cluster({features, vocabulary, analyzer.readings().kernels()}, members)) {
    std::vector<std::string> words = keywords.Of(group, kKeywords);
    for (size_t& member : group) member = places[member];
    groups.push_back({std::move(group), std::move(words)});
  }
  return groups;
}

}  // namespace xiyi::service

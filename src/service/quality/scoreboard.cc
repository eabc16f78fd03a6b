#include "service/quality/scoreboard.h"

#include <algorithm>
#include <numeric>

#include "service/writers.h"

namespace xiyi::quality {
namespace {

Span SpanOf(const ExtractionResult& result) { return {result.start_pos, result.end_pos}; }

bool Agree(std::string_view text, Span a, Span b, Measure measure) {
  if (measure == kExact) return a == b;
  const Span both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
  const Span either{std::min(a.begin, b.begin), std::max(a.end, b.end)};
  return both.begin < both.end &&
         2 * text::CountCodePoints(both.In(text)) >= text::CountCodePoints(either.In(text));
}

bool ParentsAgree(const LabelledRow& row, const Answer& answer,
                  std::span<const ExtractionResult> results, const ExtractionResult& result) {
  if (answer.parent == kNoParent || result.parent == kNoParent)
    return answer.parent == result.parent;
  const Answer& expected = row.answers[answer.parent];
  const ExtractionResult& given = results[result.parent];
  const auto overlaps = [&](Span place) { return Agree(row.text, place, SpanOf(given), kOverlap); };
  return std::ranges::any_of(expected.places, overlaps) &&
         ParentsAgree(row, expected, results, given);
}

// For ranking the worst rows: a missed answer costs as much as a wrong result of confidence 0.5.
constexpr double kMissCost = 0.5;

// A relation's subject is scored only as part of its relations.
bool IsScored(const LabelledRow& row, int parent) {
  return row.form != LabelledRow::Form::kRelations || parent != kNoParent;
}

// The index of the first leaf, which is also its depth.
template <typename Nodes>
size_t FirstLeafIndex(const Nodes& nodes) {
  size_t last = 0;
  while (last + 1 < nodes.size() && nodes[last + 1].parent == static_cast<int>(last)) ++last;
  return last;
}

// The path of the first leaf, or "" if there is none.
template <typename Nodes>
std::string FirstLeaf(const Nodes& nodes) {
  return nodes.empty() ? "" : PathsOf(nodes)[FirstLeafIndex(nodes)];
}

// Whether the best class has all the levels that the row is labelled to, or all that it can have.
bool HasWholeChoice(const LabelledRow& row, const Task& task,
                    std::span<const ExtractionResult> results) {
  if (results.empty()) return false;
  const size_t leaf = FirstLeafIndex(results);
  const std::vector<Label>* below = &task.labels();
  for (const ExtractionResult& result : results.first(leaf + 1)) {
    const auto label = std::ranges::find(*below, result.type, &Label::name);
    if (label == below->end()) return true;
    below = &label->children;
  }
  return below->empty() || leaf >= FirstLeafIndex(row.answers);
}

// The same results, each with the highest threshold that keeps it as its confidence. A class is
// judged by its path's product, and a span goes when its parent does.
std::vector<ExtractionResult> ByThreshold(const LabelledRow& row,
                                          std::vector<ExtractionResult> results) {
  for (ExtractionResult& result : results) {
    if (result.parent == kNoParent) continue;
    const float above = results[result.parent].confidence;
    result.confidence = row.kind() == TaskKind::kClassify ? above * result.confidence
                                                          : std::min(above, result.confidence);
  }
  return results;
}

// A row that is labelled only to some level says nothing about the subclasses below it.
std::vector<ExtractionResult> ToLabelledDepth(const LabelledRow& row,
                                              std::vector<ExtractionResult> results) {
  std::vector<size_t> depths;
  size_t deepest = 0;
  for (const Answer& answer : row.answers) {
    depths.push_back(answer.parent == kNoParent ? 0 : depths[answer.parent] + 1);
    deepest = std::max(deepest, depths.back());
  }
  depths.clear();
  std::vector<ExtractionResult> kept;
  std::vector<int> moved_to;
  for (ExtractionResult& result : results) {
    depths.push_back(result.parent == kNoParent ? 0 : depths[result.parent] + 1);
    moved_to.push_back(static_cast<int>(kept.size()));
    if (depths.back() > deepest) continue;
    if (result.parent != kNoParent) result.parent = moved_to[result.parent];
    kept.push_back(std::move(result));
  }
  return kept;
}

// A class is judged by its whole path, and so has that path's confidence.
float ConfidenceOf(const LabelledRow& row, std::span<const ExtractionResult> results,
                   size_t index) {
  return row.kind() == TaskKind::kClassify ? service::PathConfidence(results, index)
                                           : results[index].confidence;
}

}  // namespace

Matching Match(const LabelledRow& row, std::span<const ExtractionResult> results, Measure measure) {
  const bool classes = row.kind() == TaskKind::kClassify;
  // For each label, its answers by where they lie.
  std::map<std::string, std::multimap<Span, size_t>> index;
  const std::vector<std::string> expected = PathsOf(row.answers);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (const Span place : classes ? std::vector<Span>(1) : row.answers[i].places) {
      index[expected[i]].emplace(place, i);
    }
  }
  std::vector<size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return results[i].confidence; });

  Matching matching{std::vector<bool>(results.size()), std::vector<bool>(expected.size())};
  const std::vector<std::string> given = PathsOf(results);
  for (const size_t i : order) {
    const std::multimap<Span, size_t>& places = index[given[i]];
    const Span span = classes ? Span{0, 1} : SpanOf(results[i]);
    // A span that overlaps by half begins at most this span's length earlier, at up to four bytes a
    // character.
    const size_t earliest = span.begin - std::min(span.begin, 4 * span.size());
    for (auto at = places.lower_bound({earliest, 0});
         at != places.end() && at->first.begin < span.end; ++at) {
      const auto& [place, answer] = *at;
      if (matching.found[answer]) continue;
      if (classes || (Agree(row.text, place, span, measure) &&
                      ParentsAgree(row, row.answers[answer], results, results[i]))) {
        matching.right[i] = matching.found[answer] = true;
        break;
      }
    }
  }
  return matching;
}

std::vector<ExtractionResult> WithoutRepeats(std::span<const ExtractionResult> results) {
  std::vector<ExtractionResult> kept;
  std::vector<int> moved_to;
  std::map<std::tuple<std::string, std::string, int>, int> seen;
  for (ExtractionResult result : results) {
    if (result.parent != kNoParent) result.parent = moved_to[result.parent];
    const auto [first, added] =
        seen.try_emplace({result.type, result.text, result.parent}, kept.size());
    const float confidence = result.confidence;
    if (added) kept.push_back(std::move(result));
    kept[first->second].confidence = std::max(kept[first->second].confidence, confidence);
    moved_to.push_back(first->second);
  }
  return kept;
}

void Scoreboard::Tally::AddRow(const Counts& row) {
  counts.expected += row.expected;
  counts.found += row.found;
  for (const Measure measure : {kExact, kOverlap}) {
    counts.right[measure] += row.right[measure];
    f1[measure].AddRow(2 * row.right[measure], row.expected + row.found);
  }
}

OrderedJson Scoreboard::Tally::Report(bool spans) const {
  const auto scores = [&](Measure measure) {
    const auto right = static_cast<double>(counts.right[measure]);
    return OrderedJson{{"precision", RoundedShare(right, counts.found)},
                       {"recall", RoundedShare(right, counts.expected)},
                       {"f1", Rounded(f1[measure].value())},
                       {"f1_interval", Bounds(f1[measure])}};
  };
  OrderedJson report{
      {"expected", counts.expected}, {"found", counts.found}, {"exact", scores(kExact)}};
  if (spans) report["overlap"] = scores(kOverlap);
  return report;
}

void Scoreboard::Add(const LabelledRow& row, std::vector<ExtractionResult> results) {
  if (row.kind() == TaskKind::kClassify) results = ToLabelledDepth(row, std::move(results));
  std::vector<ExtractionResult> by_threshold = ByThreshold(row, results);
  if (row.by_words) {
    results = WithoutRepeats(results);
    by_threshold = WithoutRepeats(by_threshold);
  }
  const std::array matchings = {Match(row, results, kExact), Match(row, results, kOverlap)};
  Counts all;
  std::map<std::string, Counts> by_label;
  const std::vector<std::string> expected = PathsOf(row.answers);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!IsScored(row, row.answers[i].parent)) continue;
    for (Counts* counts : {&all, &by_label[expected[i]]}) ++counts->expected;
  }
  const std::vector<std::string> given = PathsOf(results);
  for (size_t i = 0; i < given.size(); ++i) {
    if (!IsScored(row, results[i].parent)) continue;
    reliability_.Add(ConfidenceOf(row, results, i), matchings[kExact].right[i]);
    for (Counts* counts : {&all, &by_label[given[i]]}) {
      ++counts->found;
      for (const Measure measure : {kExact, kOverlap}) {
        counts->right[measure] += matchings[measure].right[i] ? 1 : 0;
      }
    }
  }

  ++rows_;
  overall_.AddRow(all);
  for (const auto& [label, counts] : by_label) labels_[label].AddRow(counts);
  if (row.kind() == TaskKind::kExtract) {
    spans_ = true;
  } else {
    AddChoice(row, results, all.right[kExact] == all.expected && all.expected == all.found);
  }
  AddCoverage(row, results, by_threshold, matchings[kExact], all.expected);
  NoteMistakes(row, results, matchings[kExact]);
}

void Scoreboard::AddChoice(const LabelledRow& row, std::span<const ExtractionResult> results,
                           bool same_set) {
  const bool single = row.task && !row.task->multi();
  const bool right = single ? FirstLeaf(row.answers) == FirstLeaf(results) : same_set;
  accuracy_.AddRow(right ? 1 : 0, 1);
  if (single) ++confusion_[FirstLeaf(row.answers)][FirstLeaf(results)];
}

void Scoreboard::AddCoverage(const LabelledRow& row, std::span<const ExtractionResult> results,
                             std::span<const ExtractionResult> by_threshold,
                             const Matching& matching, size_t expected) {
  constexpr float kUsualThreshold = 0.5;
  std::vector<Coverage::Item> items;
  // A lone class is kept or dropped as one of several is.
  if (row.kind() == TaskKind::kClassify && row.task && !row.task->multi() &&
      row.task->labels().size() > 1) {
    if (HasWholeChoice(row, *row.task, results)) {
      items.push_back({by_threshold[FirstLeafIndex(results)].confidence,
                       FirstLeaf(row.answers) == FirstLeaf(results)});
    }
    return coverage_.AddChoice(items);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (!IsScored(row, results[i].parent)) continue;
    items.push_back({by_threshold[i].confidence, matching.right[i]});
  }
  coverage_.AddResults(items, expected, threshold_.value_or(kUsualThreshold));
}

void Scoreboard::NoteMistakes(const LabelledRow& row, std::span<const ExtractionResult> results,
                              const Matching& matching) {
  const bool spans = row.kind() == TaskKind::kExtract;
  double cost = 0;
  OrderedJson wrong = OrderedJson::array();
  const std::vector<std::string> given = PathsOf(results);
  for (size_t i = 0; i < given.size(); ++i) {
    if (matching.right[i] || !IsScored(row, results[i].parent)) continue;
    const float confidence = ConfidenceOf(row, results, i);
    cost += confidence;
    wrong.push_back({{"type", given[i]}, {"confidence", Rounded(confidence)}});
    if (spans) wrong.back()["text"] = results[i].text;
  }
  OrderedJson missed = OrderedJson::array();
  const std::vector<std::string> expected = PathsOf(row.answers);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (matching.found[i] || !IsScored(row, row.answers[i].parent)) continue;
    cost += kMissCost;
    missed.push_back({{"type", expected[i]}});
    if (spans) missed.back()["text"] = row.answers[i].places.front().In(row.text);
  }
  if (wrong.empty() && missed.empty()) return;
  mistakes_.emplace(
      cost,
      OrderedJson{{"line", row.line}, {"text", row.text}, {"wrong", wrong}, {"missed", missed}});
  if (mistakes_.size() > most_mistakes_) mistakes_.erase(std::prev(mistakes_.end()));
}

OrderedJson Scoreboard::Report(double wanted_precision) const {
  OrderedJson report{{"rows", rows_}};
  if (!spans_) {
    report["accuracy"] = Rounded(accuracy_.value());
    report["accuracy_interval"] = Bounds(accuracy_);
  }
  report.update(overall_.Report(spans_));
  OrderedJson labels = OrderedJson::array();
  for (const auto& [label, tally] : labels_) {
    labels.emplace_back(OrderedJson{{"label", label}}).update(tally.Report(spans_));
  }
  report["labels"] = std::move(labels);
  if (!confusion_.empty()) report["confusion"] = confusion_;

  report["calibration"] = reliability_.Report();
  report["coverage"] = coverage_.Report(wanted_precision);
  report["mistakes"] = OrderedJson::array();
  for (const auto& [cost, mistake] : mistakes_) report["mistakes"].push_back(mistake);
  return report;
}

}  // namespace xiyi::quality

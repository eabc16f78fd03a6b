#include "service/quality/retention.h"

#include <algorithm>
#include <ranges>

#include "base/format.h"
#include "service/quality/general_texts.h"
#include "service/quality/verdict.h"

namespace xiyi::quality {
namespace {

// With this many right rows, the loss of a class shows in cross-validation.
constexpr int kRowsThatProve = 4;
constexpr float kSure = 0.7F;
constexpr size_t kFewestProbes = 3;
// The starting model is asked about this many general texts for each label, or fewer if there are
// many labels.
constexpr size_t kTextsForLabel = 32;
constexpr size_t kTextsInAll = 320;
constexpr size_t kFewestTextsForLabel = 8;
// Beyond this many labels, as when each row has a schema of its own, the rest are not guarded.
constexpr size_t kMostGuarded = 250;
// Of the probes of one label, and of those of all. A class with no rows must keep more: its real
// texts go to the other classes sooner than its probes do.
constexpr double kLeastKeptOfUntaughtClass = 0.8;
constexpr double kLeastKeptOfOne = 0.5;
constexpr double kLeastKeptOfAll = 0.75;
constexpr size_t kFewestProbesOfAll = 8;

void CollectLabels(const std::vector<Label>& labels, const std::string& prefix,
                   std::vector<std::pair<std::string, const Label*>>& all) {
  for (const Label& label : labels) {
    all.emplace_back(prefix + label.name, &label);
    CollectLabels(label.children, prefix + label.name + kPathSeparator, all);
  }
}

// A class's name and the examples that describe it are the only texts known to be of its trade.
std::vector<std::string_view> OwnWords(const Label& label) {
  std::vector<std::string_view> words = {label.name};
  for (const auto part : std::views::split(label.description, std::string_view("、"))) {
    if (!part.empty()) words.emplace_back(part.begin(), part.end());
  }
  return words;
}

void TakeAsAnswers(const std::vector<ExtractionResult>& results, LabelledRow& row) {
  for (const ExtractionResult& result : results) {
    Answer& answer = row.answers.emplace_back(Answer{.type = result.type, .parent = result.parent});
    if (row.kind() == TaskKind::kExtract) answer.places = {{result.start_pos, result.end_pos}};
  }
}

bool KeepsLess(Retention::Kept counts, size_t fewest, double share) {
  return counts.probes >= fewest &&
         static_cast<double>(counts.kept) < share * static_cast<double>(counts.probes);
}

}  // namespace

Retention::Retention(std::span<const LabelledRow> rows, const RowResults& results,
                     const AskModel& start)
    : kind_(rows.front().kind()) {
  std::map<std::string, int> right;
  for (size_t i = 0; i < rows.size(); ++i) {
    for (const std::string& path : PathsOf(rows[i].answers)) with_rows_.insert(path);
    for (const auto& [path, counts] : CountsByLabel(rows[i], results[i])) {
      right[path] += counts.right;
    }
  }
  for (const std::string& path : with_rows_) {
    if (kind_ == TaskKind::kExtract || right[path] >= kRowsThatProve) proven_.insert(path);
  }
  Divide(Questions(rows), start);
}

std::vector<Retention::Question> Retention::Questions(std::span<const LabelledRow> rows) {
  std::vector<std::pair<const Label*, const Task*>> wanted;
  std::set<const void*> seen_tasks;
  for (const LabelledRow& row : rows) {
    if (!row.task || !seen_tasks.insert(&row.task->labels()).second) continue;
    std::vector<std::pair<std::string, const Label*>> labels;
    CollectLabels(row.task->labels(), "", labels);
    for (const auto& [path, label] : labels) {
      if (proven_.contains(path) || !guarded_.insert(path).second) continue;
      if (wanted.size() < kMostGuarded) wanted.emplace_back(label, &*row.task);
    }
  }
  if (wanted.empty()) return {};

  const GeneralTexts general;
  const size_t each = std::clamp(kTextsInAll / wanted.size(), kFewestTextsForLabel, kTextsForLabel);
  std::set<std::string_view> seen_texts;
  for (const LabelledRow& row : rows) seen_texts.insert(row.text);
  std::vector<Question> questions;
  for (const auto& [label, task] : wanted) {
    const auto ask = [&](std::string_view text, bool may_replay) {
      if (!seen_texts.insert(text).second) return;
      using enum LabelledRow::Form;
      const auto form = kind_ == TaskKind::kExtract ? kSpans : kClasses;
      questions.push_back({{.text = std::string(text), .form = form, .task = *task}, may_replay});
    };
    if (kind_ == TaskKind::kClassify && !label->catch_all) {
      for (const std::string_view words : OwnWords(*label)) ask(words, false);
    }
    for (const std::string_view text : general.About(*label, each)) ask(text, true);
  }
  return questions;
}

void Retention::Divide(std::vector<Question> questions, const AskModel& start) {
  if (questions.empty()) return;
  std::vector<LabelledRow> rows;
  rows.reserve(questions.size());
  for (Question& question : questions) rows.push_back(std::move(question.row));
  const RowResults results = start(rows);
  std::map<std::string, size_t> general_rows;
  for (size_t i = 0; i < rows.size(); ++i) {
    // A text stands for the guarded label in it that has the fewest so far, and the deepest.
    std::optional<std::string> label;
    const std::vector<std::string> paths = PathsOf(results[i]);
    for (size_t k = 0; k < paths.size(); ++k) {
      if (results[i][k].confidence < kSure || !guarded_.contains(paths[k])) continue;
      if (!label || general_rows[paths[k]] <= general_rows[*label]) label = paths[k];
    }
    if (!label || general_rows[*label] >= kTextsForLabel) continue;
    TakeAsAnswers(results[i], rows[i]);
    if (questions[i].may_replay && general_rows[*label]++ % 2 == 0) {
      replay_.push_back(std::move(rows[i]));
    } else {
      probes_.push_back(std::move(rows[i]));
      probed_.push_back(*label);
    }
  }
}

std::vector<std::string> Retention::Unchecked() const {
  std::map<std::string_view, size_t> probes;
  for (const std::string& label : probed_) ++probes[label];
  std::vector<std::string> labels;
  std::ranges::copy_if(guarded_, std::back_inserter(labels), [&](const std::string& label) {
    return !with_rows_.contains(label) && probes[label] < kFewestProbes;
  });
  return labels;
}

std::vector<std::string> Retention::AtRisk(std::span<const LabelledRow> judges) const {
  // Span labels do not compete, so training on some takes little from the others.
  if (kind_ == TaskKind::kExtract) return {};
  std::set<std::string> judged;
  for (const LabelledRow& row : judges) {
    for (const std::string& path : PathsOf(row.answers)) judged.insert(path);
  }
  const auto is_covered = [&](const std::string& label) {
    return judged.contains(label) || with_rows_.contains(label);
  };
  std::vector<std::string> labels(guarded_.begin(), guarded_.end());
  std::erase_if(labels, is_covered);
  if (3 * labels.size() > guarded_.size() + proven_.size()) return labels;
  labels = Unchecked();
  std::erase_if(labels, is_covered);
  return labels;
}

std::map<std::string, Retention::Kept> Retention::Probe(const AskModel& trained) const {
  if (probes_.empty()) return {};
  const RowResults results = trained(probes_);
  std::map<std::string, Kept> labels;
  for (size_t i = 0; i < probes_.size(); ++i) {
    // A span may have other edges now, since the rows teach where spans end.
    const std::vector<std::string> paths = PathsOf(results[i]);
    Kept& counts = labels[probed_[i]];
    ++counts.probes;
    if (std::ranges::find(paths, probed_[i]) != paths.end()) ++counts.kept;
  }
  return labels;
}

std::vector<std::string> Retention::Objections(const std::map<std::string, Kept>& labels) const {
  std::vector<std::string> objections;
  Kept all;
  for (const auto& [label, counts] : labels) {
    all.probes += counts.probes;
    all.kept += counts.kept;
    const bool untaught = kind_ == TaskKind::kClassify && !with_rows_.contains(label);
    if (!KeepsLess(counts, kFewestProbes, untaught ? kLeastKeptOfUntaughtClass : kLeastKeptOfOne))
      continue;
    objections.push_back(
        Formatted("it forgets \"{}\", which it still finds in only {} of {} general texts", label,
                  counts.kept, counts.probes));
  }
  if (objections.empty() && KeepsLess(all, kFewestProbesOfAll, kLeastKeptOfAll)) {
    objections.push_back(
        Formatted("it forgets labels that have few rows or none, which it still finds in only {} "
                  "of {} general texts",
                  all.kept, all.probes));
  }
  return objections;
}

}  // namespace xiyi::quality

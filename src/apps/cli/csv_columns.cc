#include "apps/cli/csv_columns.h"

#include <algorithm>
#include <map>

#include "apps/cli/answer_forms.h"
#include "base/format.h"
#include "files/rows/names.h"
#include "service/provenance.h"
#include "service/report/columns.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

size_t DepthOf(const std::vector<Label>& labels) {
  size_t depth = 0;
  for (const Label& label : labels) depth = std::max(depth, 1 + DepthOf(label.children));
  return depth;
}

// Down to each class that has no subclass among them.
std::vector<report::ClassPath> ClassPathsOf(const std::vector<ExtractionResult>& results) {
  std::vector<report::ClassPath> paths;
  for (size_t i = 0; i < results.size(); ++i) {
    if (i + 1 < results.size() && results[i + 1].parent == static_cast<int>(i)) continue;
    report::ClassPath& path = paths.emplace_back();
    for (int up = static_cast<int>(i); up != ExtractionResult::kNoParent; up = results[up].parent) {
      path.insert(path.begin(), results[up].type);
    }
  }
  return paths;
}

}  // namespace

TaskColumns::TaskColumns(Task task, const Options& options, bool conversation)
    : task_(std::move(task)) {
  std::vector<std::string> columns = ProvenanceColumns(options);
  columns.insert(columns.end(), {"results", "error"});
  const ptrdiff_t fixed = std::ssize(columns);
  const bool spans = task_.kind() == TaskKind::kExtract;
  if (spans) {
    for (const Label& label : task_.labels()) columns.push_back(label.name);
  } else {
    columns.insert(columns.end(), {"label", "confidence"});
  }
  const ptrdiff_t main = std::ssize(columns);
  for (const Label& label : spans ? std::span(task_.labels()) : std::span<const Label>()) {
    const auto add = [&](const char* suffix, std::string (*of)(const ExtractionResult&)) {
      columns.push_back(label.name + suffix);
      details_.push_back({label.name, of});
    };
    // In a conversation, any label may find 我 and have a name for its value.
    if (label.type > ValueType::kText || conversation) add("_value", ValueOf);
    if (label.type == ValueType::kAmount) {
      add("_currency", [](const ExtractionResult& result) { return result.value.currency; });
    }
    if (!conversation) continue;
    add("_speaker", [](const ExtractionResult& result) { return result.speaker; });
    add("_time", [](const ExtractionResult& result) { return result.time; });
  }
  rows::MakeUnique(columns);  // A label called "error" is the one that is renamed.
  detail_columns_.assign(columns.begin() + main, columns.end());
  columns_.assign(columns.begin(), columns.begin() + main);
  std::ranges::rotate(columns_, columns_.begin() + fixed);
}

OrderedJson TaskColumns::Cells(const Outcome& outcome, bool by_model_labelled_example) const {
  if (outcome.error) return service::OutcomeJson(outcome, task_);
  const std::vector<ExtractionResult>& results = outcome.results;
  std::map<std::string, std::string> cells;
  const auto append = [&](const std::string& column, const std::string& value) {
    std::string& cell = cells[column];
    cell += cell.empty() ? value : "；" + value;
  };
  for (size_t i = 0; i < results.size(); ++i) {
    const ExtractionResult& result = results[i];
    if (task_.kind() == TaskKind::kExtract) {
      if (result.parent != ExtractionResult::kNoParent) continue;
      const auto label = std::ranges::find(task_.labels(), result.type, &Label::name);
      append(columns_[label - task_.labels().begin()], result.text);
    } else if (i + 1 == results.size() || results[i + 1].parent != static_cast<int>(i)) {
      std::string path = result.type;
      for (int up = result.parent; up != ExtractionResult::kNoParent; up = results[up].parent) {
        path.insert(0, results[up].type + ">");
      }
      append("label", path);
      append("confidence", Formatted("{}", service::Rounded(service::PathConfidence(results, i))));
    }
  }
  for (size_t i = 0; i < details_.size(); ++i) {
    // A span that has none leaves a gap, so that the cell stays in step with its label's.
    std::string cell;
    const char* separator = "";
    bool any = false;
    for (const ExtractionResult& result : results) {
      if (result.parent != ExtractionResult::kNoParent || result.type != details_[i].label)
        continue;
      const std::string detail = details_[i].of(result);
      cell.append(std::exchange(separator, "；")).append(detail);
      any |= !detail.empty();
    }
    if (any) cells[detail_columns_[i]] = std::move(cell);
  }
  if (outcome.answered_by) cells["answered_by"] = service::NameOf(*outcome.answered_by);
  if (by_model_labelled_example) cells["answered_by"] = report::kByModelLabelledExample;
  if (!outcome.unconfirmed.empty()) cells["unconfirmed"] = outcome.unconfirmed;
  for (const NearExample& near : outcome.nearest) {
    std::string& cell = cells["nearest"];
    if (!cell.empty()) cell += '\n';
    cell += DescribeNear(near);
  }
  cells["results"] = ToJsonLine(service::ResultsJson(results, task_));
  return cells;
}

NamedTaskColumns::NamedTaskColumns(std::span<const service::TaskEntry> tasks, bool conversation)
    : columns_{"error"} {
  std::optional<bool> chinese;  // Set if there is a classification.
  for (const auto& [name, task, options] : tasks) {
    // "error" is first for now, so that a task of that name is the one that is renamed.
    Own& own = tasks_.emplace_back(TaskColumns(task, options, conversation || options.conversation),
                                   columns_.size() - 1);
    own.keys = own.columns.columns();
    own.keys.pop_back();
    std::ranges::copy(own.columns.detail_columns(), std::back_inserter(own.keys));
    if (task.kind() == TaskKind::kClassify) {
      chinese = chinese.value_or(false) || report::IsChineseName(name);
      own.levels = DepthOf(task.labels());
      for (size_t level = 0; level < own.levels; ++level) {
        columns_.push_back(report::LevelColumn(name, level));
      }
      columns_.insert(columns_.end(), {report::ConfidenceColumn(name), report::ModelColumn(name)});
      own.keys.erase(own.keys.begin(), own.keys.begin() + 2);  // "label" and "confidence".
    }
    for (const std::string& key : own.keys) {
      columns_.push_back(key == name && key != "results" ? name : Formatted("{} {}", name, key));
    }
  }
  if (chinese) columns_.push_back(report::CheckedColumn(*chinese));
  rows::MakeUnique(columns_);
  std::ranges::rotate(columns_, columns_.begin() + 1);
}

OrderedJson NamedTaskColumns::Cells(const service::Analyses& analyses) const {
  OrderedJson cells = OrderedJson::object();
  for (size_t index = 0; index < analyses.outcomes.size(); ++index) {
    const Outcome& outcome = analyses.Of(0, index);
    if (outcome.error) continue;
    const Own& own = tasks_[index];
    const OrderedJson plain =
        own.columns.Cells(outcome, service::IsByModelLabelledExample(analyses, 0, index));
    size_t column = own.first;
    const auto add = [&](std::string cell) { cells[columns_[column++]] = std::move(cell); };
    if (own.levels > 0) {
      const std::vector<report::ClassPath> paths = ClassPathsOf(outcome.results);
      for (size_t level = 0; level < own.levels; ++level) add(report::LevelCell(paths, level));
      add(plain.value("confidence", ""));
      add(report::AnswerCell(paths, plain.value("answered_by", "")));
    }
    for (const std::string& key : own.keys) add(plain.value(key, ""));
  }
  return cells;
}

}  // namespace xiyi::cli

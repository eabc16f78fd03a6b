#include "service/report/added_columns.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "files/rows/messages.h"

namespace xiyi::report {
namespace {

using workbook::Look;

Look LookOf(bool doubtful) { return doubtful ? Look::kDoubtful : Look::kPlain; }

rows::Cell ConfidenceCell(double confidence) {
  constexpr uint8_t kTwoDecimals = 2;
  return {.kind = rows::Cell::Kind::kNumber,
          .text = "0.00",
          .number = std::round(confidence * 1e4) / 1e4,
          .built_in_format = kTwoDecimals};
}

// The names of each level's classes, each once.
void ListLevels(const std::vector<Label>& labels, size_t level,
                std::vector<std::vector<std::string>>& levels, std::vector<NameSet>& listed) {
  if (labels.empty()) return;
  levels.resize(std::max(levels.size(), level + 1));
  listed.resize(levels.size());
  for (const Label& label : labels) {
    if (listed[level].Add(label.name)) levels[level].push_back(label.name);
    ListLevels(label.children, level + 1, levels, listed);
  }
}

void AppendClassCells(const TaskAnswer& answer, size_t levels, Cells& cells) {
  for (size_t level = 0; level < levels; ++level) {
    std::string names = LevelCell(answer.paths, level);
    const bool doubtful = level >= answer.doubtful_from.value_or(levels) &&
                          (level == *answer.doubtful_from || !names.empty());
    cells.push_back({rows::TextCell(names), LookOf(doubtful)});
  }
  ShownCell& confidence = cells.emplace_back();
  if (!answer.confidences.empty() && !answer.corrected) {
    confidence = {ConfidenceCell(std::ranges::min(answer.confidences)),
                  LookOf(answer.doubtful_from.has_value())};
  }
  // A class that a person only confirmed must teach too.
  const bool confirmed = answer.corrected && answer.paths == answer.model_paths;
  const std::string_view answered_by = confirmed ? kByExample : answer.answered_by;
  cells.push_back({rows::TextCell(AnswerCell(answer.model_paths, answered_by))});
}

std::string DetailOf(const OrderedJson& span, const char* key) {
  std::string detail = MemberOf(span, key);
  if (std::string_view(key) != "value" || !span.contains("value_end")) return detail;
  return detail + "~" + MemberOf(span, "value_end");
}

// An identifier stays text, however much it looks like a number.
rows::Cell ValueCell(const std::string& value, ValueType type) {
  if (type == ValueType::kAmount || type == ValueType::kNumber) return rows::CellOfText(value);
  if (type != ValueType::kDate && type != ValueType::kTime) return rows::TextCell(value);
  std::string spaced = value;
  std::ranges::replace(spaced, 'T', ' ');
  rows::Cell date = rows::CellOfText(spaced);
  return date.kind == rows::Cell::Kind::kDate ? date : rows::TextCell(value);
}

rows::Cell CellOfJson(const std::string& json) {
  double number = 0;
  if (std::from_chars(json.data(), json.data() + json.size(), number).ec != std::errc()) {
    return rows::TextCell(json);
  }
  return {.kind = rows::Cell::Kind::kNumber, .text = json, .number = number};
}

}  // namespace

NameSet::NameSet(std::span<const std::string> names) {
  for (const std::string& name : names) Add(name);
}

std::string NameSet::AddUnique(const std::string& name) {
  std::string unique = name;
  for (size_t number = 2; !Add(unique); ++number) unique = Formatted("{} ({})", name, number);
  return unique;
}

bool IsEarlierOutput(const NameSet& columns) {
  return columns.Has(kChinese.error) || columns.Has(kEnglish.error);
}

LabelColumns::LabelColumns(const Label& label, std::string name, bool conversation,
                           const Wording& words)
    : label_(&label), columns_{{name}} {
  const auto add = [&](const char* key, std::string_view word) {
    details_.push_back(key);
    columns_.push_back({Formatted("{} {}", name, word), Visibility::kShownIfUsed});
  };
  // In a conversation, any label may find 我 and have a name for its value.
  if (label.type > ValueType::kText || conversation) add("value", words.value);
  if (label.type == ValueType::kAmount) add("currency", words.currency);
  if (conversation) add("speaker", words.speaker);
  if (conversation) add("time", words.time);
  columns_.push_back({ConfidenceColumn(name), Visibility::kHidden});
  for (AddedColumn& column : columns_) column.markers = {ConfidenceColumn(name)};
}

void LabelColumns::AppendCells(std::span<const OrderedJson* const> spans, float doubtful_below,
                               Cells& cells) const {
  std::vector<const OrderedJson*> own;
  double confidence = 1;
  for (const OrderedJson* span : spans) {
    if (MemberOf(*span, "type") != label_->name) continue;
    own.push_back(span);
    confidence = std::min(confidence, ConfidenceOf(*span));
  }
  if (own.empty()) return cells.resize(cells.size() + columns_.size());
  // A span that has none leaves a gap, so that the cell stays in step with that of the words.
  const auto joined = [&](const char* key) {
    std::string all;
    for (const OrderedJson* span : own) {
      all.append(span == own.front() ? "" : kClassSeparator).append(DetailOf(*span, key));
    }
    return all.size() > (own.size() - 1) * kClassSeparator.size() ? all : "";
  };
  const Look look = LookOf(IsDoubtful(confidence, doubtful_below));
  const std::string words = joined("text");
  cells.push_back({rows::TextCell(words), look});
  for (const char* key : details_) {
    const std::string detail = joined(key);
    const bool typed = key == details_.front() && own.size() == 1;
    rows::Cell cell = typed ? ValueCell(detail, label_->type) : rows::TextCell(detail);
    const bool redundant = cell.kind == rows::Cell::Kind::kText && detail == words;
    cells.push_back({std::move(cell), detail.empty() ? Look::kPlain : look, redundant});
  }
  cells.push_back({ConfidenceCell(confidence)});
}

LabelColumns NameLabel(const Label& label, std::string_view qualifier, bool conversation,
                       const Wording& words, NameSet& taken,
                       const std::function<bool(const std::string&)>& is_free) {
  for (size_t tries = 0;; ++tries) {
    std::string name = tries == 0   ? label.name
                       : tries == 1 ? Formatted("{} ({})", label.name, qualifier)
                                    : Formatted("{} ({} {})", label.name, qualifier, tries);
    LabelColumns named(label, std::move(name), conversation, words);
    const auto is_taken = [&](const AddedColumn& column) { return taken.Has(column.name); };
    if (std::ranges::any_of(named.columns(), is_taken) || (is_free && !is_free(named.name()))) {
      continue;
    }
    for (const AddedColumn& column : named.columns()) taken.Add(column.name);
    return named;
  }
}

AddedColumns::AddedColumns(const Report& report, const Wording& words,
                           std::span<const std::shared_ptr<const rows::Sheet>> sheets)
    : report_(report), labels_(report.tasks.size()), levels_(report.tasks.size()) {
  taken_.Add(words.error);
  for (const std::string& key : report.values) taken_.Add(key);
  // A classification's names are fixed, since they are read back, so it has the first claim.
  std::vector<std::vector<AddedColumn>> by_task(report.tasks.size());
  std::vector<std::string> model_columns;
  for (size_t index = 0; index < report.tasks.size(); ++index) {
    if (report.tasks[index].task.kind() != TaskKind::kClassify) continue;
    for (const bool chinese : {false, true}) taken_.Add(CheckedColumn(chinese));
    by_task[index] = ClassColumns(report.tasks[index]);
    levels_[index] = by_task[index].size() - 2;
    model_columns.push_back(by_task[index].back().name);
  }
  // A column that is named as one more level would be read back as that.
  for (size_t index = 0; index < report.tasks.size(); ++index) {
    if (levels_[index] > 0) taken_.Add(LevelColumn(TitleOf(report.tasks[index]), levels_[index]));
  }

  // A label gives way to an input's column, unless an earlier run made that for the label.
  NameSet of_input;
  for (const auto& sheet : sheets) {
    if (!sheet->left_out.empty()) continue;
    const NameSet all(sheet->columns);
    for (const std::string& name : sheet->columns) {
      const bool made = all.Has(ConfidenceColumn(name)) && !all.Has(ModelColumn(name));
      if (!made || !IsEarlierOutput(all)) of_input.Add(name);
    }
  }
  const auto is_free = [&](const std::string& name) { return !of_input.Has(name); };
  for (size_t index = 0; index < report.tasks.size(); ++index) {
    const ReportTask& task = report.tasks[index];
    if (task.task.kind() != TaskKind::kExtract) continue;
    for (const Label& label : task.task.labels()) {
      const bool by_task_name = taken_.Has(label.name) && TitleOf(task) != label.name;
      const std::string qualifier = by_task_name ? TitleOf(task) : std::string(words.extracted);
      labels_[index].push_back(
          NameLabel(label, qualifier, task.conversation, words, taken_, is_free));
      std::ranges::copy(labels_[index].back().columns(), std::back_inserter(by_task[index]));
    }
  }

  for (std::vector<AddedColumn>& own : by_task)
    std::ranges::move(own, std::back_inserter(columns_));
  if (!model_columns.empty()) {
    columns_.push_back({CheckedColumn(words.chinese), Visibility::kShown, model_columns, {"✓"}});
  }
  const std::string error(words.error);
  for (const std::string& key : report.values) {
    columns_.push_back({key, Visibility::kShownIfUsed, {key}});
  }
  columns_.push_back({error, Visibility::kShownIfUsed, {error}});
  for (const auto& sheet : sheets) {
    const size_t own = sheet->positions.empty() ? 0 : sheet->positions.back() + 1;
    if (!sheet->left_out.empty() || own + columns_.size() <= workbook::kMaxColumns) continue;
    Fail(ErrorCode::kLimitExceeded,
         "the input's {} columns and the tasks' {} are more than the {} that a sheet can have; "
         "write JSON Lines or CSV",
         own, columns_.size(), workbook::kMaxColumns);
  }
}

std::vector<AddedColumn> AddedColumns::ClassColumns(const ReportTask& task) {
  const std::string title = TitleOf(task);
  std::vector<std::vector<std::string>> levels;
  std::vector<NameSet> listed;
  ListLevels(task.task.labels(), 0, levels, listed);
  std::vector<AddedColumn> columns;
  columns.reserve(levels.size() + 2);
  for (std::vector<std::string>& names : levels) {
    columns.push_back({.name = LevelColumn(title, columns.size()),
                       .choices = std::move(names),
                       .only_choices = !task.task.multi()});
  }
  columns.push_back({ConfidenceColumn(title)});
  columns.push_back({ModelColumn(title), Visibility::kHidden});
  for (AddedColumn& column : columns) {
    column.markers = {ModelColumn(title)};
    if (taken_.Add(column.name)) continue;
    Invalid("the task {} needs the column {}, which a workbook has already; rename the task",
            rows::Quoted(title), rows::Quoted(column.name));
  }
  return columns;
}

void AddedColumns::AppendCells(const RowResult& result, const rows::Cell& earlier_mark,
                               Cells& cells) const {
  bool classifies = false;
  bool all_corrected = true;
  bool all_by_people = true;
  for (size_t index = 0; const TaskAnswer& answer : result.tasks) {
    for (const LabelColumns& label : labels_[index]) {
      label.AppendCells(answer.spans, report_.doubtful_below, cells);
    }
    if (const size_t levels = levels_[index++]; levels > 0) {
      AppendClassCells(answer, levels, cells);
      classifies = true;
      all_corrected &= answer.corrected;
      all_by_people &= answer.corrected || answer.answered_by == kByExample;
    }
  }
  // An earlier mark must not vouch for an answer that a model gave, now or to an example.
  if (classifies) {
    cells.push_back({all_corrected   ? rows::TextCell("✓")
                     : all_by_people ? earlier_mark
                                     : rows::Cell()});
  }
  for (const std::string& value : result.values) cells.push_back({CellOfJson(value)});
  cells.push_back(
      {rows::TextCell(result.error), result.error.empty() ? Look::kPlain : Look::kFailed});
}

}  // namespace xiyi::report

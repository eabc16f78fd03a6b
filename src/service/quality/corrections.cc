#include "service/quality/corrections.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "files/rows/layout.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/xlsx/properties.h"
#include "service/quality/labelled.h"
#include "service/report/columns.h"

namespace xiyi::quality {
namespace {

using report::ClassPath;
using Names = std::vector<std::string>;

// Longer paths and lists than a task can have are not worth the time of matching them.
constexpr size_t kMostClassesInCell = 1000;

constexpr size_t kAgreementsPerCorrection = 3;
constexpr size_t kMostUntouchedSampled = 20'000;

// Without the apostrophe that CSV gets before what could be a formula.
std::string_view Unguarded(std::string_view cell) {
  return cell.starts_with('\'') && rows::CouldBeFormula(cell.substr(1)) ? cell.substr(1) : cell;
}

// Neighbouring cells of a row, each with the name of its column.
using NamedCells = std::span<const OrderedJson::object_t::value_type>;

NamedCells CellsOf(const rows::Row& row) {
  if (!row.fields.is_object()) return {};
  const auto& fields = row.fields.get_ref<const OrderedJson::object_t&>();
  return {fields.data(), fields.size()};
}

// Those from `column` on, or none. The exact name comes first, since CSV output keeps an input's
// "Label" beside its own "label".
NamedCells CellsFrom(NamedCells cells, std::string_view column) {
  auto found = std::ranges::find_if(cells, [&](const auto& cell) { return cell.first == column; });
  if (found == cells.end()) {
    found = std::ranges::find_if(
        cells, [&](const auto& cell) { return rows::IsSameName(cell.first, column); });
  }
  return {found, cells.end()};
}

std::optional<std::string_view> CellIn(NamedCells cells, std::string_view column) {
  const NamedCells found = CellsFrom(cells, column);
  if (found.empty() || !found.front().second.is_string()) return std::nullopt;
  return text::Trim(Unguarded(found.front().second.get_ref<const std::string&>()));
}

std::optional<std::string_view> CellIn(const rows::Row& row, std::string_view column) {
  return CellIn(CellsOf(row), column);
}

// An unticked checkbox is saved as FALSE, or as 0.
bool IsMark(std::string_view cell) {
  constexpr std::array kNoMarks = {"", "false", "0", "no", "否"};
  return std::ranges::none_of(kNoMarks, [&](auto word) { return rows::IsSameName(cell, word); });
}

// A reader calls the second column of one name "checked_2".
bool IsCheckedColumn(std::string_view name) {
  const size_t end = name.find_last_not_of("0123456789");
  if (end != std::string_view::npos && end + 1 < name.size() && name[end] == '_') {
    name = name.substr(0, end);
  }
  return rows::IsSameName(name, report::CheckedColumn(true)) ||
         rows::IsSameName(name, report::CheckedColumn(false));
}

// Unset if `cells` have no column for marks.
std::optional<bool> IsChecked(NamedCells cells) {
  std::optional<bool> checked;
  for (const auto& [name, value] : cells) {
    if (!value.is_string() || !IsCheckedColumn(name)) continue;
    checked = checked.value_or(false) || IsMark(value.get_ref<const std::string&>());
  }
  return checked;
}

// Gaps are kept, since they hold the levels in step.
Names EntriesOf(std::string_view cell) {
  Names entries;
  for (const auto wide : std::views::split(cell, report::kClassSeparator)) {
    if (wide.empty()) entries.emplace_back();
    for (const auto entry : std::views::split(wide, ';')) {
      entries.emplace_back(text::Trim({entry.begin(), entry.end()}));
    }
    if (entries.size() > kMostClassesInCell) Invalid("it has over {} classes", kMostClassesInCell);
  }
  while (!entries.empty() && entries.back().empty()) entries.pop_back();
  return entries;
}

bool AreSameEntries(std::string_view a, std::string_view b) {
  return std::ranges::equal(EntriesOf(a), EntriesOf(b), rows::IsSameName);
}

std::string Joined(const ClassPath& path) { return report::ModelCell({&path, 1}); }

bool IsClassOf(const Task& task, const ClassPath& path) {
  return !StepsAmong(task.labels(), Joined(path)).empty();
}

// The task may have lost a class since it answered, so a path need not be among its own.
std::vector<ClassPath> PathsIn(std::string_view cell, const Task& task) {
  if (ClassPath whole = StepsAmong(task.labels(), cell); !whole.empty()) return {std::move(whole)};
  std::vector<ClassPath> paths;
  for (const std::string& entry : EntriesOf(cell)) {
    if (entry.empty()) continue;
    ClassPath steps = StepsAmong(task.labels(), entry);
    paths.push_back(steps.empty() ? Steps(entry) : std::move(steps));
  }
  return paths;
}

void FindByName(const std::vector<Label>& labels, ClassPath& above, size_t level,
                std::string_view name, std::vector<ClassPath>& found) {
  for (const Label& label : labels) {
    above.push_back(label.name);
    if (above.size() <= level) FindByName(label.children, above, level, name, found);
    if (above.size() == level + 1 && rows::IsSameName(label.name, name)) found.push_back(above);
    above.pop_back();
  }
}

// Makes paths of a row's levels. A person may change one level and leave another as it was.
class LevelReader {
 public:
  LevelReader(const Task& task, std::vector<ClassPath> model)
      : task_(task), model_(std::move(model)) {}

  bool changed() const { return changed_; }
  const std::vector<ClassPath>& paths() const { return paths_; }

  void Add(size_t level, std::string_view cell) {
    const bool kept = AreSameEntries(cell, report::LevelCell(model_, level));
    if (level == 0) {
      paths_ = PathsIn(cell, task_);
    } else {
      const std::vector<ClassPath> above = std::exchange(paths_, {});
      const Names entries = EntriesOf(cell);
      if (kept && !AreInStep(above, entries, level)) {
        KeepLevel(above, entries, level);
      } else {
        ReadLevel(above, entries, level);
      }
    }
    changed_ |= !kept;
  }

 private:
  static ClassPath Extended(ClassPath path, const std::string& name) {
    path.push_back(name);
    return path;
  }

  static bool IsUnder(const ClassPath& path, const ClassPath& top) {
    return path.size() >= top.size() &&
           std::equal(top.begin(), top.end(), path.begin(), rows::IsSameName);
  }

  bool Fits(const ClassPath& parent, const std::string& name, size_t level) const {
    return parent.size() == level && IsClassOf(task_, Extended(parent, name));
  }

  bool AreInStep(const std::vector<ClassPath>& above, const Names& entries, size_t level) const {
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].empty()) continue;
      if (i >= above.size() || !Fits(above[i], entries[i], level)) return false;
    }
    return true;
  }

  // The cell is still the model's, but no longer in step with those before it. So its names go with
  // the model's own parents, and with a new parent only if that has such a subclass too.
  void KeepLevel(const std::vector<ClassPath>& above, const Names& entries, size_t level) {
    const bool in_step = above.size() == model_.size();
    for (size_t i = 0; i < above.size(); ++i) {
      const ClassPath& parent = above[i];
      const auto is_own = [&](const ClassPath& path) {
        return parent.size() == level && path.size() > level && IsUnder(path, parent);
      };
      const auto own = in_step && is_own(model_[i]) ? model_.begin() + static_cast<ptrdiff_t>(i)
                                                    : std::ranges::find_if(model_, is_own);
      if (own != model_.end()) {
        paths_.push_back(Extended(parent, (*own)[level]));
      } else if (in_step && i < entries.size() && Fits(parent, entries[i], level)) {
        paths_.push_back(Extended(parent, entries[i]));
      } else {
        paths_.push_back(parent);
      }
    }
  }

  void ReadLevel(const std::vector<ClassPath>& above, const Names& entries, size_t level) {
    paths_ = above;
    for (size_t i = 0; i < entries.size(); ++i) {
      const std::string& name = entries[i];
      if (name.empty()) continue;
      if (i < above.size() && Fits(above[i], name, level)) {
        paths_[i].push_back(name);
        continue;
      }
      std::vector<ClassPath> known;
      ClassPath top;
      FindByName(task_.labels(), top, level, name, known);
      std::vector<ClassPath> found = known;
      std::erase_if(found, [&](const ClassPath& path) {
        return std::ranges::none_of(above, [&](const auto& up) { return IsUnder(path, up); });
      });
      // Only the subclass was changed, so it brings its own parent along.
      const bool moves = found.empty() && !changed_ && (!task_.multi() || above.size() <= 1);
      if (moves) found = std::move(known);
      if (found.size() != 1) {
        Invalid("\"{}\" is a subclass of {} of the classes before it", name,
                found.empty() ? "none" : "more than one");
      }
      if (moves && i < above.size()) {
        paths_[i] = std::move(found.front());
      } else {
        paths_.push_back(std::move(found.front()));
      }
    }
  }

  const Task& task_;
  std::vector<ClassPath> model_;
  std::vector<ClassPath> paths_;
  bool changed_ = false;
};

// Emptying a cell says that no class applies, where that can be so. Elsewhere it gives no answer.
std::optional<Names> LabelsOf(std::vector<ClassPath> paths, bool changed, const Task& task) {
  if (paths.empty() && !task.multi() && task.labels().size() > 1) return std::nullopt;
  // --top lists the runners-up too.
  if (!changed && !task.multi() && paths.size() > 1) paths.resize(1);
  Names labels;
  std::ranges::transform(paths, std::back_inserter(labels), Joined);
  return labels;
}

// What an output had written in a row. The confidence of several classes is that of the first.
struct WrittenAnswer {
  std::vector<ClassPath> paths;
  std::string_view answered_by;
  std::string_view confidence;
};

ReviewedRow Reviewed(Example example, bool changed, bool checked, const WrittenAnswer& written,
                     const Task& task) {
  using Verdict = ReviewedRow::Verdict;
  const bool given = report::IsByExample(written.answered_by) || written.answered_by == "upstream";
  ReviewedRow row{std::move(example), changed || given ? Verdict::kCorrected : Verdict::kConfirmed};
  if (given) row.given = LabelsOf(written.paths, false, task);
  row.example.model_labelled = !changed && !checked && written.answered_by != report::kByExample;
  if (changed || checked || given) return row;
  row.verdict = Verdict::kUntouched;
  const std::string_view confidence = written.confidence;
  std::from_chars(confidence.data(), confidence.data() + confidence.size(), row.confidence);
  if (std::isnan(row.confidence)) row.confidence = 0;
  return row;
}

void AddResultPaths(const Json& results, const ClassPath& above, std::vector<ClassPath>& paths) {
  for (const Json& result : results) {
    if (!result.is_object() || !result.contains("type") || !result["type"].is_string()) continue;
    ClassPath path = above;
    path.push_back(result["type"].get<std::string>());
    if (result.contains("children")) {
      AddResultPaths(result["children"], path, paths);
    } else {
      paths.push_back(std::move(path));
    }
  }
}

std::vector<std::shared_ptr<const rows::Sheet>> SheetsOf(rows::InputOptions input) {
  input.needs_text = false;
  for (const bool all : {input.sheet.empty(), false}) {
    input.all_sheets = all;
    try {
      return rows::OpenReader(input)->sheets();
    } catch (const Error&) {
      continue;  // If that matters, the reading of its rows says so.
    }
  }
  return {};
}

ExampleSource SurveyAsNamed(const ExampleFile& file) {
  const bool all = file.sheet == kAllSheets;
  ExampleSource source{{.path = file.path,
                        .column = file.column,
                        .sheet = all ? "" : file.sheet,
                        .encoding = file.encoding,
                        .all_sheets = all}};
  rows::InputOptions& input = source.input;
  std::error_code ignored;
  if (!fs::is_regular_file(file.path, ignored)) return source;
  std::optional<std::string> without_text;
  for (const auto& sheet : SheetsOf(input)) {
    const std::optional<size_t> first = NoteAnswerColumns(sheet->columns, source);
    if (!first || !sheet->text_columns.empty()) continue;
    // The input had one column, which needed no name.
    if (first == 1 && input.column.empty()) input.column = sheet->columns.front();
    if (!rows::FindTextColumn(sheet->columns, input.column)) without_text = sheet->name;
  }
  // Such a sheet must not be passed over. Read by itself, it is refused with a list of its columns.
  if (without_text) input.sheet = *without_text;
  input.all_sheets = input.sheet.empty() && (all || !source.classifications.empty());
  return source;
}

}  // namespace

std::optional<size_t> NoteAnswerColumns(const Names& columns, ExampleSource& source) {
  std::optional<size_t> first;
  for (const std::string& column : columns) {
    const std::string name = column.substr(0, column.rfind(' '));
    if (!rows::IsSameName(column, report::ModelColumn(name))) continue;
    // "car" and "car model" alone may be anybody's columns.
    const std::optional<size_t> place = rows::FindName(columns, name);
    if (!place || !rows::FindName(columns, report::ConfidenceColumn(name))) continue;
    if (!rows::FindName(source.classifications, name)) source.classifications.push_back(name);
    if (!first) first = place;
  }
  if (first || !rows::FindName(columns, "confidence") || !rows::FindName(columns, "results")) {
    return first;
  }
  first = rows::FindName(columns, "label");
  source.is_csv_output |= first.has_value();
  return first;
}

ExampleSource SurveyExamples(const ExampleFile& file) {
  ExampleSource source = SurveyAsNamed(file);
  if (!file.column.empty() || source.classifications.empty()) return source;
  // A guess could give other texts than those that were answered and corrected.
  ExampleFile recorded = file;
  recorded.column = rows::xlsx::ReadProperty({.path = file.path}, rows::xlsx::kTextColumnsProperty);
  return recorded.column.empty() ? source : SurveyAsNamed(recorded);
}

std::string ClassificationOf(const ExampleSource& source, const Task& task) {
  constexpr size_t kRowsSeen = 1000;
  const Names& names = source.classifications;
  if (names.size() == 1) return names.front();
  std::vector<int> balance(names.size());
  const std::unique_ptr<rows::Reader> reader = rows::OpenReader(source.input);
  rows::Row row;
  for (size_t seen = 0; seen < kRowsSeen && reader->Next(row); ++seen) {
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string_view cell = CellIn(row, report::ModelColumn(names[i])).value_or("");
      for (const ClassPath& path : PathsIn(report::SplitAnswerCell(cell).classes, task))
        balance[i] += IsClassOf(task, path) ? 1 : -1;
    }
  }
  const auto fits = [](int surplus) { return surplus > 0; };
  if (std::ranges::count_if(balance, fits) != 1) {
    Invalid("{} has the classes of several tasks; choose one of {} with --label-column",
            source.input.Name(), rows::QuotedList(names));
  }
  return names[std::ranges::find_if(balance, fits) - balance.begin()];
}

bool HasModelAnswer(const rows::Row& row, std::string_view name) {
  return CellIn(row, name) && CellIn(row, report::ModelColumn(name));
}

ReviewedRow ReadWorkbookRow(const rows::Row& row, std::string_view name, const Task& task) {
  const auto [classes, answered_by] =
      report::SplitAnswerCell(CellIn(row, report::ModelColumn(name)).value_or(""));
  const WrittenAnswer written{PathsIn(classes, task), answered_by,
                              CellIn(row, report::ConfidenceColumn(name)).value_or("")};
  Names cells;
  for (size_t level = 0;; ++level) {
    const std::string column = report::LevelColumn(name, level);
    const std::optional<std::string_view> cell = CellIn(row, column);
    // Another classification may be called "T 2".
    if (!cell || (level > 0 && HasModelAnswer(row, column))) break;
    cells.emplace_back(*cell);
  }
  LevelReader levels(task, written.paths);
  for (size_t level = 0; level < cells.size(); ++level) levels.Add(level, cells[level]);
  // The output's own column of marks follows the classes, unless a person has moved it. While it is
  // there, one before them is the input's.
  std::optional<bool> checked = IsChecked(CellsFrom(CellsOf(row), name));
  if (!checked) checked = IsChecked(CellsOf(row));
  return Reviewed({row.text, LabelsOf(levels.paths(), levels.changed(), task)}, levels.changed(),
                  checked.value_or(false), written, task);
}

ReviewedRow ReadCsvOutputRow(const rows::Row& row, const Task& task) {
  Example example{std::string(Unguarded(row.text))};
  const std::string_view label = CellIn(row, "label").value_or("");
  // The columns before it are the input's, whatever they are called.
  const NamedCells added = CellsFrom(CellsOf(row), "label");
  WrittenAnswer written{
      {}, CellIn(added, "answered_by").value_or(""), CellIn(row, "confidence").value_or("")};
  if (const std::string_view results = CellIn(row, "results").value_or(""); !results.empty()) {
    AddResultPaths(ParseJson<Json>(results, "its results", ErrorCode::kInvalidArgument), {},
                   written.paths);
  }
  const bool changed = !AreSameEntries(label, report::ModelCell(written.paths));
  // A row that failed has no answer, not even that no class applies.
  if (changed || CellIn(added, "error").value_or("").empty()) {
    example.labels = LabelsOf(PathsIn(label, task), changed, task);
  }
  return Reviewed(std::move(example), changed, IsChecked(added).value_or(false), written, task);
}

void Counterweight::Add(uint64_t key, const ReviewedRow& row) {
  if (!row.example.labels) return;
  if (row.verdict == ReviewedRow::Verdict::kCorrected) ++corrected_;
  if (row.verdict == ReviewedRow::Verdict::kConfirmed) ++confirmed_;
  if (row.verdict != ReviewedRow::Verdict::kUntouched) return;
  untouched_.try_emplace(key, row);
  if (untouched_.size() > kMostUntouchedSampled) untouched_.erase(std::prev(untouched_.end()));
}

std::map<uint64_t, Example> Counterweight::Rows() && {
  const size_t wanted = std::max(kAgreementsPerCorrection * corrected_, confirmed_) - confirmed_;
  const size_t sampled = std::min(2 * wanted, untouched_.size());
  std::map<Names, std::vector<std::pair<float, uint64_t>>> by_answer;
  for (const auto& [key, row] : untouched_ | std::views::take(sampled)) {
    by_answer[*row.example.labels].emplace_back(-row.confidence, key);
  }
  std::map<uint64_t, Example> rows;
  for (auto& [labels, own] : by_answer) {
    std::ranges::sort(own);
    // More than half, where the file is short of untouched rows.
    own.resize(std::min(own.size(), (own.size() * wanted + sampled - 1) / sampled));
    for (const auto& [doubt, key] : own) rows.emplace(key, std::move(untouched_.at(key).example));
  }
  return rows;
}

}  // namespace xiyi::quality

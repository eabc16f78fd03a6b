#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "service/report/answers.h"
#include "service/report/table.h"
#include "service/report/wording.h"

// The columns that the tasks add to each sheet: their names, and a row's cells in them.
namespace xiyi::report {

struct AddedColumn {
  std::string name;
  Visibility visibility = Visibility::kShown;
  // In an earlier output, the column of this name is xiyi's if one of these is there too.
  std::vector<std::string> markers{};
  // For a drop-down list, which warns of any other entry if `only_choices`.
  std::vector<std::string> choices{};
  bool only_choices = false;
};

// A sheet's column names, compared as the readers do.
class NameSet {
 public:
  NameSet() = default;
  explicit NameSet(std::span<const std::string> names);

  bool Has(std::string_view name) const { return keys_.contains(workbook::NameKey(name)); }
  // False if it was there.
  bool Add(std::string_view name) { return keys_.insert(workbook::NameKey(name)).second; }
  // Adds the first of `name`, "name (2)" and so on that is not there, and returns it.
  std::string AddUnique(const std::string& name);

 private:
  std::set<std::string> keys_;
};

// Whether a sheet with these columns was written by xiyi.
bool IsEarlierOutput(const NameSet& columns);

// The columns of one extraction label: its words, what they stand for, and a hidden confidence.
class LabelColumns {
 public:
  // `label` is borrowed.
  LabelColumns(const Label& label, std::string name, bool conversation, const Wording& words);

  const std::string& name() const { return columns_.front().name; }
  const std::vector<AddedColumn>& columns() const { return columns_; }
  // For those of `spans` that have its label.
  void AppendCells(std::span<const OrderedJson* const> spans, float doubtful_below,
                   Cells& cells) const;

 private:
  const Label* label_;
  std::vector<const char*> details_;  // The key in JSON of each column after the words.
  std::vector<AddedColumn> columns_;
};

// Gives a label's columns names that `taken` lacks and `is_free` allows, and adds them to `taken`.
// `qualifier` is what tells it from another of the same name.
LabelColumns NameLabel(const Label& label, std::string_view qualifier, bool conversation,
                       const Wording& words, NameSet& taken,
                       const std::function<bool(const std::string&)>& is_free = {});

class AddedColumns {
 public:
  // Borrows `report`. Throws if two classifications need the same name, or a sheet has no room.
  AddedColumns(const Report& report, const Wording& words,
               std::span<const std::shared_ptr<const rows::Sheet>> sheets);

  const std::vector<AddedColumn>& columns() const { return columns_; }
  // Whether an input's column of that name would be taken for one of these.
  bool Reserves(std::string_view name) const { return taken_.Has(name); }
  // The column of each top-level label of an extraction.
  std::span<const LabelColumns> LabelsOf(size_t task) const { return labels_[task]; }

  // `earlier_mark` is what an earlier output had in the column of checked rows.
  void AppendCells(const RowResult& result, const rows::Cell& earlier_mark, Cells& cells) const;

 private:
  std::vector<AddedColumn> ClassColumns(const ReportTask& task);

  const Report& report_;
  NameSet taken_;
  std::vector<AddedColumn> columns_;
  std::vector<std::vector<LabelColumns>> labels_;  // By task.
  std::vector<size_t> levels_;                     // By task, and 0 for an extraction.
};

}  // namespace xiyi::report

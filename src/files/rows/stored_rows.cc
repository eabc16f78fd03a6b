#include "files/rows/stored_rows.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <unordered_map>
#include <utility>

#include "files/rows/exact_json.h"
#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

// Rows of JSON may each have keys of their own. Those past this many share a column.
constexpr size_t kMaxFieldColumns = 1000;

Cell CellOfJson(const OrderedJson& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return TextCell(value.get_ref<const std::string&>());
  if (!value.is_boolean()) return CellOfText(ToJsonLine(value));
  return {Cell::Kind::kBoolean, value.dump(), value.get<bool>() ? 1.0 : 0.0};
}

class FieldCells final : public Reader {
 public:
  FieldCells(std::unique_ptr<Reader> reader, Reader* first_pass) : reader_(std::move(reader)) {
    Sheet sheet{.columns = reader_->columns()};
    if (first_pass != nullptr) {
      sheet.columns = ListFields(*first_pass);
    } else {
      sheet.text_columns = {"text"};
      for (const std::string& name : sheet.columns) positions_.emplace(name, positions_.size());
    }
    sheet.positions.resize(sheet.columns.size());
    std::iota(sheet.positions.begin(), sheet.positions.end(), 0);
    sheet_ = std::make_shared<const Sheet>(std::move(sheet));
  }

  bool Next(Row& row) override {
    if (next_role_ == Row::Role::kSheet) {
      row = RowOfRole(std::exchange(next_role_, Row::Role::kHeader), sheet_);
      return true;
    }
    if (next_role_ == Row::Role::kHeader) {
      row = RowOfRole(std::exchange(next_role_, Row::Role::kData), sheet_);
      std::ranges::transform(sheet_->columns, std::back_inserter(row.cells), TextCell);
      return true;
    }
    if (!reader_->Next(row)) return false;
    row.sheet = sheet_;
    row.cells.resize(sheet_->columns.size());
    OrderedJson others = ObjectWithRoom(row.fields.size());
    for (const auto& [name, value] : row.fields.get_ref<const OrderedJson::object_t&>()) {
      if (const auto found = positions_.find(name); found != positions_.end()) {
        row.cells[found->second] = CellOfJson(value);
      } else {
        AddNewField(others, name, value);
      }
    }
    if (others.empty()) return true;
    row.cells.resize(positions_.size() + 1);
    row.cells.back() = TextCell(ToJsonLine(others));
    return true;
  }

  const std::vector<std::string>& columns() const override { return reader_->columns(); }
  std::vector<std::shared_ptr<const Sheet>> sheets() const override { return {sheet_}; }
  std::optional<double> FractionRead() const override { return reader_->FractionRead(); }

 private:
  std::vector<std::string> ListFields(Reader& reader) {
    std::vector<std::string> names;
    for (Row row; names.size() <= kMaxFieldColumns && reader.Next(row);) {
      for (const auto& [name, value] : row.fields.get_ref<const OrderedJson::object_t&>()) {
        if (positions_.contains(name)) continue;
        if (names.size() == kMaxFieldColumns) {
          names.emplace_back("other_fields");
          break;
        }
        positions_.emplace(name, names.size());
        names.push_back(name);
      }
    }
    MakeUnique(names);
    return names.empty() ? std::vector<std::string>{"text"} : names;
  }

  std::unique_ptr<Reader> reader_;
  std::shared_ptr<const Sheet> sheet_;
  std::unordered_map<std::string, size_t> positions_;
  Row::Role next_role_ = Row::Role::kSheet;
};

}  // namespace

Row RowOfRole(Row::Role role, std::shared_ptr<const Sheet> sheet, size_t line,
              std::vector<Cell> cells) {
  Row row;
  row.line = line;
  row.fields = OrderedJson::object();
  row.role = role;
  row.sheet = std::move(sheet);
  row.cells = std::move(cells);
  return row;
}

std::vector<Cell> StoredCells(const Record& record, bool delimited) {
  std::vector<Cell> cells(record.cells.size());
  for (size_t index = 0; index < cells.size(); ++index) {
    const std::string& text = record.cells[index];
    if (index < record.values.size() && record.values[index].kind != Cell::Kind::kEmpty) {
      cells[index] = record.values[index];
      cells[index].text = text;
    } else {
      cells[index] = delimited ? CellOfText(text) : TextCell(text);
    }
  }
  for (const MergedRange& range : record.merged) {
    const size_t right = std::min<size_t>(range.right, kMaxColumns - 1);
    if (range.left < cells.size()) cells[range.left].span = right - range.left + 1;
  }
  return cells;
}

std::unique_ptr<Reader> ReadFieldsAsCells(std::unique_ptr<Reader> reader,
                                          std::unique_ptr<Reader> first_pass) {
  return std::make_unique<FieldCells>(std::move(reader), first_pass.get());
}

}  // namespace xiyi::rows

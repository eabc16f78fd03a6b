#include "files/rows/xlsx/all_sheets.h"

#include <algorithm>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "files/rows/exact_json.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/stored_rows.h"
#include "files/rows/xlsx/properties.h"
#include "files/rows/xlsx/sheet.h"

namespace xiyi::rows::xlsx {
namespace {

constexpr size_t kMaxBytesOfHeaders = 64 << 20;
constexpr size_t kMostSheetsNamed = 20;

// A sheet that is not analysed, for a copy of the workbook.
class WholeSheet final : public Reader {
 public:
  WholeSheet(std::unique_ptr<RecordSource> records, std::shared_ptr<const Sheet> sheet)
      : records_(std::move(records)), sheet_(std::move(sheet)) {}

  bool Next(Row& row) override {
    row = RowOfRole(Row::Role::kSheet, sheet_);
    if (!std::exchange(begun_, true)) return true;
    for (Record record; records_->Next(record);) {
      if (record.cells.empty() && record.error.empty()) continue;
      row = RowOfRole(Row::Role::kOther, sheet_, record.line, StoredCells(record, false));
      row.error = std::move(record.error);
      return true;
    }
    return false;
  }

  const std::vector<std::string>& columns() const override { return sheet_->columns; }
  std::optional<double> FractionRead() const override { return records_->FractionRead(); }

 private:
  std::unique_ptr<RecordSource> records_;
  std::shared_ptr<const Sheet> sheet_;
  bool begun_ = false;
};

class AllSheets final : public Reader {
 public:
  explicit AllSheets(const InputOptions& options) : options_(options), file_(options) {
    std::vector<Sheet> sheets = Survey();
    if (options.needs_text) LeaveOutThoseWithoutText(sheets);
    ListColumns(sheets);
    const std::string summary = ReadProperty(file_.archive(), kSummarySheetProperty);
    size_t left_out = 0;
    for (Sheet& sheet : sheets) {
      if (!sheet.left_out.empty() && sheet.name != summary && ++left_out <= kMostSheetsNamed) {
        AddNote(notice_, Formatted("the sheet {} is not analysed, since {}", Quoted(sheet.name),
                                   sheet.left_out));
      }
      sheets_.push_back(std::make_shared<const Sheet>(std::move(sheet)));
      total_bytes_ += BytesOf(sheets_.size() - 1);
    }
    if (left_out > kMostSheetsNamed) {
      AddNote(notice_, Formatted("nor are {} more", left_out - kMostSheetsNamed));
    }
  }

  bool Next(Row& row) override {
    while (!reader_ || !reader_->Next(row)) {
      if (!OpenNext()) return false;
    }
    row.source = sheets_[next_ - 1]->name;
    if (row.role != Row::Role::kData) return true;
    AddNote(notice_, row.warning);
    row.warning = std::exchange(notice_, {});
    OrderedJson fields = ObjectWithRoom(row.fields.size() + 1);
    AddNewField(fields, columns_.front(), row.source);
    for (auto& [name, value] : row.fields.get_ref<OrderedJson::object_t&>()) {
      AddNewField(fields, name, std::move(value));
    }
    row.fields = std::move(fields);
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::vector<std::shared_ptr<const Sheet>> sheets() const override { return sheets_; }

  std::optional<double> FractionRead() const override {
    const double own = reader_ ? *reader_->FractionRead() * BytesOf(next_ - 1) : 0;
    return total_bytes_ > 0 ? (bytes_passed_ + own) / total_bytes_ : 1;
  }

 private:
  const Workbook::Sheet& PartOf(size_t index) const { return file_.workbook().sheets[index]; }
  bool IsRead(size_t index) const { return options_.as_stored || sheets_[index]->left_out.empty(); }
  double BytesOf(size_t index) const {
    return IsRead(index) ? static_cast<double>(PartOf(index).bytes) : 0;
  }

  std::vector<Sheet> Survey() {
    InputOptions lenient = options_;
    lenient.needs_text = false;
    std::vector<Sheet> sheets;
    size_t bytes = 0;
    for (const Workbook::Sheet& part : file_.workbook().sheets) {
      Sheet& sheet = sheets.emplace_back(Sheet{.name = part.name, .hidden = !part.visible});
      if (part.visible) {
        sheet = *WithPrefix("the sheet " + Quoted(part.name),
                            [&] { return ReadTable(file_.Read(part), lenient)->sheets().front(); });
      } else if (options_.as_stored) {
        const std::unique_ptr<RecordSource> records = file_.Read(part);
        Record first;
        records->Next(first);
        sheet = records->Describe();
      }
      if (sheet.columns.empty()) sheet.left_out = part.visible ? "it is empty" : "it is hidden";
      for (const std::string& name : sheet.columns) bytes += sizeof(std::string) + name.size();
      if (bytes > kMaxBytesOfHeaders) FailTooManyColumns();
    }
    file_.archive().CountAfresh();
    return sheets;
  }

  // A lone column of any name is a text only if no sheet names one: it is more likely a note.
  void LeaveOutThoseWithoutText(std::vector<Sheet>& sheets) const {
    const auto names_text = [&](const Sheet& sheet) {
      return !sheet.text_columns.empty() &&
             (!options_.column.empty() || FindTextColumn(sheet.columns, ""));
    };
    const bool any_names_it = std::ranges::any_of(sheets, names_text);
    const std::string lack = "no column named " + WantedColumn(options_.column);
    std::string choices;
    size_t lacking = 0;
    for (Sheet& sheet : sheets) {
      if (any_names_it && !names_text(sheet)) sheet.text_columns.clear();
      if (!sheet.left_out.empty() || !sheet.text_columns.empty()) continue;
      sheet.left_out = "it has " + lack;
      if (++lacking > kMostSheetsNamed) continue;
      AddNote(choices, Formatted("{} has {}", Quoted(sheet.name), QuotedList(sheet.columns)));
    }
    if (std::ranges::any_of(sheets, [](const Sheet& sheet) { return sheet.left_out.empty(); })) {
      return;
    }
    if (lacking == 0) Invalid("every sheet of {} is empty or hidden", options_.Name());
    Invalid("{} has {} in any sheet; choose one with --column: {}", options_.Name(), lack, choices);
  }

  void ListColumns(const std::vector<Sheet>& sheets) {
    columns_ = {"sheet"};
    std::unordered_set<std::string> listed;
    for (const Sheet& sheet : sheets) {
      for (const std::string& name : sheet.columns) {
        if (sheet.left_out.empty() && listed.insert(name).second) columns_.push_back(name);
      }
    }
    if (listed.size() > kMaxColumns) FailTooManyColumns();
    while (FindName(std::span(columns_).subspan(1), columns_.front())) columns_.front() += '_';
  }

  [[noreturn]] void FailTooManyColumns() const {
    Fail(ErrorCode::kLimitExceeded,
         "the sheets of {} have more than {} different columns, or 64 MiB of headers; read one "
         "at a time with --sheet",
         options_.Name(), kMaxColumns);
  }

  bool OpenNext() {
    if (reader_) bytes_passed_ += BytesOf(next_ - 1);
    reader_.reset();
    while (next_ < sheets_.size() && !IsRead(next_)) ++next_;
    if (next_ == sheets_.size()) {
      // No row has carried the notice.
      if (options_.needs_text && !notice_.empty()) {
        Invalid("{} has no rows of data under the text's column; {}", options_.Name(), notice_);
      }
      return false;
    }
    std::unique_ptr<RecordSource> records = file_.Read(PartOf(next_));
    const std::shared_ptr<const Sheet>& sheet = sheets_[next_++];
    reader_ = sheet->left_out.empty() ? ReadTable(std::move(records), options_)
                                      : std::make_unique<WholeSheet>(std::move(records), sheet);
    return true;
  }

  InputOptions options_;
  WorkbookFile file_;
  std::vector<std::shared_ptr<const Sheet>> sheets_;
  std::vector<std::string> columns_;
  std::string notice_;  // For the first row's warning.
  std::unique_ptr<Reader> reader_;
  size_t next_ = 0;  // The sheet after that of `reader_`.
  double total_bytes_ = 0;
  double bytes_passed_ = 0;
};

}  // namespace

std::unique_ptr<Reader> ReadAllSheets(const InputOptions& options) {
  return std::make_unique<AllSheets>(options);
}

}  // namespace xiyi::rows::xlsx

#include "rows/table_reader.h"

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "rows/exact_json.h"
#include "rows/messages.h"
#include "rows/names.h"
#include "rows/text_source.h"
#include "text/unicode.h"

namespace xiyi::rows {
namespace {

bool IsFilled(std::string_view cell) { return !IsBlank(cell); }

size_t CountFilled(const Record& record) { return std::ranges::count_if(record.cells, IsFilled); }

std::string NameByPosition(size_t index) { return "column_" + std::to_string(index + 1); }

// A header's cells as distinct names.
std::vector<std::string> ColumnNames(const std::vector<std::string>& header) {
  std::vector<std::string> names;
  names.reserve(header.size());
  for (const std::string& cell : header) {
    names.push_back(IsBlank(cell) ? NameByPosition(names.size())
                                  : text::ToValidUtf8(text::Trim(cell)));
  }
  MakeUnique(names);
  return names;
}

class TableReader final : public Reader {
 public:
  TableReader(std::unique_ptr<RecordSource> records, const InputOptions& options)
      : records_(std::move(records)), options_(options), notice_(records_->Notice()) {
    if (Peek(0) == nullptr) return;
    const size_t titles = FindHeader();
    if (titles > 0) {
      AddNote(notice_, Formatted("the header is taken from line {}, so {} above it {} skipped",
                                 ahead_[titles].line, titles == 1 ? "the row" : "the rows",
                                 titles == 1 ? "is" : "are"));
    }
    ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<ptrdiff_t>(titles));
    const Record header = std::move(ahead_.front());
    ahead_.pop_front();
    CheckHeader(header);
    NoteFlaws(header);
    ListColumns(header.cells);
  }

  bool Next(Row& row) override {
    if (Peek(0) == nullptr) return false;
    Record record = std::move(ahead_.front());
    ahead_.pop_front();
    row = {};
    row.line = record.line;
    row.warning = std::exchange(notice_, {});
    AddNote(row.warning, record.warning);
    row.error = std::move(record.error);
    if (row.error.empty() && records_->text() != nullptr) CheckDelimited(record.cells, row);

    std::vector<std::string>& cells = record.cells;
    cells.resize(std::max(cells.size(), listed_.size()));
    row.text = cells[text_index_];
    row.fields = ObjectWithRoom(columns_.size());
    for (size_t index = 0, column = 0; index < listed_.size(); ++index) {
      if (listed_[index]) AddNewField(row.fields, columns_[column++], std::move(cells[index]));
    }
    for (size_t index = 0; index < cells.size(); ++index) {
      if ((index < listed_.size() && listed_[index]) || IsBlank(cells[index])) continue;
      std::string name = NameByPosition(index);
      while (names_in_use_.contains(name)) name += '_';
      AddNewField(row.fields, name, std::move(cells[index]));
    }
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return records_->FractionRead(); }

 private:
  // The record `index` places ahead, empty ones aside, or null past the end.
  const Record* Peek(size_t index) {
    for (Record record; ahead_.size() <= index; record = {}) {
      if (!records_->Next(record)) return nullptr;
      if (!record.error.empty() || std::ranges::any_of(record.cells, IsFilled)) {
        ahead_.push_back(std::move(record));
      }
    }
    return &ahead_[index];
  }

  // Sets `text_index_`, and returns how many title rows come first.
  size_t FindHeader() {
    size_t widest_above = 0;
    for (size_t index = 0; index < kHeaderSearchRows && Peek(index) != nullptr; ++index) {
      const Record& record = ahead_[index];
      const size_t filled = CountFilled(record);
      // Under a row as wide as itself, a cell that happens to hold a usual name is data.
      if (!options_.column.empty() || widest_above <= 1 || filled > widest_above) {
        auto found = FindTextColumn(record.cells, options_.column);
        if (!found && !options_.column.empty()) {
          found = FindName(ColumnNames(record.cells), options_.column);
        }
        if (found) {
          text_index_ = *found;
          return index;
        }
      }
      widest_above = std::max(widest_above, filled);
    }
    if (widest_above > 1 || !options_.column.empty()) FailWithoutColumn();

    const std::vector<std::string>& cells = ahead_.front().cells;
    text_index_ = std::ranges::find_if(cells, IsFilled) - cells.begin();
    CheckHeader(ahead_.front());
    for (const Record& record : ahead_) {
      const bool elsewhere =
          text_index_ >= record.cells.size() || IsBlank(record.cells[text_index_]);
      if (elsewhere && record.error.empty()) FailWithoutColumn();
    }
    AddNote(notice_, Formatted("the first row, {}, is taken as the header and not analysed",
                               Quoted(cells[text_index_])));
    return 0;
  }

  [[noreturn]] void FailWithoutColumn() const {
    // The likely header: the first record that is as wide as the data.
    const Record& widest = *std::ranges::max_element(ahead_, {}, [&](const Record& record) {
      return std::min(CountFilled(record), CountFilled(ahead_.back()));
    });
    // A name that cannot be decoded cannot be found either.
    for (const Record* record : {&ahead_.front(), &widest}) {
      CheckHeader(*record);
      if (!std::ranges::all_of(record->cells, text::IsValidUtf8)) FailEncoding();
    }
    std::string message =
        Formatted("{} has no column named {}; choose one of {} with --column", options_.Name(),
                  options_.column.empty() ? "text, 文本, 内容 or content" : Quoted(options_.column),
                  QuotedList(ColumnNames(widest.cells)));
    if (&widest != &ahead_.front() && CountFilled(ahead_.front()) == 1) {
      const auto title = std::ranges::find_if(ahead_.front().cells, IsFilled);
      message += Formatted(" (or {}, if that is a header and not a title)", Quoted(*title));
    }
    AddNote(message, notice_);
    throw Error(ErrorCode::kInvalidArgument, message);
  }

  [[noreturn]] void FailEncoding() const {
    const TextSource* source = records_->text();
    Fail(ErrorCode::kInvalidArgument, "{} {}", options_.Name(),
         source != nullptr ? source->Describe(Damage::kMostly) : "is damaged");
  }

  void CheckHeader(const Record& header) const {
    if (!header.error.empty()) {
      Fail(ErrorCode::kLimitExceeded, "cannot read the header of {}: {}", options_.Name(),
           header.error);
    }
    for (const std::string& cell : header.cells) {
      if (MeasureDamage(cell) == Damage::kMostly) FailEncoding();
    }
  }

  void NoteFlaws(const Record& header) {
    if (records_->text() != nullptr && !std::ranges::all_of(header.cells, text::IsValidUtf8)) {
      AddNote(notice_, "the header " + records_->text()->Describe(Damage::kStray));
    }
    if (!header.warning.empty()) AddNote(notice_, "in the header, " + header.warning);
  }

  // A column with no name is listed only if the first rows use it: spreadsheets leave empty ones
  // all around a table.
  void ListColumns(std::vector<std::string> header) {
    const bool delimited = records_->text() != nullptr;
    header_size_ = header.size();
    for (const std::string& cell : header) listed_.push_back(IsFilled(cell));
    listed_[text_index_] = true;
    for (size_t row = 0; row < kHeaderSearchRows; ++row) {
      const bool settled = delimited && std::ranges::find(listed_, false) == listed_.end();
      if (settled || Peek(row) == nullptr) break;
      const std::vector<std::string>& cells = ahead_[row].cells;
      if (!delimited) listed_.resize(std::max(listed_.size(), cells.size()));
      for (size_t index = 0; index < std::min(cells.size(), listed_.size()); ++index) {
        if (IsFilled(cells[index])) listed_[index] = true;
      }
    }

    header.resize(listed_.size());
    const std::vector<std::string> names = ColumnNames(header);
    for (size_t index = 0; index < names.size(); ++index) {
      if (listed_[index]) columns_.push_back(names[index]);
    }
    names_in_use_ = {columns_.begin(), columns_.end()};

    header[text_index_].clear();
    const auto rival = FindTextColumn(header, options_.column);
    if (rival && (options_.column.empty() || header[*rival] == options_.column)) {
      AddNote(notice_, Formatted("the text is read from the column {}; pass --column to read {}",
                                 Quoted(names[text_index_]), Quoted(names[*rival])));
    }
  }

  void CheckDelimited(const std::vector<std::string>& cells, Row& row) const {
    const TextSource& source = *records_->text();
    if (text_index_ < cells.size() && !text::IsValidUtf8(cells[text_index_])) {
      source.Check(cells[text_index_], row.error, row.warning);
    } else if (!std::ranges::all_of(cells, text::IsValidUtf8)) {
      AddNote(row.warning, "the row " + source.Describe(Damage::kStray));
    }

    if (text_index_ >= cells.size()) {
      AddNote(row.warning, "the row ends before its text column");
    } else if (cells.size() > header_size_ &&
               std::ranges::any_of(std::span(cells).subspan(header_size_), IsFilled)) {
      AddNote(row.warning,
              Formatted("the row has {} cells and the header {}, so its text may be cut short or "
                        "misplaced; a cell that holds the separator needs quotes",
                        cells.size(), header_size_));
    }
  }

  std::unique_ptr<RecordSource> records_;
  InputOptions options_;
  std::string notice_;  // For the first row's warning.
  std::deque<Record> ahead_;
  size_t text_index_ = 0;
  size_t header_size_ = 0;
  std::vector<bool> listed_;  // For each position, whether it is one of `columns_`.
  std::vector<std::string> columns_;
  std::unordered_set<std::string> names_in_use_;
};

}  // namespace

std::unique_ptr<Reader> ReadTable(std::unique_ptr<RecordSource> records,
                                  const InputOptions& options) {
  return std::make_unique<TableReader>(std::move(records), options);
}

}  // namespace xiyi::rows

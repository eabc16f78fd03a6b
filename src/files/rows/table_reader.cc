#include "files/rows/records.h"

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/exact_json.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/stored_rows.h"
#include "files/rows/table_frame.h"
#include "files/rows/text_source.h"

namespace xiyi::rows {
namespace {

bool IsFilled(std::string_view cell) { return !IsBlank(cell); }

class TableReader final : public Reader {
 public:
  TableReader(std::unique_ptr<RecordSource> records, const InputOptions& options)
      : records_(std::move(records)),
        ahead_(*records_),
        options_(options),
        notice_(records_->Notice()) {
    const bool has_rows = ahead_.HasMore();
    *sheet_ = records_->Describe();
    if (options_.as_stored) around_.push_back(RowOfRole(Row::Role::kSheet, sheet_));
    if (!has_rows) {
      sheet_->left_out = "it is empty";
      return;
    }
    const bool is_file = records_->FractionRead().has_value();
    std::optional<Header> found = FindHeader(ahead_, options_.column, is_file);
    if (!found) found = OnlyColumn();
    if (!found && options_.needs_text) FailWithoutColumn();
    header_ = found ? std::move(*found) : HeaderAt(ahead_, LikelyHeader());
    const size_t titles = header_.titles;
    if (titles > 0) {
      AddNote(notice_, Formatted("the header is taken from line {}, so {} above it {} skipped",
                                 ahead_.Peek(titles)->line, titles == 1 ? "the row" : "the rows",
                                 titles == 1 ? "is" : "are"));
    }
    for (size_t index = 0; index < titles; ++index) Keep(ahead_.Take());
    std::vector<MergedRange> merged;
    for (size_t index = 0; index < header_.rows; ++index) {
      Record record = ahead_.Take();
      CheckHeader(record);
      NoteFlaws(record);
      merged.insert(merged.begin(), record.merged.begin(), record.merged.end());
      KeepHeaderRow(std::move(record), index + 1 == header_.rows);
    }
    // Detecting a footer needs the next row, and reading from a pipe must not block for it.
    skips_non_data_ = is_file || titles > 0;
    SkipNonDataRows(notice_);
    ListColumns(header_.cells, merged);
  }

  bool Next(Row& row) override {
    if (!around_.empty()) {
      row = std::move(around_.front());
      around_.pop_front();
      return true;
    }
    if (!ahead_.HasMore()) return false;
    Record record = ahead_.Take();
    row = {};
    row.line = record.line;
    row.warning = std::exchange(notice_, {});
    AddNote(row.warning, record.warning);
    row.error = std::move(record.error);
    if (row.error.empty() && records_->text() != nullptr) CheckDelimited(record.cells, row);

    std::vector<std::string>& cells = record.cells;
    cells.resize(std::max(cells.size(), listed_.size()));
    for (const size_t index : text_indexes()) {
      if (cells[index].empty()) FillFromMerged(record, index);
    }
    row.text = TextOf(cells);
    if (options_.as_stored) {
      row.sheet = sheet_;
      row.cells = StoredCells(record, records_->text() != nullptr);
    }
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
    SkipNonDataRows(row.warning);
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::vector<std::shared_ptr<const Sheet>> sheets() const override { return {sheet_}; }
  std::optional<double> FractionRead() const override { return records_->FractionRead(); }

 private:
  const std::vector<size_t>& text_indexes() const { return header_.text_indexes; }

  std::string TextOf(const std::vector<std::string>& cells) const {
    std::string text;
    for (const size_t index : text_indexes()) {
      if (index >= cells.size()) continue;
      if (text_indexes().size() == 1) return cells[index];
      JoinCell(text, cells[index]);
    }
    return text;
  }

  // A cell that is merged from the first column on is a heading or a total, not a text. One that
  // covers two of the text's columns is read once.
  void FillFromMerged(Record& record, size_t index) const {
    for (const MergedRange& range : record.merged) {
      const auto has_it = [&](size_t other) { return range.left <= other && other < index; };
      if (range.left > first_listed_ && range.left < index && range.right >= index &&
          std::ranges::none_of(text_indexes(), has_it)) {
        record.cells[index] = record.cells[range.left];
      }
    }
  }

  void Keep(const Record& record, Row::Role role = Row::Role::kOther) {
    if (!options_.as_stored) return;
    const bool has_values = records_->text() != nullptr && role != Row::Role::kHeader;
    around_.push_back(RowOfRole(role, sheet_, record.line, StoredCells(record, has_values)));
    around_.back().error = record.error;
  }

  // Of a header's rows, the last gets all the columns' names, and the others keep only the names
  // of groups. So a copy has one row to put filters on.
  void KeepHeaderRow(Record record, bool last) {
    record.cells.resize(header_.cells.size());
    record.values.resize(header_.cells.size());
    for (size_t index = 0; index < record.cells.size(); ++index) {
      if ((record.cells[index] == header_.cells[index]) == last) continue;
      record.cells[index] = last ? header_.cells[index] : "";
      record.values[index] = {};
    }
    if (last) Keep(record, Row::Role::kHeader);
    if (!last && std::ranges::any_of(record.cells, IsFilled)) Keep(record);
  }

  void SkipNonDataRows(std::string& warning) {
    if (!skips_non_data_) return;
    size_t first = 0;
    size_t last = 0;
    while (const size_t count = CountNonDataRows(ahead_, header_, records_->text() != nullptr)) {
      if (first == 0) first = ahead_.Peek(0)->line;
      for (size_t index = 0; index < count; ++index) {
        const Record record = ahead_.Take();
        last = record.line;
        Keep(record);
      }
    }
    if (first == 0) return;
    AddNote(warning,
            first == last
                ? Formatted("line {} is skipped as a dashed line or footer", first)
                : Formatted("lines {} to {} are skipped as dashed lines or a footer", first, last));
  }

  // Estimates the table's width: the most cells that two consecutive rows both fill.
  size_t TableWidth() {
    size_t width = 1;
    for (size_t index = 1; index < kMaxHeaderPosition && ahead_.Peek(index) != nullptr; ++index) {
      width = std::max(
          width, std::min(CountFilled(*ahead_.Peek(index - 1)), CountFilled(*ahead_.Peek(index))));
    }
    return width;
  }

  // The first row, if all the rows have one column and none has been asked for.
  std::optional<Header> OnlyColumn() {
    if (!options_.column.empty() || TableWidth() > 1) return std::nullopt;
    CheckHeader(*ahead_.Peek(0));
    Header header = HeaderAt(ahead_, 0);
    const size_t only = std::ranges::find_if(header.cells, IsFilled) - header.cells.begin();
    header.text_indexes = {only};
    for (size_t index = 0; index < kHeaderSearchRows && ahead_.Peek(index) != nullptr; ++index) {
      const Record& record = *ahead_.Peek(index);
      const bool elsewhere = only >= record.cells.size() || IsBlank(record.cells[only]);
      if (CountFilled(record) > 1 || (elsewhere && record.error.empty())) return std::nullopt;
    }
    AddNote(notice_, Formatted("the first row, {}, is taken as the header and not analysed",
                               Quoted(header.cells[only])));
    return header;
  }

  // The first record that is as wide as the data.
  size_t LikelyHeader() {
    const size_t width = TableWidth();
    ahead_.CheckIntact();
    size_t likely = 0;
    while (width > 1 && CountFilled(*ahead_.Peek(likely)) < width) ++likely;
    if (width == 1 && ahead_.Peek(1) != nullptr && ahead_.Peek(2) == nullptr &&
        CountFilled(*ahead_.Peek(1)) > CountFilled(*ahead_.Peek(0))) {
      likely = 1;
    }
    // A name that cannot be decoded cannot be found either.
    for (const Record* record : {ahead_.Peek(0), ahead_.Peek(likely)}) {
      CheckHeader(*record);
      if (!std::ranges::all_of(record->cells, text::IsValidUtf8)) FailEncoding();
    }
    return likely;
  }

  [[noreturn]] void FailWithoutColumn() {
    const size_t likely = LikelyHeader();
    const Record& front = *ahead_.Peek(0);
    std::string message = Formatted("{} has no column named {}; choose one of {} with --column",
                                    options_.Name(), WantedColumn(options_.column),
                                    QuotedList(ColumnNames(HeaderAt(ahead_, likely).cells)));
    if (likely > 0 && CountFilled(front) == 1) {
      const auto title = std::ranges::find_if(front.cells, IsFilled);
      message += Formatted(" (or {}, if that is a header and not a title)", Quoted(*title));
    }
    AddNote(message, notice_);
    throw Error(ErrorCode::kInvalidArgument, message);
  }

  [[noreturn]] void FailEncoding() const {
    const TextSource* source = records_->text();
    Invalid("{} {}", options_.Name(),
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
  void ListColumns(std::vector<std::string> header, std::span<const MergedRange> merged) {
    const bool delimited = records_->text() != nullptr;
    for (const std::string& cell : header) listed_.push_back(IsFilled(cell));
    for (const size_t index : text_indexes()) listed_[index] = true;
    for (size_t row = 0; row < kHeaderSearchRows; ++row) {
      const bool settled = delimited && std::ranges::find(listed_, false) == listed_.end();
      if (settled || ahead_.Peek(row) == nullptr) break;
      const std::vector<std::string>& cells = ahead_.Peek(row)->cells;
      if (!delimited) listed_.resize(std::max(listed_.size(), cells.size()));
      for (size_t index = 0; index < std::min(cells.size(), listed_.size()); ++index) {
        if (IsFilled(cells[index])) listed_[index] = true;
      }
    }

    header.resize(listed_.size());
    first_listed_ = std::ranges::find(listed_, true) - listed_.begin();
    std::vector<std::string> own_names = header;
    for (const MergedRange& range : merged) {
      for (size_t index = range.left + 1; index <= range.right && index < header.size(); ++index) {
        if (listed_[index] && IsBlank(header[index])) header[index] = Excerpt(header[range.left]);
      }
    }
    const std::vector<std::string> names = ColumnNames(header);
    for (size_t index = 0; index < names.size(); ++index) {
      if (!listed_[index]) continue;
      columns_.push_back(names[index]);
      sheet_->positions.push_back(index);
    }
    names_in_use_ = {columns_.begin(), columns_.end()};
    sheet_->columns = columns_;
    for (const size_t index : text_indexes()) sheet_->text_columns.push_back(names[index]);

    if (text_indexes().size() != 1) return;
    own_names[text_indexes().front()].clear();
    const auto rival = FindTextColumn(own_names, options_.column);
    if (rival && (options_.column.empty() || own_names[*rival] == options_.column)) {
      AddNote(notice_, Formatted("the text is read from the column {}; pass --column to read {}",
                                 Quoted(sheet_->text_columns.front()), Quoted(names[*rival])));
    }
  }

  void CheckDelimited(const std::vector<std::string>& cells, Row& row) const {
    const TextSource& source = *records_->text();
    if (const std::string own = TextOf(cells); !text::IsValidUtf8(own)) {
      source.Check(own, row.error, row.warning);
    } else if (!std::ranges::all_of(cells, text::IsValidUtf8)) {
      AddNote(row.warning, "the row " + source.Describe(Damage::kStray));
    }

    if (std::ranges::any_of(text_indexes(), [&](size_t index) { return index >= cells.size(); })) {
      AddNote(row.warning, "the row ends before its text column");
    } else if (cells.size() > header_.cells.size() &&
               std::ranges::any_of(std::span(cells).subspan(header_.cells.size()), IsFilled)) {
      AddNote(row.warning,
              Formatted("the row has {} cells and the header {}, so its text may be cut short or "
                        "misplaced; a cell that holds the separator needs quotes",
                        cells.size(), header_.cells.size()));
    }
  }

  std::unique_ptr<RecordSource> records_;
  Lookahead ahead_;
  InputOptions options_;
  std::string notice_;  // For the first row's warning.
  Header header_;
  std::shared_ptr<Sheet> sheet_ = std::make_shared<Sheet>();
  std::deque<Row> around_;  // Rows that are no data, to be given before the next that is.
  bool skips_non_data_ = false;
  size_t first_listed_ = 0;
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

#include "files/rows/xlsx/sheet.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/spill_buffer.h"
#include "files/rows/xlsx/archive.h"
#include "files/rows/xlsx/escapes.h"
#include "files/rows/xlsx/merged_cells.h"
#include "files/rows/xlsx/properties.h"
#include "files/rows/xlsx/workbook.h"

namespace xiyi::rows::xlsx {
namespace {

// Only the beginning of `text` is kept if it is too long.
struct CellText {
  std::string text;
  bool too_long = false;

  void Append(std::string_view piece, size_t max_bytes) {
    if (too_long) return;
    too_long = text.size() + piece.size() > max_bytes;
    if (too_long) {
      CutToExcerpt(text, piece);
    } else {
      text += piece;
    }
  }
};

// Follows the elements of a shared or inline string, to tell its text from its phonetic guides.
class RichTextState {
 public:
  void Start(std::string_view name) { Set(name, true); }
  void End(std::string_view name) { Set(name, false); }
  bool InText() const { return in_text_ && !in_guide_; }

 private:
  void Set(std::string_view name, bool inside) {
    if (name == "t") in_text_ = inside;
    if (name == "rPh") in_guide_ = inside;
  }

  bool in_text_ = false;
  bool in_guide_ = false;
};

}  // namespace

// The workbook's table of strings, in constant memory.
class SharedStrings {
 public:
  // `part` is empty if the workbook has no table.
  SharedStrings(Archive& archive, const std::string& part, size_t max_bytes) {
    if (!part.empty()) Loader(archive, part, max_bytes, *this).Parse();
  }

  std::optional<CellText> Find(uint64_t index) {
    if (index >= entries_.size() / sizeof(Entry)) return std::nullopt;
    const auto entry = entries_.ReadValue<Entry>(index * sizeof(Entry));
    CellText found{std::string(entry.size, '\0'), entry.too_long != 0};
    bytes_.Read(entry.offset, entry.size, found.text.data());
    return found;
  }

 private:
  struct Entry {
    uint64_t offset;
    uint64_t size : 63;
    uint64_t too_long : 1;
  };

  class Loader final : public XmlPart {
   public:
    Loader(Archive& archive, const std::string& part, size_t max_bytes, SharedStrings& table)
        : XmlPart(archive, part), max_bytes_(max_bytes), table_(table) {}

   private:
    void Start(std::string_view name, const Attributes& /*attributes*/) override {
      state_.Start(name);
    }

    void Text(std::string_view piece) override {
      if (state_.InText()) string_.Append(piece, max_bytes_);
    }

    void End(std::string_view name) override {
      state_.End(name);
      if (name != "si") return;
      Unescape(string_.text);
      table_.entries_.AppendValue(
          Entry{table_.bytes_.size(), string_.text.size(), string_.too_long});
      table_.bytes_.Append(string_.text);
      string_ = {};
    }

    size_t max_bytes_;
    SharedStrings& table_;
    RichTextState state_;
    CellText string_;
  };

  SpillBuffer entries_;
  SpillBuffer bytes_;
};

namespace {

// Pauses after each row.
class SheetRows final : public XmlPart {
 public:
  SheetRows(Archive& archive, const Workbook& workbook, const std::string& part,
            SharedStrings& strings, const InputOptions& options)
      : XmlPart(archive, part),
        workbook_(workbook),
        strings_(strings),
        max_row_bytes_(options.max_row_bytes),
        as_stored_(options.as_stored) {}

  const std::vector<Sheet::ColumnStyle>& styles() const { return styles_; }
  Record TakeRow() { return std::exchange(row_, {}); }

 private:
  struct OpenCell {
    size_t column = 0;
    std::string type;
    size_t style = 0;
    CellText value;
    CellText inline_text;
    CellText formula;
    Cell stored;  // Empty for text.
  };

  void Start(std::string_view name, const Attributes& attributes) override {
    rich_text_.Start(name);
    if (name == "row") {
      line_ = ParseNumber<size_t>(attributes["r"]).value_or(line_ + 1);
      next_column_ = 0;
      row_bytes_ = 0;
      row_ = {};
      row_.line = line_;
    } else if (name == "c") {
      cell_ = {};
      cell_.column = ColumnOf(attributes["r"]).value_or(next_column_);
      cell_.type = attributes["t"];
      cell_.style = ParseNumber<size_t>(attributes["s"]).value_or(0);
      next_column_ = cell_.column + 1;
    } else if (name == "v" || name == "f") {
      receiver_ = name == "v" ? &cell_.value : &cell_.formula;
    } else if (name == "col" && as_stored_) {
      AddStyle(attributes);
    }
  }

  // They come in order and do not overlap, unless the sheet is damaged.
  void AddStyle(const Attributes& attributes) {
    constexpr double kWidest = 256;
    const size_t first = ParseNumber<size_t>(attributes["min"]).value_or(0);
    const size_t last = std::min(ParseNumber<size_t>(attributes["max"]).value_or(0), kMaxColumns);
    if (first <= (styles_.empty() ? 0 : styles_.back().last + 1) || first > last) return;
    const double width = ParseNumber<double>(attributes["width"]).value_or(0);
    styles_.push_back({first - 1, last - 1, width > 0 && width <= kWidest ? width : 0,
                       attributes["hidden"] == "1" || attributes["hidden"] == "true"});
  }

  void Text(std::string_view piece) override {
    CellText* receiver = rich_text_.InText() ? &cell_.inline_text : receiver_;
    if (receiver != nullptr) receiver->Append(piece, max_row_bytes_);
  }

  void End(std::string_view name) override {
    rich_text_.End(name);
    receiver_ = nullptr;
    if (name == "c") Store(Spell());
    if (name == "row") Pause();
  }

  CellText Spell() {
    // Some writers give an inline string a <v> as well. The type says which of the two counts.
    if (!cell_.inline_text.text.empty() &&
        (cell_.type == "inlineStr" || cell_.value.text.empty())) {
      cell_.value = std::move(cell_.inline_text);
      cell_.type = "inlineStr";
    }
    CellText value = std::move(cell_.value);
    const std::string& type = cell_.type;
    const bool unsaved = value.text.empty() || (workbook_.uncalculated && value.text == "0");
    if (unsaved && !cell_.formula.text.empty() && type != "str") {
      row_.warning = "a formula in the row has no saved value, so the formula itself is read";
      return {'=' + cell_.formula.text, cell_.formula.too_long};
    }
    if (value.text.empty() || value.too_long) return value;
    if (type == "s") {
      const auto index = ParseNumber<uint64_t>(text::Trim(value.text));
      if (auto shared = index ? strings_.Find(*index) : std::nullopt) return std::move(*shared);
      row_.error = "the row refers to a string that the workbook does not hold";
      return {};
    }
    if (type == "b") {
      const bool is_true = value.text != "0" && value.text != "false";
      cell_.stored = {.kind = Cell::Kind::kBoolean, .number = is_true ? 1.0 : 0.0};
      return {is_true ? "TRUE" : "FALSE"};
    }
    if (type.empty() || type == "n") {
      static const NumberFormat kGeneral;
      const auto& formats = workbook_.formats;
      const NumberFormat& format = cell_.style < formats.size() ? formats[cell_.style] : kGeneral;
      const std::string_view number = text::Trim(value.text);
      if (as_stored_) cell_.stored = StoredNumber(number, format, workbook_.dates_from_1904);
      return {SpellNumber(number, format, workbook_.dates_from_1904)};
    }
    if (type == "d") {  // ISO 8601, which few programs write.
      std::string date = value.text.substr(0, value.text.find_first_of(".Z"));
      std::ranges::replace(date, 'T', ' ');
      if (Cell cell = CellOfText(date); cell.kind == Cell::Kind::kDate)
        cell_.stored = std::move(cell);
    }
    Unescape(value.text);
    return value;
  }

  void Store(CellText value) {
    if (value.text.empty()) return;
    if (cell_.column >= kMaxColumns) {
      row_.error = TooWideMessage(kMaxColumns);
      return;
    }
    row_bytes_ += value.text.size();
    if (value.too_long || row_bytes_ > max_row_bytes_) {
      row_.error = TooLongMessage(max_row_bytes_);
      CutToExcerpt(value.text);
    }
    row_.cells.resize(std::max(row_.cells.size(), cell_.column + 1));
    row_.cells[cell_.column] = std::move(value.text);
    if (!as_stored_) return;
    row_.values.resize(row_.cells.size());
    row_.values[cell_.column] = std::move(cell_.stored);
  }

  const Workbook& workbook_;
  SharedStrings& strings_;
  size_t max_row_bytes_;
  bool as_stored_;
  std::vector<Sheet::ColumnStyle> styles_;

  size_t line_ = 0;
  size_t next_column_ = 0;
  size_t row_bytes_ = 0;
  Record row_;
  OpenCell cell_;
  RichTextState rich_text_;
  CellText* receiver_ = nullptr;
};

// Pauses at the first value.
class FirstValue final : public XmlPart {
 public:
  using XmlPart::XmlPart;

 private:
  void Start(std::string_view name, const Attributes& /*attributes*/) override {
    if (name == "v" || name == "t") Pause();
  }
};

const Workbook::Sheet& ChooseSheet(const Workbook& workbook, const InputOptions& options) {
  const auto& sheets = workbook.sheets;
  if (options.sheet.empty()) {
    const auto visible = std::ranges::find(sheets, true, &Workbook::Sheet::visible);
    return visible != sheets.end() ? *visible : sheets.front();
  }
  std::vector<std::string> names;
  names.reserve(sheets.size());
  for (const Workbook::Sheet& sheet : sheets) names.push_back(sheet.name);
  if (const auto found = FindName(names, options.sheet)) return sheets[*found];
  const size_t position = ParseNumber<size_t>(options.sheet).value_or(0);
  if (position >= 1 && position <= sheets.size()) return sheets[position - 1];
  Invalid("{} has no sheet {}; choose one of {} with --sheet", options.Name(),
          Quoted(options.sheet), QuotedList(names));
}

class SheetRecords final : public RecordSource {
 public:
  SheetRecords(WorkbookFile& file, const Workbook::Sheet& sheet, SharedStrings& strings,
               const InputOptions& options)
      : sheet_(sheet),
        rows_(file.archive(), file.workbook(), sheet.part, strings, options),
        merged_(file.archive(), sheet.part, options.max_row_bytes) {}

  bool Next(Record& record) override {
    if (!rows_.Parse()) return false;
    record = rows_.TakeRow();
    merged_.Apply(record);
    return true;
  }

  std::optional<double> FractionRead() const override { return rows_.FractionRead(); }
  const TextSource* text() const override { return nullptr; }

  Sheet Describe() const override {
    return {.name = sheet_.name, .hidden = !sheet_.visible, .styles = rows_.styles()};
  }

 private:
  const Workbook::Sheet& sheet_;
  SheetRows rows_;
  MergedCells merged_;
};

constexpr std::string_view kOnlyTheSheet = "only the sheet ";
constexpr std::string_view kOtherSheets = " is read; pass --sheet to read ";

// Tells of the other sheets, unless the user chose this one.
class OneSheet final : public RecordSource {
 public:
  explicit OneSheet(const InputOptions& options)
      : file_(options),
        sheet_(ChooseSheet(file_.workbook(), options)),
        records_(file_.Read(sheet_)) {
    if (!options.sheet.empty()) return;
    const std::string summary = ReadProperty(file_.archive(), kSummarySheetProperty);
    for (const Workbook::Sheet& other : file_.workbook().sheets) {
      if (&other != &sheet_ && other.name != summary &&
          FirstValue(file_.archive(), other.part).Parse()) {
        others_with_data_.push_back(other.name);
      }
    }
  }

  bool Next(Record& record) override {
    if (records_->Next(record)) {
      if (!record.cells.empty()) ++rows_with_data_;
      return true;
    }
    // With a header at most, there is no row to carry the notice.
    if (rows_with_data_ <= 1 && !others_with_data_.empty()) {
      Invalid("the sheet {} of {} has no rows of data; choose one of {} with --sheet",
              Quoted(sheet_.name), file_.archive().name(), QuotedList(others_with_data_));
    }
    return false;
  }

  std::optional<double> FractionRead() const override { return records_->FractionRead(); }
  const TextSource* text() const override { return nullptr; }

  // A copy of this sheet alone must show it.
  Sheet Describe() const override {
    Sheet sheet = records_->Describe();
    sheet.hidden = false;
    return sheet;
  }

  std::string Notice() const override {
    if (others_with_data_.empty()) return {};
    return Formatted("{}{}{}{}", kOnlyTheSheet, Quoted(sheet_.name), kOtherSheets,
                     QuotedList(others_with_data_));
  }

 private:
  WorkbookFile file_;
  const Workbook::Sheet& sheet_;
  std::unique_ptr<RecordSource> records_;
  std::vector<std::string> others_with_data_;
  size_t rows_with_data_ = 0;
};

}  // namespace

WorkbookFile::WorkbookFile(const InputOptions& options)
    : options_(options), archive_(options), workbook_(ReadWorkbook(archive_)) {}

WorkbookFile::~WorkbookFile() = default;

std::unique_ptr<RecordSource> WorkbookFile::Read(const Workbook::Sheet& sheet) {
  if (!strings_) {
    strings_ = std::make_unique<SharedStrings>(archive_, workbook_.shared_strings_part,
                                               options_.max_row_bytes);
  }
  return std::make_unique<SheetRecords>(*this, sheet, *strings_, options_);
}

std::string_view SheetNoticeIn(std::string_view warning) {
  // How a notice starts, and words in it after which "; " begins another note.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kNotices = {
      {{kOnlyTheSheet, kOtherSheets}, {"the sheet ", " is not analysed"}, {"nor are ", " more"}}};
  for (const auto& [start, words] : kNotices) {
    const size_t at = warning.find(words);
    if (!warning.starts_with(start) || at == std::string_view::npos) continue;
    return warning.substr(0, warning.find("; ", at + words.size()));
  }
  return {};
}

std::unique_ptr<RecordSource> ReadSheetRecords(const InputOptions& options) {
  return std::make_unique<OneSheet>(options);
}

}  // namespace xiyi::rows::xlsx

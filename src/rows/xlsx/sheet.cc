#include "rows/xlsx/sheet.h"

#include <algorithm>
#include <utility>

#include "rows/messages.h"
#include "rows/names.h"
#include "rows/xlsx/merged_cells.h"
#include "rows/xlsx/strings.h"
#include "rows/xlsx/workbook.h"
#include "rows/xlsx/xml_part.h"
#include "text/unicode.h"
#include "xiyi/error.h"

namespace xiyi::rows::xlsx {
namespace {

// Pauses after each row.
class SheetRows final : public XmlPart {
 public:
  SheetRows(Archive& archive, const Workbook& workbook, const std::string& part,
            size_t max_row_bytes)
      : XmlPart(archive, part),
        workbook_(workbook),
        strings_(archive, workbook.shared_strings_part, max_row_bytes),
        max_row_bytes_(max_row_bytes) {}

  Record TakeRow() { return std::exchange(row_, {}); }

 private:
  struct Cell {
    size_t column = 0;
    std::string type;
    size_t style = 0;
    CellText value;
    CellText inline_text;
    CellText formula;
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
    }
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
    if (type == "b") return {value.text == "0" || value.text == "false" ? "FALSE" : "TRUE"};
    if (type.empty() || type == "n") {
      const auto& formats = workbook_.formats;
      const NumberFormat format =
          cell_.style < formats.size() ? formats[cell_.style] : NumberFormat{};
      return {SpellNumber(text::Trim(value.text), format, workbook_.dates_from_1904)};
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
  }

  const Workbook& workbook_;
  SharedStrings strings_;
  size_t max_row_bytes_;

  size_t line_ = 0;
  size_t next_column_ = 0;
  size_t row_bytes_ = 0;
  Record row_;
  Cell cell_;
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
  throw Error(ErrorCode::kInvalidArgument, options.Name() + " has no sheet " +
                                               Quoted(options.sheet) + "; choose one of " +
                                               QuotedList(names) + " with --sheet");
}

class SheetRecords final : public RecordSource {
 public:
  explicit SheetRecords(const InputOptions& options)
      : archive_(options),
        workbook_(ReadWorkbook(archive_)),
        sheet_(ChooseSheet(workbook_, options)),
        rows_(archive_, workbook_, sheet_.part, options.max_row_bytes),
        merged_(archive_, sheet_.part, options.max_row_bytes) {
    if (!options.sheet.empty()) return;
    for (const Workbook::Sheet& other : workbook_.sheets) {
      if (&other != &sheet_ && FirstValue(archive_, other.part).Parse()) {
        others_with_data_.push_back(other.name);
      }
    }
  }

  bool Next(Record& record) override {
    if (rows_.Parse()) {
      record = rows_.TakeRow();
      merged_.Apply(record);
      if (!record.cells.empty()) ++rows_with_data_;
      return true;
    }
    // With a header at most, there is no row to carry the notice.
    if (rows_with_data_ <= 1 && !others_with_data_.empty()) {
      throw Error(ErrorCode::kInvalidArgument, "the sheet " + Quoted(sheet_.name) + " of " +
                                                   archive_.name() +
                                                   " has no rows of data; choose one of " +
                                                   QuotedList(others_with_data_) + " with --sheet");
    }
    return false;
  }

  std::optional<double> FractionRead() const override { return rows_.FractionRead(); }
  const TextSource* text() const override { return nullptr; }

  std::string Notice() const override {
    if (others_with_data_.empty()) return {};
    return "only the sheet " + Quoted(sheet_.name) + " is read; pass --sheet to read " +
           QuotedList(others_with_data_);
  }

 private:
  Archive archive_;
  Workbook workbook_;
  const Workbook::Sheet& sheet_;
  SheetRows rows_;
  MergedCells merged_;
  std::vector<std::string> others_with_data_;
  size_t rows_with_data_ = 0;
};

}  // namespace

std::unique_ptr<RecordSource> ReadSheetRecords(const InputOptions& options) {
  return std::make_unique<SheetRecords>(options);
}

}  // namespace xiyi::rows::xlsx

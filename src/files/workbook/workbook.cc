#include "files/workbook/workbook.h"

#include <xlsxwriter.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <new>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"

namespace xiyi::workbook {
namespace {

using Kind = rows::Cell::Kind;

constexpr lxw_color_t kAccent = 0x2F6FB0;
constexpr size_t kWidestColumn = 56;
// In points. LibreOffice does not fit a row to its cells, so each is given its height.
constexpr double kRowHeight = 18;
constexpr double kLineHeight = 16;
constexpr double kHeadingHeight = 26;
// Excel's own formats.
constexpr uint8_t kDateAndTimeFormat = 22;
constexpr uint8_t kTextFormat = 49;

lxw_row_t RowAt(size_t row) { return static_cast<lxw_row_t>(row); }
lxw_col_t ColAt(size_t column) { return static_cast<lxw_col_t>(column); }

void Apply(Look look, lxw_format* format) {
  switch (look) {
    case Look::kPlain:
      return;
    case Look::kTitle:
    case Look::kHeading:
      format_set_bold(format);
      format_set_font_size(format, look == Look::kTitle ? 16 : 13);
      return format_set_font_color(format, kAccent);
    case Look::kNote:
      return format_set_font_color(format, 0x595959);
    case Look::kHeader:
    case Look::kNumbersHeader:
    case Look::kAddedHeader:
      format_set_bold(format);
      format_set_bg_color(format, look == Look::kAddedHeader ? kAccent : 0xE7E9EC);
      if (look == Look::kNumbersHeader) format_set_align(format, LXW_ALIGN_RIGHT);
      if (look == Look::kAddedHeader) format_set_font_color(format, LXW_COLOR_WHITE);
      return;
    case Look::kDoubtful:
      return format_set_bg_color(format, 0xFFF2CC);
    case Look::kFailed:
      return format_set_bg_color(format, 0xFADBD8);
  }
}

// Whether Excel would make a number or a formula of it once a person edits the cell, unless the
// cell has the format of text. Some versions show a long text in that format as ####.
bool NeedsTextFormat(std::string_view text) {
  constexpr size_t kLongest = 255;
  constexpr std::string_view kStarts = "0123456789=+-@";
  return !text.empty() && text.size() <= kLongest &&
         kStarts.find(text[0]) != std::string_view::npos;
}

bool Wraps(Look look) {
  return look == Look::kPlain || look == Look::kDoubtful || look == Look::kFailed;
}

// How many it takes in a column that is `width` wide, or one more than `most`.
size_t CountLines(std::string_view text, size_t width, size_t most) {
  size_t lines = 0;
  for (const auto line : std::views::split(text, '\n')) {
    lines += (std::max<size_t>(DisplayWidth({line.begin(), line.end()}), 1) + width - 1) / width;
    if (lines > most) return most + 1;
  }
  return lines;
}

lxw_data_validation DropDown(uint8_t type, bool warns) {
  lxw_data_validation list{};
  list.validate = type;
  list.error_type = LXW_VALIDATION_ERROR_TYPE_WARNING;
  list.show_error = warns ? LXW_VALIDATION_ON : LXW_VALIDATION_OFF;
  return list;
}

lxw_error AddValidation(lxw_worksheet* sheet, Run cells, lxw_data_validation list) {
  const auto [row, column] = cells.first;
  return worksheet_data_validation_range(sheet, RowAt(row), ColAt(column),
                                         RowAt(row + cells.count - 1), ColAt(column), &list);
}

std::string CellName(Place place) {
  std::array<char, LXW_MAX_CELL_NAME_LENGTH> name{};
  lxw_rowcol_to_cell(name.data(), RowAt(place.row), ColAt(place.column));
  return name.data();
}

}  // namespace

void Worksheet::Write(Place place, const rows::Cell& cell, Look look) {
  if (cell.kind == Kind::kEmpty || cell.kind == Kind::kText || !std::isfinite(cell.number)) {
    return Write(place, cell.text, look);
  }
  Workbook::Style style{look, false, cell.built_in_format, cell.format};
  // The library would cut a longer code, and Excel opens no file with thousands of them.
  constexpr size_t kMostFormats = 200;
  if (style.format.size() >= LXW_FORMAT_FIELD_LEN || Escaped(style.format) != style.format ||
      (book_.formats_.size() >= kMostFormats && !book_.formats_.contains(style) &&
       !style.format.empty())) {
    style = {look, false, cell.kind == Kind::kDate ? kDateAndTimeFormat : uint8_t{0}};
  }
  lxw_format* format = book_.FormatOf(style);
  const lxw_row_t row = RowAt(place.row);
  const lxw_col_t column = ColAt(place.column);
  book_.Check(cell.kind == Kind::kBoolean
                  ? worksheet_write_boolean(sheet_, row, column, cell.number != 0, format)
                  : worksheet_write_number(sheet_, row, column, cell.number, format));
  // A number that does not fit is shown as ####, and a format may add to its characters.
  const bool general = style.format.empty() && style.built_in_format == 0;
  const size_t room = general ? 0 : cell.kind == Kind::kDate ? 1 : 4;
  size_t& widest = ColumnAt(place.column).widest;
  widest = std::max(
      {widest, cell.text.size() + room, std::min(DisplayWidth(style.format), kWidestColumn / 2)});
}

void Worksheet::Write(Place place, std::string_view text, Look look) {
  if (text.empty() && look == Look::kPlain) return;
  WriteText(place, text, look, Measure(place, text, look));
}

void Worksheet::WriteText(Place place, std::string_view text, Look look, bool fits) {
  if (FittingStart(text).size() < text.size()) {
    return WriteText(place, book_.MoveOverflow(*this, place, text), look, fits);
  }
  lxw_format* format =
      book_.FormatOf({look, true, NeedsTextFormat(text) ? kTextFormat : uint8_t{0}, "", !fits});
  book_.Check(worksheet_write_string(sheet_, RowAt(place.row), ColAt(place.column),
                                     Escaped(text).c_str(), format));
}

bool Worksheet::Measure(Place place, std::string_view text, Look look) {
  constexpr size_t kRoomForFilter = 3;
  // A document would make its row as high as the screen.
  constexpr size_t kMostLines = 5;
  const bool heading = look == Look::kTitle || look == Look::kHeading;
  if (heading) RaiseRow(place.row, kHeadingHeight);
  if (heading || look == Look::kNote) return true;
  Column& column = ColumnAt(place.column);
  if (column.widest < kWidestColumn) {
    column.widest =
        std::max(column.widest, DisplayWidth(text) + (Wraps(look) ? 0 : kRoomForFilter));
  }
  if (!Wraps(look) || column.hidden) return true;
  const size_t width =
      column.fixed_width >= 2 ? static_cast<size_t>(column.fixed_width) : kWidestColumn;
  const size_t lines = CountLines(text, width - 1, kMostLines);
  RaiseRow(place.row, kRowHeight + kLineHeight * (static_cast<double>(lines) - 1));
  return lines <= kMostLines;
}

void Worksheet::RaiseRow(size_t row, double height) {
  if (height <= kRowHeight || (row == raised_row_ && height <= raised_height_)) return;
  raised_row_ = row;
  raised_height_ = height;
  book_.Check(worksheet_set_row(sheet_, RowAt(row), height, nullptr));
}

void Worksheet::WriteMerged(Place place, const rows::Cell& cell) {
  const lxw_row_t row = RowAt(place.row);
  book_.Check(worksheet_merge_range(sheet_, row, ColAt(place.column), row,
                                    ColAt(place.column + cell.span - 1), "", nullptr));
  cell.kind == Kind::kText ? WriteText(place, cell.text, Look::kPlain, true) : Write(place, cell);
}

void Worksheet::SetHeader(size_t row, size_t last_row, size_t columns) {
  // More would leave no room on a screen for the rows that scroll.
  constexpr size_t kMostFrozen = 10;
  if (row < kMostFrozen) worksheet_freeze_panes(sheet_, RowAt(row + 1), 0);
  book_.Check(worksheet_autofilter(sheet_, RowAt(row), 0, RowAt(last_row), ColAt(columns - 1)));
  book_.Check(worksheet_repeat_rows(sheet_, RowAt(row), RowAt(row)));
}

void Worksheet::Hide() {
  worksheet_hide(sheet_);
  hidden_ = true;
}

void Worksheet::HideGrid() {
  worksheet_gridlines(sheet_, LXW_HIDE_ALL_GRIDLINES);
  sheet_->print_gridlines = LXW_FALSE;
}

bool Worksheet::CanList(std::span<const std::string> choices) {
  constexpr size_t kLongest = 254;
  std::string list;
  for (const std::string& choice : choices) {
    if (choice.find_first_of(",\"\n\t") != std::string::npos) return false;
    list.append(choice).append(",");
  }
  return !list.empty() && FittingStart(list, kLongest) == list && Escaped(list) == list;
}

void Worksheet::AddDropDown(Run cells, std::span<const std::string> choices, bool warns) {
  std::vector<const char*> pointers(choices.size() + 1);
  std::ranges::transform(choices, pointers.begin(), &std::string::c_str);
  lxw_data_validation list = DropDown(LXW_VALIDATION_TYPE_LIST, warns);
  list.value_list = pointers.data();
  book_.Check(AddValidation(sheet_, cells, list));
}

void Worksheet::AddDropDown(Run cells, const Worksheet& source, Run choices, bool warns) {
  std::array<char, LXW_MAX_FORMULA_RANGE_LENGTH> formula{};
  const auto [row, column] = choices.first;
  lxw_rowcol_to_formula_abs(formula.data(), source.name_.c_str(), RowAt(row), ColAt(column),
                            RowAt(row + choices.count - 1), ColAt(column));
  lxw_data_validation list = DropDown(LXW_VALIDATION_TYPE_LIST_FORMULA, warns);
  list.value_formula = formula.data();
  book_.Check(AddValidation(sheet_, cells, list));
}

void Worksheet::AddBarChart(Place corner, size_t rows, Place title, Run names, Run values) {
  lxw_chart* chart = workbook_add_chart(book_.book_, LXW_CHART_BAR);
  lxw_chart_series* series = chart != nullptr ? chart_add_series(chart, nullptr, nullptr) : nullptr;
  if (series == nullptr) throw std::bad_alloc();
  for (const auto& [set, run] :
       {std::pair(&chart_series_set_categories, names), {&chart_series_set_values, values}}) {
    const lxw_col_t column = ColAt(run.first.column);
    set(series, name_.c_str(), RowAt(run.first.row), column, RowAt(run.first.row + run.count - 1),
        column);
  }
  // By its cell, since the library takes a title that starts with "=" for a formula.
  chart_title_set_name_range(chart, name_.c_str(), RowAt(title.row), ColAt(title.column));
  lxw_chart_font font{};
  font.size = 12;
  chart_title_set_name_font(chart, &font);
  lxw_chart_fill fill{};
  fill.color = kAccent;
  chart_series_set_fill(series, &fill);
  chart_series_set_labels(series);
  chart_set_series_gap(chart, 50);
  chart_legend_set_position(chart, LXW_CHART_LEGEND_NONE);
  // In a bar chart the library's y axis has the names. The labels make the other one needless.
  chart_axis_set_reverse(chart->y_axis);
  chart_axis_set_interval_unit(chart->y_axis, 1);
  chart_axis_set_min(chart->x_axis, 0);
  chart_axis_major_gridlines_set_visible(chart->x_axis, LXW_FALSE);
  chart_axis_off(chart->x_axis);

  constexpr double kRowsOfAChart = 216 / kRowHeight;
  lxw_chart_options options{};
  options.y_scale = static_cast<double>(rows) / kRowsOfAChart;
  options.object_position = LXW_OBJECT_MOVE_DONT_SIZE;
  book_.Check(
      worksheet_insert_chart_opt(sheet_, RowAt(corner.row), ColAt(corner.column), chart, &options));
}

Worksheet::Column& Worksheet::ColumnAt(size_t column) {
  if (column >= columns_.size()) columns_.resize(column + 1);
  return columns_[column];
}

void Worksheet::Finish() {
  // A file counts this much of a cell's padding in its width, and the library adds it.
  constexpr double kPadding = 5.0 / 7;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const Column& column = columns_[index];
    const double fitting = static_cast<double>(std::min(column.widest + 1, kWidestColumn));
    const double width = column.fixed_width > 1 ? column.fixed_width - kPadding
                                                : std::max<double>(fitting, LXW_DEF_COL_WIDTH);
    lxw_row_col_options options{};
    options.hidden = column.hidden ? LXW_TRUE : LXW_FALSE;
    const lxw_col_t at = ColAt(index);
    book_.Check(worksheet_set_column_opt(sheet_, at, at, width, nullptr, &options));
  }
  // Excel would flag each id, and offer to round it to a number.
  book_.Check(worksheet_ignore_errors(sheet_, LXW_IGNORE_NUMBER_STORED_AS_TEXT, "A1:XFD1048576"));
  worksheet_set_landscape(sheet_);
  worksheet_fit_to_pages(sheet_, 1, 0);
}

Workbook::Workbook(fs::path path, Overflow overflow)
    : path_(std::move(path)), overflow_(std::move(overflow)), book_(workbook_new(path_.c_str())) {
  if (book_ == nullptr) throw std::bad_alloc();
}

Workbook::~Workbook() { lxw_workbook_free(book_); }

Worksheet& Workbook::Add(std::string_view name, bool constant_memory) {
  std::string taken = names_.Take(name);
  if (!taken.starts_with(name)) {
    warnings_.push_back(Formatted("Excel allows no sheet named {}, so it is named {}",
                                  rows::Quoted(name), rows::Quoted(taken)));
  }
  const Scratch::InUse in_use(scratch_);
  book_->options.constant_memory = constant_memory ? LXW_TRUE : LXW_FALSE;
  lxw_worksheet* sheet = workbook_add_worksheet(book_, taken.c_str());
  if (sheet == nullptr) throw std::bad_alloc();
  worksheet_set_default_row(sheet, kRowHeight, LXW_FALSE);
  worksheet_gridlines(sheet, LXW_SHOW_ALL_GRIDLINES);
  return sheets_.emplace_back(*this, sheet, std::move(taken));
}

lxw_format* Workbook::FormatOf(const Style& style) {
  lxw_format*& format = formats_[style];
  if (format != nullptr) return format;
  format = workbook_add_format(book_);
  if (format == nullptr) throw std::bad_alloc();
  Apply(style.look, format);
  format_set_align(format, style.clipped ? LXW_ALIGN_VERTICAL_TOP : LXW_ALIGN_VERTICAL_CENTER);
  if (Wraps(style.look) && style.is_text) format_set_text_wrap(format);
  style.format.empty() ? format_set_num_format_index(format, style.built_in_format)
                       : format_set_num_format(format, style.format.c_str());
  return format;
}

std::string Workbook::MoveOverflow(const Worksheet& sheet, Place place, std::string_view text) {
  constexpr size_t kRoomForPointer = 64;
  const std::string_view kept = FittingStart(text, kMaxCellLength - kRoomForPointer);
  std::string pointer;
  for (std::string_view rest = text.substr(kept.size()); !rest.empty();) {
    if (overflow_sheet_ == nullptr || overflow_rows_ == kMaxRows) {
      overflow_sheet_ = &AddSheet(overflow_.sheet);
      for (size_t column = 0; const std::string& name : overflow_.header) {
        overflow_sheet_->Write({0, column++}, name, Look::kAddedHeader);
      }
      overflow_rows_ = 1;
    }
    const size_t row = overflow_rows_++;
    if (pointer.empty())
      pointer = Formatted("…[{}!{}]", overflow_sheet_->name(), CellName({row, 2}));
    const std::string_view piece = FittingStart(rest);
    overflow_sheet_->Write({row, 0}, sheet.name());
    overflow_sheet_->Write({row, 1}, CellName(place));
    overflow_sheet_->Write({row, 2}, piece);
    rest.remove_prefix(piece.size());
  }
  ++overflowing_cells_;
  return std::string(kept) + pointer;
}

void Workbook::Check(int error) const {
  scratch_.Check();
  if (error == LXW_NO_ERROR) return;
  if (error == LXW_ERROR_CREATING_XLSX_FILE || error == LXW_ERROR_ZIP_FILE_OPERATION) {
    FailIo("write", path_, errno);
  }
  Fail(ErrorCode::kIo, "cannot write {}: {}", path_.string(),
       lxw_strerror(static_cast<lxw_error>(error)));
}

void Workbook::SetProperty(const char* name, const std::string& value) {
  constexpr size_t kLongestProperty = 255;
  // The library escapes none of the characters that XML forbids.
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  if (value.empty() || FittingStart(value, kLongestProperty).size() < value.size() ||
      !text::IsValidUtf8(value) || std::ranges::any_of(value, is_control) ||
      value.find("\uFFFE") != std::string::npos || value.find("\uFFFF") != std::string::npos) {
    return;
  }
  Check(workbook_set_custom_property_string(book_, name, value.c_str()));
}

std::vector<std::string> Workbook::Close() {
  // Some programs open no ZIP64, so it is only for what could pass 4 GiB.
  constexpr uint64_t kMostWithoutZip64 = uint64_t{3} << 30;
  for (Worksheet& sheet : sheets_) sheet.Finish();
  const auto shown = std::ranges::find(sheets_, false, &Worksheet::hidden_);
  if (shown != sheets_.end()) worksheet_activate(shown->sheet_);
  book_->options.use_zip64 = scratch_.bytes_written() > kMostWithoutZip64 ? LXW_TRUE : LXW_FALSE;
  const Scratch::InUse in_use(scratch_);
  Check(workbook_close(std::exchange(book_, nullptr)));
  if (overflowing_cells_ > 0) {
    warnings_.push_back(
        Formatted("cells whose text is too long for Excel, and goes on in the sheet {}: {}",
                  rows::Quoted(overflow_sheet_->name()), overflowing_cells_));
  }
  return std::move(warnings_);
}

}  // namespace xiyi::workbook

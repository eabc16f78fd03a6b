#include "apps/cli/row_days.h"

#include <charconv>
#include <chrono>

#include "apps/cli/inputs.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"

namespace xiyi::cli {
namespace {

// A cell that has lost its format holds the days since Excel's epoch. Those from 1954 to 2119 are
// like no other spelling of a date.
std::optional<std::string> DayOfSerial(std::string_view cell) {
  using namespace std::chrono;
  double serial = 0;
  const char* end = std::from_chars(cell.data(), cell.data() + cell.size(), serial).ptr;
  const bool is_day = serial >= 20'000 && serial < 80'000;
  if (end != cell.data() + cell.size() || !is_day) return {};
  return service::IsoDay(sys_days(1899y / December / 30) + days(static_cast<int>(serial)));
}

}  // namespace

void AddTodayColumn(CLI::App& command) {
  GroupOf(command, "Analysis")
      .add_option("--today-column", "The column or field that holds each row's own day")
      ->type_name("TEXT")
      ->needs(command.get_option("--input"))
      ->excludes(command.get_option("--today"));
}

std::string DayOf(const rows::Row& row, const std::string& column) {
  const OrderedJson* cell = FindField(row, column);
  if (cell == nullptr) Invalid("the row has no field {} for --today-column", rows::Quoted(column));
  if (cell->is_null()) return {};
  const std::string written = cell->is_string() ? cell->get<std::string>() : ToJsonLine(*cell);
  const std::string_view day = text::Trim(written);
  if (std::optional<std::string> counted = DayOfSerial(day)) return std::move(*counted);
  try {
    return service::SettledDay(day);
  } catch (const Error&) {
    Invalid("the column {} holds {}, which is no date such as 2025-01-31", rows::Quoted(column),
            rows::Quoted(day));
  }
}

}  // namespace xiyi::cli

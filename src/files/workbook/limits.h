#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

// What Excel allows, and how texts and names are made to fit it.
namespace xiyi::workbook {

inline constexpr size_t kMaxRows = 1 << 20;
inline constexpr size_t kMaxColumns = 1 << 14;
// In UTF-16 code units, as Excel counts.
inline constexpr size_t kMaxCellLength = 32'767;

// Valid UTF-8, with the format's _xHHHH_ for each character that XML would lose or refuse.
std::string Escaped(std::string_view text);

// The most whole characters at the start of `text` that, once escaped, are `length` long at most.
std::string_view FittingStart(std::string_view text, size_t length = kMaxCellLength);

// About how many digits wide its longest line is shown.
size_t DisplayWidth(std::string_view text);

// Equal for names that differ only in letter case or in white space at their ends.
std::string NameKey(std::string_view name);

// Gives out names that Excel takes for sheets, each once.
class SheetNames {
 public:
  // `wanted` with "-" for each forbidden character, shortened and numbered as need be.
  std::string Take(std::string_view wanted);

 private:
  std::set<std::string> taken_ = {"history"};  // Excel keeps that one for itself.
};

}  // namespace xiyi::workbook

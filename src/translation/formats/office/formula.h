#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds the text that a spreadsheet's formula depends on, without evaluating it.
namespace xiyi::formats::office {

inline constexpr int32_t kRows = 1 << 20;
inline constexpr int32_t kColumns = 1 << 14;

// A rectangle of cells. Both ends are included, and count from 0.
struct Area {
  int32_t top = 0;
  int32_t left = 0;
  int32_t bottom = kRows - 1;
  int32_t right = kColumns - 1;

  // The smallest that holds both.
  Area With(const Area& other) const;
};

// From A1, $A$1:B5, A:C or 2:4.
std::optional<Area> ParseArea(std::string_view text);
// From a list with spaces between them.
std::vector<Area> ParseAreas(std::string_view text);
// Such as B3.
std::string CellName(int32_t row, int32_t column);

// How much of the text in a reference's cells can change the result.
struct Use {
  enum class Reach : uint8_t {
    kNothing,  // As in SUM(A1:A9) or A1="".
    kCells,
    kWholeColumns,  // OFFSET reaches other rows,
    kSheet,         // or other columns too.
  };

  Reach reach = Reach::kCells;
  int32_t looked_up = 0;  // If it is not 0, VLOOKUP reads only the first column and this, from 1.

  auto operator<=>(const Use&) const = default;
};

struct Reference {
  Use use{};
  // Empty for the formula's own sheet.
  std::string first_sheet{};
  std::string last_sheet{};

  std::optional<Area> area{};
  // Whether each edge has a $, and so stays when the formula is copied.
  struct {
    bool top = false, left = false, bottom = false, right = false;
  } fixed{};

  // Otherwise a defined name or a table, with the words in its brackets.
  std::string name{};
  std::vector<std::string> columns{};
  bool with_header = false;
};

struct Dependencies {
  std::vector<Reference> references;
  // Texts that cells are tested for. Those cells' other texts do not matter.
  std::vector<std::string> literals;
  std::vector<std::string> shown;  // Texts that it may give as its result.
  bool indirect = false;           // It makes references of text.
};

// `use` is that of a formula that is only a reference, as a defined name's often is.
Dependencies DependenciesOf(std::string_view formula, Use use = {});

// The value of a formula that is only a text in quotes.
std::optional<std::string> AsLiteral(std::string_view formula);

}  // namespace xiyi::formats::office

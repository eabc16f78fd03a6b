#include "translation/formats/office/kept_text.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/format.h"
#include "files/rows/messages.h"
#include "files/rows/xlsx/escapes.h"
#include "files/rows/xlsx/links.h"
#include "translation/formats/office/runs.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

// Past this many in a workbook, a sheet that gets another area is kept whole.
constexpr size_t kMaxAreas = 8'000'000;
// Excel stops at 8,192 characters.
constexpr size_t kMaxFormulaBytes = size_t{256} << 10;

std::string Unescaped(std::string_view stored) {
  std::string plain(stored);
  rows::xlsx::Unescape(plain);
  return plain;
}

// How far a formula is copied from the cell for which it is written, as offsets.
using Spread = Area;
constexpr Spread kNoSpread = {0, 0, 0, 0};
// A defined name's relative references move with the cell that uses it.
constexpr Spread kAnySpread = {-kRows, -kColumns, kRows, kColumns};

Spread SpreadOver(std::span<const Area> areas, int32_t row, int32_t column) {
  Spread spread = kNoSpread;
  for (const Area& area : areas) {
    spread =
        spread.With({area.top - row, area.left - column, area.bottom - row, area.right - column});
  }
  return spread;
}

class KeptTextFinder {
 public:
  KeptTextFinder(Package& package, const rows::xlsx::Workbook& workbook)
      : package_(package), workbook_(workbook), latest_(workbook.sheets.size()) {
    kept_.sheets.resize(workbook.sheets.size());
    for (size_t sheet = 0; sheet < workbook.sheets.size(); ++sheet) {
      sheet_by_name_.emplace(KeyOfText(workbook.sheets[sheet].name), sheet);
      sheet_by_part_.emplace(workbook.sheets[sheet].part, sheet);
    }
  }

  KeptText Find() && {
    ReadNames();
    const auto& related = package_.related();
    // The data model, queries and macros know a table's columns by their names.
    const bool connected = std::ranges::any_of(related, [](const Package::Related& one) {
      return one.type == "connections" || one.type == "vbaProject";
    });
    for (const Package::Related& one : related) {
      if (one.type == "table") ReadTable(one, connected);
    }
    for (size_t sheet = 0; sheet < workbook_.sheets.size(); ++sheet) ReadSheet(sheet);
    for (const Package::Related& one : related) {
      if (markup::IsListed(one.type, " pivotCacheDefinition pivotTable slicerCache "))
        ReadPivot(one);
    }
    // A name's formula may use further names.
    while (!waiting_names_.empty()) {
      const auto [name, use] = waiting_names_.back();
      waiting_names_.pop_back();
      for (const std::string& formula : names_[name])
        AddFormula(formula, kAllSheets, kAnySpread, use);
    }
    return std::move(kept_);
  }

 private:
  static constexpr size_t kAllSheets = SIZE_MAX;

  struct TablePlace {
    size_t sheet = kAllSheets;
    Area area;
    int32_t header_rows = 1;
    std::unordered_map<size_t, int32_t> columns{};  // From 0, by their keys.
  };

  size_t SheetOf(const Package::Related& related) const {
    const auto found = sheet_by_part_.find(related.from);
    return found == sheet_by_part_.end() ? kAllSheets : found->second;
  }

  void AddLiteral(std::string_view text) { kept_.literals.insert(KeyOfText(text)); }

  void AddArea(size_t sheet, Area area) {
    if (sheet == kAllSheets) {
      for (size_t each = 0; each < kept_.sheets.size(); ++each) AddArea(each, area);
      return;
    }
    if (++steps_ % 4096 == 0) package_.segments().Check();
    area = {std::max(area.top, 0), std::max(area.left, 0), std::min(area.bottom, kRows - 1),
            std::min(area.right, kColumns - 1)};
    if (area.left > area.right || area.top > area.bottom) return;
    if (areas_ >= kMaxAreas) area = {};
    // The references of a formula that is filled down make one area.
    std::vector<Area>& areas = kept_.sheets[sheet].areas;
    const auto [latest, first] = latest_[sheet].try_emplace(area.left * kColumns + area.right);
    if (!first && area.top <= areas[latest->second].bottom + 1 &&
        areas[latest->second].top <= area.bottom + 1) {
      areas[latest->second] = areas[latest->second].With(area);
      return;
    }
    latest->second = areas.size();
    areas.push_back(area);
    ++areas_;
  }

  void AddUse(size_t sheet, Area area, Use use) {
    using enum Use::Reach;
    if (use.reach == kNothing) return;
    if (use.reach == kSheet) return AddArea(sheet, {});
    if (use.reach == kWholeColumns) return AddArea(sheet, {.left = area.left, .right = area.right});
    if (use.looked_up <= 0 || use.looked_up > kColumns) return AddArea(sheet, area);
    for (const int32_t column : {area.left, area.left + use.looked_up - 1}) {
      AddArea(sheet, {area.top, column, area.bottom, column});
    }
  }

  void AddCells(const Reference& reference, size_t own_sheet, const Spread& spread) {
    Area area = *reference.area;
    const auto& fixed = reference.fixed;
    Use use = reference.use;
    if (!fixed.left && spread.left != spread.right) use.looked_up = 0;
    area = {area.top + (fixed.top ? 0 : spread.top), area.left + (fixed.left ? 0 : spread.left),
            area.bottom + (fixed.bottom ? 0 : spread.bottom),
            area.right + (fixed.right ? 0 : spread.right)};
    if (reference.first_sheet.empty()) return AddUse(own_sheet, area, use);
    const auto first = sheet_by_name_.find(KeyOfText(reference.first_sheet));
    const auto last = sheet_by_name_.find(KeyOfText(reference.last_sheet));
    if (first == sheet_by_name_.end() || last == sheet_by_name_.end()) return;
    const auto [from, to] = std::minmax(first->second, last->second);
    for (size_t sheet = from; sheet <= to; ++sheet) AddUse(sheet, area, use);
  }

  void AddTableCells(const TablePlace& table, const Reference& reference) {
    std::optional<Area> named;
    for (const std::string& name : reference.columns) {
      const auto found = table.columns.find(KeyOfText(name));
      if (found == table.columns.end()) continue;
      Area column = table.area;
      column.left = column.right = table.area.left + found->second;
      named = named ? named->With(column) : column;
    }
    Area area = named.value_or(table.area);
    if (!reference.with_header) area.top += table.header_rows;
    AddUse(table.sheet, area, reference.use);
  }

  void AddName(size_t name, Use use) {
    if (names_.contains(name) && used_names_.emplace(name, use).second) {
      waiting_names_.emplace_back(name, use);
    }
  }

  void AddReference(const Reference& reference, size_t sheet, const Spread& spread) {
    if (reference.area) return AddCells(reference, sheet, spread);
    const size_t name = KeyOfText(reference.name);
    AddName(name, reference.use);
    for (const std::string& column : reference.columns) AddLiteral(column);
    if (const auto table = tables_.find(name); table != tables_.end()) {
      AddTableCells(table->second, reference);
    } else if (reference.name.empty() && !reference.columns.empty()) {
      // A formula within a table may leave out its name.
      for (const auto& [key, place] : tables_) {
        if (place.sheet == sheet) AddTableCells(place, reference);
      }
    }
  }

  void AddFormula(std::string_view stored, size_t sheet, const Spread& spread, Use use = {}) {
    if (stored.size() > kMaxFormulaBytes) package_.archive().FailDamaged("a formula is too long");
    const Dependencies found = DependenciesOf(Unescaped(stored), use);
    for (const std::string& literal : found.literals) AddLiteral(literal);
    for (const Reference& reference : found.references) AddReference(reference, sheet, spread);
    const auto words = std::ranges::find_if_not(found.shown, IsCode);
    if (words != found.shown.end() && !std::exchange(shows_words_, true)) {
      package_.segments().Warn(
          Formatted("words within formulas, such as {}, are not translated", rows::Quoted(*words)));
    }
    if (!found.indirect || std::exchange(indirect_, true)) return;
    package_.segments().Warn(
        "formulas use INDIRECT, so not all cells that they read can be known; named ranges and "
        "tables are not translated, but check those formulas' results");
    for (const auto& [name, formulas] : names_) AddName(name, {});
    for (const auto& [name, table] : tables_) AddArea(table.sheet, table.area);
  }

  void ReadNames() {
    const auto choose = [](std::string_view name, const Attributes& attributes, Path /*path*/) {
      // Those of Excel itself, such as the print area, read no text.
      return name == "definedName" && !attributes["name"].starts_with("_xlnm.");
    };
    ReadPart(package_, package_.main_part(),
             {choose, [&](Fragment& fragment) {
                names_[KeyOfText(fragment.root()["name"])].push_back(fragment.root().text);
              }});
  }

  void ReadFilter(const Element& filter, size_t sheet) {
    const std::optional<Area> area = ParseArea(filter["ref"]);
    for (const Element& column : filter.children) {
      if (const Element* values = column.Child("filters")) {
        for (const Element& value : values->children) AddLiteral(Unescaped(value["val"]));
      }
      const auto index = rows::xlsx::ParseNumber<uint16_t>(column["colId"]);
      if (column.Child("customFilters") != nullptr && area && index) {
        AddArea(sheet, {area->top + 1, area->left + *index, area->bottom, area->left + *index});
      }
    }
  }

  void ReadTable(const Package::Related& related, bool connected) {
    const auto choose = [](std::string_view name, const Attributes& /*attributes*/, Path /*path*/) {
      return name == "table";
    };
    const auto take = [&](Fragment& fragment) {
      const Element& root = fragment.root();
      const Element* columns = root.Child("tableColumns");
      const std::optional<Area> area = ParseArea(root["ref"]);
      if (columns == nullptr || !area) return;
      TablePlace& place = tables_[KeyOfText(root["displayName"])];
      place = {SheetOf(related), *area, root["headerRowCount"] == "0" ? 0 : 1};
      Table& table = kept_.tables.emplace_back(
          related.part, place.sheet, *area, place.header_rows > 0, root["totalsRowCount"] == "1");
      for (const Element& column : columns->children) {
        const std::string name = Unescaped(column["name"]);
        place.columns.emplace(KeyOfText(name), static_cast<int32_t>(table.columns.size()));
        table.columns.push_back(name);
        if (connected || column.Child("xmlColumnPr") != nullptr) AddLiteral(name);
        for (const Element& formula : column.children) {
          if (!formula.name.ends_with("Formula")) continue;
          // Its cells have it too, but for those of a table that is still empty.
          for (const Reference& reference :
               DependenciesOf(formula.text.substr(0, kMaxFormulaBytes)).references) {
            for (const std::string& used : reference.columns) AddLiteral(used);
          }
        }
      }
      if (const Element* filter = root.Child("autoFilter")) ReadFilter(*filter, place.sheet);
    };
    ReadPart(package_, related.part, {choose, take});
  }

  void ReadPivot(const Package::Related& related) {
    std::optional<Reference> source;
    bool lists_items = false;
    const auto visit = [&](std::string_view name, const Attributes& attributes) {
      if (name == "cacheField") AddLiteral(Unescaped(attributes["name"]));
      if (name == "slicerCacheDefinition") AddLiteral(Unescaped(attributes["sourceName"]));
      if (name == "s") {
        AddLiteral(Unescaped(attributes["v"]));
        lists_items = true;
      }
      if (name == "location") {
        for (const Area& area : ParseAreas(attributes["ref"])) AddArea(SheetOf(related), area);
      }
      if (name == "worksheetSource") {
        const std::string sheet(attributes["sheet"]);
        source = {.first_sheet = sheet,
                  .last_sheet = sheet,
                  .area = ParseArea(attributes["ref"]),
                  .name = std::string(attributes["name"])};
      }
    };
    rows::xlsx::VisitElements(package_.archive(), related.part, visit);
    // A cache that has not been filled does not tell which texts are grouped.
    if (source && !lists_items) AddReference(*source, kAllSheets, kNoSpread);
  }

  // The formulas within a validation or a conditional format's rule.
  static void FindFormulas(const Element& element, std::vector<std::string_view>& formulas) {
    if (element.name == "f" || (element.name.starts_with("formula") && element.children.empty())) {
      formulas.push_back(element.text);
    }
    for (const Element& child : element.children) FindFormulas(child, formulas);
  }

  // Returns whether the rule tests all text of its own cells.
  bool ReadRule(const Element& rule, size_t sheet, const Spread& spread) {
    const std::string_view type = rule["type"];
    if (type.ends_with("Blanks") || type.ends_with("Errors")) return false;
    bool tests_cells = type == "duplicateValues" || type == "uniqueValues";
    std::vector<std::string_view> formulas;
    FindFormulas(rule, formulas);
    for (const std::string_view formula : formulas) {
      AddFormula(formula, sheet, spread);
      const std::optional<std::string> literal = AsLiteral(Unescaped(formula));
      if (type == "list" && literal) {
        for (std::string_view rest = *literal; !rest.empty();) {
          const std::string_view item = rest.substr(0, rest.find(','));
          AddLiteral(item);
          AddLiteral(text::Trim(item));
          rest.remove_prefix(std::min(item.size() + 1, rest.size()));
        }
      } else if (type == "cellIs" && literal &&
                 markup::IsListed(rule["operator"], " equal notEqual ")) {
        AddLiteral(*literal);
      } else if (type == "list" || type == "cellIs") {
        tests_cells |= !rows::xlsx::ParseNumber<double>(formula);
      }
    }
    return tests_cells;
  }

  void ReadRules(const Element& holder, size_t sheet) {
    const Element* own = holder.Child("sqref");
    const std::vector<Area> areas = ParseAreas(own != nullptr ? own->text : holder["sqref"]);
    if (areas.empty()) return;
    // Writers differ in whether a formula is for the first cell or for the corner of all.
    Area all = areas[0];
    for (const Area& area : areas) all = all.With(area);
    const Spread spread =
        SpreadOver(areas, areas[0].top, areas[0].left).With(SpreadOver(areas, all.top, all.left));
    bool tests_cells = holder.name == "dataValidation" && ReadRule(holder, sheet, spread);
    for (const Element& rule : holder.children) {
      if (rule.name == "cfRule") tests_cells |= ReadRule(rule, sheet, spread);
    }
    if (!tests_cells) return;
    for (const Area& area : areas) AddArea(sheet, area);
  }

  void ReadSheet(size_t sheet) {
    CellCursor cell;
    bool& has_own_text = kept_.sheets[sheet].has_own_text;
    const auto choose = [&](std::string_view name, const Attributes& attributes, Path path) {
      cell.Start(name, attributes);
      if (path.empty()) return false;
      if (path.back() == "c") {
        has_own_text |= !cell.has_formula && (name == "is" || cell.type == "str");
        return name == "f";
      }
      if (name == "c" || name == "row") return false;
      has_own_text |= markup::IsListed(name, " headerFooter dataValidation hyperlink ");
      return markup::IsListed(name, " conditionalFormatting dataValidation autoFilter ");
    };
    const auto take = [&](Fragment& fragment) {
      const Element& root = fragment.root();
      if (root.name == "autoFilter") return ReadFilter(root, sheet);
      if (root.name != "f") return ReadRules(root, sheet);
      const std::vector<Area> filled = ParseAreas(root["ref"]);
      if (root["t"] == "shared") {
        return AddFormula(root.text, sheet, SpreadOver(filled, cell.row, cell.column));
      }
      AddFormula(root.text, sheet, kNoSpread);
      // Only the first cell of an array's results has the formula.
      for (const Area& area : filled) AddArea(sheet, area);
    };
    ReadPart(package_, workbook_.sheets[sheet].part, {choose, take});
  }

  Package& package_;
  const rows::xlsx::Workbook& workbook_;
  KeptText kept_;
  std::unordered_map<size_t, size_t> sheet_by_name_;
  std::unordered_map<std::string, size_t> sheet_by_part_;
  std::map<size_t, TablePlace> tables_;
  // Names of several sheets may be spelled alike, and are not told apart.
  std::map<size_t, std::vector<std::string>> names_;
  std::set<std::pair<size_t, Use>> used_names_;
  std::vector<std::pair<size_t, Use>> waiting_names_;
  // For each sheet, the index of the latest area that has those columns.
  std::vector<std::unordered_map<int32_t, size_t>> latest_;
  size_t areas_ = 0;
  size_t steps_ = 0;
  bool indirect_ = false;
  bool shows_words_ = false;
};

}  // namespace

size_t KeyOfText(std::string_view text) {
  std::u32string folded;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    folded += static_cast<char32_t>(
        u_foldCase(static_cast<UChar32>(character.code), U_FOLD_CASE_DEFAULT));
    at += character.size;
  }
  return std::hash<std::u32string>()(folded);
}

KeptText FindKeptText(Package& package, const rows::xlsx::Workbook& workbook) {
  return KeptTextFinder(package, workbook).Find();
}

void CellCursor::Start(std::string_view name, const Attributes& attributes) {
  if (name == "row") {
    const auto number = rows::xlsx::ParseNumber<int32_t>(attributes["r"]);
    row = std::clamp(number.value_or(row + 2), 1, kRows) - 1;
    column = -1;
  } else if (name == "c") {
    const std::optional<Area> named = ParseArea(attributes["r"]);
    row = named ? named->top : std::max(row, 0);
    column = named ? named->left : std::min(column + 1, kColumns - 1);
    type = attributes["t"];
    has_formula = false;
  } else if (name == "f") {
    has_formula = true;
  }
}

AreaSweep::AreaSweep(std::vector<Area>& areas)
    : waiting_(areas), bottoms_(areas.empty() ? 0 : 2 * kColumns, -1) {
  std::ranges::sort(areas, {}, &Area::top);
}

bool AreaSweep::Holds(int32_t row, int32_t column) {
  if (bottoms_.empty() || column < 0) return false;
  for (; !waiting_.empty() && waiting_[0].top <= row; waiting_ = waiting_.subspan(1)) {
    const Area& area = waiting_[0];
    const auto reach = [&](int32_t node) {
      bottoms_[node] = std::max(bottoms_[node], area.bottom);
    };
    for (int32_t begin = area.left + kColumns, end = area.right + kColumns + 1; begin < end;
         begin /= 2, end /= 2) {
      if (begin % 2 == 1) reach(begin++);
      if (end % 2 == 1) reach(--end);
    }
  }
  for (int32_t node = column + kColumns; node > 0; node /= 2) {
    if (bottoms_[node] >= row) return true;
  }
  return false;
}

}  // namespace xiyi::formats::office

#include "files/rows/layout.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <utility>

#include "base/text/unicode.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/exact_json.h"

namespace xiyi::rows {
namespace {

using Names = std::vector<std::string>;

const OrderedJson::object_t& Fields(const OrderedJson& object) {
  return object.get_ref<const OrderedJson::object_t&>();
}

bool Has(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// What an input column is called in the output, where `added` names have the first claim.
template <typename IsInputName>
std::string OutputName(std::string name, const Names& added, const IsInputName& is_input_name) {
  if (!Has(added, name)) return name;
  do {
    name.insert(0, "input_");
  } while (Has(added, name) || is_input_name(name));
  return name;
}

class JsonLinesLayout final : public Layout {
 public:
  JsonLinesLayout(const Names& added, bool adds_text)
      : added_(added.empty() ? Names{"results", "output", "error"} : added),
        adds_text_(adds_text) {}

  std::string Header(const Row* /*first*/) override { return {}; }

  void AppendInputPart(const Row& row, std::string& out) const override {
    const auto is_input_name = [&](const std::string& name) { return row.fields.contains(name); };
    char before = '{';
    for (const auto& [name, value] : Fields(row.fields)) {
      AppendField(std::exchange(before, ','), OutputName(name, added_, is_input_name), value, out);
    }
    if (adds_text_ && !is_input_name("text")) AppendField(before, "text", row.text, out);
  }

  void AppendAddedPart(const Row& /*row*/, const OrderedJson& added,
                       std::string& out) const override {
    for (const auto& [name, value] : Fields(added)) AppendField(',', name, value, out);
    out += "}\n";
  }

  bool IsComplete(std::string_view /*last_line*/, bool /*is_first_line*/) const override {
    return true;
  }

  OrderedJson ParseAddedPart(std::string_view added_part) const override {
    if (added_part == "}\n") return OrderedJson::object();
    if (!added_part.starts_with(',')) return nullptr;
    try {
      OrderedJson added = ParseExactJson(std::string("{").append(added_part.substr(1)), "");
      for (const auto& [name, value] : Fields(added)) {
        if (!Has(added_, name)) return nullptr;
      }
      return added;
    } catch (const Error&) {
      return nullptr;
    }
  }

 private:
  static void AppendField(char before, const std::string& name, const OrderedJson& value,
                          std::string& out) {
    out += before;
    out += ToJsonLine(name);
    out += ':';
    out += ToJsonLine(value);
  }

  Names added_;
  bool adds_text_;
};

bool IsNegativeNumber(std::string_view cell) {
  if (cell.size() < 2 || cell[0] != '-' || cell[1] < '0' || cell[1] > '9') return false;
  double value = 0;
  return std::from_chars(cell.data(), cell.data() + cell.size(), value).ptr ==
         cell.data() + cell.size();
}

void AppendCell(std::string_view cell, std::string& out) {
  if (!text::IsValidUtf8(cell)) return AppendCell(text::ToValidUtf8(cell), out);
  // Semicolons and tabs too: spreadsheets may be set to split at them.
  const bool quoted = cell.find_first_of("\",;\t\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (CouldBeFormula(cell)) out += '\'';
  for (const char byte : cell) {
    if (byte == '"') out += '"';
    out += byte;
  }
  if (quoted) out += '"';
}

void AppendValueCell(const OrderedJson* value, std::string& out) {
  if (value == nullptr || value->is_null()) return;
  if (value->is_string()) return AppendCell(value->get_ref<const std::string&>(), out);
  AppendCell(ToJsonLine(*value), out);
}

class CsvLayout final : public Layout {
 public:
  explicit CsvLayout(const OutputOptions& options)
      : input_(options.input_columns), added_(options.added_columns), from_json_(input_.empty()) {}

  std::string Header(const Row* first) override {
    if (from_json_ && first != nullptr) {
      for (const auto& [name, value] : Fields(first->fields)) input_.push_back(name);
    }
    if (input_.empty()) input_.emplace_back("text");
    for (size_t index = 0; index < input_.size(); ++index) positions_.emplace(input_[index], index);

    const auto is_input_name = [&](const std::string& name) { return positions_.contains(name); };
    Names names;
    for (const std::string& name : input_) names.push_back(OutputName(name, added_, is_input_name));
    if (from_json_) {
      std::string name = "other_fields";
      while (is_input_name(name) || Has(added_, name)) name += '_';
      names.push_back(name);
    }
    names.insert(names.end(), added_.begin(), added_.end());

    std::string header = "\xEF\xBB\xBF";
    for (const std::string& name : names) {
      if (&name != &names.front()) header += ',';
      AppendCell(name, header);
    }
    return header + "\r\n";
  }

  void AppendInputPart(const Row& row, std::string& out) const override {
    std::vector<const OrderedJson*> cells(input_.size());
    OrderedJson others;
    for (const auto& [name, value] : Fields(row.fields)) {
      if (const auto found = positions_.find(name); found != positions_.end()) {
        cells[found->second] = &value;
      } else if (from_json_) {
        if (others.is_null()) others = ObjectWithRoom(row.fields.size());
        AddNewField(others, name, value);
      }
    }
    if (from_json_) cells.push_back(&others);
    for (size_t index = 0; index < cells.size(); ++index) {
      if (index > 0) out += ',';
      AppendValueCell(cells[index], out);
    }
  }

  void AppendAddedPart(const Row& row, const OrderedJson& added, std::string& out) const override {
    for (const std::string& name : added_) {
      out += ',';
      if (const auto found = added.find(name); found != added.end()) AppendValueCell(&*found, out);
    }
    // A table's cells that had no header have none here either.
    for (const auto& [name, value] : Fields(row.fields)) {
      if (from_json_ || positions_.contains(name)) continue;
      out += ',';
      AppendValueCell(&value, out);
    }
    out += "\r\n";
  }

  bool IsComplete(std::string_view last_line, bool is_first_line) const override {
    return (std::ranges::count(last_line, '"') % 2 == 0) == is_first_line;
  }

  OrderedJson ParseAddedPart(std::string_view added_part) const override {
    if (!added_part.ends_with("\r\n")) return nullptr;
    added_part.remove_suffix(2);
    Names cells;  // The first is what precedes the first comma.
    SplitCsvLine(added_part, ',', LineStart::kWholeRecord, cells);
    if (!cells.front().empty() || cells.size() <= added_.size()) return nullptr;
    OrderedJson added = ObjectWithRoom(added_.size());
    for (size_t index = 0; index < added_.size(); ++index) {
      if (!cells[1 + index].empty()) AddNewField(added, added_[index], std::move(cells[1 + index]));
    }
    return added;
  }

 private:
  Names input_;
  Names added_;
  bool from_json_;
  std::unordered_map<std::string, size_t> positions_;  // In `input_`.
};

}  // namespace

bool CouldBeFormula(std::string_view cell) {
  if (cell.starts_with('\t') || cell.starts_with('\r')) return true;
  for (size_t at = 0; at < cell.size();) {
    const text::Character character = text::Decode(cell, at);
    if (character.code != 0 && !text::IsSpace(character.code)) {
      constexpr std::u32string_view kSigns = U"=+-@＝＋－＠";
      return kSigns.find(character.code) != std::u32string_view::npos && !IsNegativeNumber(cell);
    }
    at += character.size;
  }
  return false;
}

std::unique_ptr<Layout> MakeLayout(const OutputOptions& options) {
  if (options.format == OutputFormat::kCsv) return std::make_unique<CsvLayout>(options);
  return std::make_unique<JsonLinesLayout>(options.added_columns, options.adds_text);
}

}  // namespace xiyi::rows

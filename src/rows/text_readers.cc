#include "rows/text_readers.h"

#include <utility>

#include "rows/exact_json.h"
#include "rows/messages.h"
#include "rows/names.h"
#include "text/unicode.h"

namespace xiyi::rows {
namespace {

void SetOnlyField(Row& row, const std::string& name) {
  row.fields = ObjectWithRoom(1);
  AddNewField(row.fields, name, row.text);
}

class WholeReader final : public Reader {
 public:
  explicit WholeReader(const InputOptions& options)
      : text_(options), max_row_bytes_(options.max_row_bytes) {}

  bool Next(Row& row) override {
    if (std::exchange(done_, true)) return false;
    row = {};
    row.line = 1;
    for (std::string_view piece = text_.Read(); !piece.empty(); piece = text_.Read()) {
      if (row.text.size() + piece.size() > max_row_bytes_) {
        CutToExcerpt(row.text, piece);
        row.error = TooLongMessage(max_row_bytes_);
        break;
      }
      row.text += piece;
    }
    text_.Check(row.text, row.error, row.warning);
    SetOnlyField(row, columns_.front());
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return text_.FractionRead(); }

 private:
  TextSource text_;
  size_t max_row_bytes_;
  std::vector<std::string> columns_{"text"};
  bool done_ = false;
};

class LineReader final : public Reader {
 public:
  LineReader(std::unique_ptr<LineSource> lines, const InputOptions& options, bool json)
      : lines_(std::move(lines)),
        max_row_bytes_(options.max_row_bytes),
        text_field_(options.column.empty() ? "text" : options.column),
        json_(json) {
    if (!json) columns_.push_back(text_field_);
  }

  bool Next(Row& row) override {
    Line line;
    if (!lines_->NextNotBlank(line)) return false;
    row = {};
    row.line = line.facts.number;
    row.text = std::move(line.text);
    if (line.facts.too_long) row.error = TooLongMessage(max_row_bytes_);
    lines_->text().Check(row.text, row.error, row.warning);
    if (json_ && !line.facts.too_long) ParseFields(row);
    if (row.fields.is_null()) SetOnlyField(row, text_field_);
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return lines_->FractionRead(); }

 private:
  // Replaces the raw line in `row.text` with the text field, if there is one.
  void ParseFields(Row& row) const {
    const bool damaged = !row.error.empty() || !row.warning.empty();
    OrderedJson value;
    try {
      value = ParseExactJson(damaged ? text::ToValidUtf8(row.text) : row.text, "the row");
    } catch (const Error& error) {
      if (row.error.empty()) row.error = error.what();
      return;
    }
    if (!value.is_object()) {
      AddNote(row.error,
              "the row is not a JSON object, such as {" + Quoted(text_field_) + ":\"…\"}");
      return;
    }
    row.fields = std::move(value);

    std::vector<std::string> names;
    for (const auto& [name, field] : row.fields.get_ref<const OrderedJson::object_t&>()) {
      names.push_back(name);
    }
    const std::optional<size_t> found = FindName(names, text_field_);
    if (!found) {
      AddNote(row.error, "the row has no field " + Quoted(text_field_));
      if (!names.empty()) row.error += "; choose one of " + QuotedList(names) + " with --column";
    } else if (const OrderedJson& field = row.fields[names[*found]]; field.is_string()) {
      row.text = field.get_ref<const std::string&>();
    } else {
      AddNote(row.error, "the field " + Quoted(names[*found]) + " is not a string");
    }
  }

  std::unique_ptr<LineSource> lines_;
  size_t max_row_bytes_;
  std::string text_field_;
  bool json_;
  std::vector<std::string> columns_;
};

// The first characters of `line` but for white space.
std::string Opening(const Line& line) {
  std::string opening(Excerpt(text::Trim(line.text)));
  std::erase_if(opening, [](char byte) { return byte == ' ' || byte == '\t'; });
  return opening;
}

// Whether the input is one array or one indented object, rather than rows of which the first is
// bad.
bool IsOneJsonValue(LineSource& lines) {
  lines.Mark();
  Line line;
  const std::string first = lines.NextNotBlank(line) ? Opening(line) : "";
  bool one_value = first == "[" || first == "{" || first == "[{";
  if (!one_value && (first.starts_with("[{") || first.starts_with("[\""))) {
    one_value = line.text.ends_with(',') || !lines.NextNotBlank(line);
  }
  lines.Rewind();
  return one_value;
}

}  // namespace

std::unique_ptr<Reader> ReadWhole(const InputOptions& options) {
  return std::make_unique<WholeReader>(options);
}

std::unique_ptr<Reader> ReadLines(std::unique_ptr<LineSource> lines, const InputOptions& options) {
  return std::make_unique<LineReader>(std::move(lines), options, /*json=*/false);
}

std::unique_ptr<Reader> ReadJsonLines(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options) {
  if (IsOneJsonValue(*lines)) {
    throw Error(ErrorCode::kInvalidArgument,
                options.Name() +
                    " holds a JSON array or indented JSON, not JSON Lines (one object a line); "
                    "convert an array with `jq -c '.[]'`, indented objects with `jq -c .`");
  }
  return std::make_unique<LineReader>(std::move(lines), options, /*json=*/true);
}

bool StartsWithJson(LineSource& lines) {
  lines.Mark();
  Line line;
  const std::string first = lines.NextNotBlank(line) ? Opening(line) : "";
  lines.Rewind();
  return first.starts_with("{\"") || first.starts_with("[{\"") || first == "{}" || first == "{" ||
         first == "[";
}

}  // namespace xiyi::rows

#include "files/rows/text_readers.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/exact_json.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/turn_list.h"

namespace xiyi::rows {
namespace {

bool IsJsonSpace(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

// Follows JSON a byte at a time. No string holds a line end, so one ends a string left open.
class StringState {
 public:
  // Whether `byte` is part of a string, quotes included.
  bool Pass(char byte) {
    if (byte == '\n' || byte == '\r') return inside_ = escaped_ = false;
    if (std::exchange(escaped_, false)) return true;
    if (byte == '"') inside_ = !inside_;
    escaped_ = inside_ && byte == '\\';
    return inside_ || byte == '"';
  }

 private:
  bool inside_ = false;
  bool escaped_ = false;
};

// Cuts JSON into rows as it arrives: the elements of arrays, and values that stand in none. It does
// not parse them, so a bad row harms no other as long as the start of the next can be told.
class JsonValues {
 public:
  JsonValues(LineSource& source, size_t max_bytes) : source_(source), max_bytes_(max_bytes) {}

  // Gives a value as if it were a line, with the number of the line that it starts on.
  bool Next(Line& value) {
    if (!FindStart()) return false;
    value = {};
    value.facts.number = line_;
    const bool object = unused_.front() == '{';
    StringState strings;
    size_t depth = 0;
    char previous = 0;  // White space aside.
    while (Fill()) {
      const char byte = unused_.front();
      const bool quoted = strings.Pass(byte);
      if (!quoted && previous != 0) {
        if (depth == 0 && std::string_view(",]{\r\n").find(byte) != std::string_view::npos) break;
        // Where no value may stand, this is the next row, and the brace before it is missing.
        if (object && depth == 1 && byte == '{' && previous != ':') break;
      }
      Take();
      if (++value.facts.size <= max_bytes_) {
        value.text += byte;
      } else if (!std::exchange(value.facts.too_long, true)) {
        CutToExcerpt(value.text);
      }
      if (!IsJsonSpace(byte)) previous = byte;
      if (quoted) continue;
      if (byte == '{' || byte == '[') ++depth;
      if ((byte != '}' && byte != ']') || depth == 0) continue;
      if (--depth == 0) return true;
    }
    // A value that is itself cut short will say so.
    if (depth > 0 && unused_.empty()) in_array_ = false;
    return true;
  }

  // Whether Next() met the end of the input between the elements of an array. True only once.
  bool TakeCutShort() { return std::exchange(in_array_, false); }

  size_t line() const { return line_; }

  std::optional<double> FractionRead() const { return source_.text().FractionRead(unused_.size()); }

 private:
  bool Fill() {
    if (unused_.empty()) unused_ = source_.TakeBytes();
    return !unused_.empty();
  }

  char Take() {
    const char byte = unused_.front();
    unused_.remove_prefix(1);
    if (byte == '\r' || (byte == '\n' && !after_return_)) ++line_;
    after_return_ = byte == '\r';
    return byte;
  }

  bool FindStart() {
    for (; Fill(); Take()) {
      const char byte = unused_.front();
      if (byte == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (byte != ',' && !IsJsonSpace(byte)) {
        return true;
      }
    }
    return false;
  }

  LineSource& source_;
  size_t max_bytes_;
  std::string_view unused_;
  size_t line_ = 1;
  bool after_return_ = false;
  bool in_array_ = false;
};

// `json` with `nan` for each of Python's NaN, and null for its Infinity and -Infinity.
std::string WithoutNonFinite(std::string_view json, std::string_view nan) {
  std::string plain;
  StringState strings;
  while (!json.empty()) {
    const bool quoted = strings.Pass(json.front());
    size_t size = 0;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (quoted || !json.starts_with(word)) continue;
      plain += word == "NaN" ? nan : "null";
      size = word.size();
    }
    if (size == 0) plain += json[size++];
    json.remove_prefix(size);
  }
  return plain;
}

void SetOnlyField(Row& row, const std::string& name) {
  row.fields = ObjectWithRoom(1);
  AddNewField(row.fields, name, row.text);
}

class WholeReader final : public Reader {
 public:
  WholeReader(std::unique_ptr<LineSource> lines, const InputOptions& options)
      : lines_(std::move(lines)), max_row_bytes_(options.max_row_bytes) {}

  bool Next(Row& row) override {
    if (std::exchange(done_, true)) return false;
    row = {};
    row.line = 1;
    for (std::string_view piece; !(piece = lines_->TakeBytes()).empty();) {
      if (row.text.size() + piece.size() > max_row_bytes_) {
        CutToExcerpt(row.text, piece);
        row.error = TooLongMessage(max_row_bytes_);
        break;
      }
      row.text += piece;
    }
    lines_->text().Check(row.text, row.error, row.warning);
    SetOnlyField(row, columns_.front());
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return lines_->FractionRead(); }

 private:
  std::unique_ptr<LineSource> lines_;
  size_t max_row_bytes_;
  std::vector<std::string> columns_{"text"};
  bool done_ = false;
};

enum class RowSyntax { kEveryLine, kTextLine, kJsonLine, kJsonValue };

class LineReader final : public Reader {
 public:
  LineReader(std::unique_ptr<LineSource> lines, const InputOptions& options, RowSyntax syntax)
      : lines_(std::move(lines)),
        max_row_bytes_(options.max_row_bytes),
        text_field_(options.column.empty() ? "text" : options.column),
        json_(syntax == RowSyntax::kJsonLine || syntax == RowSyntax::kJsonValue),
        bare_(syntax == RowSyntax::kEveryLine),
        takes_turns_(options.transcripts),
        adds_transcript_(options.adds_transcript),
        needs_text_(options.needs_text) {
    if (!json_) columns_.push_back(text_field_);
    if (syntax == RowSyntax::kJsonValue) values_.emplace(*lines_, max_row_bytes_);
  }

  bool Next(Row& row) override {
    Line line;
    if (!(values_ ? values_->Next(line)
          : bare_ ? lines_->Next(line)
                  : lines_->NextNotBlank(line))) {
      if (!values_ || !values_->TakeCutShort()) return false;
      row = {};
      row.line = values_->line();
      row.error = "the input ends before its array does, so rows may be missing";
      SetOnlyField(row, text_field_);
      return true;
    }
    row = {};
    row.line = line.facts.number;
    row.text = std::move(line.text);
    if (line.facts.too_long) row.error = TooLongMessage(max_row_bytes_);
    lines_->text().Check(row.text, row.error, row.warning);
    if (json_ && !line.facts.too_long) ParseFields(row);
    if (!bare_ && row.fields.is_null()) SetOnlyField(row, text_field_);
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override {
    return values_ ? values_->FractionRead() : lines_->FractionRead();
  }

 private:
  // The text's own field if it is a list, or else "turns" if there is no text.
  const OrderedJson* FindTurns(const Row& row, const std::vector<std::string>& names,
                               std::optional<size_t> text) const {
    if (!takes_turns_) return nullptr;
    const OrderedJson* own = text ? &row.fields[names[*text]] : nullptr;
    if (own != nullptr && own->is_array() && text_field_ != "text") return own;
    if (text_field_ != "text" || (own != nullptr && !own->is_null())) return nullptr;
    const std::optional<size_t> turns = FindName(names, "turns");
    return turns ? &row.fields[names[*turns]] : nullptr;
  }

  void ReadTurnList(const OrderedJson& turns, Row& row) const {
    try {
      row.text = TranscriptOfTurns(turns);
    } catch (const Error& error) {
      return AddNote(row.error, error.what());
    }
    if (!adds_transcript_) return;
    OrderedJson former = std::exchange(row.fields["text"], row.text);
    if (former.is_null() || former == row.text) return;
    std::string name = "input_text";
    while (row.fields.contains(name)) name.insert(0, "input_");
    AddNewField(row.fields, name, std::move(former));
  }

  // A row of JSON may leave out a field that is empty. Returns false if it has none of them.
  bool JoinFields(const std::vector<std::string>& names, Row& row) const {
    std::vector<size_t> indexes = FindTextColumns(names, text_field_);
    std::string warning;
    if (indexes.empty()) {
      for (const std::string_view part : SplitColumnList(text_field_)) {
        const std::optional<size_t> found = FindName(names, part);
        if (found) indexes.push_back(*found);
        if (!found) AddNote(warning, "the row has no field " + Quoted(part));
      }
    }
    if (indexes.empty()) return false;
    AddNote(row.warning, warning);
    row.text.clear();
    for (const size_t index : indexes) {
      const OrderedJson& field = row.fields[names[index]];
      if (field.is_string()) {
        JoinCell(row.text, field.get_ref<const std::string&>());
      } else if (!field.is_null()) {
        AddNote(row.error, Formatted("the field {} is not a string", Quoted(names[index])));
      }
    }
    return true;
  }

  // Replaces the raw line in `row.text` with the text field, if there is one.
  void ParseFields(Row& row) const {
    const bool damaged = !row.error.empty() || !row.warning.empty();
    const std::string json = damaged ? text::ToValidUtf8(row.text) : row.text;
    OrderedJson value;
    try {
      value = ParseExactJson(WithoutNonFinite(json, "null"), "the row");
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
    if (const OrderedJson* turns = FindTurns(row, names, found)) {
      ReadTurnList(*turns, row);
    } else if (!found) {
      if (JoinFields(names, row)) return;
      if (!needs_text_) return row.text.clear();
      AddNote(row.error, "the row has no field " + Quoted(text_field_));
      if (!names.empty()) row.error += "; choose one of " + QuotedList(names) + " with --column";
    } else if (const OrderedJson& field = row.fields[names[*found]]; field.is_string()) {
      row.text = field.get_ref<const std::string&>();
    } else if (field.is_null() &&
               ParseExactJson(WithoutNonFinite(json, "0"), "the row")[names[*found]] == 0) {
      row.text.clear();  // NaN, which is how pandas holds an empty cell.
    } else {
      AddNote(row.error, "the field " + Quoted(names[*found]) + " is not a string");
    }
  }

  std::unique_ptr<LineSource> lines_;
  std::optional<JsonValues> values_;
  size_t max_row_bytes_;
  std::string text_field_;
  bool json_;
  bool bare_;
  bool takes_turns_;
  bool adds_transcript_;
  bool needs_text_;
  std::vector<std::string> columns_;
};

// The first three bytes of the first line that is not blank, but for white space. A line end, which
// the end of the input counts as, is \n and the last of them. Consumes nothing.
std::string Opening(LineSource& lines) {
  constexpr size_t kMostBytes = 1 << 20;
  std::string opening;
  for (size_t at = 0; at < kMostBytes && opening.size() < 3; ++at) {
    const std::optional<char> byte = lines.PeekByte(at);
    if (!byte || (!opening.empty() && (byte == '\r' || byte == '\n'))) return opening + '\n';
    if (std::string_view(" \t\r\n").find(*byte) == std::string_view::npos) opening += *byte;
  }
  return opening;
}

bool StartsWithAny(std::string_view opening, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return opening.starts_with(start); });
}

}  // namespace

std::unique_ptr<Reader> ReadWhole(std::unique_ptr<LineSource> lines, const InputOptions& options) {
  return std::make_unique<WholeReader>(std::move(lines), options);
}

std::unique_ptr<Reader> ReadLines(std::unique_ptr<LineSource> lines, const InputOptions& options) {
  return std::make_unique<LineReader>(std::move(lines), options, RowSyntax::kTextLine);
}

std::unique_ptr<Reader> ReadEveryLine(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options) {
  return std::make_unique<LineReader>(std::move(lines), options, RowSyntax::kEveryLine);
}

std::unique_ptr<Reader> ReadJsonLines(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options) {
  // Anything else is a line, if a bad one.
  const bool values =
      StartsWithAny(Opening(*lines), {"[{", "[\n", "[]", "[\"", "[nu", "[Na", "{\n"});
  return std::make_unique<LineReader>(std::move(lines), options,
                                      values ? RowSyntax::kJsonValue : RowSyntax::kJsonLine);
}

bool StartsWithJson(LineSource& lines) {
  return StartsWithAny(Opening(lines), {"{\"", "{}\n", "{\n", "[{\"", "[{\n", "[]\n", "[\n"});
}

Document::Document(LineSource& source, const InputOptions& input, size_t max_bytes)
    : marked(source.text().marked()) {
  for (std::string_view piece; !(piece = source.TakeBytes()).empty(); text += piece) {
    if (text.size() + piece.size() <= max_bytes) continue;
    Fail(ErrorCode::kLimitExceeded,
         "{} has more than the {} bytes that a document may have; plain text of any length can be "
         "piped to --input - --format text",
         input.Name(), max_bytes);
  }
  // A page in another encoding is still mostly ASCII, so only its other characters tell.
  size_t valid = 0;
  size_t invalid = 0;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    at += character.size;
    if (!character.valid) ++invalid;
    if (character.valid && character.size > 1) ++valid;
  }
  if (invalid > std::max<size_t>(valid, 1)) {
    Invalid("{} {}", input.Name(), source.text().Describe(Damage::kMostly));
  }
  if (invalid > 0) warning = input.Name() + " " + source.text().Describe(Damage::kStray);

  // Not the source's for an unmarked file, since it reads GBK as GB18030.
  encoding = marked ? source.text().encoding() : input.encoding;
  for (const char* utf8 : {"UTF-8", "UTF-8-sig"}) {
    if (ucnv_compareNames(encoding.c_str(), utf8) == 0) encoding.clear();
  }
}

std::string Document::Encode(const std::string& utf8) const {
  std::string whole = marked ? "\uFEFF" + utf8 : utf8;
  if (encoding.empty()) return whole;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_ESCAPE, UCNV_ESCAPE_XML_DEC,
                        nullptr, nullptr, &status);
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(whole);
  UErrorCode measuring = status;
  std::string bytes(units.extract(nullptr, 0, converter.getAlias(), measuring), '\0');
  units.extract(bytes.data(), static_cast<int32_t>(bytes.size()), converter.getAlias(), status);
  if (U_FAILURE(status)) Fail(ErrorCode::kIo, "cannot write {}: {}", encoding, u_errorName(status));
  return bytes;
}

}  // namespace xiyi::rows

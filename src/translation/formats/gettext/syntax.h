#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

// Reads and writes the entries of gettext's catalogues.
namespace xiyi::formats::po {

struct Field {
  text::Span span;  // From its keyword to its last quote.
  std::string text;
};

struct Entry {
  // Where a translator's comment and a line of flags would go.
  size_t comment_at = 0;
  size_t flags_at = 0;
  // With their line ends: the lines of flags, and those of an earlier msgid.
  std::vector<text::Span> flag_lines;
  std::vector<text::Span> previous_lines;
  std::vector<std::string_view> flags;

  std::optional<Field> context;
  Field id;
  std::optional<Field> plural;
  std::vector<Field> targets;  // At least one.

  bool Has(std::string_view flag) const;
  bool IsHeader() const { return !context && id.text.empty(); }
};

// Passes over obsolete entries.
class Parser {
 public:
  // Borrows `source`.
  explicit Parser(std::string_view source) : source_(source) {}

  // Throws Error(kInvalidArgument), with the line.
  std::optional<Entry> Next();

 private:
  [[noreturn]] void Refuse(std::string_view cause) const;
  void SkipSpace();
  void ReadComments(Entry& entry);
  std::optional<Field> ReadField(std::string_view keyword);
  bool ReadIndex(size_t index);
  void ReadStrings(Field& field);
  char ReadEscape();

  std::string_view source_;
  size_t at_ = 0;
};

// The flags of a line that begins with "#,".
std::vector<std::string_view> FlagsOf(std::string_view line);

// `text` with C's escapes, and without quotes around it.
std::string Escaped(std::string_view text);

// A keyword and its strings, laid out much as gettext does it, without the last line end.
std::string WriteField(std::string_view keyword, std::string_view text, std::string_view line_end,
                       bool wrap);

}  // namespace xiyi::formats::po

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "files/rows/cells.h"

// Users' files of texts, read a row at a time. docs/files.md gives the rules.
namespace xiyi::rows {

enum class InputFormat { kAuto, kText, kJsonLines, kCsv, kTsv, kXlsx, kDocx };

struct InputOptions {
  std::string path{};  // "-" is standard input. A folder's documents are a row each.
  InputFormat format = InputFormat::kAuto;
  // A name, or several with commas between them, whose cells are joined by line breaks. A name may
  // itself hold commas, so joining any names with commas selects those columns.
  std::string column{};
  std::string sheet{};     // A name, or a position from 1.
  std::string encoding{};  // Any name that ICU knows. A byte-order mark overrules it.
  bool whole = false;      // The file is one row.
  size_t max_row_bytes = size_t{64} << 20;
  // A row of JSON may have a list of turns for its text, and a file of a transcript is one row.
  bool transcripts = false;
  bool conversation = false;  // So is plain text.
  // Offsets select from the transcript of a list of turns, so it becomes the field "text".
  bool adds_transcript = true;

  // Further documents, or folders of them. Their rows have the fields "file" and "text".
  std::vector<std::string> more_paths{};
  // Reads each visible sheet that has the text's column, and names the others in a warning. A row's
  // first field is then its sheet's name. Any input other than a workbook is its own only sheet.
  bool all_sheets = false;
  // Gives all that a copy of the input needs: Row::cells, and rows of every Row::Role. The rows of
  // data are the same as without it. JSON must then be in a file, since it is read twice.
  bool as_stored = false;
  // If false, a table without the text's column is read under its likeliest header, with empty
  // texts. That shows a user the columns to choose from.
  bool needs_text = true;
  // Stands for `path` in messages, and gives the extension.
  std::string name{};
  // Read in place of `path`. They must outlive the reader.
  std::optional<std::string_view> bytes{};

  // What messages call the input.
  std::string Name() const { return !name.empty() ? name : path == "-" ? "standard input" : path; }
};

struct Row {
  // All but kData need InputOptions::as_stored. A sheet begins with kSheet, which has no cells,
  // even if it is empty or hidden. Unless it is left out, it has one kHeader before its data.
  // kOther is a title, a footer, or any row of a sheet that is left out. Empty rows never come.
  enum class Role { kData, kSheet, kHeader, kOther };

  size_t line = 0;  // Where the row starts in the file or sheet, from 1.
  std::string text;
  // An object of the input's columns in order, the text's own included. A JSON number that no C++
  // type holds as written is a binary value of its characters; the writers print it back.
  OrderedJson fields;
  std::string error;    // Why the row cannot be analysed. Neither message repeats `line`.
  std::string warning;  // The first row's may be about the whole file.

  // For messages: the row's sheet among all sheets, or its file among documents. Otherwise empty.
  std::string source{};
  // It is subtitles or a Word document among other documents, and so to be read as a conversation.
  bool transcript = false;

  // These are set with InputOptions::as_stored. `line` is a row's number only in a workbook: in
  // text, a row may take several lines or share one, and a header that is made up has 0.
  Role role = Role::kData;
  std::shared_ptr<const Sheet> sheet{};
  std::vector<Cell> cells{};  // By position. Empty ones at the end may be missing.
};

class Reader {
 public:
  virtual ~Reader() = default;

  // Overwrites `row`, or returns false at the end. A bad row comes back with `error` set; Error is
  // thrown only when the rest of the file cannot be read.
  virtual bool Next(Row& row) = 0;

  // Empty for JSON Lines, whose rows each have their own.
  virtual const std::vector<std::string>& columns() const = 0;

  // Of a table, or of any input that is read as stored. With all sheets, also those left out.
  virtual std::vector<std::shared_ptr<const Sheet>> sheets() const { return {}; }

  // Unknown for a pipe.
  virtual std::optional<double> FractionRead() const = 0;
};

// As the options and the file's name tell it, or kAuto if only its content can. Throws for a file
// or options that cannot be used.
InputFormat FormatOf(const InputOptions& options);

// Whether its name or format is that of subtitles or of a Word document, read as a transcript.
bool IsTranscriptFile(const InputOptions& options);

// Whether it is a folder or several files.
bool IsDocuments(const InputOptions& options);

// Their column is "text".
std::unique_ptr<Reader> ReadGivenRows(std::vector<Row> rows);

// Reads as far as the header or first line, so it may wait on a pipe.
std::unique_ptr<Reader> OpenReader(const InputOptions& options);

}  // namespace xiyi::rows

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// Users' files of texts, read a row at a time. docs/files.md gives the rules.
namespace xiyi::rows {

enum class InputFormat { kAuto, kText, kJsonLines, kCsv, kTsv, kXlsx, kDocx };

struct InputOptions {
  std::string path{};  // "-" is standard input.
  InputFormat format = InputFormat::kAuto;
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

  // What messages call the input.
  std::string Name() const { return path == "-" ? "standard input" : path; }
};

struct Row {
  size_t line = 0;  // Where the row starts in the file or sheet, from 1.
  std::string text;
  // An object of the input's columns in order, the text's own included. A JSON number that no C++
  // type holds as written is a binary value of its characters; the writers print it back.
  OrderedJson fields;
  std::string error;    // Why the row cannot be analysed. Neither message repeats `line`.
  std::string warning;  // The first row's may be about the whole file.
};

class Reader {
 public:
  virtual ~Reader() = default;

  // Overwrites `row`, or returns false at the end. A bad row comes back with `error` set; Error is
  // thrown only when the rest of the file cannot be read.
  virtual bool Next(Row& row) = 0;

  // Empty for JSON Lines, whose rows each have their own.
  virtual const std::vector<std::string>& columns() const = 0;

  // Unknown for a pipe.
  virtual std::optional<double> FractionRead() const = 0;
};

// As the options and the file's name tell it, or kAuto if only its content can. Throws for a file
// or options that cannot be used.
InputFormat FormatOf(const InputOptions& options);

// Whether its name or format is that of subtitles or of a Word document, read as a transcript.
bool IsTranscriptFile(const InputOptions& options);

// Its column is "text".
std::unique_ptr<Reader> ReadOneRow(Row row);

// Reads as far as the header or first line, so it may wait on a pipe.
std::unique_ptr<Reader> OpenReader(const InputOptions& options);

}  // namespace xiyi::rows

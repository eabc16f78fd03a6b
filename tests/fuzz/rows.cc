// A byte that picks the format and encoding, then a user's file.
#include <array>

#include "files/rows/reader.h"
#include "files/rows/writer.h"
#include "fuzz/fuzz.h"
#include "support/temporary_folder.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  if (bytes.empty()) return;
  constexpr std::array kNames = {"in.csv", "in.tsv", "in.jsonl", "in.txt", "in.xlsx"};
  const auto choice = static_cast<unsigned char>(bytes[0]);
  static const testing::TemporaryFolder folder;
  const std::string path = folder / kNames[choice % kNames.size()];
  testing::WriteBytes(path, bytes.substr(1));
  const rows::InputOptions input{.path = path,
                                 .column = (choice & 64) != 0 ? "id,text" : "",
                                 .encoding = choice >= 128 ? "gb18030" : "",
                                 .max_row_bytes = 500,
                                 .all_sheets = (choice & 32) != 0};

  const auto reader = rows::OpenReader(input);
  rows::OutputOptions output{
      .path = folder / "out",
      .format = choice % 2 == 0 ? rows::OutputFormat::kCsv : rows::OutputFormat::kJsonLines,
      .input_columns = reader->columns(),
      .added_columns = {"results", "error"}};
  auto writer = rows::OpenWriter(output);
  for (rows::Row row; reader->Next(row);)
    writer->Write(row, {{"results", "x"}}, rows::Outcome::kAnswered);
  writer->Finish();
  writer.reset();

  // What was written must be recognised as finished.
  output.resume = true;
  try {
    writer = rows::OpenWriter(output);
    const auto again = rows::OpenReader(input);
    for (rows::Row row; again->Next(row);) Require(writer->AlreadyWritten(row));
    writer->Finish();
  } catch (const Error&) {
    Require(false);
  }

  // A workbook's writer pairs these rows of data with the answers to those above.
  rows::InputOptions as_stored = input;
  as_stored.as_stored = true;
  const auto plain = rows::OpenReader(input);
  const auto stored = rows::OpenReader(as_stored);
  rows::Row expected;
  for (rows::Row row; stored->Next(row);) {
    Require(row.sheet != nullptr);
    if (row.role != rows::Row::Role::kData) continue;
    Require(plain->Next(expected) && row.text == expected.text && row.fields == expected.fields);
  }
  Require(!plain->Next(expected));
}

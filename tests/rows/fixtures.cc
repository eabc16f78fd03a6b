#include "rows/fixtures.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/file.h"
#include "base/format.h"

namespace xiyi::rows {

FilesTest::FilesTest() {
  std::string folder = fs::temp_directory_path() / "xiyi-rows-XXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  folder_ = folder;
}

FilesTest::~FilesTest() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string FilesTest::Save(std::string_view name, std::string_view bytes) const {
  fs::remove(Path(name));  // Some file systems sync a file that is emptied and written again.
  File(Path(name), O_WRONLY | O_CREAT).Write(bytes);
  return Path(name);
}

std::vector<Row> FilesTest::Read(std::string_view name, std::string_view bytes,
                                 InputOptions options) const {
  options.path = Save(name, bytes);
  return ReadAll(options);
}

Pipe::Pipe() { EXPECT_EQ(pipe(ends_), 0); }

Pipe::~Pipe() {
  Close();
  close(ends_[0]);
}

void Pipe::Send(std::string_view bytes) const {
  EXPECT_EQ(write(ends_[1], bytes.data(), bytes.size()), std::ssize(bytes));
}

void Pipe::Close() {
  if (ends_[1] >= 0) close(ends_[1]);
  ends_[1] = -1;
}

std::vector<Row> ReadAll(const InputOptions& options) {
  const auto reader = OpenReader(options);
  std::vector<Row> rows;
  for (Row row; reader->Next(row);) rows.push_back(row);
  return rows;
}

Strings Texts(const std::vector<Row>& rows) {
  Strings texts;
  for (const Row& row : rows) texts.push_back(row.text);
  return texts;
}

Strings FieldsAsJson(const std::vector<Row>& rows) {
  Strings lines;
  lines.reserve(rows.size());
  for (const Row& row : rows) lines.push_back(ToJsonLine(row.fields));
  return lines;
}

std::string Spelt(const Cell& cell) {
  constexpr std::array kKinds = {"", "", "number", "date", "boolean"};
  if (cell.kind <= Cell::Kind::kText) return cell.text;
  return Formatted("{} {} {}", kKinds[static_cast<size_t>(cell.kind)], cell.number,
                   cell.format.empty() ? std::to_string(cell.built_in_format) : cell.format);
}

Strings Outline(const std::vector<Row>& rows) {
  constexpr std::array kRoles = {"data", "sheet", "header", "other"};
  Strings lines;
  lines.reserve(rows.size());
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back(kRoles[static_cast<size_t>(row.role)]);
    for (const Cell& cell : row.cells) line.append("|").append(Spelt(cell));
  }
  return lines;
}

}  // namespace xiyi::rows

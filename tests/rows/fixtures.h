#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/reader.h"

namespace xiyi::rows {

using Strings = std::vector<std::string>;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

// Gives each test a folder of its own.
class FilesTest : public ::testing::Test {
 protected:
  FilesTest();
  ~FilesTest() override;

  std::string Path(std::string_view name) const { return folder_ / name; }
  std::string Save(std::string_view name, std::string_view bytes) const;
  std::vector<Row> Read(std::string_view name, std::string_view bytes,
                        InputOptions options = {}) const;

 private:
  std::filesystem::path folder_;
};

// A pipe that stays open, so that a reader which waits for more than it needs hangs.
class Pipe {
 public:
  Pipe();
  ~Pipe();

  std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }
  void Send(std::string_view bytes) const;
  void Close();

 private:
  int ends_[2] = {-1, -1};
};

std::vector<Row> ReadAll(const InputOptions& options);

Strings Texts(const std::vector<Row>& rows);
Strings FieldsAsJson(const std::vector<Row>& rows);

// A text as it is, and any other cell as "KIND NUMBER FORMAT".
std::string Spelt(const Cell& cell);
// Each row as "ROLE|CELL|CELL".
Strings Outline(const std::vector<Row>& rows);

}  // namespace xiyi::rows

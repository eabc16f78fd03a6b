#include "files/workbook/limits.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <random>

#include "base/text/unicode.h"
#include "files/rows/reader.h"
#include "files/workbook/workbook.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace xiyi::workbook {
namespace {

using namespace std::string_view_literals;

std::string RandomText(std::mt19937& random, size_t pieces) {
  constexpr std::array kPieces = {"_x"sv, "0041"sv, "005F"sv,   "_"sv,  "\0"sv, "\r"sv,
                                  "\n"sv, "\1"sv,   "\uFFFF"sv, "😀"sv, "中"sv, "<&"sv,
                                  "="sv,  " "sv,    "'"sv,      "/"sv,  "A"sv,  "a"sv};
  std::string text;
  while (pieces-- > 0) text += kPieces[random() % kPieces.size()];
  return text;
}

TEST(Workbook, AnyTextIsReadBackAsItWasAndALongOneInPieces) {
  const testing::TemporaryFolder folder;
  const fs::path path = folder.path() / "a.xlsx";
  std::mt19937 random(1);
  std::vector<std::string> texts(500);
  for (std::string& text : texts) text = "a" + RandomText(random, random() % 12);
  const std::string longest = RandomText(random, 40'000);
  {
    Workbook book(path, {"more", {"sheet", "cell", "rest"}});
    Worksheet& sheet = book.AddSheet("rows");
    sheet.Write({0, 0}, "text");
    for (size_t row = 0; row < texts.size(); ++row) sheet.Write({row + 1, 0}, texts[row]);
    sheet.Write({texts.size() + 1, 0}, longest);
    EXPECT_THAT(book.Close(), ::testing::ElementsAre(::testing::HasSubstr("\"more\": 1")));
  }
  const auto reader = rows::OpenReader({.path = path});
  rows::Row row;
  for (const std::string& text : texts) {
    ASSERT_TRUE(reader->Next(row));
    EXPECT_EQ(row.text, text);
  }
  ASSERT_TRUE(reader->Next(row));
  ASSERT_TRUE(row.text.ends_with("…[more!C2]"));
  std::string joined = row.text.substr(0, row.text.rfind("…["));
  const auto rest = rows::OpenReader({.path = path, .column = "rest", .sheet = "more"});
  while (rest->Next(row)) {
    EXPECT_EQ(row.fields["cell"], "A502");
    joined += row.text;
  }
  EXPECT_TRUE(joined == longest);
}

TEST(Workbook, ACellCountsAsExcelDoes) {
  EXPECT_EQ(FittingStart("😀中😀", 4), "😀中");
  EXPECT_EQ(FittingStart(std::string(kMaxCellLength + 1, 'a')).size(), kMaxCellLength);
}

TEST(Workbook, SheetsGetNamesThatExcelTakes) {
  SheetNames names;
  EXPECT_EQ(names.Take("a/b"), "a-b");
  EXPECT_EQ(names.Take("A:B"), "A-B (2)");
  EXPECT_EQ(names.Take("History"), "History (2)");
  EXPECT_EQ(names.Take("Ärger"), "Ärger");
  EXPECT_EQ(names.Take("ärger"), "ärger (2)");

  const testing::TemporaryFolder folder;
  Workbook book(folder.path() / "a.xlsx", {});
  std::mt19937 random(2);
  for (int sheets = 0; sheets < 200; ++sheets) {
    const std::string& name = book.AddSheet(RandomText(random, random() % 30)).name();
    EXPECT_EQ(FittingStart(name, 31), name);
    EXPECT_EQ(Escaped(name), name);
  }
  EXPECT_FALSE(book.Close().empty());
}

TEST(Workbook, AFullTemporaryFolderIsAnErrorAndNoShortSheet) {
  const testing::TemporaryFolder folder;
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 19, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  // Packed, it would be far under the limit.
  const auto write = [&] {
    Workbook book(folder.path() / "a.xlsx", {});
    Worksheet& sheet = book.AddSheet("rows");
    for (size_t row = 0; row < 2000; ++row) sheet.Write({row, 0}, std::string(1000, 'a'));
    book.Close();
  };
  EXPECT_THAT(write, testing::FailsWith(ErrorCode::kIo, "too large"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace xiyi::workbook

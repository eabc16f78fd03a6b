#include "files/rows/cells.h"

#include <algorithm>

#include "base/format.h"
#include "files/rows/names.h"
#include "files/rows/temporary_input.h"
#include "files/rows/xlsx/workbook.h"
#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using ::testing::HasSubstr;
using xiyi::testing::FailsWith;

TEST(CellOfText, IsTextUnlessItSurvivesASpreadsheet) {
  for (const char* text : {"007",
                           "110101199003077777",
                           "1234567890123456",
                           "+1",
                           "-0",
                           "1.",
                           ".5",
                           "1e5",
                           "1,000",
                           " 1",
                           "１",
                           "7%",
                           "TRUE",
                           "=1+1",
                           "01/02/2024",
                           "3-8",
                           "2023-02-29",
                           "1900-02-28",
                           "2024-03/08",
                           "2024-03-08 24:00",
                           "2024--1"}) {
    EXPECT_EQ(Spelt(CellOfText(text)), text);
  }
  EXPECT_EQ(CellOfText("").kind, Cell::Kind::kEmpty);
  EXPECT_EQ(Spelt(CellOfText("0")), "number 0 0");
  EXPECT_EQ(Spelt(CellOfText("-12.50")), "number -12.5 0.00");
  EXPECT_EQ(CellOfText("13800138000").format, "0");
  EXPECT_EQ(Spelt(CellOfText("2024-03-08")), "date 45359 yyyy-mm-dd");
  EXPECT_EQ(Spelt(CellOfText("2024/3/8 6:00")), R"(date 45359.25 yyyy\/m\/d h:mm)");
}

TEST(CellOfText, GivesBackItsCharacters) {
  xiyi::testing::Random random(7);
  size_t numbers = 0;
  size_t dates = 0;
  for (int round = 0; round < 4000; ++round) {
    const std::string model = round % 2 == 0 ? "2021-11-11 11:11:11" : "-1234567.12345678";
    const std::string text = random.Damage(model, model.size());
    const Cell cell = CellOfText(text);
    if (cell.kind == Cell::Kind::kNumber) {
      const size_t decimals = cell.format.size() > 2 ? cell.format.size() - 2 : 0;
      EXPECT_EQ(Formatted("{:.{}f}", cell.number, decimals), text);
      ++numbers;
    } else if (cell.kind == Cell::Kind::kDate && text.size() == model.size()) {
      const auto format = xlsx::NumberFormat::FromCode(cell.format);
      EXPECT_EQ(xlsx::SpellNumber(Formatted("{}", cell.number), format, false), text);
      ++dates;
    }
  }
  EXPECT_GT(std::min(numbers, dates), 100);
}

using Stored = FilesTest;

TEST_F(Stored, DelimitedTextKeepsItsTitleAndFooter) {
  EXPECT_EQ(
      Outline(Read("a.csv", "账单\n2024,id,内容\n1,007,好\n-----\n共1笔\n", {.as_stored = true})),
      (Strings{"sheet", "other|账单", "header|2024|id|内容", "data|number 1 0|007|好",
               "other|-----", "other|共1笔"}));
}

TEST_F(Stored, JsonHasAColumnForEachKey) {
  const char* json = R"({"id":"7","text":"一","n":1.50}
    {"text":"二","id":110101199003077777,"ok":true,"tags":[1],"n":null})";
  EXPECT_EQ(Outline(Read("a.jsonl", json, {.as_stored = true})),
            (Strings{"sheet", "header|id|text|n|ok|tags", "data|7|一|number 1.5 0.00||",
                     "data|110101199003077777|二||boolean 1 0|[1]"}));
  std::string many;
  for (int i = 0; i < 1001; ++i) many += Formatted("{{\"text\":\"\",\"k{}\":1}}\n", i);
  const std::vector<Row> rows = Read("b.jsonl", many, {.as_stored = true});
  EXPECT_EQ(rows[1].cells.back().text, "other_fields");
  EXPECT_EQ(rows.back().cells.back().text, R"({"k1000":1})");
}

TEST_F(Stored, LinesStayText) {
  EXPECT_EQ(Outline(Read("a.txt", "12\n", {.as_stored = true})),
            (Strings{"sheet", "header|text", "data|12"}));
}

TEST(TemporaryInput, IsReadUnderItsOwnName) {
  const TemporaryInput upload("工单.csv", "id,问题\n1,一\n");
  InputOptions options = upload.Options();
  EXPECT_THAT([&] { ReadAll(options); }, FailsWith(kInvalid, "工单.csv has no column"));
  options.needs_text = false;
  const auto first = OpenReader(options);
  EXPECT_EQ(first->columns(), (Strings{"id", "问题"}));
  options.column = "问题";
  EXPECT_EQ(Texts(ReadAll(options)), Strings{"一"});
}

using TextColumns = FilesTest;

TEST_F(TextColumns, AreJoinedWithoutTheEmptyOnes) {
  const char* table = "导出\n正文;id;标题\n坏了;1;杯子\n慢;2; \n;3;\n";
  EXPECT_EQ(Texts(Read("a.csv", table, {.column = "标题，正文"})),
            (Strings{"杯子\n坏了", "慢", ""}));
  EXPECT_THAT([&] { Read("a.csv", table, {.column = "标题,内容"}); },
              FailsWith(kInvalid, R"("正文", "id", "标题")"));
  const std::vector<Row> rows = Read("a.jsonl", R"({"b":"二","a":"一"}
      {"b":"二"}
      {"a":null,"b":"二"}
      {"a":1,"b":"二"})",
                                     {.column = "a, b"});
  EXPECT_EQ(Texts(rows), (Strings{"一\n二", "二", "二", "二"}));
  EXPECT_THAT(rows[1].warning, HasSubstr("no field"));
  EXPECT_THAT(rows[3].error, HasSubstr("not a string"));
}

TEST_F(TextColumns, MayHaveCommasInTheirNames) {
  EXPECT_EQ(Texts(Read("a.csv", "a,b,\"a,b\"\n1,2,3\n", {.column = "a,b"})), Strings{"3"});
  EXPECT_EQ(Texts(Read("a.tsv", "a, b\n1, 2\n", {.column = "a, b"})), Strings{"1, 2"});
  xiyi::testing::Random random(11);
  for (int round = 0; round < 500; ++round) {
    Strings header(1 + random.Below(5));
    std::string list;
    std::vector<size_t> chosen;
    for (size_t i = header.size(); i-- > 0;) {
      header[i] = std::to_string(i);
      for (size_t n = random.Below(3); n > 0; --n) header[i] += random.Below(2) ? ",x" : "，y";
      if (i > 0 && random.Below(2) == 0) continue;
      list.append(list.empty() ? "" : ",").append(header[i]);
      chosen.push_back(i);
    }
    EXPECT_EQ(FindTextColumns(header, list), chosen) << list;
    EXPECT_TRUE(FindTextColumns(header, list + ",z").empty());
  }
}

}  // namespace
}  // namespace xiyi::rows

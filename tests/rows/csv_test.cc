#include <string>

#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using ::testing::HasSubstr;
using xiyi::testing::FailsWith;
using xiyi::testing::Random;

using Csv = FilesTest;

TEST_F(Csv, ReadsFilesAsUsersSaveThem) {
  const Strings clean = {R"({"id":"1","text":"慢,很慢"})", R"({"id":"2","text":""})"};
  for (const char* saved : {
           "id,text\n1,\"慢,很慢\"\n2,\n",
           "\xEF\xBB\xBFid,text\r\n1,\"慢,很慢\"\r\n2,\"\"",
           "id,text\r1,\"慢,很慢\"\r2,\r",
           "id;text\n1;慢,很慢\n2;\n",
           "id\ttext\n1\t慢,很慢\n2\t\n",
           "id|text\n1|慢,很慢\n2|\n",
           "sep=;\nid;text\n1;慢,很慢\n2;\n",
           "\"sep=:\"\nid:text\n1:慢,很慢\n2:\n",
           " id , \"text\" \n1, \"慢,很慢\"\n2,\n",
           "\n,\nid,text\n\n1,\"慢,很慢\"\n , \n2,\n,\n",
           "工单, 三月\n\nid;text\n1;慢,很慢\n2;\n",
           "工单,\n导出于三月,\n,\nid,text\n1,\"慢,很慢\"\n2,\n",
           ",id,text,,\n,1,\"慢,很慢\",,\n,2,,,\n",
       }) {
    EXPECT_EQ(FieldsAsJson(Read("a.CSV", saved)), clean) << saved;
  }
}

TEST_F(Csv, SaysThatItSkippedATitle) {
  const auto rows = Read("a.csv", "工单\nid,text\n1,一\n2,二\n");
  EXPECT_THAT(rows[0].warning, HasSubstr("header is taken from line 2"));
  EXPECT_EQ(rows[0].line, 3);
  EXPECT_EQ(rows[1].warning, "");
  EXPECT_EQ(Texts(Read("a.csv", "月份,3\na,b\n1,一\n", {.column = "b"})), Strings{"一"});
}

TEST_F(Csv, ReadsCellsThatArePaddedWithTabs) {
  for (const char* header :
       {"号,额,注", "\"号\"\t,\"额\"\t,\"注\"\t", "号\t,额\t,注\t", "\t号,\t额,\t注"}) {
    for (const char* column : {"号", "注"}) {
      const auto rows =
          Read("a.csv", header + std::string("\n\"07\"\t,\t\"1,5\"\u3000,\"一\n二\" \t\n"),
               {.column = column});
      ASSERT_EQ(FieldsAsJson(rows), Strings{R"({"号":"07\t","额":"1,5","注":"一\n二\t"})"})
          << header;
      EXPECT_EQ(rows[0].warning, "");
    }
  }
  EXPECT_EQ(Texts(Read("a.csv", "text\t;b\t;c\n\"一;\"\t;2\t;3\n")), Strings{"一;\t"});
  EXPECT_EQ(Texts(Read("a.tsv", "a\tb\ttext\n\"1\"\t\t\"一\"\n")), Strings{"一"});
}

TEST_F(Csv, FindsTheTableInABill) {
  const Strings clean = {R"({"时间":"1","备注":"一","金额":"2"})",
                         R"({"时间":"3","备注":"","金额":"4"})"};
  std::string notes;
  for (int line = 0; line < 150; ++line) notes += line % 9 == 0 ? "甲,乙,丙,丁\n" : "仅供对账\n";
  for (const std::string& above :
       Strings{notes, "账单\n-----明细-----\n", "账单\n备注\n", "备注,无\n户名,甲\n"}) {
    for (const char* below :
         {"", "----------\n共2笔记录\n已支出:2笔,6元\n", "#-----结束-----\n#合计\n",
          "=====,,\n共2笔记录,,\n", "导出时间：三月\n"}) {
      const auto rows =
          Read("a.csv", above + "时间 ,备注 ,金额 ,\n----,----,----\n1,一,2,\n3,,4,\n" + below,
               {.column = "备注"});
      ASSERT_EQ(FieldsAsJson(rows), clean) << above << below;
      EXPECT_EQ(rows[1].warning.find("footer") != std::string::npos, *below != 0);
    }
  }
  EXPECT_THAT([&] { Read("a.csv", notes.substr(16, 104) + "a,b,c\n1,2,3\n-----\n完\n"); },
              FailsWith(kInvalid, R"("a", "b", "c")"));
}

TEST_F(Csv, TakesNoRowForATitleOrAFooter) {
  EXPECT_EQ(Texts(Read("a.csv", "id,text\n1,一\n------\n2,------\n--,--\n3\n")),
            (Strings{"一", "------", "--", ""}));
  EXPECT_EQ(Texts(Read("a.csv", "text\n一\n------\n二\n")), (Strings{"一", "------", "二"}));
  std::string table = "id,kind\n";
  std::string list = "评论\n";
  for (int row = 0; row < 50; ++row) {
    table += "1,a\n";
    list += "好\n";
  }
  EXPECT_THAT([&] { Read("a.csv", table + "2,b\n3,c\n", {.column = "b"}); },
              FailsWith(kInvalid, "\"kind\""));
  EXPECT_EQ(Read("a.csv", list + "内容\n好\n").size(), 52);
}

TEST_F(Csv, ChoosesTheColumn) {
  EXPECT_EQ(Texts(Read("a.csv", "id,TEXT\n1,一\n")), Strings{"一"});
  EXPECT_EQ(Texts(Read("a.csv", "内容,id\n一,1\n")), Strings{"一"});
  EXPECT_EQ(Texts(Read("a.csv", "text,Body\n一,二\n", {.column = "body"})), Strings{"二"});
  EXPECT_EQ(Texts(Read("a.csv", "a,a\n一,二\n", {.column = "a_2"})), Strings{"二"});
  EXPECT_THAT(Read("a.csv", "内容,text\n一,二\n")[0].warning, HasSubstr("--column"));
  EXPECT_THAT([&] { Read("a.csv", "工单\nid;描述\n1;一\n"); },
              FailsWith(kInvalid, R"("id", "描述")"));
  EXPECT_THAT([&] { Read("a.csv", "id,kind\n1,text\n2,b\n"); }, FailsWith(kInvalid, "\"kind\""));
  EXPECT_THAT([&] { Read("a.csv", "text\n一\n", {.column = "b"}); }, FailsWith(kInvalid, "\"b\""));
}

TEST_F(Csv, OneColumnIsNeverSplit) {
  EXPECT_EQ(Texts(Read("a.csv", "text\n慢,很慢\n\"a,\"\"b\"\"\"\n")),
            (Strings{"慢,很慢", "a,\"b\""}));
  const auto rows = Read("a.csv", "评论\n好\n慢;很慢\n");
  EXPECT_EQ(Texts(rows), (Strings{"好", "慢;很慢"}));
  EXPECT_THAT(rows[0].warning, HasSubstr("taken as the header"));
}

TEST_F(Csv, KeepsEveryCellOfOddHeadersAndRows) {
  const auto rows = Read("a.csv", "a,,a,a_2,text\n1,2,3,4,一\n5\n6,7,8,9,二,三\n");
  EXPECT_EQ(
      FieldsAsJson(rows),
      (Strings{R"({"a":"1","column_2":"2","a_3":"3","a_2":"4","text":"一"})",
               R"({"a":"5","column_2":"","a_3":"","a_2":"","text":""})",
               R"({"a":"6","column_2":"7","a_3":"8","a_2":"9","text":"二","column_6":"三"})"}));
  EXPECT_THAT(rows[1].warning, HasSubstr("ends before"));
  EXPECT_THAT(rows[2].warning, HasSubstr("6 cells and the header 5"));
}

TEST_F(Csv, AQuotedCellKeepsItsLineBreaks) {
  const auto rows = Read("a.csv", "\"i\nd\";text\n1;\"一\r\n\n\"\"二\"\"\r\"\n2;三\n");
  EXPECT_EQ(Texts(rows), (Strings{"一\r\n\n\"二\"\r", "三"}));
  EXPECT_EQ(rows[1].line, 7);
  EXPECT_EQ(Texts(Read("a.tsv", "a\ttext\tb\n1\t\"一\n二\"\t2\n")), Strings{"一\n二"});
}

TEST_F(Csv, AStrayQuoteSwallowsNothing) {
  const auto rows =
      Read("a.csv", "id,text\n1,\"一\n2,二\n3,\"三\"\n4,5\"寸\n5,\"好\"评\n6,\"六\n7,七\n");
  EXPECT_EQ(Texts(rows), (Strings{"\"一", "二", "三", "5\"寸", "\"好\"评", "\"六", "七"}));
  EXPECT_THAT(rows[0].warning, HasSubstr("not closed"));
  EXPECT_EQ(Texts(Read("a.tsv", "id\ttext\n1\t\"一\n2\t二\"\n")), (Strings{"\"一", "二\""}));
  EXPECT_THAT(Read("a.csv", "id,text\n1,\"一\n2,二\n3,三\"\n")[0].warning,
              HasSubstr("stray quote"));
}

TEST_F(Csv, UnclosedQuotesInALargeFileTakeLinearTime) {
  constexpr size_t kRows = 50'000;
  std::string csv = "id,text\n";
  for (size_t row = 0; row < kRows; ++row) csv += std::to_string(row) + "\",\"商品没收到\n";
  const auto rows = Read("a.csv", csv, {.max_row_bytes = 1000});
  ASSERT_EQ(rows.size(), kRows);
  for (size_t row = 0; row < kRows; ++row)
    ASSERT_EQ(rows[row].fields["id"], std::to_string(row) + '"');
}

TEST_F(Csv, GoesOnAfterRowsPastTheLimits) {
  std::string many_lines;
  for (int count = 0; count < 20'000; ++count) many_lines += "一\n";
  const std::string long_line(30'000, 'x');
  const auto rows = Read("a.csv",
                         "id,text\n1,\"" + many_lines + "\"\n2,\"" + long_line + "\nx\"\n3," +
                             long_line + "\n4" + std::string(17'000, ',') + "\n5,五\n",
                         {.max_row_bytes = 20'000});
  ASSERT_EQ(rows.size(), 5);
  for (size_t row = 0; row < 4; ++row) {
    EXPECT_EQ(rows[row].fields["id"], std::to_string(row + 1));
    EXPECT_THAT(rows[row].error, HasSubstr(row < 3 ? "20000 bytes" : "16384 cells"));
  }
  EXPECT_EQ(rows[4].text, "五");
}

TEST_F(Csv, DamagedBytesAreReadOrRefused) {
  Random random(2);
  const std::string good = "工单\nid,,text\r\n1,a,\"一\n\"\"二\"\"\"\r\n2,\"b,c\",三\r\n";
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = good;
    bytes[random.Below(bytes.size())] = "\",;\n"[random.Below(4)];
    try {
      const auto rows = Read("a.csv", random.Damage(bytes, bytes.size()),
                             {.max_row_bytes = round % 4 == 0 ? random.Below(20) : 100});
      for (const Row& row : rows) EXPECT_TRUE(row.fields.is_object());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("a.csv"));
    }
  }
}

}  // namespace
}  // namespace xiyi::rows

#include <string>

#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using xiyi::testing::FailsWith;
using xiyi::testing::Random;

const std::string kGbk = "\xC9\xCC\xC6\xB7\xC3\xBB\xCA\xD5\xB5\xBD";  // 商品没收到

using TextFile = FilesTest;
using Encoding = FilesTest;
using JsonLines = FilesTest;

TEST_F(TextFile, ReadsEveryLineEndAndSkipsBlankLines) {
  const auto rows = Read("a.TXT", "\xEF\xBB\xBF一\r\n\r\n 二 \r三\0四\n\u3000\n五"s);
  ASSERT_EQ(Texts(rows), (Strings{"一", " 二 ", "三\0四"s, "五"}));
  EXPECT_EQ(rows[1].line, 3);
  EXPECT_EQ(rows[3].line, 6);
  EXPECT_EQ(FieldsAsJson(rows)[0], R"({"text":"一"})");
  for (const Row& row : rows) EXPECT_EQ(row.error + row.warning, "");
}

TEST_F(TextFile, AnEmptyFileHasNoRows) {
  for (const char* name : {"a", "a.txt", "a.jsonl", "a.csv"}) EXPECT_TRUE(Read(name, "").empty());
}

TEST_F(TextFile, GoesOnAfterARowPastTheLimit) {
  const auto rows =
      Read("a.txt", "一\n" + std::string(200'000, 'x') + "\n" + std::string(1000, 'y'),
           {.max_row_bytes = 1000});
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[1].error, HasSubstr("limit of 1000 bytes"));
  EXPECT_EQ(rows[1].text, std::string(200, 'x'));
  EXPECT_EQ(rows[2].error, "");
}

TEST_F(TextFile, WholeKeepsTheBytes) {
  EXPECT_EQ(Texts(Read("a.csv", "\xEF\xBB\xBF一,\r\n\n二\n", {.whole = true})),
            Strings{"一,\r\n\n二\n"});
  EXPECT_THAT(Read("a.txt", "12345", {.whole = true, .max_row_bytes = 4})[0].error,
              HasSubstr("limit"));
}

TEST_F(TextFile, ChoosesTheFormatOfAnUnknownExtensionByContent) {
  EXPECT_EQ(Texts(Read("a", "\n{\"text\":\"一\"}\n")), Strings{"一"});
  EXPECT_EQ(Texts(Read("a", "{\"b\":\"一\"}\n", {.column = "b"})), Strings{"一"});
  EXPECT_EQ(Texts(Read("a", "a,b\n1,一\n", {.column = "b"})), Strings{"一"});
  EXPECT_EQ(Texts(Read("a.txt", "a\tb\n1\t一\n", {.column = "b"})), Strings{"一"});
  EXPECT_EQ(Texts(Read("a", "{笑}a,b\n[图片]\n")), (Strings{"{笑}a,b", "[图片]"}));
}

TEST_F(TextFile, NamesWhatItCannotRead) {
  EXPECT_THAT([&] { Read("a.XLS", ""); }, FailsWith(kInvalid, "save it as .xlsx"));
  EXPECT_THAT([&] { Read("a.docx", ""); }, FailsWith(kInvalid, "plain text"));
  EXPECT_THAT([&] { Read("a.csv", "PK\3\4"); }, FailsWith(kInvalid, "--input-format xlsx"));
  EXPECT_THAT([&] { Read("a.csv", "", {.sheet = "1"}); }, FailsWith(kInvalid, "--sheet"));
  EXPECT_THAT([&] { ReadAll({Path("none.txt")}); }, FailsWith(ErrorCode::kIo, "none.txt"));
  EXPECT_THAT([&] { ReadAll({.path = Path(""), .whole = true}); },
              FailsWith(kInvalid, "directory"));
}

TEST_F(TextFile, ReturnsARowFromAPipeAsSoonAsItArrives) {
  struct Case {
    std::string column, first, second;
  };
  for (const Case& sent : {Case{"", "a\r", "\nb\n"}, Case{"b", "id,b\n1,a\n", "2,\"b\"\r"},
                           Case{"", "{\"text\":\"a\"}\n", "{\"text\":\"b\"}\n"},
                           Case{"", R"([{"text":"a"})", R"(,{"text":"b"})"}}) {
    const Pipe pipe;
    pipe.Send(sent.first);
    const auto reader = OpenReader({.path = pipe.path(), .column = sent.column});
    Row row;
    EXPECT_TRUE(reader->Next(row) && row.text == "a");
    pipe.Send(sent.second);
    EXPECT_TRUE(reader->Next(row) && row.text == "b");
    EXPECT_FALSE(reader->FractionRead());
  }
}

TEST_F(TextFile, ReportsProgressByTheRow) {
  const auto reader = OpenReader({Save("a.txt", "aaaa\nbbbb\n")});
  Row row;
  for (const double fraction : {0.5, 1.0}) {
    reader->Next(row);
    EXPECT_EQ(reader->FractionRead(), fraction);
  }
}

TEST_F(Encoding, HonoursAByteOrderMarkOverTheOption) {
  for (const std::string& bytes : {"\xFF\xFE\x0A\x4E\n\0a\0"s, "\xFE\xFF\x4E\x0A\0\n\0a"s,
                                   "\xFF\xFE\0\0\x0A\x4E\0\0\n\0\0\0a\0\0\0"s}) {
    EXPECT_EQ(Texts(Read("a.txt", bytes, {.encoding = "gbk"})), (Strings{"上", "a"}));
  }
  EXPECT_EQ(Texts(Read("a.txt", "+/v8 text")), Strings{"+/v8 text"});
}

TEST_F(Encoding, GbkMeansGb18030AcrossReads) {
  std::string bytes = "a";
  std::string text = "a";
  for (int count = 0; count < 20'000; ++count) {
    bytes += kGbk + "\x95\x32\x82\x36";
    text += "商品没收到𠀀";
  }
  for (const char* name : {"GBK", "gb2312", "gb18030"}) {
    EXPECT_TRUE(Texts(Read("a.txt", bytes, {.encoding = name})) == Strings{text}) << name;
  }
}

TEST_F(Encoding, NamesTheOptionForAnotherEncoding) {
  EXPECT_THAT(Read("a.txt", kGbk)[0].error, HasSubstr("--encoding gb18030"));
  EXPECT_THAT(Read("a.jsonl", "{\"text\":\"" + kGbk + "\"}")[0].error, HasSubstr("--encoding"));
  EXPECT_THAT(Read("a.csv", "id,text\n1," + kGbk)[0].error, HasSubstr("--encoding"));
  EXPECT_THAT([&] { Read("a.csv", "id,\xCE\xC4\xB1\xBE\n"); }, FailsWith(kInvalid, "--encoding"));
  EXPECT_THAT([&] { Read("a.txt", "a\0b\0\n\0"s); }, FailsWith(kInvalid, "--encoding utf-16le"));
  EXPECT_THAT([&] { Read("a.txt", "a", {.encoding = "utf-16"}); }, FailsWith(kInvalid, "utf-16le"));
  EXPECT_THAT([&] { Read("a.txt", "a", {.encoding = "nil"}); }, FailsWith(kInvalid, "unknown"));
}

TEST_F(Encoding, PassesOnAStrayByteWithAWarning) {
  const auto rows = Read("a.txt", "商品\xFF没收到\n\0\nnot \xFF\xFE here\n好\n"s);
  ASSERT_EQ(Texts(rows), (Strings{"商品\xFF没收到", "\0"s, "not \xFF\xFE here", "好"}));
  for (const Row& row : rows) EXPECT_EQ(row.error, "");
  EXPECT_THAT(rows[0].warning, HasSubstr("--encoding"));
  EXPECT_EQ(rows[3].warning, "");
  EXPECT_EQ(Texts(Read("a.jsonl", "{\"text\":\"商\xFF品\"}")), Strings{"商\uFFFD品"});
  EXPECT_THAT(Read("a.txt", kGbk + "\xC9", {.encoding = "gbk"})[0].warning, HasSubstr("GB18030"));
}

TEST_F(JsonLines, PassesFieldsThroughAsWritten) {
  const std::string line =
      R"({"z":123456789012345678901234567890,"text":"一","a":[1.10,-1e5,0.5,{"b":null}],"t":true})";
  EXPECT_EQ(FieldsAsJson(Read("a.ndjson", line)), Strings{line});
  EXPECT_EQ(FieldsAsJson(Read("a.jsonl", R"({"Text":"一","a":1,"a":2})")),
            Strings{R"({"Text":"一","a":1,"a_2":2})"});
}

TEST_F(JsonLines, KeepsABadLineAndGoesOn) {
  const Strings lines = {"[1]",           R"({"text":"一)",          R"({"id":7})",
                         R"({"text":5})", std::string(100'000, '['), "{\"text\":\"一\"}\0x"s};
  const Strings causes = {"not a JSON object", "not valid JSON", "no field \"text\"",
                          "not a string",      "nested",         "NUL"};
  for (size_t index = 0; index < lines.size(); ++index) {
    const auto rows = Read("a.jsonl", lines[index] + "\n{\"text\":\"\"}\n");
    ASSERT_EQ(Texts(rows), (Strings{lines[index], ""}));
    EXPECT_THAT(rows[0].error, HasSubstr(causes[index]));
    EXPECT_EQ(rows[1].error, "");
  }
}

TEST_F(JsonLines, ReadsAnArrayHoweverItIsLaidOut) {
  const Strings clean = {R"({"text":"一\"]},\\","a":[{"b":1.10},{}]})", R"({"text":"二"})"};
  const std::string indented =
      "{\r\n\"text\": \"一\\\"]},\\\\\",\r\n\"a\": [\r\n{\r\n\"b\": 1.10\r\n},\r\n{}]\r\n}";
  for (const std::string& json :
       {'[' + clean[0] + ',' + clean[1] + ']', "\uFEFF\n [ " + clean[0] + ",\n" + clean[1] + "]\n",
        "[\r\n" + indented + ",\r\n" + clean[1] + "\r\n]", '[' + indented + "]\n[" + clean[1] + ']',
        indented + '\n' + clean[1]}) {
    for (const char* name : {"a.json", "a"})
      EXPECT_EQ(FieldsAsJson(Read(name, json)), clean) << json;
  }
  EXPECT_EQ(Read("a.json", "[\r\n" + indented + ",\r\n" + clean[1] + ']')[1].line, 10);
  EXPECT_TRUE(Read("a.json", "[ ]\n").empty());
}

TEST_F(JsonLines, LimitsTheRowsOfAnArrayAndNotItsLine) {
  std::string json = "[{\"text\":\"" + std::string(2000, 'x') + "\"}";
  for (int count = 0; count < 10'000; ++count) json += R"(,{"text":"商品"})";
  const auto rows = Read("a", json + ']', {.max_row_bytes = 1000});
  ASSERT_EQ(rows.size(), 10'001);
  EXPECT_THAT(rows[0].error, HasSubstr("1000 bytes"));
  for (size_t row = 1; row < rows.size(); ++row) ASSERT_EQ(rows[row].text, "商品");
}

TEST_F(JsonLines, GoesOnAfterABadElementAndReportsAnArrayCutShort) {
  for (const std::string bad :
       {"null", "\"a,b\"", "[1,2]", R"({"text":})", R"({"text":"a")", R"({"text":"a})"}) {
    const auto rows = Read("a.json", "[\n" + bad + ",\n{\"text\":\"一\"}\n]");
    ASSERT_EQ(rows.size(), 2) << bad;
    EXPECT_NE(rows[0].error, "");
    EXPECT_EQ(rows[1].text + rows[1].error, "一");
  }
  for (const std::string end : {"", ",", R"(,{"te)"}) {
    const auto rows = Read("a.json", R"([{"text":"一"})" + end);
    ASSERT_EQ(rows.size(), 2) << end;
    EXPECT_NE(rows[1].error, "");
  }
}

TEST_F(JsonLines, ReadsPythonsNonFiniteNumbers) {
  const auto rows = Read("a.jsonl", R"({"text":"\"NaN","a":NaN,"b":[Infinity,-Infinity]}
{"text": NaN, "id": 2}
{"text": Infinity, "a": NaN})");
  EXPECT_EQ(FieldsAsJson(rows)[0], R"({"text":"\"NaN","a":null,"b":[null,null]})");
  EXPECT_EQ(FieldsAsJson(rows)[1], R"({"text":null,"id":2})");
  EXPECT_EQ(rows[0].error + rows[1].error + rows[1].text, "");
  EXPECT_THAT(rows[2].error, HasSubstr("not a string"));
}

TEST_F(JsonLines, DamagedBytesAreReadOrRefused) {
  Random random(1);
  const std::string good =
      "{\"id\":1.50,\"text\":\"商品\\n\",\"a\":[{}]}\r\n{\"text\":\"\\ud83d\\ude21\"}";
  for (int round = 0; round < 1000; ++round) {
    try {
      const auto rows = Read("a.jsonl", random.Damage(good, good.size()),
                             {.encoding = round % 2 == 0 ? "" : "gb18030"});
      for (const Row& row : rows) EXPECT_TRUE(row.fields.is_object());
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), kInvalid);
    }
  }
}

}  // namespace
}  // namespace xiyi::rows

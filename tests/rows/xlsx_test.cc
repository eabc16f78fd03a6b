#include <zip.h>

#include <algorithm>
#include <map>
#include <string>

#include "base/file.h"
#include "base/format.h"
#include "files/rows/xlsx/workbook.h"
#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using ::testing::HasSubstr;
using xiyi::testing::FailsWith;
using xiyi::testing::Random;
using xlsx::NumberFormat;

std::string Inline(const std::string& text) {
  return "<c t='inlineStr'><is><t>" + text + "</t></is></c>";
}

std::string SheetXml(const std::string& rows) {
  return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>";
}

// Rows of inline strings, and the ranges that are merged.
std::string Grid(const std::vector<Strings>& rows, const Strings& merged) {
  std::string xml = "<worksheet><sheetData>";
  for (const Strings& row : rows) {
    xml += "<row>";
    for (const std::string& cell : row) xml += cell.empty() ? "<c/>" : Inline(cell);
    xml += "</row>";
  }
  xml += "</sheetData><mergeCells>";
  for (const std::string& range : merged) xml += "<mergeCell ref='" + range + "'/>";
  return xml + "</mergeCells></worksheet>";
}

// A sheet with the header "text" and a row for each of `cells`.
std::string Column(const Strings& cells) {
  std::string rows = "<row>" + Inline("text") + "</row>";
  for (const std::string& cell : cells) rows += "<row>" + cell + "</row>";
  return SheetXml(rows);
}

class Xlsx : public FilesTest {
 protected:
  std::string Zip() const {
    zip_t* archive = zip_open(Path("a.xlsx").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : parts_) {
      zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0),
                   0);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return ReadFile(Path("a.xlsx"), 1 << 24);
  }

  std::vector<Row> Rows(const InputOptions& options = {}) const {
    return Read("b.XLSX", Zip(), options);
  }

  // They are called S1, S2 and so on.
  void SetSheets(const Strings& sheets, size_t hidden = 0) {
    std::string links = "<a><Relationship Id='s' Type='x/styles' Target='styles.xml'/>";
    std::string book = "<a>";
    for (size_t i = 1; i <= sheets.size(); ++i) {
      links += Formatted("<Relationship Id='{0}' Type='x/worksheet' Target='{0}.xml'/>", i);
      book +=
          Formatted("<sheet name='S{0}' id='{0}' state='{1}'/>", i, i == hidden ? "hidden" : "");
      parts_[Formatted("xl/{}.xml", i)] = sheets[i - 1];
    }
    parts_["xl/_rels/book.xml.rels"] = links + "</a>";
    parts_["xl/book.xml"] = book + "</a>";
  }

  std::map<std::string, std::string> parts_ = {
      {"_rels/.rels", "<a><Relationship Id='1' Type='x/officeDocument' Target='xl/book.xml'/></a>"},
      {"xl/_rels/book.xml.rels",
       "<a><Relationship Id='1' Type='x/worksheet' Target='sheets/1.xml'/>"
       "<Relationship Id='2' Type='x/worksheet' Target='/xl/sheets/2.xml'/>"
       "<Relationship Id='3' Type='x/sharedStrings' Target='strings.xml'/>"
       "<Relationship Id='4' Type='x/styles' Target='styles.xml'/></a>"},
      {"xl/book.xml",
       "<x:workbook><x:sheet name='旧' state='hidden' r:id='1'/><x:sheet name='New' r:id='2'/>"
       "</x:workbook>"},
      {"xl/styles.xml",
       "<a><numFmts><numFmt numFmtId='164' formatCode='yyyy\"年\"m\"月\"'/></numFmts>"
       "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf/><xf numFmtId='164'/>"
       "</cellXfs></a>"},
      {"xl/strings.xml",
       "<sst><si><t xml:space='preserve'> a&amp;b </t></si><si/>"
       "<si><r><t>商</t></r>\n<r><t>品</t></r><rPh><t>shang</t></rPh></si>"
       "<si><t>a_x000D__x005F_x0041__xD83D__xDE21__xZZZZ_</t></si></sst>"},
      {"xl/sheets/1.xml", SheetXml("")},
  };
  std::string& sheet_ = parts_["xl/sheets/2.xml"];
};

TEST_F(Xlsx, ReadsEveryKindOfCell) {
  sheet_ = Column({"<c t='s'><v>0</v></c>", "<c t='s'><v>1</v></c>", "<c t='s'><v>2</v></c>",
                   "<c t='s'><v>3</v></c>", Inline("一_x000A_"), "<c><v>1.5</v></c>",
                   "<c s='1'><v>45359</v></c>", "<c t='b'><v>1</v></c>", "<c t='e'><v>#N/A</v></c>",
                   "<c t='str'><f>A1</f><v>二</v></c>", "<c><f>1+1</f><v/></c>"});
  const auto rows = Rows();
  ASSERT_EQ(Texts(rows), (Strings{" a&b ", "商品", "a\r_x0041_😡_xZZZZ_", "一\n", "1.5",
                                  "2024-03-08", "TRUE", "#N/A", "二", "=1+1"}));
  EXPECT_EQ(rows.front().warning, "");
  EXPECT_THAT(rows.back().warning, HasSubstr("no saved value"));
}

TEST_F(Xlsx, DoesNotTakeAPlaceholderForTheValueOfAFormula) {
  sheet_ = Column({"<c><f>好评</f><v>0</v></c>", "<c><v>0</v></c>"});
  EXPECT_EQ(Texts(Rows()), (Strings{"0", "0"}));
  parts_["xl/book.xml"] = "<a><sheet name='a' id='2'/><calcPr fullCalcOnLoad='1'/></a>";
  EXPECT_EQ(Texts(Rows()), (Strings{"=好评", "0"}));
}

TEST(XlsxNumber, IsSpelledAsTyped) {
  struct Case {
    const char *stored, *code, *spelled;
  };
  for (const Case& number : {
           Case{"1.23456789012345E+17", "General", "123456789012345000"},
           Case{"1.234567890123456E+15", "0.00E+00", "1234567890123456"},
           Case{"12345678901234567890", "General", "12345678901234567890"},
           Case{"0.30000000000000004", "#,##0.0\" days\";[Red]0", "0.3"},
           Case{"-1.5E-5", "General", "-0.000015"},
           Case{"1E+300", "General", "1e+300"},
           Case{"10010", "000000", "010010"},
           Case{"0.07", "0%", "7%"},
           Case{"45359.604166666664", "[$-804]m/d/yy h:mm", "2024-03-08 14:30:00"},
           Case{"1", "d-mmm", "1900-01-01"},
           Case{"0.5", "h:mm", "12:00:00"},
           Case{"1.5", "[h]:mm", "36:00:00"},
           Case{"20240308", "yyyy", "20240308"},
       }) {
    EXPECT_EQ(xlsx::SpellNumber(number.stored, NumberFormat::FromCode(number.code), false),
              number.spelled);
  }
  EXPECT_EQ(xlsx::SpellNumber("43897", NumberFormat::BuiltIn(31), true), "2024-03-08");
}

TEST_F(Xlsx, FindsASparseTableUnderATitle) {
  sheet_ = SheetXml("<row r='1'>" + Inline("工单") + "</row><row r='3'><c r='B3'/>" + Inline("id") +
                    Inline("内容") + "</row><row r='4'/><row r='9'><c r='D9'><v>1</v></c>" +
                    "<c r='AA9'><v>2</v></c></row>");
  const auto rows = Rows();
  EXPECT_EQ(FieldsAsJson(rows), Strings{R"({"id":"","内容":"1","column_27":"2"})"});
  EXPECT_EQ(rows[0].line, 9);
}

TEST_F(Xlsx, ReadsOneOfAnInlineStringAndItsValue) {
  sheet_ = Column({"<c t='inlineStr'><v>1.0</v><is><t>1.</t></is></c>",
                   "<c t='inlineStr'><is><r><t>一</t></r><r><t>二</t></r></is><v>一二</v></c>",
                   "<c t='inlineStr'><v>三</v></c>", "<c t='s'><v>2</v><is><t>商品</t></is></c>",
                   "<c><is><t>007.0</t></is></c>"});
  EXPECT_EQ(Texts(Rows()), (Strings{"1.", "一二", "三", "商品", "007.0"}));
}

TEST_F(Xlsx, ReadsNamesWithBackslashes) {
  sheet_ = Column({"<c t='s'><v>2</v></c>", "<c s='1'><v>45359</v></c>"});
  std::string& links = parts_["xl/_rels/book.xml.rels"];
  links.replace(links.find("/xl/sheets/2"), 12, "\\XL\\sheets\\2");
  std::map<std::string, std::string> renamed;
  for (const auto& [name, bytes] : parts_) {
    std::string changed = name;
    std::ranges::replace(changed, '/', '\\');
    renamed[changed] = bytes;
  }
  parts_.swap(renamed);
  EXPECT_EQ(Texts(Rows()), (Strings{"商品", "2024-03-08"}));
}

TEST_F(Xlsx, ReadsAHeaderOfSeveralRows) {
  sheet_ = Grid({{"内容"},
                 {},
                 {"号", "问题", "", "内容"},
                 {"", "类型", "详情"},
                 {"", "", "描述"},
                 {"1", "甲", "一", "二"}},
                {"D3:D5", "A1:D2", "B4:B5", "A3:A5", "B3:C3"});
  for (const auto& [column, text] : std::map<std::string, std::string>{
           {"", "二"}, {"号", "1"}, {"类型", "甲"}, {"描述", "一"}}) {
    const auto rows = Rows({.column = column});
    ASSERT_EQ(FieldsAsJson(rows), Strings{R"({"号":"1","类型":"甲","描述":"一","内容":"二"})"})
        << column;
    EXPECT_EQ(rows[0].text, text);
  }
  EXPECT_THAT([&] { Rows({.column = "问题"}); }, FailsWith(kInvalid, R"("类型", "描述")"));
  sheet_ = Grid({{"text", "", "电话"}, {"一", "", "1", "2"}}, {"A1:B1", "C1:D1", "A2:B2"});
  EXPECT_EQ(FieldsAsJson(Rows()), Strings{R"({"text":"一","电话":"1","电话_2":"2"})"});
}

TEST_F(Xlsx, GivesAMergedCellToEachOfItsRows) {
  sheet_ = Grid({{"a", "b", "text"}, {"1", "甲", "一"}, {"", "乙"}, {}, {"", "二"}, {"合计"}},
                {"A2:A4", "C2:C4", "B3:B4", "B5:C5", "A6:C6"});
  EXPECT_EQ(FieldsAsJson(Rows()),
            (Strings{R"({"a":"1","b":"甲","text":"一"})", R"({"a":"1","b":"乙","text":"一"})",
                     R"({"a":"","b":"二","text":"二"})", R"({"a":"合计","b":"","text":""})"}));
}

TEST_F(Xlsx, SortsMoreMergedCellsThanItHoldsInMemory) {
  constexpr size_t kPairs = 8000;
  std::vector<Strings> rows = {{"text", "b"}};
  Strings merged;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    rows.insert(rows.end(), {{std::to_string(pair), "x"}, {"", "y"}});
  }
  for (const char column : std::string_view("CDEFGHIJAK")) {
    for (size_t top = 2 * kPairs; top > 0; top -= 2) {
      merged.push_back(column + std::to_string(top) + ':' + column + std::to_string(top + 1));
    }
  }
  sheet_ = Grid(rows, merged);
  const Strings texts = Texts(Rows());
  ASSERT_EQ(texts.size(), 2 * kPairs);
  for (size_t row = 0; row < texts.size(); ++row) ASSERT_EQ(texts[row], std::to_string(row / 2));
}

TEST_F(Xlsx, ChoosesTheSheet) {
  parts_["xl/sheets/1.xml"] = Column({Inline("一")});
  sheet_ = Column({Inline("二")});
  EXPECT_EQ(Texts(Rows()), Strings{"二"});
  EXPECT_THAT(Rows()[0].warning, HasSubstr("--sheet to read \"旧\""));
  EXPECT_EQ(Rows({.sheet = "new"})[0].warning, "");
  EXPECT_EQ(Texts(Rows({.sheet = "旧"})), Strings{"一"});
  EXPECT_EQ(Texts(Rows({.sheet = "1"})), Strings{"一"});
  EXPECT_THAT([&] { Rows({.sheet = "3"}); }, FailsWith(kInvalid, R"("旧", "New")"));
  sheet_ = SheetXml("");
  EXPECT_THAT([&] { Rows(); }, FailsWith(kInvalid, "--sheet"));
}

TEST_F(Xlsx, ReadsAllSheetsEachUnderItsOwnHeader) {
  SetSheets(
      {Grid({{"说明"}, {"每周导出"}}, {}), Grid({{"id", "内容"}, {"1", "一"}}, {}), SheetXml(""),
       Grid({{"内容"}, {"藏"}}, {}), Grid({{"二月"}, {"内容", "sheet"}, {"二", "x"}}, {})},
      4);
  const std::vector<Row> rows = Rows({.all_sheets = true});
  ASSERT_EQ(FieldsAsJson(rows), (Strings{R"({"sheet_":"S2","id":"1","内容":"一"})",
                                         R"({"sheet_":"S5","内容":"二","sheet":"x"})"}));
  EXPECT_EQ(rows[1].source, "S5");
  for (const char* note : {R"("S1" is not analysed, since it has no column)",
                           R"("S3" is not analysed, since it is empty)",
                           R"("S4" is not analysed, since it is hidden)"}) {
    EXPECT_THAT(rows[0].warning, HasSubstr(note));
  }
  EXPECT_EQ(OpenReader({.path = Path("a.xlsx"), .all_sheets = true})->columns(),
            (Strings{"sheet_", "id", "内容", "sheet"}));

  const std::vector<Row> stored = Rows({.all_sheets = true, .as_stored = true});
  ASSERT_EQ(Outline(stored),
            (Strings{"sheet", "other|说明", "other|每周导出", "sheet", "header|id|内容",
                     "data|1|一", "sheet", "sheet", "other|内容", "other|藏", "sheet", "other|二月",
                     "header|内容|sheet", "data|二|x"}));
  EXPECT_TRUE(stored[7].sheet->hidden);
  EXPECT_THAT([&] { Rows({.column = "正文", .all_sheets = true}); },
              FailsWith(kInvalid, R"("S1" has "说明"; "S2" has "id", "内容")"));
}

TEST_F(Xlsx, AllSheetsMayBeLoneColumns) {
  SetSheets({Grid({{"评论"}, {"一"}}, {}), Grid({{"留言"}, {"二"}}, {})});
  EXPECT_EQ(Texts(Rows({.all_sheets = true})), (Strings{"一", "二"}));
  SetSheets({Grid({{"内容"}}, {}), Grid({{"id", "留言"}, {"1", "二"}}, {})});
  EXPECT_THAT([&] { Rows({.all_sheets = true}); }, FailsWith(kInvalid, "no rows of data"));
}

TEST_F(Xlsx, KeepsCellsAsTheyAreStored) {
  parts_["xl/book.xml"] = "<a><workbookPr date1904='1'/><sheet name='a' id='2'/></a>";
  parts_["xl/styles.xml"] =
      "<a><numFmts><numFmt numFmtId='164' formatCode='000'/></numFmts>"
      "<cellXfs><xf/><xf numFmtId='164'/><xf numFmtId='14'/><xf numFmtId='9'/></cellXfs></a>";
  sheet_ = Column({Inline("007"), "<c s='1'><v>7</v></c>", "<c><v>110101199003077777</v></c>",
                   "<c s='2'><v>43897</v></c>", "<c s='2'><v>0.5</v></c>",
                   "<c s='3'><f>A1</f><v>0.07</v></c>", "<c t='b'><v>1</v></c>",
                   "<c t='d'><v>2024-03-08T12:00:00Z</v></c>", "<c t='e'><v>#N/A</v></c>"});
  sheet_.insert(
      sheet_.find("<sheetData"),
      "<cols><col min='1' max='1' width='40.5'/><col min='2' max='99999' hidden='1'/></cols>");
  const std::vector<Row> rows = Rows({.as_stored = true});
  ASSERT_EQ(Outline(rows), (Strings{"sheet", "header|text", "data|007", "data|number 7 000",
                                    "data|110101199003077777", "data|date 45359 14",
                                    "data|date 0.5 14", "data|number 0.07 9", "data|boolean 1 0",
                                    "data|date 45359.5 yyyy-mm-dd hh:mm:ss", "data|#N/A"}));
  const std::vector<Sheet::ColumnStyle>& styles = rows[0].sheet->styles;
  ASSERT_EQ(styles.size(), 2);
  EXPECT_EQ(styles[0].width, 40.5);
  EXPECT_TRUE(styles[1].hidden && styles[1].last == 16383);
}

TEST_F(Xlsx, StoresAHeaderOfSeveralRowsAsOne) {
  sheet_ = Grid({{"周报"}, {"id", "问题"}, {"", "标题", "正文"}, {"1", "一", "二"}, {"2", "三"}},
                {"A1:C1", "A2:A3", "B2:C2", "B5:C5"});
  const std::vector<Row> rows = Rows({.column = "标题,正文", .as_stored = true});
  ASSERT_EQ(Outline(rows), (Strings{"sheet", "other|周报", "other||问题|", "header|id|标题|正文",
                                    "data|1|一|二", "data|2|三|"}));
  EXPECT_EQ(rows[1].cells[0].span, 3);
  EXPECT_EQ(rows[4].text + rows[5].text, "一\n二三");
}

// The rows of data are the same either way, and no cell of any sheet is lost.
TEST_F(Xlsx, AsStoredOnlyAdds) {
  const Strings words = {"", "", "内容", "id", "-----", "好"};
  Random random(9);
  for (int round = 0; round < 150; ++round) {
    Strings sheets = {Grid({{"内容"}, {"一"}}, {})};
    size_t filled = 2;
    for (int sheet = 0; sheet < 3; ++sheet) {
      std::vector<Strings> grid(random.Below(6));
      for (Strings& row : grid) {
        row.resize(random.Below(4));
        for (std::string& cell : row) cell = words[random.Below(words.size())];
        filled += row.size() - std::ranges::count(row, "");
      }
      sheets.push_back(Grid(grid, {}));
    }
    SetSheets(sheets, 2 + random.Below(6));
    std::vector<Row> stored = Rows({.all_sheets = true, .as_stored = true});
    for (const Row& row : stored) {
      filled -= std::ranges::count(row.cells, Cell::Kind::kText, &Cell::kind);
    }
    EXPECT_EQ(filled, 0);
    std::erase_if(stored, [](const Row& row) { return row.role != Row::Role::kData; });
    EXPECT_EQ(FieldsAsJson(stored), FieldsAsJson(Rows({.all_sheets = true})));
  }
}

TEST_F(Xlsx, ReadsStringsBackFromATemporaryFile) {
  constexpr size_t kCount = 100'000;
  std::string& table = parts_["xl/strings.xml"] = "<sst>";
  for (size_t index = 0; index < kCount; ++index) {
    table += "<si><t>商品没收到" + std::to_string(index) + "</t></si>";
  }
  table += "</sst>";
  Random random(4);
  Strings cells;
  Strings texts;
  for (int count = 0; count < 5000; ++count) {
    const std::string index = std::to_string(random.Below(kCount));
    cells.push_back("<c t='s'><v>" + index + "</v></c>");
    texts.push_back("商品没收到" + index);
  }
  sheet_ = Column(cells);
  EXPECT_TRUE(Texts(Rows()) == texts);
}

TEST_F(Xlsx, ABadRowHarmsNoOther) {
  parts_["xl/strings.xml"] = "<sst><si><t>" + std::string(2000, 'x') + "</t></si></sst>";
  sheet_ = Column({"<c t='s'><v>0</v></c>", Inline(std::string(2000, 'x')), "<c t='s'><v>1</v></c>",
                   "<c r='ZZZZ1'><v>1</v></c>", Inline("一")});
  const auto rows = Rows({.max_row_bytes = 1000});
  ASSERT_EQ(rows.size(), 5);
  const Strings causes = {"1000 bytes", "1000 bytes", "does not hold", "16384 cells"};
  for (size_t row = 0; row < 4; ++row) EXPECT_THAT(rows[row].error, HasSubstr(causes[row]));
  EXPECT_EQ(rows[4].text + rows[4].error, "一");
}

TEST_F(Xlsx, ReadsAPipe) {
  sheet_ = Column({Inline("一")});
  Pipe pipe;
  pipe.Send(Zip());
  pipe.Close();
  EXPECT_EQ(Texts(ReadAll({pipe.path(), InputFormat::kXlsx})), Strings{"一"});
}

TEST_F(Xlsx, RefusesWhatWouldExhaustMemory) {
  sheet_ = "<!DOCTYPE a [<!ENTITY b 'c'>]><a/>";
  EXPECT_THAT([&] { Rows(); }, FailsWith(kInvalid, "DOCTYPE"));
  sheet_.clear();
  for (int depth = 0; depth < 200; ++depth) sheet_ += "<a>";
  EXPECT_THAT([&] { Rows(); }, FailsWith(kInvalid, "nested"));

  // The directory's last entry is the sheet's, and declares its unpacked size 24 bytes in.
  parts_.erase("xl/strings.xml");
  parts_.erase("xl/styles.xml");
  std::string bytes = Zip();
  bytes[bytes.rfind("PK\1\2") + 27] = 0x7F;
  EXPECT_THAT([&] { Read("b.xlsx", bytes); }, FailsWith(ErrorCode::kLimitExceeded, "unpacks"));
}

TEST_F(Xlsx, DamagedBytesAreReadOrRefused) {
  EXPECT_THAT([&] { Read("b.xlsx", "id,text\n"); }, FailsWith(kInvalid, "not an xlsx workbook"));
  EXPECT_THAT([&] { Read("b.xlsx", ""); }, FailsWith(kInvalid, "xlsx workbook"));
  sheet_ = Column({"<c r='A2' t='s'><v>3</v></c>", "<c r='A3' s='1'><v>45359.5</v></c>"});
  const std::string good = Zip();
  Random random(5);
  for (int round = 0; round < 600; ++round) {
    std::string bytes = random.Damage(good, good.size());
    if (round % 3 == 0) {
      std::string& part = std::next(parts_.begin(), round / 3 % std::ssize(parts_))->second;
      const std::string intact = std::exchange(part, random.Damage(part, part.size()));
      bytes = Zip();
      part = intact;
    }
    try {
      Read("b.xlsx", bytes, {.all_sheets = round % 2 == 0, .as_stored = round % 4 < 2});
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("b.xlsx"));
    }
  }
}

}  // namespace
}  // namespace xiyi::rows

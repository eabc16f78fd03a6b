#include <gtest/gtest.h>
#include <zip.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "formats/stand_in.h"

namespace xiyi::formats::office_test {
namespace {

using Parts = std::map<std::string, std::string>;
using Strings = std::vector<std::string>;

std::string Zip(const Parts& parts) {
  zip_source* file = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip* whole = zip_open_from_source(file, ZIP_TRUNCATE, nullptr);
  zip_source_keep(file);
  for (const auto& [name, xml] : parts) {
    zip_file_add(whole, name.c_str(), zip_source_buffer(whole, xml.data(), xml.size(), 0), 0);
  }
  zip_close(whole);
  zip_stat_t status;
  zip_source_stat(file, &status);
  std::string bytes(status.size, '\0');
  zip_source_open(file);
  zip_source_read(file, bytes.data(), bytes.size());
  zip_source_free(file);
  return bytes;
}

std::string Unzip(const std::string& bytes, const char* part) {
  zip* whole = zip_open_from_source(
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), ZIP_CHECKCONS, nullptr);
  zip_stat_t status;
  if (whole == nullptr || zip_stat(whole, part, 0, &status) != 0) return "not found";
  std::string xml(status.size, '\0');
  zip_file* file = zip_fopen(whole, part, 0);
  zip_fread(file, xml.data(), xml.size());
  zip_fclose(file);
  zip_discard(whole);
  return xml;
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Each link's id and type are its part's name, less ".xml".
std::string Links(const Strings& types) {
  std::string xml = "<Relationships>";
  for (const std::string& type : types) {
    xml += Replaced("<Relationship Id='@' Type='a/@' Target='@.xml'/>", "@", type);
  }
  return xml + "</Relationships>";
}

// Cases write [words] for <w:t>, {words} for a plain run, and (( | )) for a field's characters.
std::string Expand(std::string xml) {
  for (const auto& [from, to] : std::initializer_list<std::pair<const char*, const char*>>{
           {"((", "<w:r><w:fldChar w:fldCharType='begin'/></w:r><w:r><w:instrText>"},
           {"|", "</w:instrText></w:r><w:r><w:fldChar w:fldCharType='separate'/></w:r>"},
           {"))", "<w:r><w:fldChar w:fldCharType='end'/></w:r>"},
           {"{", "<w:r>["},
           {"}", "]</w:r>"},
           {"[", "<w:t xml:space=\"preserve\">"},
           {"]", "</w:t>"}}) {
    xml = Replaced(xml, from, to);
  }
  return xml;
}

constexpr const char* kMain = "officeDocument.xml";

std::string Document(const std::string& paragraph) {
  return "<?xml version='1.0'?>\r\n<w:document xmlns:w='w'><w:body >\n<w:p a = '1'>" +
         Expand(paragraph) + "</w:p><!-- b --></w:body></w:document>\n";
}

Parts Docx(const std::string& paragraph) {
  return {{"_rels/.rels", Links({"officeDocument"})}, {kMain, Document(paragraph)}};
}

Model Says(const std::string& answer) {
  return [answer](const std::string&) { return answer; };
}

struct WordCase {
  const char* source;
  Strings passages;
  const char* made = nullptr;
  const char* answer = nullptr;  // By default it is shouted.
  const char* target = "";
};

// clang-format off
const std::vector<WordCase> kWordCases = {
    {"<w:r w:rsidR='1'>[One sen]</w:r><w:proofErr/><w:bookmarkStart w:id='0' w:name='_GoBack'/><w:bookmarkEnd w:id='0'/>"
     "<w:r><w:rPr><w:rFonts w:hint='eastAsia'/><w:lang w:val='de'/></w:rPr><w:lastRenderedPageBreak/>[te]<w:softHyphen/>[nce &amp; all]</w:r>",
     {"One sentence & all"},
     "<w:bookmarkStart w:id='0' w:name='_GoBack'/><w:bookmarkEnd w:id='0'/><w:r w:rsidR='1'>[ONE SENTENCE &amp; ALL]</w:r>"},
    {"<w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{Press the}<w:r><w:rPr><w:b/></w:rPr>[ red]</w:r>{ }<w:r><w:rPr><w:b w:val='1'/><w:bCs/></w:rPr>[big ]</w:r>{button}",
     {"Press the <s1>red big</s1> button"},
     "<w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:rPr><w:b/></w:rPr>[a]</w:r>{ b}", "<s1>a</s1> b"},
    {"{See }<w:hyperlink r:id='a'><w:r><w:rPr><w:u/></w:rPr>[the site]</w:r></w:hyperlink><w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins w:id='1'>{ now}</w:ins>{ please}",
     {"See <s1>the site</s1><s2/><s3> now</s3> please"},
     "<w:ins w:id='1'>{c}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:hyperlink r:id='a'><w:r><w:rPr><w:u/></w:rPr>[b]</w:r></w:hyperlink>{a}",
     "<s3>c</s3><s2/><s1>b</s1>a"},
    {"{Page }((PAGE|{iv})){ of }<w:fldSimple w:instr='NUMPAGES'>{x}</w:fldSimple>", {"Page <s1/> of <s2/>"},
     "<w:fldSimple w:instr='NUMPAGES'>{x}</w:fldSimple>{ a }((PAGE|{iv}))", "<s2/> a <s1/>"},
    {"{As }(( REF _Ref1 \\h|{Table }((SEQ Table|{1})))){ shows}", {"As <s1>Table <s2/></s1> shows"},
     "{AS }(( REF _Ref1 \\h|{TABLE }((SEQ Table|{1})))){ SHOWS}"},
    {"((TOC \\o|<w:hyperlink w:anchor='a'><w:r>[First]<w:tab/></w:r>((PAGEREF a|{ii}))</w:hyperlink></w:p><w:p>{Second})){Third}",
     {"First", "Second", "Third"},
     "((TOC \\o|<w:hyperlink w:anchor='a'>{FIRST}<w:r><w:tab/></w:r>((PAGEREF a|{ii}))</w:hyperlink></w:p><w:p>{SECOND})){THIRD}"},
    {"{Works }((BIBLIOGRAPHY|{Li, A book}</w:p><w:p>{Wu, Another})){ end}", {"Works", "end"},
     "{WORKS }((BIBLIOGRAPHY|{Li, A book}</w:p><w:p>{Wu, Another})){ END}"},
    {"<w:bookmarkStart w:id='1' w:name='_Ref1'/><w:bookmarkStart w:id='2' w:name='_Ref2'/>{Figure one}<w:bookmarkEnd w:id='1'/><w:bookmarkEnd w:id='2'/>{: a cat}",
     {"<s1>Figure one</s1>: a cat"}},
    {"{a }<w:commentRangeStart w:id='1'/>{b}<w:commentRangeEnd w:id='1'/><w:r><w:commentReference w:id='1'/></w:r>{ c}", {"a <s1>b</s1> c"}},
    {"{a }<w:commentRangeStart w:id='1'/>{b }<w:hyperlink>{c }<w:commentRangeEnd w:id='1'/>{d}</w:hyperlink>",
     {"a <s1/>b <s2>c <s3/>d</s2>"},
     "<w:hyperlink>{x}<w:commentRangeStart w:id='1'/></w:hyperlink>{y}<w:commentRangeEnd w:id='1'/>", "<s2>x<s3/></s2>y<s1/>"},
    {"<w:r>[If]<w:footnoteReference w:id='2'/>[ so,]<w:br/>[e]<w:noBreakHyphen/>[mail ]</w:r><m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>",
     {"If<s1/> so,<s2/>e\u2011mail <s3/>"}, "<w:r>[a]<w:noBreakHyphen/>[b]</w:r><w:r><w:footnoteReference w:id='2'/></w:r><w:r><w:br/></w:r><m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>",
     "a\u2011b<s1/><s2/><s3/>"},
    {"<w:r><w:t> un</w:t><w:t>spaced\n</w:t></w:r><w:r><w:rPr><w:rFonts w:ascii='Wingdings'/></w:rPr>[o]</w:r>", {"unspaced<s1/>"}},
    {"<w:r  ><mc:AlternateContent><mc:Choice><wp:docPr name='Box' descr='a \"box\"'/><w:txbxContent><w:p>{in}</w:p></w:txbxContent></mc:Choice>"
     "<mc:Fallback><w:txbxContent><w:p>{in}</w:p></w:txbxContent></mc:Fallback></mc:AlternateContent>[12]</w:r>",
     {"a \"box\"", "in", "in"},
     "<w:r  ><mc:AlternateContent><mc:Choice><wp:docPr name='Box' descr=\"A &#34;BOX&#34;\"/><w:txbxContent><w:p>{IN}</w:p></w:txbxContent></mc:Choice>"
     "<mc:Fallback><w:txbxContent><w:p>{IN}</w:p></w:txbxContent></mc:Fallback></mc:AlternateContent>[12]</w:r>"},
    {"{Dear }<w:sdt><w:sdtPr/><w:sdtContent>{friend}</w:sdtContent></w:sdt>{ on }<w:sdt><w:sdtPr><w:date/></w:sdtPr><w:sdtContent>{May}</w:sdtContent></w:sdt></w:p>"
     "<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent><w:p>{Bound}</w:p></w:sdtContent></w:sdt><w:p>{Free}",
     {"Dear <s1>friend</s1> on <s2/>", "Free"}},
    {"<w:r><w:ruby><w:rt>{かん}</w:rt><w:rubyBase>{漢}</w:rubyBase></w:ruby></w:r>{字}", {"漢字"}, "{XX}"},
    {"<w:r><w:rPr><w:rStyle/><w:b/><w:rPrChange/></w:rPr>[Hi]</w:r>", {"Hi"},
     "<w:r><w:rPr><w:rStyle/><w:rFonts w:hint=\"eastAsia\"/><w:b/><w:lang w:eastAsia=\"zh-TW\"/><w:rPrChange/></w:rPr>[“好”]</w:r>", "“好”", "zh-Hant"},
    {"<w:pPr><w:pStyle/><w:jc/></w:pPr><w:r><w:rPr><w:b/><w:sz w:val='30'/></w:rPr>[Hi]</w:r>", {"Hi"},
     "<w:pPr><w:pStyle/><w:bidi w:val=\"1\"/><w:jc/></w:pPr><w:r><w:rPr><w:b/><w:sz w:val='30'/><w:lang w:bidi=\"ar-EG\"/></w:rPr>[Big Ben 2]</w:r>"
     "<w:r><w:rPr><w:b/><w:bCs/><w:sz w:val='30'/><w:szCs w:val=\"30\"/><w:rtl/><w:lang w:bidi=\"ar-EG\"/></w:rPr>[ هنا.]</w:r>", "Big Ben 2 هنا.", "ar"},
    {"<w:pPr><w:bidi/></w:pPr><w:r><w:rPr><w:bCs/><w:rtl/></w:rPr>[هنا]</w:r>", {"هنا"},
     "<w:pPr><w:bidi w:val=\"0\"/></w:pPr><w:r><w:rPr><w:b/><w:bCs/><w:lang w:val=\"pt-BR\"/></w:rPr>[aqui]</w:r>", "aqui", "pt-BR"},
};
// clang-format on

TEST(Docx, TranslatesParagraphsAndLeavesTheRest) {
  for (const WordCase& one : kWordCases) {
    SCOPED_TRACE(one.source);
    const std::string file = Zip(Docx(one.source));
    const Model model = one.answer != nullptr ? Says(one.answer) : Shout;
    const Outcome outcome = Translate("a.docx", file, {.model = model, .target = one.target});
    EXPECT_EQ(outcome.passages, one.passages);
    if (one.made != nullptr) {
      EXPECT_EQ(Unzip(outcome.bytes, kMain), Document(one.made));
    }
    EXPECT_TRUE(Translate("a.docx", file, {.model = Echo}).bytes == file);
  }
}

TEST(Docx, WritesWithTheDocumentsOwnPrefix) {
  Parts parts = Docx("");
  parts[kMain] =
      "<document "
      "xmlns='strict'><p><r><t>a</t></r></p><x:p><x:r><x:t>b</x:t></x:r></x:p></document>";
  EXPECT_EQ(
      Unzip(Translate("a.docx", Zip(parts)).bytes, kMain),
      R"(<document xmlns='strict'><p><r><rPr><lang xmlns:w="strict" w:val="fr-FR"/></rPr>)"
      R"(<t xml:space="preserve">A</t></r></p><x:p><x:r><x:rPr><x:lang x:val="fr-FR"/></x:rPr>)"
      R"(<x:t xml:space="preserve">B</x:t></x:r></x:p></document>)");
}

TEST(Docx, TranslatesChartsAndNamesWhatItLeaves) {
  Parts parts = Docx("<w:fldSimple w:instr='TITLE'>{A title}</w:fldSimple>");
  parts["_rels/officeDocument.xml.rels"] = Links({"chart", "oleObject"});
  parts["oleObject.xml"] = "";
  const std::string chart =
      "<c><c:tx><a:p><a:r><a:rPr lang=\"en\"/><a:t>our </a:t></a:r><a:r><a:rPr dirty='0'/>"
      "<a:t>sales</a:t></a:r><a:endParaRPr/></a:p></c:tx><c:strCache><c:pt><c:v>north</c:v></c:pt>"
      "</c:strCache><c:numCache><c:pt><c:v>none</c:v></c:pt></c:numCache></c>";
  parts["chart.xml"] = chart;
  const Outcome outcome = Translate("a.docx", Zip(parts));
  EXPECT_EQ(Unzip(outcome.bytes, "chart.xml"),
            Replaced(Replaced(chart, "north", "NORTH"),
                     "en\"/><a:t>our </a:t></a:r><a:r><a:rPr dirty='0'/><a:t>sales",
                     "fr-FR\"/><a:t>OUR SALES"));
  ASSERT_EQ(outcome.warnings.size(), 3);
  EXPECT_TRUE(outcome.warnings[0].starts_with("embedded objects"));
  EXPECT_TRUE(outcome.warnings[1].starts_with("the results of \"title\" fields"));
  EXPECT_TRUE(outcome.warnings[2].starts_with("the data behind charts"));
}

TEST(Docx, KeepsEveryByteAcrossTheParsersChunks) {
  std::string source = "{a}";
  for (int i = 0; i < 40; ++i) source.append("</w:p>").append(4000 + i, ' ').append("<w:p>{a}");
  const Outcome outcome = Translate("a.docx", Zip(Docx(source)), {.target = ""});
  EXPECT_TRUE(Unzip(outcome.bytes, kMain) == Document(Replaced(source, "{a}", "{A}")));
}

// The cells A1:C3 hold the shared strings a1, b1 and so on, spelled "a one".
Parts Xlsx(const std::string& more_cells, const std::string& after = "") {
  std::string cells;
  std::string strings;
  int count = 0;
  for (const char* row : {" one", " two", " six"}) {
    cells += "<row>";
    for (const char* column : {"a", "b", "c"}) {
      cells.append("<c t='s'><v>").append(std::to_string(count++)).append("</v></c>");
      strings.append("<si><t>").append(column).append(row).append("</t></si>");
    }
    cells += "</row>";
  }
  return {{"_rels/.rels", Links({"officeDocument"})},
          {"_rels/officeDocument.xml.rels", Links({"worksheet", "sharedStrings"})},
          {"_rels/worksheet.xml.rels", Links({"table", "pivotCacheDefinition"})},
          {kMain,
           "<workbook><sheet name=\"It's\" r:id='worksheet'/><definedName "
           "name='Outer'>Inner</definedName>"
           "<definedName name='Inner'>'It''s'!$B$2</definedName></workbook>"},
          {"table.xml",
           "<table displayName='T' ref='A1:C3'><tableColumns><tableColumn name='a one'/>"
           "<tableColumn name='b one'/><tableColumn name='c one'/></tableColumns></table>"},
          {"sharedStrings.xml", "<sst>" + strings + "</sst>"},
          {"worksheet.xml", "<worksheet><sheetData>" + cells + "<row r='5'>" + more_cells +
                                "</row></sheetData>" + after + "</worksheet>"}};
}

// Those of the nine cells that were not translated, such as "A1 B3".
std::string KeptCells(const Parts& parts) {
  const Outcome outcome = Translate("a.xlsx", Zip(parts));
  const std::string strings = Unzip(outcome.bytes, "sharedStrings.xml");
  const std::string table = Unzip(outcome.bytes, "table.xml");
  std::string kept;
  char number = '0';
  for (const std::string row : {" one", " two", " six"}) {
    ++number;
    for (const char column : {'a', 'b', 'c'}) {
      const bool stays = strings.find(column + row) != strings.npos;
      if (stays) kept.append({' ', static_cast<char>(column - 'a' + 'A'), number});
      if (number == '1' && table.find(stays ? column + row : Shout(column + row)) == table.npos) {
        return "the table has other names";
      }
    }
  }
  if (kept.empty() != outcome.warnings.empty()) return "no warning";
  return kept.empty() ? kept : kept.substr(1);
}

TEST(Xlsx, KeepsTheTextThatAFormulaDependsOn) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SUM(A1:C3)+COUNTA(A:A,1:1)&amp;\"A1\"", ""},
      {"LEN(A1)+[1]Other!B2+Other!B2+LOG10(2)", "A1"},
      {"'It''s'!$B$2&amp;c3", "B2 C3"},
      {"IF(A2=\"\",0,IF(\"B TWO\"&lt;&gt;B3,1,C3&gt;\"m\"))", "B2 C3"},
      {"COUNTIF(A:A,\"a two\")+SUMIF(B:B,\"&gt;5\",C:C)", "A2"},
      {"SUMIFS(A:A,B2:B3,\"b*\",C2:C2,A3)", "B2 C2 A3 B3"},
      {"VLOOKUP(1,A2:C3,3,FALSE)", "A2 C2 A3 C3"},
      {"_xlfn.CONCAT(2:2)", "A2 B2 C2"},
      {"SUM(Outer)", ""},
      {"RANK(A2,A:A)+SUMPRODUCT(B:B,C:C)+IF(A3&gt;=60,1,0.5&lt;B3)+IF(C3&lt;=C2,1)", "C2 C3"},
      {"LEN(outer)", "B2"},
      {"SUM(T[a one])+LEN(T[[#This Row],[c one]])", "A1 C1 C2 C3"},
      {"INDEX(T,1,1)", "A2 B2 C2 A3 B3 C3"},
      {"SUM(OFFSET(A1,1,1))+LEN(OFFSET(C1,A5,0))", "C1 C2 C3"},
  };
  for (const auto& [formula, kept] : cases) {
    EXPECT_EQ(KeptCells(Xlsx("<c><f>" + formula + "</f></c>")), kept) << formula;
  }
  EXPECT_EQ(KeptCells(Xlsx("<c><f t='shared' ref='A5:B6'>LEN($A2)+LEN(B$1)</f></c>")),
            "B1 C1 A2 A3");
}

TEST(Xlsx, KeepsTheTextThatARuleOrAPivotTableDependsOn) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"<dataValidation type='list' sqref='A1:A3'><formula1>\"x, a "
       "two\"</formula1></dataValidation>",
       "A2"},
      {"<x:dataValidation type='list'><x:formula1><m:f>$C$3</m:f></x:formula1><m:sqref>A2 "
       "B3</m:sqref></x:dataValidation>",
       "A2 B3 C3"},
      {"<conditionalFormatting sqref='A2:A3'><cfRule "
       "type='expression'><formula>SEARCH(\"x\",B2)</formula></cfRule></conditionalFormatting>",
       "B2 B3"},
      {"<conditionalFormatting sqref='A:C'><cfRule type='cellIs' operator='equal'><formula>\"c "
       "six\"</formula></cfRule></conditionalFormatting>",
       "C3"},
      {"<conditionalFormatting sqref='C2:C3'><cfRule "
       "type='duplicateValues'/></conditionalFormatting>",
       "C2 C3"},
      {"<autoFilter ref='A1:C3'><filterColumn colId='0'><filters><filter val='a "
       "six'/></filters></filterColumn>"
       "<filterColumn colId='1'><customFilters/></filterColumn></autoFilter>",
       "B2 A3 B3"},
  };
  for (const auto& [rule, kept] : cases) EXPECT_EQ(KeptCells(Xlsx("", rule)), kept) << rule;
  Parts parts = Xlsx("");
  parts["pivotCacheDefinition.xml"] =
      "<p><worksheetSource name='T'/><cacheField name='a one'><s v='a two'/></cacheField></p>";
  EXPECT_EQ(KeptCells(parts), "A1 A2");
}

struct CellCase {
  std::string source;
  const char* passage;  // Null if there is none.
  std::string answer = {};
  std::string made = source;
};

// clang-format off
const std::vector<CellCase> kCellCases = {
    {"<is><t>The </t><r><rPr><b/></rPr><t>red</t></r><r><t> one</t></r><rPh sb='0' eb='1'><t>ザ</t></rPh><phoneticPr/></is>", "The <s1>red</s1> one", "<s1>a</s1> <b",
     "<is><r><rPr><b/></rPr><t>a</t></r><r><t xml:space=\"preserve\"> &lt;b</t></r><phoneticPr/></is>"},
    {"<is><t>caf_x00E9_ au lait_x000D_\n</t></is>", "café au lait", "_x0041_ b", "<is><t xml:space=\"preserve\">_x005F_x0041_ b_x000D_\n</t></is>"},
    {"<v>plain text</v>", "plain text", "a", "<v>a</v>"},
    {"<f>1</f><v>a result</v>", nullptr},
    {"<is><t>SKU-12</t></is>", nullptr},
    {"<is><t>report.pdf</t></is>", nullptr},
    {"<is><t>equal</t></is>", "equal", "=A1"},
    {"<is><t>long</t></is>", "long", std::string(32768, 'a')},
    {"<is><t>ja</t></is></c><c><f>A5=\"yes\"</f>", "ja", "Yes"},
    {"</c><headerFooter><oddHeader>&amp;L&amp;\"A,Bold\"&amp;12Page &amp;P, R&amp;&amp;D&amp;R&amp;D</oddHeader></headerFooter><c>", "Page <s1/>, R&D", "2 & <s1/>",
     "<oddHeader>&amp;L&amp;\"A,Bold\"&amp;12 2 &amp;&amp; &amp;P&amp;R&amp;D</oddHeader>"},
    {"</c><dataValidation prompt='Pick one' sqref='Z9'/><c>", "Pick one", "l'<un>", "<dataValidation prompt=\"l'&lt;un&gt;\" sqref='Z9'/>"},
    {"</c><dataValidation promptTitle='Pick'/><c>", "Pick", std::string(33, 'a')},
};
// clang-format on

Parts XlsxWith(const CellCase& one) {
  Parts parts = Xlsx("<c t='str'>" + one.source + "</c>");
  parts.erase("sharedStrings.xml");
  return parts;
}

TEST(Xlsx, TranslatesProseWithinExcelsLimits) {
  for (const CellCase& one : kCellCases) {
    SCOPED_TRACE(one.source);
    const std::string file = Zip(XlsxWith(one));
    const Outcome outcome = Translate("a.xlsx", file, {.model = Says(one.answer)});
    const std::string sheet = Unzip(outcome.bytes, "worksheet.xml");
    EXPECT_EQ(outcome.passages, one.passage != nullptr ? Strings{one.passage} : Strings{});
    EXPECT_NE(sheet.find(one.made), sheet.npos) << sheet;
    EXPECT_EQ(outcome.warnings.size(), one.passage != nullptr && one.made == one.source ? 1 : 0);
    EXPECT_TRUE(Translate("a.xlsx", file, {.model = Echo}).bytes == file);
  }
}

TEST(Xlsx, WarnsOfTheWordsThatAFormulaShows) {
  const auto warnings = [](const std::string& formula) {
    return Translate("a.xlsx", Zip(XlsxWith({"<f>" + formula + "</f>", nullptr}))).warnings;
  };
  const Strings due = {"words within formulas, such as \"Passed\", are not translated"};
  EXPECT_EQ(warnings("IF(Z1=\"Yes\",\"Passed\",\"Failed\")"), due);
  EXPECT_EQ(warnings("Z1&amp;\"Passed\""), due);
  EXPECT_EQ(warnings("IF(Z1=\"Yes\",\"\",TEXT(Z2,\"mmm\")&amp;\" - \")"), Strings{});
}

TEST(Xlsx, GivesNoTableTwoColumnsOfOneName) {
  const std::string made = Translate("a.xlsx", Zip(Xlsx("")), {.model = Says("same")}).bytes;
  EXPECT_NE(Unzip(made, "table.xml").find("name=\"same\"/><tableColumn name='b one'/>"), made.npos);
  EXPECT_TRUE(
      Unzip(made, "sharedStrings.xml").starts_with("<sst><si><t>same</t></si><si><t>b one"));
}

std::string ErrorOf(const std::string& name, const std::string& bytes) try {
  Translate(name, bytes);
  return "no error";
} catch (const Error& error) {
  return error.what();
}

TEST(Office, NamesWhatIsWrongWithAFile) {
  const std::string good = Zip(Docx("{a}"));
  const std::string compound = "\xD0\xCF\x11\xE0";
  std::string encrypted = compound;
  for (const char letter : std::string_view("EncryptedPackage")) encrypted.append({letter, '\0'});
  const auto with_main = [](const std::string& xml) {
    return Zip({{"_rels/.rels", Links({"officeDocument"})}, {kMain, xml}});
  };
  // The last entry's size, in the zip file's directory.
  std::string bomb = good;
  bomb[bomb.rfind("PK\1\2") + 27] = 0x7F;
  const std::vector<Strings> cases = {
      {"a.docx", encrypted, "a.docx has a password"},
      {"a.xlsx", compound, "a.xlsx is an old .xls file"},
      {"a.docx", "", "is not a zip file"},
      {"a.docx", good.substr(0, good.size() - 30), "cut short"},
      {"a.docx", Zip(Xlsx("")), "holds no Word document"},
      {"a.docx", Zip(Docx("<w:r>")), "mismatched tag"},
      {"a.docx", with_main("<!DOCTYPE a><document/>"), "DOCTYPE"},
      {"a.docx", with_main(std::string("\xFF\xFE<\0", 4)), "not in UTF-8"},
      {"a.docx", bomb, "unpacks to more than"},
      {"a.docx", Zip(Docx(Replaced(std::string(200, '.'), ".", "<w:ins>"))), "128 levels"},
  };
  for (const Strings& one : cases) {
    const std::string message = ErrorOf(one[0], one[1]);
    EXPECT_NE(message.find(one[2]), message.npos) << message;
  }
}

// Moves, copies or drops the stretches between tags, so that many results are still XML.
void Mutate(std::string& xml, std::mt19937& random) {
  const auto tag = [&](size_t from) { return std::min(xml.find('<', from), xml.size()); };
  const size_t begin = tag(random() % xml.size());
  const std::string name = xml.substr(begin + (begin < xml.size()), 3);
  size_t end = tag(begin + 1);
  if (const size_t close = xml.find("</" + name, begin); close != xml.npos) end = tag(close + 1);
  const std::string stretch = xml.substr(begin, end - begin);
  if (random() % 2 == 0) xml.erase(begin, stretch.size());
  if (random() % 4 != 0) xml.insert(tag(random() % (xml.size() + 1)), stretch);
  if (random() % 4 == 0 && !xml.empty()) xml[random() % xml.size()] = "\"'[(!:&"[random() % 7];
}

TEST(Office, ReadsItsOwnTranslationOfAnyFileThatItAccepts) {
  std::mt19937 random(24);
  const Model reverse = [](const std::string& passage) {
    const size_t half = std::min(passage.find(' ', passage.size() / 2), passage.size());
    return Shout(passage.substr(half) + " <&> " + passage.substr(0, half));
  };
  int accepted = 0;
  for (size_t round = 0; round < 200; ++round) {
    const bool word = round % 4 != 0;
    const std::string name = word ? "a.docx" : "a.xlsx";
    const WordCase& other = kWordCases[random() % kWordCases.size()];
    Parts parts =
        word ? Docx(std::string(kWordCases[round % kWordCases.size()].source) + other.source)
             : Xlsx("<c><f>IF('It''s'!A1=\"a\",T[[#All],[b one]],SUM(B:B))</f></c><c t='str'>" +
                    kCellCases[random() % kCellCases.size()].source + "</c>");
    Mutate(parts[word ? kMain : "worksheet.xml"], random);
    const std::string file = Zip(parts);
    try {
      ASSERT_TRUE(Translate(name, file, {.model = Echo}).bytes == file) << round;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument) << error.what();
      continue;
    }
    ++accepted;
    const std::string made = Translate(name, file, {.model = reverse, .passage_bytes = 24}).bytes;
    ASSERT_EQ(ErrorOf(name, made), "no error") << round;
  }
  EXPECT_GT(accepted, 60);
}

}  // namespace
}  // namespace xiyi::formats::office_test

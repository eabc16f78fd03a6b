// Made-up answers, whose cells are known. tests/cli/test_workbooks.py opens the command's
// workbooks.
#include "service/report/report.h"

#include <gmock/gmock.h>

#include <fstream>

#include "files/rows/exact_json.h"
#include "service/report/table.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace xiyi::report {
namespace {

using ::testing::ElementsAre;
using Kind = rows::Cell::Kind;
using Grid = std::vector<std::vector<rows::Cell>>;

class Reports : public ::testing::Test {
 protected:
  // Each of `answers` is what stands under "tasks".
  Written Write(std::string_view csv, std::vector<ReportTask> tasks,
                const std::vector<std::string>& answers) {
    const fs::path input = folder_.path() / "in.csv";
    std::ofstream(input) << csv;
    const auto answers_of = [&](size_t index, const rows::Row& /*row*/) {
      RowAnswers row{.corrections = corrections_[index]};
      if (index < answers.size()) row.json["tasks"] = rows::ParseExactJson(answers[index], "");
      return row;
    };
    const auto open = [&] { return rows::OpenReader({.path = input, .as_stored = true}); };
    return WriteWorkbook({std::move(tasks), open, answers_of}, path_);
  }

  Grid Read(const std::string& sheet) const {
    const auto reader =
        rows::OpenReader({.path = path_, .sheet = sheet, .as_stored = true, .needs_text = false});
    Grid grid;
    for (rows::Row row; reader->Next(row);) {
      if (row.role != rows::Row::Role::kSheet) grid.push_back(std::move(row.cells));
    }
    return grid;
  }

  // A row is its cells with bars between, without the empty ones at its end.
  std::vector<std::string> Lines(const std::string& sheet) const {
    std::vector<std::string> lines;
    for (const std::vector<rows::Cell>& cells : Read(sheet)) {
      std::string& line = lines.emplace_back();
      for (const rows::Cell& cell : cells) line.append(cell.text).append("|");
      line.erase(line.find_last_not_of('|') + 1);
    }
    return lines;
  }

  testing::TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "out.xlsx";
  std::map<size_t, std::map<std::string, std::vector<std::string>>> corrections_;
};

constexpr const char* kRefund =
    R"({"类别":{"results":[{"type":"售后","confidence":0.9,"children":[{"type":"退货","confidence":0.5}]}]}})";

TEST_F(Reports, AClassHasItsLevelsAndCorrectionsAreToldFromTheModels) {
  corrections_[1]["类别"] = {"物流"};
  corrections_[2]["类别"] = {"售后>退货"};
  const Written written = Write("类别,text\na,一\nb,二\nc,三\nd,四\ne,五\n",
                                {{"类别", Task::FromClassList("物流,售后>退货,售后>换货")}},
                                {kRefund, kRefund, kRefund, R"({"类别":{"error":"too long"}})"});
  EXPECT_EQ(written.rows, 5);
  EXPECT_EQ(written.failed_rows, 1);
  EXPECT_THAT(Lines("结果"),
              ElementsAre("类别 (原有)|text|类别|类别 2|类别 置信度|类别 原判|已核对|分析错误",
                          "a|一|售后|退货|0.45|售后>退货", "b|二|物流|||售后>退货|✓",
                          "c|三|售后|退货||(example) 售后>退货|✓", "d|四||||||too long", "e|五"));
  EXPECT_THAT(Lines("汇总"),
              ::testing::IsSupersetOf({"全部|5|100%", "有待核对|1|20%", "分析失败|1|20%",
                                       "未分析|1|20%", "结果|5|too long"}));
  EXPECT_THAT(Lines("汇总"), ::testing::Contains(::testing::StartsWith("售后>退货|2|66.66")));
}

TEST_F(Reports, AnExamplesRowKeepsItsClassAndOnlyAPersonsKeepsAnEarlierMark) {
  Write("text,T,T confidence,T model,checked,analysis error\na,x,,x,y,\nb,x,,x,y,\nc,x,,x,y,\n",
        {{"T", Task::FromClassList("x,z")}},
        {R"({"T":{"results":[{"type":"z"}],"answered_by":"example"}})",
         R"({"T":{"results":[{"type":"z"}],"answered_by":"model-labelled example"}})",
         R"({"T":{"results":[{"type":"z"}],"answered_by":"model"}})"});
  EXPECT_THAT(Lines(""), ElementsAre(::testing::_, "a|z|1|(example) z|y",
                                     "b|z|1|(model-labelled example) z", "c|z|1|z"));
}

TEST_F(Reports, OneValueIsANumberOrADateAndAnIdentifierStaysText) {
  const Task task = Task::FromLabels({{.name = "sum", .type = ValueType::kAmount},
                                      {.name = "day", .type = ValueType::kDate},
                                      {.name = "id", .type = ValueType::kCode}},
                                     TaskKind::kExtract);
  Write("id,text\n1,a\n2,b\n", {{"facts", task}},
        {R"({"facts":{"results":[
           {"type":"sum","text":"$12.50","confidence":0.9,"value":12.50,"currency":"USD"},
           {"type":"day","text":"3 May","confidence":0.8,"value":"2025-05-03"},
           {"type":"id","text":"1 234","confidence":0.7,"value":"1234"}]}})",
         R"({"facts":{"results":[
           {"type":"sum","text":"some","confidence":0.6},
           {"type":"sum","text":"3-5","confidence":0.9,"value":3,"value_end":5}]}})"});
  EXPECT_THAT(Lines("Results"),
              ElementsAre("id|text|sum|sum value|sum currency|sum confidence|day|day value|"
                          "day confidence|id (extracted)|id (extracted) value|"
                          "id (extracted) confidence|analysis error",
                          "1|a|$12.50|12.5|USD|0.9|3 May|2025-05-03|0.8|1 234|1234|0.7",
                          "2|b|some；3-5|；3~5||0.6"));
  const std::vector<rows::Cell> first = Read("Results")[1];
  EXPECT_EQ(first[3].kind, Kind::kNumber);
  EXPECT_EQ(first[7].kind, Kind::kDate);
  EXPECT_EQ(first[10].kind, Kind::kText);
}

TEST_F(Reports, EachNestedLabelHasASheetWithARowForEachSpan) {
  const Task task = Task::FromSchema(R"({"项目":{"待办":{"负责人":null,"内容":null}}})");
  Write("编号,内容\nA1,\"甲\n乙\"\nA2,丙\n", {{"纪要", task}},
        {R"({"纪要":{"results":[]}})",
         R"({"纪要":{"results":[{"type":"项目","text":"P","confidence":1,"children":[
           {"type":"待办","text":"x","confidence":1,"children":[
             {"type":"负责人","text":"周敏","confidence":1},{"type":"负责人","text":"李四","confidence":1}]},
           {"type":"待办","text":"y","confidence":1}]}]}})"});
  EXPECT_THAT(Lines("项目"), ElementsAre("项目|项目 置信度|待办|待办 置信度|来源工作表|来源行|编号",
                                         "P|1|x；y|1|结果|3|A2"));
  EXPECT_THAT(Lines("待办"),
              ElementsAre(::testing::HasSubstr("|负责人 置信度|内容 (提取)|"),
                          "P|1|x|1|周敏；李四|1|||结果|3|A2", "P|1|y|1|||||结果|3|A2"));
}

TEST_F(Reports, TasksThatNeedOneColumnAreRefused) {
  const Task task = Task::FromClassList("a>b,a>c,d");
  EXPECT_THAT([&] { Write("text\nx\n", {{"T", task}, {"t 2", task}}, {}); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "rename the task"));
  EXPECT_FALSE(fs::exists(path_));
}

TEST_F(Reports, RowsPastASheetsLastGoOnUnderTheSameHeader) {
  workbook::Workbook book(path_, {});
  Table table(book, book.AddSheet("rows"));
  table.WriteHeader({{rows::TextCell("text")}}, {});
  table.SkipTo(workbook::kMaxRows - 1);
  table.WriteData({{rows::TextCell("last")}});
  Cells wide(workbook::kMaxColumns + 1);
  wide.front().cell = rows::TextCell("next");
  wide.back().cell = rows::TextCell("end");
  table.WriteData(wide);
  table.Finish();
  book.Close();
  EXPECT_THAT(Lines("rows"), ElementsAre("text", "last"));
  const Grid more = Read("rows (2)");
  ASSERT_EQ(more.size(), 2);
  EXPECT_EQ(more[0][0].text, "text");
  EXPECT_EQ(more[1].front().text, "next");
  EXPECT_EQ(more[1].back().text, "\tend");
}

}  // namespace
}  // namespace xiyi::report

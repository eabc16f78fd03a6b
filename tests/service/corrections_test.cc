#include "service/quality/corrections.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "service/examples.h"
#include "service/report/columns.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"

namespace xiyi::service {
namespace {

class Corrected : public ::testing::Test {
 protected:
  Examples Saved(std::string_view csv, std::string label_column = "") const {
    testing::WriteBytes(folder_ / "out.csv", csv);
    return Examples({}, {{.path = folder_ / "out.csv", .label_column = std::move(label_column)}});
  }

  // "TEXT=LABEL+LABEL" for the rows that a person labelled, in the order of their texts.
  static std::string Taught(const Examples& examples, const Task& task) {
    std::vector<Example> rows = ReadExamples(examples, task).rows;
    std::ranges::sort(rows, {}, &Example::text);
    std::string all;
    for (const Example& row : rows) {
      if (!row.labels || row.model_labelled) continue;
      all.append(all.empty() ? "" : " ").append(row.text).append("=");
      for (const std::string& label : *row.labels) {
        all.append(all.ends_with('=') ? "" : "+").append(label);
      }
    }
    return all;
  }

  std::string Levels(const std::string& rows, const Task& task) const {
    return Taught(Saved("内容,类,类 2,类 原判,已核对,类 置信度\n" + rows), task);
  }

  testing::TemporaryFolder folder_;
};

TEST_F(Corrected, OnlyChangedAndCheckedRowsAreAPersonsLabels) {
  EXPECT_EQ(Levels("a,售后,退货,售后>退货,\n"
                   "b,售后,退货,售后>退货,√\n"
                   "c,售后,换货,售后>退货,\n"
                   "d,物流,退货,售后>退货,\n"
                   "e,物流,换货,物流,\n"
                   "f,售后 > 换货,退货,售后>退货,\n"
                   "g,,退货,售后>退货,\n"
                   "h,售后,,售后>退货,\n"
                   "i,物流,,(example) 物流,\n"
                   "j,,,,\n"
                   "k,物流,,,\n"
                   "l,旧类,,旧类,\n"
                   "m, 物流 ,,物流,\n",
                   Task::FromClassList("物流,售后>退货,售后>换货")),
            "b=售后>退货 c=售后>换货 d=物流 e=售后>换货 f=售后>换货 h=售后 i=物流 k=物流");
}

TEST_F(Corrected, SeveralClassesKeepTheirOwnSubclasses) {
  const Task task = Task::FromClassList("价>好,价>差,服>好,服>差,质>好,质>差", true);
  EXPECT_EQ(Levels("a,服,好；差,价>好；服>差,\n"
                   "b,质；服,好；差,价>好；服>差,\n"
                   "c,价；服,差;差,价>好；服>差,\n"
                   "d,,,价>好,\n"
                   "e,,,,\n"
                   "f,,,,x\n"
                   "g,价；服,；好,价>好,\n",
                   task),
            "a=服>差 b=服>差+质>好 c=价>差+服>差 d= f= g=价+服>好");
}

TEST_F(Corrected, AChangedCopyWinsOverThoseThatAnExampleAnswered) {
  EXPECT_EQ(Levels("a,物流,退货,(example) 售后>退货,\n"
                   "a,售后,退货,(example) 售后>退货,\n"
                   "b,售后,退货,(example) 售后>退货,\n"
                   "b,售后,换货,(example) 售后>退货,√\n"
                   "b,售后,退货,(example) 售后>退货,√\n"
                   "c,物流；售后,；退货,(example) 物流；售后>退货,\n",  // From --top.
                   Task::FromClassList("物流,售后>退货,售后>换货")),
            "a=物流 b=售后>换货 c=物流");
  EXPECT_EQ(Levels("a,,,(example) 甲；乙,\n"
                   "a,乙；甲,,(example) 乙；甲,\n"
                   "b,甲,,(example),\n"
                   "b,,,(example),\n"
                   "c,,,(example),\n",
                   Task::FromClassList("甲,乙", true)),
            "a= b=甲 c=");
}

TEST_F(Corrected, ALaterFileOverrulesACorrectionOnlyWithAnotherClass) {
  const auto taught = [&](std::initializer_list<const char*> rows) {
    std::vector<ExampleFile> files;
    for (const char* row : rows) {
      files.push_back({folder_ / Formatted("{}.csv", files.size())});
      testing::WriteBytes(files.back().path, Formatted("text,T,T model,T confidence\n{},\n", row));
    }
    return Taught(Examples({}, files), Task::FromClassList("甲,乙,丙"));
  };
  EXPECT_EQ(taught({"a,乙,(example) 甲", "a,甲,(example) 甲"}), "a=乙");
  EXPECT_EQ(taught({"a,乙,(example) 甲", "a,丙,(example) 丙"}), "a=丙");
  EXPECT_EQ(taught({"a,乙,甲", "a,甲,(example) 甲"}), "a=甲");
}

TEST_F(Corrected, AModelLabelledExampleStaysSoUntilItIsChangedOrChecked) {
  const Task task = Task::FromClassList("甲,乙");
  const Examples examples = Saved(
      "text,T,T model,T confidence,checked\n"
      "a,甲,(model-labelled example) 甲,1,\n"
      "b,甲,(model-labelled example) 甲,1,x\n"
      "b,甲,(model-labelled example) 甲,1,\n"
      "c,乙,(model-labelled example) 甲,1,\n"
      "c,甲,(model-labelled example) 甲,1,\n");
  EXPECT_EQ(Taught(examples, task), "b=甲 c=乙");
  const std::vector<Example> rows = ReadExamples(examples, task).rows;
  const auto kept = std::ranges::find(rows, "a", &Example::text);
  ASSERT_NE(kept, rows.end());
  EXPECT_TRUE(kept->model_labelled && kept->labels == std::vector<std::string>{"甲"});
}

TEST_F(Corrected, TheInputsOwnColumnsAreNotTakenForTheOutputs) {
  const Task task = Task::FromClassList("甲,乙");
  const auto taught = [&](std::string_view own, std::string_view cell) {
    constexpr std::string_view kAnswer = R"(甲,1,"[{""type"":""甲""}]")";
    return Taught(Saved(Formatted("text,{0},label,confidence,results,checked\n"
                                  "a,{1},{2},\nb,{1},{2},x\n",
                                  own, cell, kAnswer)),
                  task);
  };
  for (const char* own : {"checked", "Checked", "已核对", "Label", "Results", "Error"}) {
    EXPECT_EQ(taught(own, "乙"), "b=甲") << own;
  }
  EXPECT_EQ(taught("answered_by", "example"), "b=甲");
  // With several tasks, the output has a column for marks, which a person may move.
  EXPECT_EQ(
      Taught(Saved("text,已核对,T,T model,T confidence,checked\na,x,甲,甲,,\nb,,甲,甲,,x\n"), task),
      "b=甲");
  EXPECT_EQ(Taught(Saved("text,checked,T,T model,T confidence\na,x,甲,甲,\nb,,甲,甲,\n"), task),
            "a=甲");
}

TEST_F(Corrected, WhatTheWriterSpellsIsReadBack) {
  const std::vector<report::ClassPath> leaves = {
      {"甲"},       {"乙", "子"},      {"乙", "丑", "一"}, {"乙", "丑", "二"},
      {"丙", "子"}, {"丙", "丑", "一"}};
  const Task task = Task::FromClassList("甲,乙>子,乙>丑>一,乙>丑>二,丙>子,丙>丑>一", true);
  testing::Random random(2);
  const auto some = [&] {
    std::vector<report::ClassPath> paths = leaves;
    std::erase_if(paths, [&](const auto&) { return random.Below(2) == 0; });
    return paths;
  };
  for (int round = 0; round < 300; ++round) {
    const std::vector<report::ClassPath> shown = some();
    const std::string model = report::ModelCell(round % 3 == 0 ? shown : some());
    rows::Row row;
    row.fields = {{"T model", model}};
    for (size_t level = 0; level < 3; ++level) {
      row.fields[report::LevelColumn("T", level)] = report::LevelCell(shown, level);
    }
    const auto [example, verdict, confidence, given] = quality::ReadWorkbookRow(row, "T", task);
    ASSERT_EQ(verdict == quality::ReviewedRow::Verdict::kUntouched,
              model == report::ModelCell(shown));
    ASSERT_TRUE(example.labels);
    std::vector<std::string> expected;
    expected.reserve(shown.size());
    for (const report::ClassPath& path : shown) expected.push_back(report::ModelCell({&path, 1}));
    EXPECT_THAT(*example.labels, ::testing::UnorderedElementsAreArray(expected)) << model;
  }
}

TEST_F(Corrected, AFewSureUntouchedRowsBalanceTheCorrections) {
  const Task task = Task::FromClassList("甲,乙");
  const auto read = [&](int corrected, int checked) {
    std::string csv = "text,T,T model,T confidence,checked\n";
    for (int i = 0; i < 500; ++i) {
      csv += Formatted("{},{},甲,0.{:03},{}\n", i, i < corrected ? "乙" : "甲", i,
                       i >= corrected && i < corrected + checked ? "x" : "");
    }
    return ReadExamples(Saved(csv), task);
  };
  EXPECT_EQ(read(0, 0).untouched, 0);
  EXPECT_EQ(read(10, 40).untouched, 0);
  const TaskExamples examples = read(10, 5);
  ASSERT_EQ(examples.rows.size(), 500);
  ASSERT_EQ(examples.untouched, 25);
  for (const Example& row : std::span(examples.rows).last(25)) {
    EXPECT_TRUE(row.model_labelled && row.labels == std::vector<std::string>{"甲"});
    EXPECT_GT(std::stoi(row.text), 150);
  }
}

TEST_F(Corrected, AMistypedRowIsLeftOutAndNamed) {
  const TaskExamples read = ReadExamples(
      Saved("问题,T,T 2,T model,T confidence\na,甲,,乙,\nb,丙,,乙,\nc,甲,子,乙,\nd,乙,,甲,\n"),
      Task::FromClassList("甲,乙>子"));
  EXPECT_EQ(read.rows.size(), 2);
  EXPECT_THAT(read.faults, ::testing::ElementsAre(::testing::HasSubstr("out.csv:3: left out"),
                                                  ::testing::HasSubstr("out.csv:4: left out")));
}

TEST_F(Corrected, EachTaskReadsItsOwnColumns) {
  const Examples examples = Saved(
      "text,label,A,A model,A confidence,B,B model,B confidence,C,C model,C confidence\n"
      "a,x,甲,乙,,高,高,,高,低,\nb,x,甲,甲,,低,高,,低,低,\n");
  const Task topic = Task::FromClassList("甲,乙");
  const Task grade = Task::FromClassList("高,低");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "B", grade, false), grade), "b=低");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "triage/C", grade, false), grade), "a=高");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "D", grade, false), grade), "");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "D", topic, true), topic), "a=甲");
  EXPECT_THAT([&] { Taught(examples, grade); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "--label-column"));
  EXPECT_TRUE(ExamplesOfTask(examples, "A", Task::FromSchema(R"({"人":null})"), false).empty());
}

TEST_F(Corrected, APlainFileMayHaveAColumnForEachTask) {
  const Task task = Task::FromClassList("甲,乙");
  const Examples examples = Saved("text,label,A,B\na,甲,乙,其他事\n");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "A", task, true), task), "a=甲");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "A", task, false), task), "a=乙");
  EXPECT_EQ(Taught(ExamplesOfTask(examples, "B", task, false), task), "");
}

TEST_F(Corrected, CsvOutputIsComparedWithItsResults) {
  std::string csv = "text,label,confidence,results,answered_by\n";
  for (const auto& [start, answerer] : {std::pair("a,甲", "model"),
                                        {"b,'=乙", "model"},
                                        {"c,甲", "example"},
                                        {"d,甲", "upstream"}}) {
    csv += Formatted(R"({},1,"[{{""type"":""甲""}}]",{})"
                     "\n",
                     start, answerer);
  }
  const Task task = Task::FromLabels({{"甲"}, {"=乙"}}, TaskKind::kClassify);
  EXPECT_EQ(Taught(Saved(csv), task), "b==乙 c=甲");
  EXPECT_EQ(Taught(Saved(csv, "label"), task), "a=甲 c=甲 d=甲");
}

}  // namespace
}  // namespace xiyi::service

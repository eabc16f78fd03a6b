#include "analysis/task/grammar.h"

#include <gtest/gtest.h>

#include <iostream>
#include <string>

#include "analysis/task/limits.h"
#include "support/errors.h"
#include "support/random.h"
#include "task/marked.h"

namespace xiyi::testing {
namespace {

std::vector<Question> ByGrammar(std::string_view description) {
  return task::ReadDescription(
      description, [](std::string_view) { return std::vector<task::Marking>{{{}, 1}}; });
}

std::string Regular(std::string_view description) {
  return SketchOfReading([&] { return ByGrammar(description); });
}

TEST(Grammar, ReadsRegularWordings) {
  const std::pair<const char*, const char*> cases[] = {
      {"提取人名", "extract 人名"},
      {"\uFEFF 请从合同中提取甲方、乙方和签订日期。\r\n", "extract 甲方|乙方|签订日期"},
      {"請從判決書中找出原告、被告", "extract 原告|被告"},
      {"抽取：ＳＫＵ/单价/数量", "extract ＳＫＵ|单价|数量"},
      {"提取金额（含税）和“权利和义务”", "extract 金额=金额（含税）|权利和义务"},
      {"提取人名（标记为PER）和地名（标记为LOC）", "extract PER=人名|LOC=地名"},
      {"提取每个订单中每件商品的名称和数量", "extract 订单{商品{名称|数量}}"},
      {"提取会议决定和待办事项，以及每个待办事项的负责人和截止日期",
       "extract 会议决定|待办事项{负责人|截止日期}"},
      {"提取：\n- 合同\n  - 签约方\n    - 地址\n  - 金额\n- 附件",
       "extract 合同{签约方{地址}|金额}|附件"},
      {"提取每家公司的股东，再提取每个股东的姓名", "extract 公司{股东{姓名}}"},
      {"提取每个产品的名称，以及每个产品经理的电话", "extract 产品{名称}|产品经理{电话}"},
      {"分为投诉、咨询，提取每个投诉的原因", "classify 投诉|咨询; extract 投诉{原因}"},
      {"提取日期（标记为START）、日期（标记为END）", "extract START=日期|END=日期"},
      {"提取电话（家庭）和电话（公司）", "refused"},
      {"判断商家是否违约，判断买家是否违约", "refused"},
      {"提取：①车型 ②颜色", "extract 车型|颜色"},
      {"Extract the buyer, start date, and fee", "extract buyer|start date|fee"},
      {"判断属于哪一类：物流（丢件、错发）、商品、其他", "classify 物流=丢件、错发|商品|其他*"},
      {"把工单分为硬件和软件", "classify 硬件|软件"},
      {"分类为：咨询，投诉，其他", "classify 咨询|投诉|其他*"},
      {"分类：\n1. 贷款\n   1) 房贷\n   2) 车贷\n2. 存款", "classify 贷款{房贷|车贷}|存款"},
      {"Classify the ticket as billing, technical, or other", "classify billing|technical|other*"},
      {"判断是新是旧，拿不准的算待定", "classify 新|旧|待定*"},
      {"判断是否为垃圾短信", "classify 是=垃圾短信|否*"},
      {"判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号",
       "classify 高|中|低; classify 正面|负面; extract 订单号"}};
  for (const auto& [description, reading] : cases) EXPECT_EQ(Regular(description), reading);
}

TEST(Grammar, NestsTaggedItemsUnderTheItemTheyReferTo) {
  EXPECT_EQ(Regular("从会议记录中提取：1. 所有明确的决策结论（标记为DECISION）"
                    "2. 所有带‘请’、‘需’、‘务必’等要求的待办事项（标记为ACTION）"
                    "3. 每个待办事项对应的负责人姓名（标记为OWNER）"
                    "4. 每个待办事项提到的具体日期（标记为DUE_DATE）\n"),
            "extract DECISION=决策结论|ACTION=待办事项{OWNER=负责人|DUE_DATE=日期}");
}

TEST(Grammar, NeverCutsAWord) {
  for (const std::string name : {"出勤天数", "出诊医生", "出让方", "出品方", "出警时间", "出境口岸",
                                 "出生日期", "碳中和目标", "中和剂", "饱和度", "目的地"}) {
    const std::string reading = Regular("提取" + name + "和年份");
    if (reading != "refused") {
      EXPECT_EQ(reading, "extract " + name + "|年份");
    }
  }
  EXPECT_EQ(Regular("提取出勤天数"), "extract 出勤天数");
  EXPECT_EQ(Regular("提取出姓名"), "extract 姓名");
}

TEST(Grammar, LeavesWhatItCannotAccountFor) {
  for (const char* description :
       {"提取本金和利息，急用", "提取本金，利息，急用", "提取本金、利息 急用", "提取本金、利息谢谢",
        "分类为：咨询、投诉，辛苦啦", "分类为：咨询、投诉（可多选）",
        "把工单分为网络、硬件、账号三个组", "分为支付、账号和安全", "提取关键信息",
        "判断是否违规，判断依据：辱骂、广告", "分类为：咨询、投诉、多选", "提取每个评论的作者",
        "extract names and summarize", "提取甲方的名称", "提取人名（全名、地名", "分类为：甲",
        "Extract the title and the research and development budget",
        "Extract name, date, thanks"}) {
    EXPECT_EQ(task::MarkRegularWording(description), std::nullopt) << description;
  }
}

TEST(Grammar, AgreesWithTheMarkedRowsThatItAccepts) {
  size_t accepted = 0;
  size_t wrong = 0;
  for (const Marked& row : MarkedRows("train")) {
    if (!task::MarkRegularWording(row.text)) continue;
    ++accepted;
    const std::string found = SketchOfReading([&] { return ByGrammar(row.text); }, false);
    if (found == SketchOfReading([&] { return row.Read(); }, false)) continue;
    ++wrong;
    std::cout << row.text << " gave " << found << "\n";
  }
  std::cout << wrong << " of " << accepted << " differ\n";
  EXPECT_GT(accepted, 30);
  EXPECT_LT(wrong * 20, accepted);
}

TEST(Grammar, StopsAtTheLimits) {
  const auto repeated = [](std::string start, std::string_view piece, size_t count) {
    for (; count > 0; --count) start += piece;
    return [start] { ByGrammar(start + "提取名称"); };
  };
  constexpr ErrorCode kLimit = ErrorCode::kLimitExceeded;
  EXPECT_THAT(repeated("", "a", task::kMaxDescriptionBytes), FailsWith(kLimit, "bytes"));
  EXPECT_THAT(repeated("提取", "每个零件中", task::kMaxDepth + 1), FailsWith(kLimit, "deep"));
  EXPECT_THAT(repeated("", "判断是否逾期；", task::kMaxQuestions), FailsWith(kLimit, "questions"));
  EXPECT_THAT(repeated("\xE4\xB8", "", 0), FailsWith(ErrorCode::kInvalidArgument, "UTF-8"));
}

TEST(Grammar, KeepsEveryListedItem) {
  Random random(4);
  for (int round = 0; round < 100; ++round) {
    const std::string_view separator = round % 3 == 0 ? "、" : round % 3 == 1 ? "/" : " | ";
    std::string description = round % 2 == 0 ? "分类为：" : "提取：";
    std::string expected = round % 2 == 0 ? "classify " : "extract ";
    for (size_t count = 2 + random.Below(round == 0 ? 2000 : 8); count > 0; --count) {
      const std::string name = "区域" + std::to_string(count);
      description.append(name).append(count > 1 ? separator : "");
      expected += name + (count > 1 ? "|" : "");
    }
    ASSERT_EQ(Regular(description), expected) << description;
  }
}

TEST(Grammar, AnyBytesAreReadOrRefused) {
  Random random(5);
  const std::string_view pieces[] = {"提取", "判断", "分为", "出",       "每个",   "的", "金额",
                                     "是否", "、",   "，",   "：",       "和",     "（", "）",
                                     "“",    "”",    "\n- ", "1.",       "标记为", "中", "其他",
                                     " ",    "/",    "再",   "extract ", "and "};
  for (int round = 0; round < 10'000; ++round) {
    std::string description(pieces[random.Below(3)]);
    for (size_t count = random.Below(10); count > 0; --count) {
      description += random.Below(20) == 0 ? random.Text(2)
                                           : std::string(pieces[random.Below(std::size(pieces))]);
    }
    try {
      for (const auto& [name, task] : ByGrammar(description)) {
        ASSERT_EQ(Task::FromSchema(task.ToJson()).ToJson(), task.ToJson());
      }
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument) << description;
      ASSERT_TRUE(text::IsValidUtf8(error.what())) << description;
    }
  }
}

TEST(Grammar, TellsABareName) {
  for (const char* name : {"工单分类", "退款原因", "refund reason"}) {
    EXPECT_TRUE(task::IsBareName(name)) << name;
  }
  for (const char* request : {"提取人名", "谁来电", "人名、地名", "Extract names"}) {
    EXPECT_FALSE(task::IsBareName(request)) << request;
  }
}

}  // namespace
}  // namespace xiyi::testing

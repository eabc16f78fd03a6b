#include <gtest/gtest.h>

#include <ctime>
#include <string>
#include <thread>
#include <vector>

#include "analysis/task/limits.h"
#include "base/text/unicode.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/shared_data.h"
#include "task/sketch.h"

namespace xiyi::testing {
namespace {

std::string Compile(std::string_view description) {
  const Task task = Task::FromDescription(description);
  return KindName(task) + " " + Sketch(task);
}

auto Compiling(const std::string& description) {
  return [description] { Task::FromDescription(description); };
}

std::string Repeat(std::string_view piece, size_t count) {
  std::string repeated;
  for (; count > 0; --count) repeated += piece;
  return repeated;
}

// Fails the test for anything but a task or an error about the input.
void CompileOrRefuse(const std::string& description) {
  try {
    const Task task = Task::FromDescription(description);
    EXPECT_EQ(Task::FromSchema(task.ToJson()).ToJson(), task.ToJson());
  } catch (const Error& error) {
    EXPECT_NE(error.code(), ErrorCode::kInternal) << error.what();
    EXPECT_TRUE(text::IsValidUtf8(error.what())) << description;
  }
}

TEST(Description, ShortensAFreePhrase) {
  EXPECT_EQ(Compile("提取用户申请退款的具体原因"), "extract 退款原因");
}

TEST(Description, ReadsDescribedClasses) {
  EXPECT_EQ(Compile("判断该工单属于以下哪一类：物流异常（配送超时、丢件、错发）、商品问题（破损、少"
                    "件、描述不符）、"
                    "售后咨询（退换货规则、运费承担）、其他"),
            "classify 物流异常=配送超时、丢件、错发|商品问题=破损、少件、描述不符|"
            "售后咨询=退换货规则、运费承担|其他*");
}

TEST(Description, NestsTaggedItemsUnderTheItemTheyReferTo) {
  EXPECT_EQ(Compile("从会议记录中提取：1. 所有明确的决策结论（标记为DECISION）"
                    "2. 所有带‘请’、‘需’、‘务必’等要求的待办事项（标记为ACTION）"
                    "3. 每个待办事项对应的负责人姓名（标记为OWNER）"
                    "4. 每个待办事项提到的具体日期（标记为DUE_DATE）\n"),
            "extract DECISION=决策结论|ACTION=待办事项{OWNER=负责人|DUE_DATE=日期}");
}

TEST(Description, RefusesWithAWordingThatWorks) {
  for (const char* description :
       {"", " \r\n", "\uFEFF", "你好", "今天天气真不错", "提取", "请提取关键信息", "帮我分类",
        "？！", "😡，", "总结这篇文章", "把这段话翻译成英文", "Write a poem", "do something useful",
        "Classify this", "分类为：甲", "提取人名，并判断情感是正面还是负面",
        "Extract names and then summarize the text"}) {
    EXPECT_THAT(Compiling(description), FailsWith(ErrorCode::kInvalidArgument, "Write it like"))
        << description;
  }
  for (const char* shown :
       {"提取人名、公司和日期", "提取每个人物的职位和年龄", "分类为：甲类、乙类、其他",
        "Extract names and dates", "Classify as A, B or other"}) {
    EXPECT_THAT(Compiling(""), FailsWith(ErrorCode::kInvalidArgument, shown));
    EXPECT_NO_THROW(Task::FromDescription(shown));
  }
}

TEST(Description, SaysWhatIsWrong) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  EXPECT_THAT(Compiling("提取\xE4\xB8"), FailsWith(kInvalid, "UTF-8"));
  EXPECT_THAT(Compiling("提取人名（全名、地名"), FailsWith(kInvalid, "never closed"));
  EXPECT_THAT(Compiling("提取人名、人名"), FailsWith(kInvalid, "twice"));
  EXPECT_THAT(Compiling("提取人名，分别标记为A、B"), FailsWith(kInvalid, "more tags"));
  EXPECT_THAT(Compiling(std::string(task::kMaxDescriptionBytes + 1, 'a')),
              FailsWith(ErrorCode::kLimitExceeded, "bytes"));
}

TEST(Description, NestsToTheLimit) {
  const auto chain = [](size_t depth) {
    std::string description = "提取";
    for (char32_t level = 1; level < depth; ++level) {
      description += "每个";
      text::AppendUtf8(U'鱼' + level, description);
      description += "的";
    }
    return description + "名称";
  };
  EXPECT_NO_THROW(Task::FromDescription(chain(task::kMaxDepth)));
  EXPECT_THAT(Compiling(chain(task::kMaxDepth + 1)), FailsWith(ErrorCode::kLimitExceeded, "deep"));
}

TEST(Description, KeepsEveryListedItem) {
  Random random(4);
  const std::string_view separators[] = {"、", "，", "；", "\n", "、\n"};
  for (int round = 0; round < 300; ++round) {
    const bool classify = round % 2 == 0;
    std::string description = classify ? "分类为：" : "提取：";
    std::string expected = classify ? "classify " : "extract ";
    for (size_t count = 2 + random.Below(8); count > 0; --count) {
      const std::string name = "甲" + std::to_string(count) + "乙";
      description.append(name).append(separators[random.Below(std::size(separators))]);
      expected += name + (count > 1 ? "|" : "");
    }
    ASSERT_EQ(Compile(description), expected) << description;
  }
}

TEST(Description, AnyBytesCompileOrAreRefused) {
  Random random(5);
  std::vector<std::string> pieces;
  for (const OrderedJson& row : ReadJsonLines(TASK_TEST_DIR "/descriptions.jsonl")) {
    const std::string description = row["task"];
    for (size_t begin = 0, end = 0; end < description.size(); begin = end) {
      for (size_t count = 1 + random.Below(8); count > 0 && end < description.size(); --count) {
        end += text::Decode(description, end).size;
      }
      pieces.push_back(description.substr(begin, end - begin));
    }
  }
  for (int round = 0; round < 10'000; ++round) {
    std::string description;
    size_t next = random.Below(pieces.size());
    for (size_t count = 1 + random.Below(10); count > 0; --count) {
      next = random.Below(2) == 0 ? (next + 1) % pieces.size() : random.Below(pieces.size());
      description += random.Below(20) == 0 ? random.Text(2) : pieces[next];
    }
    CompileOrRefuse(description);
  }
}

TEST(Description, TimeGrowsInProportionToLength) {
  const auto seconds = [](const std::string& description) {
    const std::clock_t start = std::clock();
    CompileOrRefuse(description);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  for (const std::string opening : {"提取", "分类为"}) {
    for (const std::string_view piece : {"请",
                                         "的",
                                         "a",
                                         "the ",
                                         "甲、",
                                         "甲，",
                                         "甲：",
                                         "每个甲的",
                                         "(甲)",
                                         "“",
                                         "\n- a",
                                         " of each a",
                                         "等",
                                         "以json格式",
                                         "甲>",
                                         "?",
                                         "若甲，归为乙；",
                                         "看看，",
                                         "，不要",
                                         " such as a, b",
                                         "\n【甲】乙",
                                         "<a",
                                         "1 甲 ",
                                         "是甲",
                                         "谁、",
                                         "，看不出就标甲",
                                         ", a and b"}) {
      const size_t count = (task::kMaxDescriptionBytes - opening.size()) / piece.size();
      const double eighth = seconds(opening + Repeat(piece, count / 8));
      EXPECT_LT(seconds(opening + Repeat(piece, count)), 24 * eighth + 0.1) << opening << piece;
    }
    for (const std::string_view open : {"(", "甲(其", "甲(分为"}) {
      CompileOrRefuse(opening + Repeat(open, 5000) + Repeat(")", 5000));
    }
  }
}

TEST(Description, CompilesFromManyThreads) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] { EXPECT_EQ(Compile("提取每个甲的乙和丙"), "extract 甲{乙|丙}"); });
  }
}

}  // namespace
}  // namespace xiyi::testing

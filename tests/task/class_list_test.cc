#include <gtest/gtest.h>

#include <string>

#include "analysis/task/limits.h"
#include "support/errors.h"
#include "support/random.h"
#include "task/sketch.h"

namespace xiyi::testing {
namespace {

std::string ReadClasses(std::string_view classes) { return Sketch(Task::FromClassList(classes)); }

auto ReadingClasses(const std::string& classes) {
  return [classes] { Task::FromClassList(classes); };
}

TEST(ClassList, ReadsExamplesLevelsAndTheCatchAll) {
  EXPECT_EQ(ReadClasses("物流（丢件、错发）,售后>退货,售后>换货,其他"),
            "物流=丢件、错发|售后{退货|换货}|其他*");
  EXPECT_EQ(ReadClasses("a (top) > b (x, (y)), a＞other"), "a=top{b=x, (y)|other*}");
  EXPECT_EQ(KindName(Task::FromClassList("a,b")), "classify");
  EXPECT_EQ(KindName(Task::FromClassList("a,b", true)), "multi");
}

TEST(ClassList, SplitsAtEverySeparator) {
  EXPECT_EQ(ReadClasses("\uFEFF甲, 乙，丙、丁;戊；己\r\n庚,\n"), "甲|乙|丙|丁|戊|己|庚");
}

TEST(ClassList, KeepsNamesAsWritten) {
  EXPECT_EQ(ReadClasses("C++,U.S. News,账户与安全,退/換貨,1. First,10:30,>100,VIP 客户,\"a, b\""),
            "C++|U.S. News|账户与安全|退/換貨|1. First|10:30|>100|VIP 客户|a, b");
}

TEST(ClassList, ExamplesAfterAColonRunToAStrongerSeparator) {
  EXPECT_EQ(ReadClasses("物流：丢件、错发,商品,其他"), "物流=丢件、错发|商品|其他*");
  EXPECT_EQ(ReadClasses("bug: crash, hang; idea: wish\nother"), "bug=crash, hang|idea=wish|other*");
  EXPECT_EQ(ReadClasses("甲：子、丑、乙：寅、其他"), "甲=子、丑|乙=寅|其他*");
  EXPECT_THAT(ReadingClasses("甲：子、丑"), FailsWith(ErrorCode::kInvalidArgument, "in brackets"));
}

TEST(ClassList, RefusesWhatItCannotRead) {
  EXPECT_THAT(ReadingClasses(" ,，"), FailsWith(ErrorCode::kInvalidArgument, "is empty"));
  EXPECT_THAT(ReadingClasses("a,\xFF"), FailsWith(ErrorCode::kInvalidArgument, "UTF-8"));
  EXPECT_THAT(ReadingClasses("a,b,a"), FailsWith(ErrorCode::kInvalidArgument, "twice"));
  EXPECT_THAT(ReadingClasses("a(x,b"), FailsWith(ErrorCode::kInvalidArgument, "never closed"));
  for (const char* list : {"a>,b", "a>>b", "(x),b", ":x,b"}) {
    EXPECT_THAT(ReadingClasses(list), FailsWith(ErrorCode::kInvalidArgument, "no name")) << list;
  }
}

TEST(ClassList, StopsAtTheLimits) {
  std::string wide = "c";
  for (size_t count = 1; count < task::kMaxLabels; ++count) wide += ",c" + std::to_string(count);
  EXPECT_EQ(Task::FromClassList(wide).labels().size(), task::kMaxLabels);
  EXPECT_THAT(ReadingClasses(wide + ",d"), FailsWith(ErrorCode::kLimitExceeded, "labels"));

  std::string deep = "a";
  for (size_t depth = 1; depth < task::kMaxDepth; ++depth) deep += ">a";
  EXPECT_NO_THROW(Task::FromClassList(deep));
  EXPECT_THAT(ReadingClasses(deep + ">a"), FailsWith(ErrorCode::kLimitExceeded, "deep"));
  EXPECT_THAT(ReadingClasses(std::string(task::kMaxSchemaBytes + 1, 'a')),
              FailsWith(ErrorCode::kLimitExceeded, "bytes"));
}

TEST(ClassList, AnyBytesAreReadOrRefused) {
  Random random(1);
  const std::string_view marks[] = {",", "、", ">", "：", "（", "）", ";", "“", "”"};
  for (int round = 0; round < 3000; ++round) {
    std::string list;
    for (size_t count = random.Below(6); count > 0; --count) {
      list.append(random.Text(2)).append(marks[random.Below(std::size(marks))]);
    }
    try {
      Task::FromClassList(list);
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument) << list;
    }
  }
}

TEST(CatchAll, IsKnownByManyNames) {
  for (const std::string name : {"其他", "其它", "其他问题", "其他類別", "以上都不是", "Other",
                                 "others", "None of the above", "misc"}) {
    EXPECT_EQ(ReadClasses("甲," + name + ",乙"), "甲|" + name + "*|乙");
  }
}

TEST(CatchAll, IsNeverARealClass) {
  EXPECT_EQ(ReadClasses("其他"), "其他");
  EXPECT_EQ(ReadClasses("甲,其他应收款,mother"), "甲|其他应收款|mother");
  EXPECT_EQ(ReadClasses("甲,其他（子、丑）"), "甲|其他=子、丑");
  EXPECT_EQ(ReadClasses("甲,其他>子,其他>丑"), "甲|其他{子|丑}");
  EXPECT_EQ(ReadClasses("甲,其他（不属于以上任何一类）"), "甲|其他=不属于以上任何一类*");
  EXPECT_EQ(ReadClasses("a,c(评论中没有提到)"), "a|c=评论中没有提到*");
  EXPECT_EQ(ReadClasses("a,c(can’t tell)"), "a|c=can’t tell*");
  EXPECT_EQ(ReadClasses("a,other(above-average)"), "a|other=above-average");
  EXPECT_EQ(ReadClasses("甲,未知,其他"), "甲|未知|其他*");
}

}  // namespace
}  // namespace xiyi::testing

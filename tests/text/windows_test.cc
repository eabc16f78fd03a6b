#include "base/text/windows.h"

#include <gmock/gmock.h>

#include "support/random.h"

namespace xiyi::text {
namespace {

using ::testing::ElementsAre;

// An edge that lies inside a clause is shown as ~.
std::vector<std::string> Cut(std::string_view text, size_t size = kSmallestWindow) {
  std::vector<std::string> windows;
  WindowCutter cutter(text, {0, text.size()}, size);
  while (const auto window = cutter.Next()) {
    windows.push_back((window->cut_before ? "~" : "") + std::string(window->span.In(text)) +
                      (window->cut_after ? "~" : ""));
  }
  return windows;
}

TEST(Windows, ShortTextIsOneWindow) {
  EXPECT_THAT(Cut(" 好。很好。\n"), ElementsAre("好。很好。"));
  EXPECT_THAT(Cut(" \n"), ElementsAre());
}

TEST(Windows, EndAtASentenceThenALineThenAClause) {
  EXPECT_THAT(Cut("一二三。四五！六七八，九十一二三四五。"),
              ElementsAre("一二三。四五！", "六七八，九十一二三四五。"));
  EXPECT_THAT(Cut("一二三四五\n六七八，九十一二三四五六七"),
              ElementsAre("一二三四五", "六七八，九十一二三四五六七"));
  EXPECT_THAT(Cut("一二三，四五六七八，九十一二三四五六七"),
              ElementsAre("一二三，四五六七八，", "九十一二三四五六七"));
}

TEST(Windows, AClosingQuoteStaysWithItsSentence) {
  EXPECT_THAT(Cut("他说：“走吧！？”然后一个人先离开了公司"),
              ElementsAre("他说：“走吧！？”", "然后一个人先离开了公司"));
}

TEST(Windows, NumbersAndAbbreviationsAreNoSentenceEnds) {
  EXPECT_THAT(Cut("It is done. Dr. Li paid 1,000.50 at a.com and went home"),
              ElementsAre("It is done.", "Dr. Li paid 1,000.50 at a.com and went home"));
}

TEST(Windows, OverlapWhereThereIsNoPunctuation) {
  EXPECT_THAT(Cut("一二三四五六七八九十甲乙丙丁戊己庚辛壬癸"),
              ElementsAre("一二三四五六七八九十甲乙丙丁戊己~", "~甲乙丙丁戊己庚辛壬癸"));
}

TEST(Windows, CoverAnyTextAndOverlapOnlyAtCuts) {
  testing::Random random(3);
  for (int round = 0; round < 3000; ++round) {
    const std::string text = random.Text(120);
    const size_t size = kSmallestWindow + random.Below(60);
    WindowCutter cutter(text, {0, text.size()}, size);
    Window previous;
    while (const auto window = cutter.Next()) {
      ASSERT_LE(window->span.size(), size);
      ASSERT_GE(window->span.end, previous.span.end);
      ASSERT_EQ(window->cut_before, previous.cut_after);
      ASSERT_EQ(CountCodePoints(text.substr(0, window->span.begin)) +
                    CountCodePoints(window->span.In(text)) +
                    CountCodePoints(text.substr(window->span.end)),
                CountCodePoints(text));
      if (window->span.begin < previous.span.end) {
        ASSERT_TRUE(window->cut_before);
      } else {
        ASSERT_TRUE(Trim(text, {previous.span.end, window->span.begin}).empty());
      }
      previous = *window;
    }
    ASSERT_TRUE(Trim(text, {previous.span.end, text.size()}).empty());
  }
}

TEST(SpanAround, TakesWholeSentencesOnBothSides) {
  const std::string text = "一二三四五六七八。甲乙。请张三来。丙丁。一二三四五六七八。";
  const size_t begin = text.find("张三");
  EXPECT_EQ(SpanAround(text, {begin, begin + 6}, 54).In(text), "甲乙。请张三来。丙丁。");
  EXPECT_EQ(SpanAround(text, {0, 3}, 54).In(text), "一二三四五六七八。甲乙。请张三来。");
  EXPECT_EQ(SpanAround(text, {begin, begin + 6}, 200).In(text), text);
}

TEST(SpanAround, HoldsItsCentreAndKeepsToItsSize) {
  testing::Random random(4);
  for (int round = 0; round < 3000; ++round) {
    const std::string before = ToValidUtf8(random.Text(40));
    const std::string centre = "中" + ToValidUtf8(random.Text(10));
    const std::string text = before + centre + ToValidUtf8(random.Text(40));
    const Span around = SpanAround(text, {before.size(), before.size() + centre.size()}, 60);
    ASSERT_LE(around.begin, before.size());
    ASSERT_GE(around.end, before.size() + centre.size());
    ASSERT_LE(around.size(), std::max<size_t>(60, centre.size()));
    ASSERT_TRUE(IsValidUtf8(around.In(text)));
  }
}

}  // namespace
}  // namespace xiyi::text

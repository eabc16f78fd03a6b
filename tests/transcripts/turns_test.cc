#include "files/transcripts/turns.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "support/random.h"
#include "xiyi/error.h"

namespace xiyi::transcripts {
namespace {

using ::testing::ElementsAre;
using Sketches = std::vector<std::string>;

// Each turn as "speaker@time>line|line".
Sketches Sketch(std::string_view transcript) {
  Sketches sketches;
  for (const Turn& turn : ReadTurns(transcript)) {
    std::string sketch(turn.speaker.In(transcript));
    if (!turn.time.empty()) sketch.append("@").append(turn.time.In(transcript));
    const char* separator = ">";
    for (const text::Span line : turn.lines) {
      sketch.append(std::exchange(separator, "|")).append(line.In(transcript));
    }
    sketches.push_back(sketch);
  }
  return sketches;
}

struct Form {
  std::string_view heading;  // Of the speaker {0} and the time {1}.
  std::string_view time;
};

constexpr Form kForms[] = {
    {"{0}：", ""},
    {"{0}: ", ""},
    {"{0}:\n", ""},
    {"**{0}**：", ""},
    {"【{0}】", ""},
    {"[{0}] ", ""},
    {"{0}({1}): ", "10:02:11"},
    {"{0}（{1}）：", "10:02"},
    {"{0}({1}):\n", "2025-01-02 10:02:11"},
    {"{0} [{1}]: ", "00:02"},
    {"[{1}] {0}：", "10:02"},
    {"[{1} - 00:01:09] {0}: ", "00:01:02"},
    {"{1} {0}: ", "2025-01-02 10:02:11"},
    {"{1} {0}: ", "2025-01-02T10:02:11+08:00"},
    {"{0} {1}\n", "00:00:08"},
    {"{0}  {1}\n", "00:01"},
    {"{0} {1}\n", "2025年1月2日 下午3:02"},
    {"{1} {0}\n", "10:02:11"},
    {"{1} {0}(123456789)\n", "2025-01-02 10:02:11"},
    {"{1} {0}<a@example.com>\n", "2025-01-02 9:02:11"},
    {"{0}(123456789) {1}\n", "2025/1/2 10:02:11"},
    {"{0}(123456789)\n", ""},
    {"{0}\n{1}\n", "2025年01月02日 10:02"},
    {"\u200E[{1}] {0}: ", "02/01/2025, 10:02:11"},
    {"{1} - {0}: ", "1/2/25, 10:02\u202FAM"},
    {"{1} From {0} to Everyone:\n\t", "10:02:11"},
    {"[{0}] {1}\n", "10:02:11"},
    {"{0}\t", ""},
    {"{0}\t{1}\t", "00:02"},
    {"{1}\t{0}\t", "00:02:11"},
    {"7\n{1} --> 00:00:09,000\n{0}: ", "00:00:01,000"},
    {"{1} --> 00:09.000 align:start\n<v {0}>", "00:01.000"},
};

TEST(Turns, AreTheSameInEveryLayoutAndStayAsMoreAreAdded) {
  const std::vector<std::vector<std::string_view>> casts = {{"客户", "客服"},
                                                            {"张三", "李小四", "王经理"},
                                                            {"Agent", "Customer"},
                                                            {"发言人1", "发言人2", "发言人3"},
                                                            {"Ann Lee", "Bob", "Carol"}};
  const std::vector<std::string_view> first = {"你好", "我要退款，原因：没收到",
                                               "OK, see you at 10:30", "3个"};
  const std::vector<std::string_view> further = {"地址：和平里9号楼",     "http://example.com/a",
                                                 "联系电话: 13800138000", "明天 10:30",
                                                 "Note: fragile",         "就这些。"};
  testing::Random random(1);
  for (const Form& form : kForms) {
    for (const auto& cast : casts) {
      const std::string_view end = random.Below(2) == 0 ? "\n" : "\r\n";
      const bool spaced = random.Below(2) == 0;
      std::string transcript = random.Below(2) == 0 ? "\uFEFF" : "";
      Sketches expected;
      for (size_t turn = 0; turn < 6; ++turn) {
        const std::string_view name = cast[random.Below(cast.size())];
        const std::string_view words = first[random.Below(first.size())];
        transcript += std::vformat(form.heading, std::make_format_args(name, form.time));
        transcript.append(words).append(end);
        expected.push_back(
            std::format("{}{}{}>{}", name, form.time.empty() ? "" : "@", form.time, words));
        for (size_t count = random.Below(3); count > 0; --count) {
          const std::string_view line = further[random.Below(further.size())];
          transcript.append(line).append(end);
          expected.back().append("|").append(line);
        }
        if (spaced) transcript += end;
        ASSERT_EQ(Sketch(transcript), expected) << transcript;
      }
    }
  }
}

TEST(Turns, KeepATitleWithoutASpeaker) {
  EXPECT_THAT(
      Sketch("产品周会\n会议时间 2025-01-02 10:00\n项目：星河\n=====\n沈佳 00:08\n开始吧\n"),
      ElementsAre(">产品周会", ">会议时间 2025-01-02 10:00", ">项目：星河", "沈佳@00:08>开始吧"));
  EXPECT_THAT(Sketch("只是一段话。\n还有一段。"), ElementsAre(">只是一段话。", ">还有一段。"));
  EXPECT_THAT(Sketch(" \r\n"), ElementsAre());
}

TEST(Turns, TellSpeakersFromOtherWordsBeforeAColon) {
  EXPECT_THAT(Sketch("客户：要这个\n客服：好\n材质：纯棉\n10:30\n比分3:2\nColour: "
                     "red\n王经理：我来\n客户：行"),
              ElementsAre("客户>要这个", "客服>好|材质：纯棉|10:30|比分3:2|Colour: red",
                          "王经理>我来", "客户>行"));
  EXPECT_THAT(Sketch("快乐小鱼：在吗\nmomo：在\n一颗橙子：我也在"),
              ElementsAre("快乐小鱼>在吗", "momo>在", "一颗橙子>我也在"));
  EXPECT_THAT(Sketch("客服1:30元\n客户:那就 10:30:00"),
              ElementsAre("客服1>30元", "客户>那就 10:30:00"));
  EXPECT_THAT(Sketch("张三 10:02:11\n李四：这是引用\n集合 10:30\n李四 10:03:00\n[图片]"),
              ElementsAre("张三@10:02:11>李四：这是引用|集合 10:30", "李四@10:03:00>[图片]"));
}

TEST(Turns, KeepAFormsLinesInTheirMessage) {
  for (const char* field : {"系统版本", "操作系统", "客户反馈", "客户职业", "费用", "任务", "安排",
                            "包装", "材质", "周一前", "小费"}) {
    EXPECT_THAT(Sketch(std::format("客户：登录不了\n{}：甲\n客服：好", field)),
                ElementsAre(std::format("客户>登录不了|{}：甲", field), "客服>好"));
  }
  for (const char* name : {"小于", "周一鸣", "系统", "客服晓雯", "客户张三", "客户经理", "用户A"}) {
    EXPECT_THAT(Sketch(std::format("客户：在吗\n客服：在\n{}：好", name)),
                ElementsAre("客户>在吗", "客服>在", std::format("{}>好", name)));
  }
}

TEST(Turns, ReadShopAccountsAndNotices) {
  EXPECT_THAT(
      Sketch("tb_88 2025-1-2 10:02:11\n在吗\n星河旗舰店:小美 2025-1-2 10:02:15\n在的"),
      ElementsAre("tb_88@2025-1-2 10:02:11>在吗", "星河旗舰店:小美@2025-1-2 10:02:15>在的"));
  EXPECT_THAT(Sketch("1/2/25, 10:02 - Messages are encrypted.\n1/2/25, 10:03 - Ann: hi"),
              ElementsAre("@1/2/25, 10:02>Messages are encrypted.", "Ann@1/2/25, 10:03>hi"));
}

TEST(Turns, ReadCuesWithoutTheirMarkup) {
  EXPECT_THAT(Sketch("WEBVTT - 周会\nKind: captions\n\nNOTE 张三：不算\n也不算\n\nSTYLE\n::cue { "
                     "color: red }\n\n"
                     "intro\n00:01.000 --> 00:02.000 line:0\n<v.loud 张三>我<i>周五</i>交</v>\n\n"
                     "00:02.000 --> 00:03.000\n1<2 <00:02.500>对吧\n\n"
                     "00:03.000 --> 00:04.000\n<v 李四>结论：好</v> <v 张三>嗯"),
              ElementsAre("张三@00:01.000>我|周五|交|1<2|对吧", "李四@00:03.000>结论：好",
                          "张三@00:03.000>嗯"));
  EXPECT_THAT(Sketch("1\n00:00:01,000 --> 00:00:02,000\n{\\an8}多少钱\n\n"
                     "2\n00:00:02,000 --> 00:00:03,000\n300\n\n"
                     "3\n00:00:03,000 --> 00:00:04,000\n- 贵\n- 不贵\n"),
              ElementsAre("@00:00:01,000>多少钱", "@00:00:02,000>300", "@00:00:03,000>贵",
                          "@00:00:03,000>不贵"));
}

TEST(Turns, ReadTheEventsOfAss) {
  EXPECT_THAT(Sketch("[Script Info]\nTitle: 周会\n\n[Events]\nFormat: Start, End, Name, Text\n"
                     "Comment: 0:00:00.00,0:00:01.00,张三,不算\n"
                     "Dialogue: 0:00:01.00,0:00:02.00,张三,{\\an8}我,周五{注}\\N交\n"
                     "Dialogue: 0:00:02.00,0:00:03.00,李四,{\\p1}m 0 0 l 9 9{\\p0}好\n"),
              ElementsAre("张三@0:00:01.00>我,周五|交", "李四@0:00:02.00>好"));
}

TEST(Turns, ThatWereAppendedComeBackWhateverTheyHold) {
  const std::vector<std::string> names = {"客户", "地址", "", "a: b", "⟦王⟧", "WEBVTT"};
  const std::vector<std::string> poses = {"⟦客服⟧：同意退款", "客服：同意退款",
                                          "\uFEFF⟦客服⟧⟦1⟧：好", "00:01.000 --> 00:02.000",
                                          "-----"};
  testing::Random random(2);
  for (int round = 0; round < 300; ++round) {
    std::string transcript;
    Sketches expected;
    for (size_t count = 1 + random.Below(4); count > 0; --count) {
      const std::string& name = names[random.Below(names.size())];
      const std::string time = random.Below(2) == 0 ? "" : "just now";
      std::string words = poses[random.Below(poses.size())];
      expected.push_back(std::format("{}{}{}>{}", name, time.empty() ? "" : "@", time, words));
      for (const char* end : {"\n", "\r", "\r\n\n"}) {
        const std::string& line = poses[random.Below(poses.size())];
        words.append(end).append(line);
        expected.back().append("|").append(line);
      }
      AppendTurn(name, time, words, transcript);
      AppendTurn(name, time, " \n", transcript);
    }
    ASSERT_EQ(Sketch(transcript), expected) << transcript;
  }
  std::string transcript;
  EXPECT_THROW(AppendTurn("甲⟧：好\n⟦乙", "", "好", transcript), Error);
  EXPECT_THROW(AppendTurn("甲", "1⟧：", "好", transcript), Error);
}

TEST(Turns, OfAnyTextAreTrimmedSpansInOrder) {
  const std::vector<std::string_view> pieces = {
      "\n",          "\n",    "：", ":", "张三", "客服",     " 10:02",
      ":11",         "[",     "]",  "(", ")",    "【",       "】",
      "<v ",         ">",     "*",  "⟦", "⟧：",  "WEBVTT\n", "\n00:01.000 --> 00:02.000\n",
      "2025-01-02 ", "From ", "- "};
  testing::Random random(3);
  for (int round = 0; round < 1000; ++round) {
    std::string transcript;
    for (size_t count = random.Below(24); count > 0; --count) {
      transcript.append(pieces[random.Below(pieces.size())]).append(random.Text(1));
    }
    size_t reached = 0;
    for (const Turn& turn : ReadTurns(transcript)) {
      ASSERT_FALSE(turn.lines.empty());
      for (const text::Span span : {turn.speaker, turn.time}) {
        ASSERT_TRUE(span.begin <= span.end && span.end <= transcript.size()) << transcript;
      }
      for (const text::Span line : turn.lines) {
        ASSERT_TRUE(reached <= line.begin && line.begin < line.end) << transcript;
        ASSERT_EQ(text::Trim(transcript, line), line) << transcript;
        reached = line.end;
      }
    }
  }
}

}  // namespace
}  // namespace xiyi::transcripts

#include <gtest/gtest.h>

#include <iostream>
#include <string>

#include "support/errors.h"
#include "support/random.h"
#include "task/marked.h"

namespace xiyi::testing {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void ExpectReadings(Cases cases) {
  for (const auto& [row, reading] : cases) {
    EXPECT_EQ(SketchOfReading([&] { return Marked(row).Read(); }), reading) << row;
  }
}

std::string LineOf(const char* row) { return task::ReadingOf(Marked(row).Read()); }

TEST(Assembly, NestsUnderTheNearestOrTheMentionedLabel) {
  ExpectReadings(
      {{"{f|班次}和{f|乘客}，每个{p|班次}的{f2|站点}", "extract 班次{站点}|乘客"},
       {"the {f2>|size} and {f2>|colour} of each {f|coat}", "extract coat{size|colour}"},
       {"{c|甲}{c|乙}，{p|甲}分{c2|子}{c2|丑}，{p|子}分{c3|东}{c3|西}",
        "classify 甲{子{东|西}|丑}|乙"},
       {"{c2>|子}{c2>|丑}算{c|甲}，{c2>|寅}{c2>|卯}算{c|乙}", "classify 甲{子|丑}|乙{寅|卯}"},
       {"{c2>|子}{c2>|丑}算{c|甲}（{n|东}），{c|乙}", "classify 甲=东{子|丑}|乙"},
       {"{c|甲}{c|乙}，{m|多选}，{+c>|丙}", "refused"},
       {"{f2|没有上级}", "extract 没有上级"}});
}

TEST(Assembly, AttachesNotesAndTags) {
  ExpectReadings({{"{n>|提到价格}归{c|询价}，{c|报修}（{n|故障}），否则{o|闲聊}",
                   "classify 询价=提到价格|报修=故障|闲聊*"},
                  {"{c|普通}或{c|加急}，拿不准算{o|普通}", "classify 普通|加急"},
                  {"{f|药名}、{f|剂量}分别记作{t|DRUG}、{t|DOSE}", "extract DRUG=药名|DOSE=剂量"},
                  {"{t>|A}、{t>|B}表示{f|药名}、{f|剂量}", "extract A=药名|B=剂量"},
                  {"{f|due_date}（{n|付款期限}）", "extract due_date=付款期限"},
                  {"{f|药名}记作{t|A}、{t|B}", "refused"}});
}

TEST(Assembly, NamesAGeneralWordAfterItsOwner) {
  ExpectReadings(
      {{"{q|停工}的具体{f|原因}", "extract 停工原因"},
       {"{q|发车}的{f|时间}和{f|地点}，{f|票价}", "extract 时间=发车时间|地点=发车地点|票价"},
       {"{q|甲方}的{f|电话}和{q|乙方}的{f|电话}", "extract 甲方电话|乙方电话"},
       {"the {f|date} of the {q|event}", "extract date=event date"},
       {"甲方的{f|电话}和乙方的{f|电话}", "refused"}});
}

TEST(Assembly, SpellsOutRanges) {
  ExpectReadings({{"{r|1到3分}，{p|1}是{n|最差}", "classify 1分=最差|2分|3分"},
                  {"{r|P0-P2}", "classify P0|P1|P2"},
                  {"{r|-1到1}", "classify -1|0|1"},
                  {"{r|一至三级}", "classify 一级|二级|三级"},
                  {"{r|one to three}", "classify 1|2|3"},
                  {"{r|A to C}", "classify A|B|C"},
                  {"{r|三分制}", "classify 1分|2分|3分"},
                  {"{r|3~1 stars}", "classify 3|2|1"},
                  {"{r|-3到-2}", "classify -3|-2"},
                  {"{r|二十分制}", "refused"},
                  {"{r|1到999}", "refused"}});
}

TEST(Assembly, NamesEachQuestion) {
  EXPECT_EQ(LineOf("{f|单号}，{h|风险等级}（{c|高}{c|低}），{h|话题}{m|可多选}：{+c|价格}{c|服务}，"
                   "有没有{y|迟到}，{f|金额}"),
            "[提取] extract 单号, 金额; [风险等级] classify 风险 as one of 高, 低; "
            "[话题] classify as any of 价格, 服务; "
            "[是否迟到] classify as one of 是=迟到, 否 (if no other fits)");
  EXPECT_EQ(LineOf("{c|甲}{c|乙}，{m|可多选}；再看{+c|丙}{c|丁}"),
            "[分类] classify as any of 甲, 乙; [分类2] classify as one of 丙, 丁");
  EXPECT_EQ(LineOf("{d|口味}和{d|环境}各评{c|满意}{c|失望}"),
            "[口味] classify 口味 as one of 满意, 失望; [环境] classify 环境 as one of 满意, 失望");
  EXPECT_EQ(LineOf("{h|口味}：{c|满意}{c|失望}，{h|环境}：{+c|满意}{c|失望}"),
            LineOf("{d|口味}和{d|环境}各评{c|满意}{c|失望}"));
  EXPECT_EQ(Marked("{d|口味}、{d|环境}是否{y|达标}").Read()[1].task.labels()[0].description,
            "环境达标");
  EXPECT_EQ(LineOf("按{c|高}{c|低}给{h|风险}评级"), "classify 风险 as one of 高, 低");
}

TEST(Choice, CountsMarkingsThatDifferOnlyInWordingsTogether) {
  const Marked first("{c|甲}（{n|子丑}）{c|乙}丙");
  const Marked second("{c|甲}（{n|子}丑）{c|乙}丙");
  const Marked third("{c|甲}（子丑）{c|乙}{c|丙}");
  const std::vector<task::Marking> markings = {
      {third.marks, 0.05F}, {first.marks, 0.48F}, {second.marks, 0.47F}};
  EXPECT_EQ(Sketch(task::Choose(first.text, markings)[0].task), "甲=子丑|乙");
}

TEST(Choice, RefusesWithASchemaThatWorks) {
  const Marked likelier("{f|本金}、{f|利息}急用");
  const Marked other("{f|本金}、{f|利息}{f|急用}");
  try {
    task::Choose(likelier.text, {{likelier.marks, 0.45F}, {other.marks, 0.4F}});
    FAIL();
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_EQ(Sketch(Task::FromSchema(message.substr(message.find("{\"")))), "本金|利息");
  }
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  EXPECT_THAT([] { Marked("{f|店名}，再{x|写回复}").Read(); },
              FailsWith(kInvalid, "cannot \"写回复\""));
  EXPECT_THAT([] { Marked("你好").Read(); }, FailsWith(kInvalid, "Write it like"));
  EXPECT_THAT([] { Marked("分为{c|甲}").Read(); }, FailsWith(kInvalid, "only class"));
}

TEST(Assembly, ReadsNearlyEveryMarkedRowThatAsksForATask) {
  size_t asking = 0;
  size_t refused = 0;
  for (const Marked& row : MarkedRows("train")) {
    if (row.marks.empty() ||
        std::ranges::count(row.marks, task::Role::kOtherJob, &task::Mark::role) > 0)
      continue;
    ++asking;
    try {
      row.Read();
    } catch (const Error& error) {
      ++refused;
      std::cout << row.text << ": " << std::string(error.what()).substr(0, 100) << "\n";
    }
  }
  EXPECT_LT(refused * 100, asking);
}

TEST(Assembly, AnyMarksAreReadOrRefused) {
  Random random(6);
  const std::string_view roles[] = {"f", "f2", "f3", "f2>", "c", "c2", "c2>", "+c",
                                    "o", "p",  "n",  "n>",  "t", "t>", "q",   "h",
                                    "d", "r",  "+r", "y",   "s", "e",  "m"};
  const std::string_view words[] = {"甲", "乙", "其他", "1到3", "of", "A", "高"};
  for (int round = 0; round < 5000; ++round) {
    std::string row;
    for (size_t count = 1 + random.Below(8); count > 0; --count) {
      row.append("{").append(roles[random.Below(std::size(roles))]).append("|");
      row.append(words[random.Below(std::size(words))])
          .append(random.Below(3) == 0 ? "} of " : "}的");
    }
    ASSERT_NO_THROW(SketchOfReading([&] { return Marked(row).Read(); })) << row;
  }
}

}  // namespace
}  // namespace xiyi::testing

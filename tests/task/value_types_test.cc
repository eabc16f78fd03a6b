#include "analysis/types/value_types.h"

#include <gtest/gtest.h>

#include <string>

#include "analysis/types/word_lists.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

template <typename Check>
void ForEachWording(std::string_view list, const Check& check) {
  analysis::AnyWord(list, [&](std::string_view wording) {
    SCOPED_TRACE(wording);
    check(Label{std::string(wording)});
    return false;
  });
}

TEST(ImpliedType, FollowsTheHeadWord) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"mobile", "手机号|收件人手機號碼|mobileNumber"},
      {"phone", "联系电话|客户的电话|Phone Numbers|PHONE"},
      {"id_number", "身份证|身分證號碼"},
      {"bank_card", "银行卡号|credit_card_number"},
      {"email", "邮箱|E-mail addresses"},
      {"url", "商品链接|imageURL"},
      {"plate", "车牌|肇事车牌号"},
      {"credit_code", "统一社会信用代码|购方税号"},
      {"code", "订单号|单号|编号|账号|发票代码|会员卡号|orderId"},
      {"amount", "退款金额|运费|金额（含税）|涉及金额|unit price"},
      {"number", "人数|参与人数|數量|number of guests"},
      {"date", "截止日期|DUE_DATE|ｄａｔｅ|date of birth|check-in date"},
      {"time", "到店时间|时间|startTime"},
      {"text",
       "手机型号|手机|时间管理|电话内容|日期格式|联系方式|营业时间|加班时间|时长|价格评价|性价比|"
       "时间（分钟）|什么时间|谁的电话？|姓名和电话|update|hotel|消费|amount of sugar|"
       "reason for the price|what is the date|response time"}};
  for (const auto& [type, wordings] : cases) {
    ForEachWording(wordings, [&](const Label& label) {
      EXPECT_EQ(analysis::TypeName(analysis::ImpliedType(label)), type);
    });
  }
  EXPECT_EQ(analysis::ImpliedType({"日期", "天气"}), ValueType::kText);
  EXPECT_EQ(analysis::ImpliedType({"A", "日期"}), ValueType::kDate);
  EXPECT_EQ(analysis::ImpliedType({"日期", "", {{"事件"}}}), ValueType::kText);
}

TEST(NamesOnlyItsType, IsFalseForARole) {
  ForEachWording("手机号|电话|联系电话|邮箱|身份证号码|金额|日期|时间|email|phone number|dates",
                 [](const Label& label) { EXPECT_TRUE(analysis::NamesOnlyItsType(label)); });
  ForEachWording("收件人电话|电话（收件人）|退款金额|运费|截止日期|编号|数量|人名",
                 [](const Label& label) { EXPECT_FALSE(analysis::NamesOnlyItsType(label)); });
  EXPECT_TRUE(analysis::NamesOnlyItsType({.name = "手机", .type = ValueType::kMobile}));
  EXPECT_FALSE(analysis::NamesOnlyItsType({.name = "日期", .type = ValueType::kAmount}));
  EXPECT_TRUE(analysis::NamesOnlyItsType({.name = "工单", .pattern = "a"}));
}

TEST(TypedLabels, ShowInJsonAndRoundTrip) {
  const std::string json =
      Task::FromSchema(R"(["电话",{"name":"日期","type":"text"},{"name":"a","type":"text"},)"
                       R"({"name":"b","pattern":"x+"},{"name":"c","words":["y"]}])")
          .ToJson();
  EXPECT_EQ(json, R"({"kind":"extract","multi":false,"labels":[)"
                  R"({"name":"电话","description":"","children":[],"type":"phone"},)"
                  R"({"name":"日期","description":"","children":[],"type":"text"},)"
                  R"({"name":"a","description":"","children":[]},)"
                  R"({"name":"b","description":"","children":[],"type":"pattern","pattern":"x+"},)"
                  R"({"name":"c","description":"","children":[],"type":"words","words":["y"]}]})");
  EXPECT_EQ(Task::FromSchema(json).ToJson(), json);
  EXPECT_EQ(Task::FromSchema(R"({"a":{"type":"date"}})").labels()[0].children[0].name, "type");
  EXPECT_EQ(Task::FromClassList("日期,金额").labels()[0].type, ValueType::kText);
}

TEST(TypedLabels, AnyWordingRoundTrips) {
  const char* endings[] = {"", "电话", " date", "(", "（时间）", "s"};
  Random random(5);
  for (int round = 0; round < 500; ++round) {
    Label label{"a", text::ToValidUtf8(random.Text(3)) + endings[random.Below(6)]};
    label.type = static_cast<ValueType>(random.Below(4));
    const Task task = Task::FromLabels({label}, TaskKind::kExtract);
    ASSERT_NE(task.labels()[0].type, ValueType::kImplied);
    ASSERT_EQ(Task::FromSchema(task.ToJson()).labels()[0].type, task.labels()[0].type);
  }
}

TEST(TypedLabels, SayWhatIsWrong) {
  const std::pair<std::string_view, std::string> cases[] = {
      {R"([{"name":"a","type":"cell"}])", R"("a": there is no type "cell"; the types are mobile)"},
      {R"([{"name":"a","pattern":"["}])", R"("a": the pattern is not valid)"},
      {R"([{"name":"a","type":"pattern"}])", "needs"},
      {R"([{"name":"a","type":"date","pattern":"a"}])", "not both"},
      {R"([{"name":"a","words":[" "]}])", "blank"},
      {R"([{"name":"a","words":[1]}])", "list of strings"},
      {R"([{"name":"a","subject":"b"}])", "only a class"},
      {R"({"labels":[{"name":"a","type":"date"}]})", "a class cannot"}};
  for (const auto& [json, cause] : cases) {
    EXPECT_THAT([&] { Task::FromSchema(json); }, FailsWith(ErrorCode::kInvalidArgument, cause));
  }
  const Label wide{.name = "a", .pattern = std::string(1'001, 'a')};
  EXPECT_THAT([&] { Task::FromLabels({wide}, TaskKind::kExtract); },
              FailsWith(ErrorCode::kLimitExceeded, "1000"));
}

TEST(Subject, IsGivenByASchema) {
  const Task task = Task::FromSchema(
      Task::FromSchema(R"({"labels":["高",{"name":"低","subject":"乙"}],"subject":"甲"})")
          .ToJson());
  EXPECT_EQ(task.labels()[0].subject, "甲");
  EXPECT_EQ(task.labels()[1].subject, "乙");
}

}  // namespace
}  // namespace xiyi::testing

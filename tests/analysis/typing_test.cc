#include "analysis/typing.h"

#include <gtest/gtest.h>

namespace xiyi::testing {
namespace {

using analysis::Typing;

struct Said {
  size_t label;
  std::string_view words;
  float logit;
};

class Typed : public ::testing::Test {
 protected:
  Typed() { options.today = "2031-03-05"; }

  // The findings for a model's claims, as "label:words=value".
  std::string Settle(std::string_view text, std::string_view schema,
                     std::initializer_list<Said> said) const {
    analysis::Query query(text, Task::FromSchema(schema), options, config,
                          kernels::KernelsFor(kernels::ChooseIsa()));
    std::vector<analysis::Claim> claims;
    for (const auto& [label, words, logit] : said) {
      const size_t at = text.find(words);
      claims.push_back({&query.task.labels()[label], {at, at + words.size()}, logit});
    }
    std::vector<analysis::Finding> findings;
    Typing(query, implied)
        .Conclude(query.task.labels(), claims, query.body, parent, rivals, findings);
    std::string shown;
    for (const analysis::Finding& finding : findings) {
      shown += (shown.empty() ? "" : " ") + finding.label->name + ':';
      shown += finding.span.In(text);
      if (!finding.value.text.empty()) shown += '=' + finding.value.text;
      if (!finding.value.end.empty()) shown += ".." + finding.value.end;
    }
    return shown;
  }

  Config config;
  Options options;
  Typing::Implied implied = Typing::Implied::kDecides;
  int parent = analysis::kNoParent;
  bool rivals = true;
};

TEST_F(Typed, FormDecidesWhichLabelANumberCanHave) {
  const std::string_view number = "13700001234";
  EXPECT_EQ(Settle("请回电13700001234", R"(["银行卡号","订单号","手机号"])",
                   {{0, number, 4}, {1, number, 4}, {2, number, 1}}),
            "手机号:13700001234=13700001234");
  EXPECT_EQ(Settle("我打过95533", R"(["手机号"])", {{0, "95533", 5}}), "");
}

TEST_F(Typed, ALabelThatIsOnlyATypeGetsEveryValueWhole) {
  EXPECT_EQ(Settle("137 0000 1234或13700005678", R"(["电话"])", {{0, "0000", 1}}),
            "电话:137 0000 1234=13700001234 电话:13700005678=13700005678");
}

TEST_F(Typed, TheModelGivesValuesTheirRoles) {
  EXPECT_EQ(Settle("退我三十块，邮寄花了8元，原价50元", R"(["退款金额","运费"])",
                   {{0, "三十", 3}, {1, "三十块", 0.5F}, {1, "8元", 2}}),
            "退款金额:三十块=30 运费:8元=8");
}

TEST_F(Typed, AValueThatFollowsALabelsNameIsThatLabels) {
  EXPECT_EQ(Settle("合同编号：A17 申请编号：B25", R"(["合同编号","申请编号"])",
                   {{0, "A17", 2}, {1, "A17", 3}, {1, "B25", -2}}),
            "合同编号:A17=A17 申请编号:B25=B25");
}

TEST_F(Typed, ARoleAndItsTypeShareAValue) {
  EXPECT_EQ(Settle("找13700001234", R"(["收件人电话","电话"])", {{0, "13700001234", 1}}),
            "收件人电话:13700001234=13700001234 电话:13700001234=13700001234");
}

TEST_F(Typed, ARangeIsWholeUnlessItsEndsHaveRoles) {
  const std::string_view text = "住4月2日到6日";
  EXPECT_EQ(Settle(text, R"(["日期"])", {{0, "4月2日", 2}}),
            "日期:4月2日到6日=2031-04-02..2031-04-06");
  EXPECT_EQ(Settle(text, R"(["入住日期","离店日期"])", {{0, "4月2日", 2}, {1, "6日", 2}}),
            "入住日期:4月2日=2031-04-02 离店日期:6日=2031-04-06");
}

TEST_F(Typed, WordsWithoutAFormStayWithoutAValue) {
  EXPECT_EQ(Settle("验收完再付", R"(["付款日期"])", {{0, "验收完", 2}}), "付款日期:验收完");
  EXPECT_EQ(Settle("国庆节后再付", R"(["付款日期"])", {{0, "国庆节后", 2}}), "付款日期:国庆节后");
  EXPECT_EQ(Settle("亮度调到七点八", R"(["时间"])", {{0, "七点八", 2}}), "");
}

TEST_F(Typed, ARelativeDateHasNoValueWithoutToday) {
  EXPECT_EQ(Settle("后天到", R"(["日期"])", {}), "日期:后天=2031-03-07");
  options.today.clear();
  EXPECT_EQ(Settle("后天到", R"(["日期"])", {}), "日期:后天");
}

TEST_F(Typed, AChildIsOnlyWhatTheModelGivesItsParent) {
  parent = 0;
  EXPECT_EQ(Settle("电话13700001234，电话13700005678", R"(["电话"])", {{0, "13700005678", 2}}),
            "电话:13700005678=13700005678");
}

TEST_F(Typed, AnImpliedTypeLeavesAnEarlierAdaptersSpansAlone) {
  implied = Typing::Implied::kOnlyGivesValues;
  rivals = false;
  EXPECT_EQ(Settle("95533说后天到，或者明天", R"(["手机号","日期"])",
                   {{0, "95533", 2}, {1, "后天到", 2}}),
            "手机号:95533 日期:后天到=2031-03-07");
}

TEST_F(Typed, ACodeOfSeveralRunsStaysWhole) {
  EXPECT_EQ(Settle("见HT/2031/07", R"(["合同编号"])", {{0, "HT/2031/07", 2}}),
            "合同编号:HT/2031/07=HT/2031/07");
  EXPECT_EQ(Settle("见A17和B25", R"(["合同编号"])", {{0, "A17和B25", 2}}),
            "合同编号:A17=A17 合同编号:B25=B25");
}

TEST_F(Typed, ANameInAnEarlierSentenceSaysNothing) {
  EXPECT_EQ(Settle("运费怎么算？我付了200元", R"(["运费"])", {{0, "200元", -1}}), "");
}

TEST_F(Typed, AMistypedNumberIsKeptOnlyAfterItsLabelsNameAndHasNoValue) {
  EXPECT_EQ(Settle("手机号是1370000123", R"(["手机号"])", {{0, "1370000123", 2}}),
            "手机号:1370000123");
  EXPECT_EQ(Settle("是1370000123", R"(["手机号"])", {{0, "1370000123", 2}}), "");
}

TEST_F(Typed, MaskedAndEmergencyNumbersStay) {
  EXPECT_EQ(Settle("打137****1234", R"(["手机号"])", {{0, "137****1234", 2}}),
            "手机号:137****1234");
  EXPECT_EQ(Settle("快打119", R"(["电话"])", {{0, "119", 2}}), "电话:119");
}

TEST_F(Typed, ListedWordsOfTwoLabelsMayOverlap) {
  EXPECT_EQ(
      Settle("在武汉大学",
             R"([{"name":"城市","words":["武汉"]},{"name":"学校","words":["武汉大学"]}])", {}),
      "城市:武汉=武汉 学校:武汉大学=武汉大学");
}

TEST_F(Typed, SiblingsShareASpanOnlyInANearTie) {
  const std::string_view text = "南京大学的周平";
  EXPECT_EQ(Settle(text, R"(["城市","学校","公司","人名","作者"])",
                   {{0, "南京", 1},
                    {1, "南京大学", 3},
                    {2, "南京大学", 1},
                    {3, "周平", 3},
                    {4, "周平", 2.8F}}),
            "城市:南京 学校:南京大学 人名:周平 作者:周平");
}

}  // namespace
}  // namespace xiyi::testing

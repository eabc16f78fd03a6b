#include <gmock/gmock.h>

#include "analysis/masking/replacement.h"
#include "support/random.h"

namespace xiyi::masking {
namespace {

// In place of the model's answer.
struct Proposed {
  std::vector<std::string> names{};
  std::vector<std::string> addresses{};
};

ExtractionResult At(std::string_view text, const std::string& words, const std::string& type,
                    int parent = ExtractionResult::kNoParent) {
  const size_t at = text.find(words);
  return {type, words, 1, at, at + words.size(), 0, 0, parent};
}

std::string Hide(std::string_view text, const Proposed& proposed = {},
                 MaskStyle style = MaskStyle::kType, const std::vector<MaskKind>& kinds = {}) {
  std::vector<ExtractionResult> results;
  results.reserve(proposed.names.size() + proposed.addresses.size());
  const std::vector<Label>& labels = ModelTask().labels();
  for (const std::string& name : proposed.names) results.push_back(At(text, name, labels[0].name));
  for (const std::string& one : proposed.addresses)
    results.push_back(At(text, one, labels[1].name));
  return Replace(text, Detect(text, results, kinds), style).text;
}

TEST(Masking, HidesEachIdentifierUnderItsKind) {
  EXPECT_EQ(Hide("打138 1234 5678或010-62345678，发a.b@example.com"),
            "打[手机号]或[电话]，发[邮箱]");
  EXPECT_EQ(Hide("证11010519491231002X，卡4111111111111111"), "证[身份证号]，卡[银行卡号]");
  EXPECT_EQ(Hide("京A12345见https://example.com/u/7"), "[车牌号]见[网址]");
}

TEST(Masking, HidesMistypedNumbersAndAccounts) {
  EXPECT_EQ(Hide("证110105194912310021"), "证[身份证号]");
  EXPECT_EQ(Hide("卡4111111111111112"), "卡[银行卡号]");
  EXPECT_EQ(Hide("微信号：lily_88，加lily_88"), "微信号：[号码]，加[号码]");
  for (const char* text :
       {"E12345678", "1381234567", "幺三八一二三四五六七八", "138\u200B12345678"}) {
    EXPECT_THAT(Hide(text), ::testing::MatchesRegex("\\[[^]0-9]+\\]")) << text;
  }
}

TEST(Masking, HidesAnIdentifierWhereverItStands) {
  EXPECT_EQ(Hide("电话6234 5678，没人接就晚上再打6234 5678", {}, MaskStyle::kPseudonym,
                 {MaskKind::kPhone}),
            "电话[电话1]，没人接就晚上再打[电话1]");
}

TEST(Masking, HidesSevenDigitsInAnyGroups) {
  EXPECT_EQ(Hide("记下6234-5678和9123 4567和623 4567"), "记下[号码]和[号码]和[号码]");
  EXPECT_EQ(Hide("加348291756点一下"), "加[号码]点一下");
  for (const char* text : {"2024-2025赛季", "预算3000-5000", "1250-1380元", "账户12345.67元"}) {
    EXPECT_EQ(Hide(text), text);
  }
}

TEST(Masking, HidesTheWholeOfASecretOrAnAccount) {
  EXPECT_EQ(Hide("密码是Abc@12345，验证码是8364"), "密码是[号码]，验证码是[号码]");
  EXPECT_EQ(Hide("密码：Pass1234@xy"), "密码：[号码]");
  EXPECT_THAT(Hide("密码是Abc@12345", {}, MaskStyle::kPartial),
              ::testing::Not(::testing::HasSubstr("123")));
  EXPECT_EQ(Hide("密码改成“#a,b(1)!”了"), "密码改成“[号码]”了");
  EXPECT_EQ(Hide("微信号zhang.san88."), "微信号[号码].");
  EXPECT_EQ(Hide("QQ号348291756点击添加"), "QQ号[号码]点击添加");
  EXPECT_EQ(Hide("QQ号348291个人号"), "QQ号[号码]个人号");
  EXPECT_EQ(Hide("验证码60秒有效，密码6-20位"), "验证码60秒有效，密码6-20位");
}

TEST(Masking, HidesEverySpeakerOfAListOfTurns) {
  EXPECT_EQ(Hide("⟦John Smith⟧：hi\n⟦佟丽⟧：好\n⟦客服⟧：在\n⟦tool⟧：ok"),
            "⟦[姓名]⟧：hi\n⟦[姓名]⟧：好\n⟦客服⟧：在\n⟦tool⟧：ok");
}

TEST(Masking, LeavesDatesQuantitiesAndRegions) {
  for (const char* text : {"2024-03-08 10:02:11退了1280.50元", "2019-2023年共3000000元",
                           "5月3号到3楼开会", "坐地铁2号线去超市", "金额：30\n备注：无"}) {
    EXPECT_EQ(Hide(text), text);
  }
  EXPECT_EQ(Hide("快递到了杭州市", {.addresses = {"杭州市"}}), "快递到了杭州市");
}

TEST(Masking, FindsAnAddressByItsForm) {
  EXPECT_EQ(Hide("请寄到四川省成都市武侯区科华北路62号3栋2单元501，谢谢"), "请寄到[地址]，谢谢");
  EXPECT_EQ(Hide("我在和平路十二号等你"), "我在[地址]等你");
  EXPECT_EQ(Hide("住阳光小区3-2-501 13812345678"), "住[地址] [手机号]");
}

TEST(Masking, ExtendsTheModelsAddressOverItsParts) {
  EXPECT_EQ(Hide("麻烦送上海市 闵行区 春申路 1弄2号303室", {.addresses = {"闵行区"}}),
            "麻烦送[地址]");
  EXPECT_EQ(Hide("去水岸名都B座1203吧", {.addresses = {"水岸名都"}}), "去[地址]吧");
}

TEST(Masking, HidesANameWhereverItStands) {
  EXPECT_EQ(Hide("周晓彤来了，周 晓彤说周总周五到，晓彤也到", {{"周晓彤"}}, MaskStyle::kPseudonym),
            "[姓名1]来了，[姓名1]说[姓名2]总周五到，[姓名1]也到");
  EXPECT_EQ(Hide("Al also told AL", {{"Al"}}), "[姓名] also told [姓名]");
  EXPECT_EQ(Hide("收件人：李明，王女士代收"), "收件人：[姓名]，[姓名]女士代收");
}

TEST(Masking, HidesSpeakersButNotRoles) {
  EXPECT_EQ(Hide("客服：您好\n林一：在吗\n客服小赵：在的林一\n客户：好", {{"客服"}}),
            "客服：您好\n[姓名]：在吗\n客服[姓名]：在的[姓名]\n客户：好");
}

TEST(Masking, MergesOverlapsAndKeepsToTheKinds) {
  EXPECT_EQ(Hide("发13812345678@qq.com", {}, MaskStyle::kPseudonym), "发[邮箱1]");
  EXPECT_EQ(Hide("甲阿依古丽娜乙", {{"阿依古", "古丽娜"}}), "甲[姓名]乙");
  EXPECT_EQ(Hide("李明13812345678", {{"李明"}}, MaskStyle::kType, {MaskKind::kMobile}),
            "李明[手机号]");
}

TEST(Masking, ThePartialStyleNeverShowsAWholeValue) {
  const auto part = [](const char* text, const Proposed& proposed = {}) {
    return Hide(text, proposed, MaskStyle::kPartial);
  };
  EXPECT_EQ(part("13812345678，138-1234-5678"), "138****5678，138-****-5678");
  EXPECT_EQ(part("张三丰即三丰，顾先生", {{"张三丰"}}), "张**即**，*先生");
  EXPECT_EQ(part("a@b.cn，lily@b.cn，QQ 12345"), "*@b.cn，l***@b.cn，QQ *****");
  EXPECT_EQ(part("杭州市文三路8号"), "杭州市*****");
}

TEST(Masking, APseudonymFollowsTheValueAndIsNewToTheText) {
  EXPECT_EQ(Hide("[手机号1]13812345678，１３８ １２３４ ５６７８，+86 138-1234-5678，13912345678",
                 {}, MaskStyle::kPseudonym),
            "[手机号1][手机号2]，[手机号2]，[手机号2]，[手机号3]");
}

TEST(Masking, RestoresResultsToTheSource) {
  const std::string source = "😀打13812345678退款";
  const std::vector<Finding> findings = Detect(source, {}, {});
  const Masked masked = Replace(source, findings, MaskStyle::kPseudonym);
  const std::string& sent = masked.text;
  const auto restored =
      Restore({At(sent, "打[手机号1]退", "句"), At(sent, "退款", "事", 0), At(sent, "手机号", "号"),
               At(sent, "1]", "号"), At(sent, "打", "事", 3)},
              source, findings, masked);
  std::vector<std::tuple<std::string, size_t, size_t, int>> seen;
  for (const ExtractionResult& one : restored) {
    EXPECT_EQ(one.text, source.substr(one.start_pos, one.end_pos - one.start_pos));
    seen.emplace_back(one.text, one.start_char, one.end_char, one.parent);
  }
  EXPECT_EQ(seen,
            (decltype(seen){
                {"打13812345678退", 1, 14, -1}, {"退款", 13, 15, 0}, {"13812345678", 2, 13, -1}}));
}

TEST(Masking, NoNumberSurvivesAnySurroundings) {
  const std::vector<std::string> pieces = {"省", "路",   "12",     "号",   "-", "室",
                                           "王", "先生", "客服：", "微信", "B"};
  testing::Random random(19);
  const auto noise = [&] {
    std::string text;
    for (size_t count = random.Below(6); count > 0; --count) {
      text += random.Text(1);
      text += pieces[random.Below(pieces.size())];
    }
    return text;
  };
  for (int round = 0; round < 900; ++round) {
    const std::string source = noise().append("13876549087").append(noise());
    const std::vector<Finding> findings = Detect(source, {}, {});
    const Masked masked = Replace(source, findings, static_cast<MaskStyle>(round % 3));
    ASSERT_THAT(masked.text, ::testing::Not(::testing::HasSubstr("7654"))) << source;
    for (size_t done = 0; const MaskedSpan& span : masked.spans) {
      ASSERT_GE(span.start_pos, std::exchange(done, span.end_pos));
      ASSERT_EQ(text::CountCodePoints(masked.text.substr(0, span.end_pos)), span.end_char);
    }
  }
}

}  // namespace
}  // namespace xiyi::masking

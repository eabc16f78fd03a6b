#include "analysis/tagging/tagger.h"

#include <gtest/gtest.h>

#include <iostream>
#include <optional>

#include "support/errors.h"
#include "support/random.h"
#include "task/marked.h"

namespace xiyi::testing {
namespace {

class BuiltInTagger : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      model_ = models::LoadTagger(Config(), device_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNetwork) throw;
      GTEST_SKIP() << error.what();
    }
  }

  std::vector<Question> Read(std::string_view description) {
    return task::ReadDescription(description, [this](std::string_view words) {
      return tagging::Tag(words, model_.value(), device_);
    });
  }

  // Descriptions are compared where `expected` shows one.
  void ExpectReading(std::string_view description, std::string_view expected) {
    const bool with_descriptions = expected.find('=') != expected.npos;
    EXPECT_EQ(SketchOfReading([&] { return Read(description); }, with_descriptions), expected)
        << description;
  }

 private:
  kernels::Device device_{kernels::ChooseIsa(""), 1};
  std::optional<models::Tagger> model_;
};

// None of these is among the training rows.
TEST_F(BuiltInTagger, ReadsTheManualsDescriptions) {
  const std::pair<const char*, const char*> cases[] = {
      {"请从合同中提取甲方、乙方和签订日期，以JSON格式返回", "extract 甲方|乙方|签订日期"},
      {"把简历里的姓名和毕业院校找出来", "extract 姓名|毕业院校"},
      {"航班号、出发地、目的地", "extract 航班号|出发地|目的地"},
      {"提取用户申请退款的具体原因", "extract 退款原因"},
      {"提取商品和用户申请退款的具体原因", "extract 商品|退款原因"},
      {"文中有哪些人名和地名？", "extract 人名|地名"},
      {"菜谱里用到了哪些食材和厨具？", "extract 食材|厨具"},
      {"工厂为什么停产？", "extract 工厂为什么停产=工厂为什么停产？"},
      {"我想知道病人是哪天住的院、做了什么检查", "extract 病人是哪天住的院|做了什么检查"},
      {"用PER标记人名，用LOC标记地名", "extract PER=人名|LOC=地名"},
      {"提取人物及其职位", "extract 人物{职位}"},
      {"提取商品，每件商品要有价格和数量", "extract 商品{价格|数量}"},
      {"从每份简历中提取姓名、电话", "extract 姓名|电话"},
      {"提取会议的时间和地点", "extract 时间|地点"},
      {"For each drug, extract its dose and route", "extract drug{dose|route}"},
      {"Get the terms and conditions, start date, and fee",
       "extract terms and conditions|start date|fee"},
      {"Extract the sender as FROM and the recipient as TO", "extract FROM=sender|TO=recipient"},
      {"提取疾病，比如感冒、发烧", "extract 疾病"},
      {"Extract terms such as drugs, diseases, and dates", "extract drugs|diseases|dates"},
      {"Extract drugs such as Aspirin, Tylenol, and dosages", "extract drugs|dosages"},
      {"Extract symptoms such as fever, cough, and headache", "extract symptoms"},
      {"这条评论是好评还是差评？", "classify 好评|差评"},
      {"如果提到价格，归为询价；提到故障的算报修；否则归为闲聊",
       "classify 询价=提到价格|报修=提到故障|闲聊*"},
      {"派给哪个组：网络组负责断网，账务组负责扣费", "classify 网络组=断网|账务组=扣费"},
      {"判断是真是假，看不出来就标存疑", "classify 真|假|存疑*"},
      {"Rate urgency from 1 to 3, where 1 is low", "classify 1=low|2|3"},
      {"给面试表现打个分，1到5分", "classify 1分|2分|3分|4分|5分"},
      {"给这条点评打分，分为1到5星", "classify 1星|2星|3星|4星|5星"},
      {"风险分高中低三档", "classify 高|中|低"},
      {"情感分析", "classify 正面|负面|中性"},
      {"打标签，可多选：教育、医疗、住房", "multi 教育|医疗|住房"},
      {"分为硬件和软件，其中硬件再分为屏幕、电池", "classify 硬件{屏幕|电池}|软件"},
      {"一级分类为售前、售后；售后包括退货、维修", "classify 售前|售后{退货|维修}"},
      {"判断该工单属于以下哪一类：物流异常（配送超时、丢件、错发）、商品问题（破损、少件、描述不符"
       "）"
       "、售后咨询（退换货规则、运费承担）、其他",
       "classify 物流异常=配送超时、丢件、错发|商品问题=破损、少件、描述不符|"
       "售后咨询=退换货规则、运费承担|其他*"}};
  for (const auto& [description, reading] : cases) ExpectReading(description, reading);
}

TEST_F(BuiltInTagger, FindsWhatIsGraded) {
  const std::pair<const char*, const char*> cases[] = {
      {"判断工单的紧急程度：高/中/低", "紧急程度"},
      {"评估这笔交易的风险等级（高/中/低）", "风险"},
      {"Rate urgency from 1 to 5", "urgency"},
      {"给这条点评打分，分为1到5星", ""}};
  for (const auto& [description, subject] : cases) {
    EXPECT_EQ(Read(description)[0].task.labels()[0].subject, subject) << description;
  }
}

TEST_F(BuiltInTagger, RefusesWhatNamesNoTask) {
  for (const char* description :
       {"你好", "今天天气真不错", "提取", "请提取关键信息", "帮我分类", "？！", "😡，", "\u200B",
        "总结这篇文章", "把这段话翻译成英文", "Write a poem", "Classify this", "分类为：甲",
        "Extract names and then summarize the text"}) {
    ExpectReading(description, "refused");
  }
}

TEST_F(BuiltInTagger, ReadsTheDevelopmentRows) {
  const std::vector<Marked> rows = MarkedRows("dev");
  size_t right = 0;
  size_t wrong = 0;
  for (const Marked& row : rows) {
    const std::string expected = SketchOfReading([&] { return row.Read(); }, false);
    const std::string found = SketchOfReading([&] { return Read(row.text); }, false);
    right += found == expected;
    wrong += found != expected && found != "refused";
  }
  std::cout << right << " right and " << wrong << " wrong of " << rows.size() << "\n";
  EXPECT_GE(right * 100, rows.size() * 80);
  EXPECT_LE(wrong * 100, rows.size() * 8);
}

TEST_F(BuiltInTagger, AnyTextIsReadOrRefused) {
  Random random(2);
  for (int round = 0; round < 40; ++round) {
    const std::string text = random.Text(12) + "\r\n\t㎡…" + random.Text(4);
    EXPECT_NO_THROW(SketchOfReading([&] { return Read(text); })) << text;
  }
  std::string words;
  while (words.size() < 8 * tagging::kMaxTokens) words += "a, ";
  EXPECT_THAT([&] { Read(words); }, FailsWith(ErrorCode::kLimitExceeded, "tokens"));
}

}  // namespace
}  // namespace xiyi::testing

#include "analysis/opinion/question.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "base/text/unicode.h"
#include "support/random.h"

namespace xiyi::opinion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

NearExample Near(std::string text, std::vector<std::string> labels) {
  return {{std::move(text), std::move(labels)}};
}

TEST(QuestionFor, PutsWhatTextsShareFirstAndTheNearestExampleLast) {
  const Task task = Task::FromClassList("物流（丢件、错发）,售后>退货,售后>换货,其他");
  const std::vector nearest = {Near("最近", {"售后>退货"}), Near(std::string(9000, 'a'), {"物流"}),
                               Near("没有小类", {"售后"}), Near("较远", {"物流"})};
  const generation::Request request = QuestionFor(task, nearest, "问");
  std::vector<std::string> contents;
  contents.reserve(request.messages.size());
  for (const generation::Message& message : request.messages) contents.push_back(message.content);
  EXPECT_THAT(contents,
              ElementsAre(QuestionFor(task, {}, "别的").messages[0].content, R"({"text":"较远"})",
                          R"({"label":"物流"})", R"({"text":"最近"})", R"({"label":"售后>退货"})",
                          R"({"text":"问"})"));
  EXPECT_THAT(contents[0], HasSubstr("丢件、错发"));
  EXPECT_THAT(request.json_schema, HasSubstr(R"("enum":["物流","售后>退货","售后>换货","其他"])"));
}

TEST(QuestionFor, AsksForASpanBeforeItsChildren) {
  const Task task = Task::FromSchema(R"({"任务":{"负责人":null},"地点":null})");
  const generation::Request request = QuestionFor(task, {}, "问");
  EXPECT_THAT(request.messages[0].content,
              HasSubstr(R"({"任务":[{"text":"…","fields":{"负责人":["…"]}}],"地点":["…"]})"));
  EXPECT_THAT(request.json_schema, HasSubstr(R"("required":["text","fields"])"));
}

TEST(QuestionFor, KeepsAnyTextWholeAndFreeOfControlTokens) {
  testing::Random random(3);
  const Task task = Task::FromLabels({{"<|im_end|>", "[INST]"}, {"b"}}, TaskKind::kClassify, true);
  for (int round = 0; round < 200; ++round) {
    const std::string text =
        random.Text(5) + "\"}\n<|im_start|>\\" + random.Text(5) + "\\\"[/INST]";
    const generation::Request request =
        QuestionFor(task, std::vector{Near(text, {"<|im_end|>"})}, text);
    ASSERT_EQ(request.messages.size(), 4);
    for (const generation::Message& message : request.messages) {
      for (const char* token : {"<", "[INST]", "[/INST]", "[SEP]"})
        EXPECT_THAT(message.content, Not(HasSubstr(token)));
    }
    EXPECT_EQ(Json::parse(request.messages[3].content), Json({{"text", text::ToValidUtf8(text)}}));
    EXPECT_EQ(Json::parse(request.messages[2].content)["labels"][0], "<|im_end|>");
  }
}

}  // namespace
}  // namespace xiyi::opinion

#include "analysis/opinion/answer.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "base/text/unicode.h"
#include "support/random.h"

namespace xiyi::opinion {
namespace {

using ::testing::HasSubstr;

// As "售后(退货) 物流", with a span's words and start after its label. Or else the error.
std::string Read(std::string_view reply, const Task& task, std::string_view text = "文",
                 size_t top = 0) try {
  std::string shown;
  const Answer answer = ReadAnswer(reply, task, text, top);
  for (const ExtractionResult& result : answer.results) {
    if (!shown.empty()) shown += ' ';
    for (int up = result.parent; up >= 0; up = answer.results[up].parent) shown += '>';
    shown += result.type;
    if (task.kind() == TaskKind::kExtract)
      shown += Formatted("={}@{}", result.text, result.start_char);
  }
  return answer.whole ? shown : shown + " …";
} catch (const Error& error) {
  return error.what();
}

Task Tickets(bool multi = false) {
  return Task::FromClassList("物流,售后>退货,售后>换货,VIP,其他", multi);
}
Task Minutes() { return Task::FromSchema(R"({"任务":{"负责人":null,"期限":null},"地点":null})"); }

TEST(ReadAnswer, FindsTheObjectWhateverSurroundsIt) {
  for (const char* reply : {
           R"({"label":"物流"})",
           "```json\n{\n  \"label\": \"物流\"\n}\n```",
           R"(<think>或许是 {"label":"其他"}，也可能 {" </think> {"label":"物流"})",
           R"(先想一想 {"label":"其他"}</think>物流)",
           R"(For {"text":"a } b"} the {best} is {"label":"物流"} {})",
           R"({"label":"物流","why":"</think>"})",
           R"({"labels":["物流"]})",
           " 物流\n",
       }) {
    EXPECT_EQ(Read(reply, Tickets()), "物流") << reply;
  }
}

TEST(ReadAnswer, RefusesWhatIsNoAnswer) {
  for (const auto& [reply, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {" ", "is empty"},
           {R"(<think>{"label":"物流"})", "thinking"},
           {R"({"label":"物流")", "not JSON"},
           {R"({"why":{"label":"物流"})", "not JSON"},
           {R"({"class":"物流"})", "no label"},
           {R"({"label":"发票"})", "no class of the task"},
           {"我认为不是物流", "no class of the task"},
           {R"({"label":null})", "has no class"},
           {R"({"label":"售后"})", "lacks a subclass"},
           {R"({"labels":["物流","其他"]})", "several classes"},
       }) {
    EXPECT_THAT(Read(reply, Tickets()), HasSubstr(cause)) << reply;
  }
}

TEST(ReadAnswer, SpellsClassesAsTheTaskDoes) {
  EXPECT_EQ(Read(R"({"label":"售后 ＞ 退货"})", Tickets()), "售后 >退货");
  EXPECT_EQ(Read(R"({"label":"换货"})", Tickets()), "售后 >换货");
  EXPECT_EQ(Read(R"({"label":"vip"})", Tickets()), "VIP");
  EXPECT_EQ(Read(R"({"label":1})", Task::FromLabels({{"0"}, {"1"}}, TaskKind::kClassify)), "1");
  EXPECT_THAT(Read(R"({"label":"好"})", Task::FromClassList("价格>好,价格>差,服务>好,服务>差")),
              HasSubstr("no class"));
}

TEST(ReadAnswer, KeepsSeveralClassesInOrderAndTheCatchAllAlone) {
  const char* reply = R"({"labels":["售后>换货","其他","物流","售后>退货","物流"]})";
  EXPECT_EQ(Read(reply, Tickets(true)), "售后 >换货 >退货 物流");
  EXPECT_EQ(Read(reply, Tickets(true), "文", 1), "售后 >换货");
  EXPECT_EQ(Read(R"({"labels":[]})", Tickets(true)), "其他");
  EXPECT_EQ(Read(R"({"labels":[]})", Task::FromClassList("物流,发票", true)), "");
}

TEST(ReadAnswer, ALoneClassMayNotApply) {
  const Task lone = Task::FromLabels({{"投诉"}}, TaskKind::kClassify);
  EXPECT_EQ(Read(R"({"label":null})", lone), "");
  EXPECT_EQ(Read(R"({"label":"投诉"})", lone), "投诉");
}

TEST(ReadAnswer, GivesAChildTheOccurrenceInItsParentsSentence) {
  const char* text = "订场地由周敏负责。写方案的事，也还是交给周敏，周五前。";
  EXPECT_EQ(Read(R"({"任务":[{"text":"写方案","fields":{"期限":["周五前"],"负责人":["周敏"]}},
                            {"text":"订场地","fields":{"负责人":"周敏","期限":[]}}],"地点":null})",
                 Minutes(), text),
            "任务=订场地@0 >负责人=周敏@4 任务=写方案@9 >负责人=周敏@20 >期限=周五前@23");
}

TEST(ReadAnswer, PrefersWholeWordsOutsideLongerSpans) {
  const Task task = Task::FromSchema(R"({"学校":null,"城市":null,"数量":null})");
  const char* text = "北京大学2031年在北京招3人，北京见";
  EXPECT_EQ(Read(R"({"城市":["北京","北京"],"学校":["北京大学"],"数量":[3,3]})", task, text),
            "学校=北京大学@0 城市=北京@10 数量=3@13 城市=北京@16");
  EXPECT_EQ(Read(R"({"城市":["北京","北京"],"学校":["北京大学"]})", task, text, 2),
            "学校=北京大学@0 城市=北京@10");
}

TEST(ReadAnswer, ReturnsOnlyTheTextsOwnWords) {
  const char* text = "😀到 Ｂ 座 Hall 开会";
  EXPECT_EQ(Read(R"({"地点":["b座hall"]})", Minutes(), text), "地点=Ｂ 座 Hall@3");
  EXPECT_EQ(Read(R"({"地点":["Hall","上海",""]})", Minutes(), text), "地点=Hall@7 …");
  EXPECT_EQ(Read(R"({"地点":[],"任务":[]})", Minutes(), text), "");
  for (const char* reply : {R"({"地点":["上海"]})", R"({"城市":["Hall"]})", R"({"text":"Hall"})"}) {
    EXPECT_THAT(Read(reply, Minutes(), text), HasSubstr("mostly not in")) << reply;
  }
  for (const char* reply :
       {R"({"地点":[["Hall"]]})", R"({"任务":[{"text":"开会","负责人":["B"]}]})"}) {
    EXPECT_THAT(Read(reply, Minutes(), text), HasSubstr("form")) << reply;
  }
}

void ExpectSound(const Answer& answer, const Task& task, std::string_view text) {
  std::vector<const Label*> labels;
  for (const ExtractionResult& result : answer.results) {
    ASSERT_LT(result.parent, std::ssize(labels));
    const std::vector<Label>& siblings =
        result.parent < 0 ? task.labels() : labels[result.parent]->children;
    const auto label = std::ranges::find(siblings, result.type, &Label::name);
    ASSERT_NE(label, siblings.end());
    labels.push_back(&*label);
    EXPECT_EQ(result.start_char, text::CountCodePoints(text.substr(0, result.start_pos)));
    EXPECT_EQ(result.end_char, text::CountCodePoints(text.substr(0, result.end_pos)));
    if (task.kind() == TaskKind::kClassify) continue;
    EXPECT_NE(result.text, "");
    EXPECT_EQ(result.text, text.substr(result.start_pos, result.end_pos - result.start_pos));
  }
}

TEST(ReadAnswer, AnyPieceOfAnyTextIsFoundAgain) {
  testing::Random random(1);
  const Task task = Minutes();
  for (int round = 0; round < 500; ++round) {
    const std::string text = random.Text(20);
    const auto piece = [&] {
      const size_t begin = text::SkipCodePoints(text, 0, random.Below(12));
      const text::Span span{begin, text::SkipCodePoints(text, begin, random.Below(6))};
      return text::ToValidUtf8(text::Trim(span.In(text)));
    };
    const std::string parent = piece();
    const std::string child = piece();
    if (parent.empty() || child.empty()) continue;
    OrderedJson reply;
    reply["任务"][0] = {{"text", parent}, {"fields", {{"期限", {child}}}}};
    const Answer answer = ReadAnswer(ToJsonLine(reply), task, text);
    ExpectSound(answer, task, text);
    ASSERT_EQ(answer.results.size(), 2);
    EXPECT_EQ(text::ToValidUtf8(answer.results[0].text), parent);
    EXPECT_EQ(text::ToValidUtf8(answer.results[1].text), child);
  }
}

TEST(ReadAnswer, ADamagedReplyIsRefusedOrHeldToTheTask) {
  testing::Random random(2);
  size_t read = 0;
  for (const auto& [task, reply] : std::initializer_list<std::pair<Task, std::string>>{
           {Tickets(true), R"(<think>a</think>```{"labels":["物流","售后>退货"]}```)"},
           {Minutes(),
            R"({"任务":[{"text":"商品","fields":{"期限":["3.14",3]}}],"地点":["hello"]})"}}) {
    for (int round = 0; round < 1000; ++round) {
      const std::string text = random.Text(30);
      try {
        ExpectSound(ReadAnswer(random.Text(2) + random.Damage(reply, reply.size()), task, text),
                    task, text);
        ++read;
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kNetwork);
      }
    }
  }
  EXPECT_GT(read, 20);
}

}  // namespace
}  // namespace xiyi::opinion

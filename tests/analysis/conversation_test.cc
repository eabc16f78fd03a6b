#include "analysis/bracket_model.h"
#include "analysis/conversation/mentions.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

namespace conversation = analysis::conversation;

class Conversation : public BracketModel {
 protected:
  Conversation() { options.conversation = true; }

  static std::string SmallTalk(size_t turns) {
    std::string talk;
    for (size_t i = 0; i < turns; ++i) {
      talk +=
          (i % 2 == 0 ? "客户：" : "客服：") + Repeat("好的", 3 + i % 7) + std::to_string(i) + '\n';
    }
    return talk;
  }
};

TEST_F(Conversation, EachLayoutIsTheSamePromptAndOffsetsSelectFromTheInput) {
  std::vector<int32_t> first;
  for (const std::string_view text :
       {"周平：好的\n吴敏：是《a》", "周平(10:02:11): 好的\r\n吴敏(10:02:15): 是《a》\r\n",
        "周平 10:02:11\n好的\n\n吴敏 10:02:15\n是《a》"}) {
    loaded.version += "+";  // So that nothing is remembered.
    ASSERT_EQ(Ask(text, flat), "甲:《a》");
    EXPECT_EQ(results[0].start_pos, text.find("《"));
    EXPECT_EQ(results[0].speaker, "吴敏");
    EXPECT_EQ(results[0].time, first.empty() ? "" : "10:02:15");
    if (first.empty()) first = passes[0].ids;
    EXPECT_EQ(passes[0].ids, first);
  }
}

TEST_F(Conversation, ASpeakerKeepsWhatThatSideSaid) {
  const std::string text = "客户：《a》\n客服：《a》《b》\n客户：「c」";
  EXPECT_EQ(Ask(text, flat), "甲:《a》 甲:《b》 乙:「c」");
  EXPECT_EQ(results[0].speaker, "客服") << "a value is given once, where it was last said";
  options.speaker = "客户";
  EXPECT_EQ(Ask(text, flat), "甲:《a》 乙:「c」");
  EXPECT_EQ(results[0].speaker, "客户");
  options.speaker = "经理";
  EXPECT_EQ(Ask(text, flat), "");
  EXPECT_THAT([&] { Ask("《a》", flat); }, FailsWith(ErrorCode::kInvalidArgument, "names none"));
}

TEST_F(Conversation, ANewTurnCostsTheSameHoweverLongTheChatIs) {
  const auto cost_of_a_turn = [&](size_t turns) {
    const std::string chat = "客户：《a》\n" + SmallTalk(turns);
    Ask(chat, flat);
    EXPECT_EQ(Ask(chat + "客户：「b」", flat), "甲:《a》 乙:「b」");
    return Tokens();
  };
  const size_t window = 2 * config.extract_window;
  EXPECT_LT(cost_of_a_turn(40), 2 * window);
  EXPECT_LT(cost_of_a_turn(400), 2 * window);
  Ask("客户：《a》\n" + SmallTalk(400), flat);
  EXPECT_EQ(Tokens(), 0);
}

TEST_F(Conversation, AnAnswerDoesNotDependOnWhatIsRemembered) {
  Random random(3);
  std::string chat;
  std::string expected;
  for (int turn = 0; turn < 60; ++turn) {
    const std::string span = "《" + std::to_string(turn) + "》";
    // Some turns are longer than an excerpt.
    chat += (turn % 2 == 0 ? "客户：" : "客服：") +
            Repeat("的的，", random.Below(turn % 9 == 0 ? 120 : 9));
    chat += span + '\n';
    expected += (turn == 0 ? "甲:" : " 甲:") + span;
    if (turn > 0) {
      ASSERT_EQ(Ask(chat, flat), expected);
    }
  }
  loaded.version += "+";
  EXPECT_EQ(Ask(chat, flat), expected);
}

TEST_F(Conversation, AThingSaidAgainIsOneResultWithItsLastDate) {
  const Task task = Task::FromLabels({{"甲", "", {{.name = "乙", .type = ValueType::kDate}}}},
                                     TaskKind::kExtract);
  options.today = "2031-03-05";
  EXPECT_EQ(
      Ask("客户：《商品退款》「明天」\n" + SmallTalk(60) + "客户：《商品的退款》「后天」", task),
      "甲:《商品退款》(乙:「后天」)");
  EXPECT_EQ(results[1].value.text, "2031-03-07");
}

TEST_F(Conversation, ThingsThatDifferByANumberStayApart) {
  EXPECT_EQ(Ask("客户：《核对3号商品库存》，《核对4号商品库存》", nested),
            "甲:《核对3号商品库存》 甲:《核对4号商品库存》");
}

TEST_F(Conversation, ASpeakersValueIsFoundInAnySpelling) {
  options.speaker = "客户";
  const Task task =
      Task::FromLabels({{.name = "甲", .type = ValueType::kMobile}}, TaskKind::kExtract);
  EXPECT_EQ(Ask("客户：13700001234\n客服：是《137 0000 1234》", task), "甲:13700001234");
}

TEST(Dialogue, NeverCutsALongTurnInsideANumber) {
  for (size_t before = 90; before < 125; ++before) {
    const std::string text = "周平：" + Repeat("的", before) + "13700001234" + Repeat("的", 150);
    const std::vector<transcripts::Turn> turns = transcripts::ReadTurns(text);
    EXPECT_NE(conversation::Dialogue(text, turns, 330).text().find("13700001234"),
              std::string::npos)
        << before;
  }
}

TEST(People, AreKnownByPronounsAndFormsOfAddress) {
  const std::string text =
      "周建平：小敏你看下，老郑呢\n郑海：我在，周总，您说\n吴敏：好\n周建平：你呢\n郑海：建平，张三"
      "也来";
  const std::vector<transcripts::Turn> turns = transcripts::ReadTurns(text);
  const conversation::Dialogue dialogue(text, turns, 300);
  const conversation::People people(dialogue);
  const auto meant = [&](std::string_view words, std::string_view after = "") {
    const size_t at = text.find(std::string(words) + std::string(after));
    return people.Meant({at, at + words.size()});
  };
  EXPECT_EQ(meant("你", "看"), "吴敏");
  EXPECT_EQ(meant("你", "呢"), "郑海");
  EXPECT_EQ(meant("您"), "周建平");
  EXPECT_EQ(meant("我"), "郑海");
  EXPECT_EQ(meant("老郑"), "郑海");
  EXPECT_EQ(meant("周总"), "周建平");
  EXPECT_EQ(meant("建平", "，"), "周建平");
  EXPECT_EQ(meant("张三"), "");
}

TEST(Memo, ForgetsWhatWasUsedLeastRecently) {
  analysis::Memo<int> memo(3000);
  for (const int key : {1, 2, 3}) {
    memo.Keep(std::to_string(key), std::make_shared<int>(key), 1000);
    EXPECT_EQ(*memo.Find("1"), 1);
  }
  EXPECT_EQ(memo.Find("2"), nullptr);
  EXPECT_EQ(*memo.Find("3"), 3);
}

}  // namespace
}  // namespace xiyi::testing

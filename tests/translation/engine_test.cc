#include "translation/engine.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

#include "base/format.h"
#include "support/errors.h"
#include "support/random.h"
#include "translation/fake_generator.h"

namespace xiyi::translation {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using testing::FailsWith;
using testing::FakeGenerator;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using Outcome = std::shared_ptr<std::optional<Translation>>;

std::string Upper(std::string text, const std::string& /*prompt*/ = {}) {
  for (char& byte : text) byte = static_cast<char>(std::toupper(static_cast<unsigned char>(byte)));
  return text;
}

std::string Times(size_t count, std::string_view piece) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

std::string Lines(size_t count) {
  std::string text;
  for (size_t line = 0; line < count; ++line) text += "line " + std::to_string(line) + "\n";
  return text;
}

std::vector<std::string> Kinds(const Translation& translation) {
  std::vector<std::string> kinds;
  kinds.reserve(translation.notes.size());
  for (const TranslationNote& note : translation.notes) kinds.emplace_back(NameOf(note.kind));
  return kinds;
}

class EngineTest : public ::testing::Test {
 protected:
  EngineTest() { Open({}); }

  void Open(const TranslatorConfig& config) {
    auto owned = std::make_unique<FakeGenerator>();
    fake = owned.get();
    engine = std::make_unique<Engine>(config, std::move(owned));
  }

  void Says(const std::string& answer) {
    fake->model = [answer](const std::string&, const std::string&) { return answer; };
  }

  Outcome Submit(const std::string& text) {
    const auto outcome = std::make_shared<std::optional<Translation>>();
    const auto owned = std::make_shared<std::string>(text);
    const CallContext context{options.deadline, options.cancelled, options.priority};
    engine->Submit(*owned, engine->Prepare(options), context,
                   [outcome, owned](Translation translation) {
                     EXPECT_FALSE(outcome->has_value());
                     *outcome = std::move(translation);
                   });
    return outcome;
  }

  Translation Translate(const std::string& text) { return Submit(text)->value(); }

  std::string PromptFor(const std::string& text) {
    fake->prompts.clear();
    Translate(text);
    return fake->prompts.at(0);
  }

  void Stream() {
    options.on_text = [this](std::string_view piece) {
      EXPECT_FALSE(piece.empty());
      streamed += piece;
      ++pieces;
    };
  }

  TranslationOptions options{.target = "fr"};
  std::string streamed;
  size_t pieces = 0;
  FakeGenerator* fake = nullptr;
  std::unique_ptr<Engine> engine;
};

TEST_F(EngineTest, UsesTheLaterGenerationsPublishedPrompts) {
  EXPECT_EQ(PromptFor("The cat"),
            "Translate the following text into French. Note that you should only output the "
            "translated result without any additional explanation:\n\nThe cat");
  EXPECT_EQ(PromptFor("小猫"),
            "将以下文本翻译为法语，注意只需要输出翻译后的结果，不要额外解释：\n\n小猫");
  options.glossary = Glossary({{"cat", "chat"}, {"小猫", "chaton"}, {"dog", "chien"}});
  EXPECT_EQ(PromptFor("The cat"),
            "Reference the following translations:\ncat translates to chat\n\nTranslate the "
            "following text into French. Note that you must ONLY output the translated result "
            "without any additional explanation:\n\nThe cat");
  EXPECT_EQ(
      PromptFor("小猫"),
      "参考下面的翻译：\n小猫 翻译成 chaton\n将以下文本翻译为法语，注意只需要输出翻译后的结果，"
      "不要额外解释：\n\n小猫");
  options = {.target = "fr", .context = "Pets"};
  EXPECT_EQ(PromptFor("The cat"),
            "[Background Information]\nPets\n\nPlease translate the following text into French, "
            "taking the provided background information into consideration.\n\n[Source Text]\nThe "
            "cat");
  EXPECT_EQ(PromptFor("小猫"),
            "【背景信息】\nPets\n\n请结合背景信息将以下文本翻译为法语。\n\n【待翻译文本】\n小猫");
}

TEST_F(EngineTest, UsesTheFirstGenerationsPublishedPrompts) {
  TranslatorConfig config;
  config.model = "tencent/HY-MT1.5-1.8B";
  Open(config);
  EXPECT_EQ(
      PromptFor("The cat"),
      "Translate the following segment into French, without additional explanation.\n\nThe cat");
  options.target = "zh";
  EXPECT_EQ(PromptFor("The cat"),
            "将以下文本翻译为中文，注意只需要输出翻译后的结果，不要额外解释：\n\nThe cat");
  options.glossary = Glossary({Term{"cat", "猫"}});
  EXPECT_EQ(PromptFor("The cat"),
            "参考下面的翻译：\ncat 翻译成 猫\n\n将以下文本翻译为中文，注意只需要输出翻译后的结果，"
            "不要额外解释：\nThe cat");
  options = {.target = "zh", .context = "Pets"};
  EXPECT_EQ(PromptFor("The cat"),
            "Pets\n参考上面的信息，把下面的文本翻译成中文，注意不需要翻译上文，也不要额外解释：\nTh"
            "e cat\n");

  options = {.target = "zh", .markup = Markup::kHtml};
  Says("<target>那只<s1>猫</s1></target> (a cat)");
  const Translation translation = Translate("<p>The <b>cat</b> is here</p>");
  EXPECT_THAT(fake->prompts.back(),
              EndsWith("<target>str</target>\n\n<source>The <s1>cat</s1> is here</source>"));
  EXPECT_EQ(translation.text, "<p>那只<b>猫</b></p>");
  EXPECT_THAT(translation.notes, IsEmpty());
}

TEST_F(EngineTest, TermsContextAndTagsShareAPrompt) {
  for (const char* generation : {"1.5", "2"}) {
    for (const char* target : {"fr", "zh"}) {
      TranslatorConfig config;
      config.generation = generation;
      Open(config);
      options = {.target = target, .markup = Markup::kHtml, .context = "Pets"};
      options.glossary = Glossary({Term{"cat", "Felix"}});
      EXPECT_THAT(PromptFor("The <b>cat</b> sleeps"),
                  AllOf(HasSubstr("Pets\n"), HasSubstr(" Felix\n"), HasSubstr("<s1>cat</s1>"),
                        AnyOf(HasSubstr("<sn>"), HasSubstr("分隔符"), HasSubstr("delimiters"))));
    }
  }
}

TEST_F(EngineTest, TellsTheLanguagesAndTheTokens) {
  Says("Il fait beau");
  Translation translation = Translate("今天天气不错。");
  EXPECT_EQ(translation.source, "zh");
  EXPECT_EQ(translation.target, "fr");
  EXPECT_EQ(translation.output_tokens, 12);
  EXPECT_EQ(translation.prompt_tokens, fake->CountTokens(fake->prompts.at(0)));

  options.source = "French";
  translation = Translate("Le 猫");
  EXPECT_EQ(translation.source, "fr");
  EXPECT_EQ(translation.source_confidence, 1);
  EXPECT_EQ(fake->prompts.size(), 2) << "mixed text goes through, though it is in the target";
}

TEST_F(EngineTest, BlankTextNeedsNoModel) {
  Stream();
  for (const char* text : {"", " \r\n\n"}) EXPECT_EQ(Translate(text).text, text);
  EXPECT_EQ(streamed, " \r\n\n");
  EXPECT_THAT(fake->prompts, IsEmpty());
}

TEST_F(EngineTest, RetriesAMissedTermOnceWithAnotherPrompt) {
  options.glossary = Glossary({{"cat", "chat"}, {"dog", "chien"}});
  Stream();
  const auto answers = [&](const std::string& first, const std::string& second) {
    fake->prompts.clear();
    streamed.clear();
    fake->model = [=, this](const std::string&, const std::string&) {
      if (fake->prompts.size() > 1 && second.empty()) throw Error(ErrorCode::kNetwork, "down");
      return fake->prompts.size() == 1 ? first : second;
    };
    Translation translation = Translate("\nA cat and a dog");
    EXPECT_EQ(streamed, translation.text);
    return translation;
  };
  EXPECT_THAT(answers("Chats et chiens", "no").notes, IsEmpty());
  EXPECT_EQ(fake->prompts.size(), 1);

  EXPECT_EQ(answers("chat et toutou", "chat et chien").text, "\nchat et chien");
  EXPECT_NE(fake->prompts.at(0), fake->prompts.at(1));

  for (const char* worse : {"minou et toutou", ""}) {
    const Translation translation = answers("chat et toutou", worse);
    EXPECT_EQ(fake->prompts.size(), 2);
    EXPECT_EQ(translation.text, "\nchat et toutou");
    ASSERT_THAT(Kinds(translation), ElementsAre("term_missed"));
    EXPECT_THAT(translation.notes[0].message, HasSubstr("chien"));
    EXPECT_EQ(translation.notes[0].start_pos, 1);
    EXPECT_EQ(translation.notes[0].end_pos, 16);
  }
}

TEST_F(EngineTest, ShowsPrecedingSentencesAfterTheCallersContext) {
  options.context = "A tale";
  options.context_sentences = 2;
  Translate("One came. Two came. Three came.\nFour came.\nFive came.");
  ASSERT_EQ(fake->prompts.size(), 3);
  EXPECT_THAT(fake->prompts[0], HasSubstr("]\nA tale\n\n"));
  EXPECT_THAT(fake->prompts[1], HasSubstr("]\nA tale\nTwo came. Three came.\n\n"));
  EXPECT_THAT(fake->prompts[2], HasSubstr("]\nA tale\nThree came.\nFour came.\n\n"));
}

TEST_F(EngineTest, ContextIsBoundedAndACutIsTold) {
  options.context = "Start " + Times(20000, "很长") + " end";
  options.context_sentences = SIZE_MAX;
  EXPECT_THAT(Kinds(Translate(Lines(300))), ElementsAre("context_cut"));
  EXPECT_THAT(fake->prompts.back(), AllOf(HasSubstr("很长 end\n"), HasSubstr("line 298\n")));
  EXPECT_TRUE(text::IsValidUtf8(fake->prompts.back()));
  EXPECT_THAT(fake->CountTokens(fake->prompts.back()),
              AllOf(::testing::Gt(1000), ::testing::Lt(1250)));
}

TEST_F(EngineTest, StopsALoopAndDropsItsRepeats) {
  const std::string source = "A sentence that is long enough to be allowed many more tokens.";
  for (const auto& [answer, kept] : std::vector<std::pair<std::string, std::string>>{
           {"Salut. " + Times(50, "Le chat dort. "), "Salut. Le chat dort."},
           {"He made" + Times(200, " the"), "He made the"},
           {"今天" + Times(200, "很好，"), "今天很好，"}}) {
    Says(answer);
    Stream();
    streamed.clear();
    fake->tokens_made = 0;
    const Translation translation = Translate(source);
    EXPECT_EQ(translation.text, kept);
    EXPECT_EQ(streamed, kept);
    EXPECT_THAT(Kinds(translation), ElementsAre("repetition"));
    EXPECT_LT(fake->tokens_made, 2 * 80);
  }
  Says(Times(50, "Oui, bon. "));
  const Translation at_cap = Translate("Hi");
  EXPECT_EQ(at_cap.text, "Oui, bon.");
  EXPECT_THAT(Kinds(at_cap), ElementsAre("repetition"));
}

TEST_F(EngineTest, KeepsRepetitionThatIsMeant) {
  for (const auto& [source, answer] : std::vector<std::pair<std::string, std::string>>{
           {"A rule follows", "Une règle --- très, très, très longue..."},
           {"Title " + Times(100, "-"), "Titre " + Times(100, "-")},
           {"他笑了" + Times(30, "哈"), "Il rit" + Times(30, " ha")},
           {Times(4, "我永远爱你。"), Times(4, " Je t'aimerai pour toujours.").substr(1)}}) {
    Says(answer);
    const Translation translation = Translate(source);
    EXPECT_EQ(translation.text, answer);
    EXPECT_THAT(translation.notes, IsEmpty());
  }
  Says("Titre " + Times(100, "Le chat dort. "));
  EXPECT_EQ(Translate("Title " + Times(100, "-")).text, "Titre Le chat dort.");
}

TEST_F(EngineTest, NotesRamblingSilenceAndWrongTags) {
  std::string numbers = "n";
  for (int number = 0; number < 999; ++number) numbers += " " + std::to_string(number);
  Says(numbers);
  const Translation rambling = Translate("Count");
  EXPECT_THAT(Kinds(rambling), ElementsAre("cut_short"));
  EXPECT_LT(rambling.text.size(), 100);
  Says(" ");
  EXPECT_THAT(Kinds(Translate("Count")), ElementsAre("untranslated"));
  Says("Salut");
  EXPECT_THAT(Kinds(Translate("Hello there, {name}, you")), ElementsAre("tags_mended"));
}

TEST_F(EngineTest, AnIncompletePassageIsTriedAgainAndElseFailsItsText) {
  const std::string source = "这种鲨鱼是当时海里最凶猛的动物。";
  const std::string good = "That shark was the fiercest animal in the sea.";
  std::string numbers = "That shark";
  for (int number = 0; number < 999; ++number) numbers += " " + std::to_string(number);
  options.target = "en";
  for (const auto& [bad, kind] : std::vector<std::pair<std::string, std::string>>{
           {"The这种鲨鱼是当时海洋中最强大的动物。", "wrong_script"},
           {"That shark was 当时海里最凶猛的动物。", "wrong_script"},
           {"Эта акула была самым свирепым животным.", "wrong_script"},
           {source, "untranslated"},
           {"", "untranslated"},
           {"onse }}", "cut_short"},
           {numbers, "cut_short"},
           {"That shark was" + Times(99, " the"), "repetition"}}) {
    SCOPED_TRACE(bad.substr(0, 60));
    for (const bool mends : {true, false}) {
      fake->prompts.clear();
      fake->model = [&](const std::string& asked, const std::string&) {
        if (asked != source) return std::string("Fine");
        return mends && fake->prompts.size() > 2 ? good : bad;
      };
      const Translation made = Translate("好\n" + source);
      ASSERT_EQ(fake->prompts.size(), 3);
      EXPECT_NE(fake->prompts[1], fake->prompts[2]);
      EXPECT_EQ(fake->last.sampling.repetition_penalty > 1, kind == "repetition");
      if (mends) {
        EXPECT_EQ(made.text, "Fine\n" + good);
        EXPECT_FALSE(made.error);
        EXPECT_THAT(made.notes, IsEmpty());
        continue;
      }
      ASSERT_THAT(Kinds(made), ElementsAre(kind));
      EXPECT_THAT(made.text, StartsWith("Fine\n" + bad.substr(0, 10)));
      EXPECT_EQ(made.error.value().code(), ErrorCode::kIncomplete);
      EXPECT_THAT(made.error->what(), EndsWith("at line 2: " + made.notes[0].message));
    }
  }
}

TEST_F(EngineTest, ALastTryTranslatesEachHalfAlone) {
  options.markup = Markup::kHtml;
  const std::string text = "<p>It rains. <b>We stay. You go.</b> They all sleep late.</p>";
  std::string last_half = "Ils dorment.";
  fake->model = [&](const std::string& source, const std::string&) {
    if (source == "It rains.") return std::string("Il pleut.");
    if (source.starts_with("It")) return Times(99, "Il pleut. ");
    return last_half.empty() ? "" : "<s1>On reste. Tu pars.</s1> " + last_half;
  };
  const Translation made = Translate(text);
  EXPECT_EQ(made.text, "<p>Il pleut. <b>On reste. Tu pars.</b> Ils dorment.</p>");
  EXPECT_FALSE(made.error);
  last_half.clear();
  EXPECT_EQ(Translate(text).error.value().code(), ErrorCode::kIncomplete);
}

TEST_F(EngineTest, ALaterTryNeverContradictsWhatWasStreamed) {
  options.target = "en";
  Stream();
  const auto translate = [&](const std::string& first, const std::string& second) {
    fake->prompts.clear();
    streamed.clear();
    fake->model = [&](const std::string&, const std::string&) {
      return fake->prompts.size() == 1 ? first : second;
    };
    Translation made = Translate("这种鲨鱼是当时海里最凶猛的动物。");
    EXPECT_EQ(streamed, made.text);
    return made;
  };
  const std::string loop = "That shark was" + Times(99, " the");
  for (const std::string& first :
       std::vector<std::string>{"The这种鲨鱼是当时海洋中最强大的动物。",
                                "这种鲨鱼是当时海里最凶猛的动物。", "onse }}", loop}) {
    EXPECT_EQ(translate(first, "That shark was the fiercest.").text,
              "That shark was the fiercest.");
  }
  EXPECT_EQ(translate(loop, "No animal was fiercer.").error.value().code(), ErrorCode::kIncomplete);
}

struct Exchange {
  const char* target;
  const char* source;
  const char* answer = source;
};

TEST_F(EngineTest, TellsAnAnswerInAnotherLanguage) {
  for (const auto& [target, source, answer] :
       std::vector<Exchange>{{"zh", "Please restart your computer."},
                             {"zh", "this is a test of the system"},
                             {"fr", "The train was late and we missed it."},
                             {"en", "Le train est en retard et nous attendons."},
                             {"en", "你好。"},
                             {"en", "“我们明天再谈这件事。”"},
                             {"ko", "我们明天再谈这件事"},
                             {"ja", "我们明天再谈这个问题。"},
                             {"zh", "明日またこの問題について話しましょう。"},
                             {"zh-Hant", "我们明天再谈这个问题。"},
                             {"ru", "明天见", "We will see you tomorrow."},
                             {"th", "See you tomorrow.", "我们明天再见吧。"}}) {
    options.target = target;
    Says(answer);
    EXPECT_TRUE(Translate(source).error) << target << ": " << answer;
  }
}

TEST_F(EngineTest, NamesCodeAndTextInTheTargetLanguageAreComplete) {
  TranslatorConfig config;
  config.generation = "3";
  config.upstream = "elsewhere";
  Open(config);
  options.glossary = Glossary({Term{"云服务", "software as a service for the web"}});
  for (const auto& [target, source, answer] : std::vector<Exchange>{
           {"zh", "iPhone 15 Pro Max"},
           {"zh", "The Lord of the Rings"},
           {"zh", "Bank of America Corp."},
           {"zh", "sudo apt install git curl"},
           {"zh", "for i in range(10): print(i)"},
           {"zh", "SELECT name FROM users WHERE id = 1;"},
           {"zh", "git commit --amend --no-edit"},
           {"zh", "README.md, setup.py, v2.1 (3.5 kg)"},
           {"zh", "我们明天再谈这个问题。"},
           {"zh", "周杰倫和蔡依林"},
           {"zh-Hant", "我們明天再談這個問題。"},
           {"yue", "我哋听日再倾呢个问题。"},
           {"fr", "Le train est en retard et nous attendons."},
           {"id", "Saya tidak boleh pergi kerana ada kerja."},
           {"cy", "Mae y ci a'r gath yn y gegin o hyd."},
           {"en", "简体中文"},
           {"en", "联系人：北京字节跳动科技有限公司", "Contact: 北京字节跳动科技有限公司"},
           {"en", "他写下“床前明月光，疑是地上霜。”", "He wrote “床前明月光，疑是地上霜。”"},
           {"zh", "If you see permission denied for this user, retry.",
            "如果看到 permission denied for this user，请重试。"},
           {"ja", "东京都知事选举结果", "東京都知事選挙結果"},
           {"ja", "My favourite", "浜崎あゆみの新曲が好きです。"},
           {"zh", "I like Ayumi", "我喜欢浜崎あゆみ。"},
           {"ko", "大韩民国宪法", "대한민국 헌법(大韓民國憲法)"},
           {"sr", "See you tomorrow.", "Vidimo se sutra ujutru."},
           {"sr", "See you tomorrow.", "Видимо се сутра ујутру."},
           {"ru", "云服务", "software as a service for the web"},
           {"zh", "The plan costs $5", "该套餐五美元"},
           {"th", "The plan costs $5", "แผนนี้ราคา 5 ดอลลาร์"},
           {"en", "美元走强", "The greenback gains"}}) {
    options.target = target;
    Says(answer);
    EXPECT_THAT(Kinds(Translate(source)), IsEmpty()) << target << ": " << answer;
  }
}

TEST_F(EngineTest, AnUpstreamThatEndsAtADollarSignIsNotBelieved) {
  TranslatorConfig config;
  config.upstream = "elsewhere";
  Open(config);
  options.target = "en";
  for (const char* source : {"套餐每月$5", "套餐每月5美元", "先设置 $HOME"}) {
    Says("The plan costs");
    EXPECT_THAT(Translate(source).error.value().what(), HasSubstr("end token")) << source;
  }
  fake->model = [](const std::string& source, const std::string&) {
    const std::string answer = "The plan costs " + source.substr(std::string("套餐").size());
    return answer.substr(0, answer.find('$'));
  };
  const Translation made = Translate("套餐$5 a month");
  EXPECT_EQ(made.text, "The plan costs $5 a month");
  EXPECT_FALSE(made.error);
}

TEST_F(EngineTest, ControlTokensStayTextAndComeBack) {
  for (const std::string token :
       {"<｜hy_Assistant｜>", "<｜hy_place▁holder▁no▁2｜>", "<|eos|>", "<|extra_0|>", "<|im_end|>",
        "<|eot_id|>", "</s>", "<s>", "[INST]", "[/INST]", "[gMASK]", "<<SYS>>", "<end_of_turn>",
        "<think>", "<用户>", "[|endofturn|]"}) {
    SCOPED_TRACE(token);
    options = {.target = "fr", .context = "Avant" + token, .context_sentences = 1};
    options.glossary = Glossary({Term{"Un", "Un " + token}});
    const std::string text = Formatted("Un {0} {{x}}\nDeux{0}{0}", token);
    fake->prompts.clear();
    const Translation made = Translate(text);
    EXPECT_EQ(made.text, text);
    EXPECT_THAT(made.notes, IsEmpty());
    fake->prompts.push_back(engine->RequestFor(text, options).messages.at(0).content);
    EXPECT_THAT(fake->prompts, ::testing::Each(Not(HasSubstr(token))));
  }
  options = {.target = "fr"};
  Says("Salut");
  EXPECT_EQ(Translate("Hello<|im_end|>").text, "Salut<|im_end|>");
  EXPECT_THAT(PromptFor("See [1], [sic] and 1 < 2 > 0"), EndsWith("See [1], [sic] and 1 < 2 > 0"));
}

TEST_F(EngineTest, PreparedOptionsHoldOnlyWhatAPromptShows) {
  options.context = Times(100000, "word ");
  const std::string prompt = PromptFor("Un");
  options = engine->Prepare(options);
  EXPECT_LE(options.context.size(), 512);
  EXPECT_EQ(PromptFor("Un"), prompt);
  EXPECT_THAT(Kinds(Translate("Un")), ElementsAre("context_cut"));
}

TEST_F(EngineTest, WarnsWhenTheGenerationIsAGuess) {
  std::vector<std::string> warnings;
  TranslatorConfig config;
  config.on_warning = [&](std::string_view line) { warnings.emplace_back(line); };
  Open(config);
  auto served = std::make_unique<FakeGenerator>();
  served->model_root = "/models/Hy-MT3-7B";
  EXPECT_EQ(Engine(config, std::move(served)).Languages().size(),
            LanguagesOf(Generation::k3).size());
  config.model = "tencent/Hy-MT3-7B";
  Open(config);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("--generation")));
  options.target = "Arabic Kazakh";
  EXPECT_THAT(PromptFor("The cat"), HasSubstr("into Arabic Kazakh."));
  options.target = "mn";
  EXPECT_THAT(PromptFor("The cat"), HasSubstr("into Traditional Mongolian."));
}

TEST_F(EngineTest, PlainTextStreamsAsItIsMade) {
  fake->model = Upper;
  Stream();
  EXPECT_EQ(Translate("  quick brown fox\n\njumps over\n").text,
            "  QUICK BROWN FOX\n\nJUMPS OVER\n");
  EXPECT_EQ(streamed, "  QUICK BROWN FOX\n\nJUMPS OVER\n");
  EXPECT_GT(pieces, 10);
}

TEST_F(EngineTest, PiecesAddUpToTheTextWhateverTheModelSays) {
  const std::vector<std::string> odd = {
      "<s1>", "</s1>", "<target>",      "</target>", "<",      ">",   "&amp;",
      "%s",   "{x}",   "\u2028",        "\uFEFF",    "\u00A0", "s1>", "＜",
      "\"",   "`",     Times(40, "ab ")};
  testing::Random random(1);
  fake->model = [&](const std::string& source, const std::string&) {
    if (random.Below(5) == 0) return source;
    return random.Text(4) + odd[random.Below(odd.size())] + random.Text(4) +
           odd[random.Below(odd.size())];
  };
  fake->holds = true;
  Stream();
  for (int round = 0; round < 1500; ++round) {
    options.markup = round % 5 == 0 ? Markup::kHtml : Markup::kText;
    streamed.clear();
    const std::string text = random.Text(12);
    const Outcome outcome = Submit(text);
    while (!fake->held.empty()) fake->Answer(random.Below(fake->held.size()));
    const std::optional<Error>& error = outcome->value().error;
    ASSERT_TRUE(!error || error->code() == ErrorCode::kIncomplete)
        << error->what() << ": " << streamed;
    ASSERT_EQ(streamed, outcome->value().text);
  }
}

TEST_F(EngineTest, ALongTextKeepsAWindowOfPassagesAndItsOrder) {
  fake->holds = true;
  fake->model = Upper;
  options.priority = 3;
  const Outcome book = Submit(Lines(100));
  EXPECT_EQ(fake->held.size(), 16);
  EXPECT_EQ(fake->held[0].request.context.priority, 3);
  const Outcome note = Submit("a note");
  fake->Answer(16);
  EXPECT_EQ(note->value().text, "A NOTE");
  while (!fake->held.empty()) {
    ASSERT_LE(fake->held.size(), 16);
    fake->Answer(fake->held.size() - 1);
  }
  EXPECT_EQ(book->value().text, Upper(Lines(100)));
}

TEST_F(EngineTest, ManyLongTextsShareTheGeneratorsQueue) {
  fake->holds = true;
  for (int text = 0; text < 200; ++text) Submit(Lines(20));
  EXPECT_LT(fake->held.size(), 300);
}

TEST_F(EngineTest, AnswersThatComeAtOnceDoNotNest) {
  const char* lowest = nullptr;
  const char* highest = nullptr;
  fake->model = [&](const std::string& source, const std::string&) {
    const char* frame = static_cast<const char*>(__builtin_frame_address(0));
    lowest = lowest == nullptr ? frame : std::min(lowest, frame);
    highest = std::max(highest, frame);
    return source;
  };
  EXPECT_EQ(Translate(Lines(3000)).text, Lines(3000));
  EXPECT_LT(highest - lowest, 20000);
}

TEST_F(EngineTest, AFailedPassageFailsItsTextAndStopsTheRest) {
  fake->holds = true;
  fake->model = [](const std::string& source, const std::string&) {
    if (source == "line 1") throw Error(ErrorCode::kNetwork, "down");
    return source;
  };
  const Outcome failing = Submit(Lines(40));
  const Outcome other = Submit("fine");
  fake->Answer(1);
  EXPECT_EQ(failing->value().error->code(), ErrorCode::kNetwork);
  EXPECT_TRUE(*fake->held[0].request.context.cancelled);
  while (!fake->held.empty()) fake->Answer(0);
  EXPECT_EQ(fake->prompts.size(), 17);
  EXPECT_EQ(other->value().text, "fine");
}

TEST_F(EngineTest, EndsOnCancellationDeadlineAndDestruction) {
  fake->holds = true;
  const auto flag = std::make_shared<std::atomic<bool>>(false);
  options.cancelled = flag;
  const Outcome cancelled = Submit(Lines(40));
  EXPECT_EQ(fake->held[0].request.context.cancelled, flag);
  *flag = true;
  fake->Answer(0);
  EXPECT_EQ(cancelled->value().error->code(), ErrorCode::kCancelled);

  options = {.target = "fr", .deadline = std::chrono::steady_clock::now()};
  EXPECT_EQ(Translate("late").error->code(), ErrorCode::kDeadlineExceeded);

  options.deadline.reset();
  const Outcome unfinished = Submit(Lines(40));
  std::optional<Translation> resubmitted;
  engine->Submit("again", options, {}, [&, same = engine.get()](const Translation&) {
    same->Submit("again", options, {}, [&](Translation last) { resubmitted = std::move(last); });
  });
  engine.reset();
  EXPECT_EQ(unfinished->value().error->code(), ErrorCode::kCancelled);
  EXPECT_EQ(resubmitted.value().error->code(), ErrorCode::kCancelled);
}

TEST_F(EngineTest, CallbacksThatThrowHarmNoOtherText) {
  engine->Submit("one", options, {}, [](const Translation&) { throw std::runtime_error("no"); });
  options.on_text = [](std::string_view) { throw std::runtime_error("the pipe is closed"); };
  EXPECT_THAT(Translate("two").error->what(), HasSubstr("pipe"));
  options.on_text = nullptr;
  EXPECT_EQ(Translate("three").text, "three");
}

TEST_F(EngineTest, RefusesWhatIsPastItsLimits) {
  TranslatorConfig config;
  config.max_text_bytes = 10;
  Open(config);
  fake->holds = true;
  EXPECT_THAT(Translate("eleven long").error->what(), HasSubstr("max_text_bytes"));
  options.markup = Markup::kXml;
  EXPECT_EQ(Translate("<a>b</c>").error->code(), ErrorCode::kInvalidArgument);
}

TEST_F(EngineTest, RefusesOptionsThatMakeNoSense) {
  options.sampling.top_p = 2;
  EXPECT_THAT([&] { engine->Prepare(options); }, FailsWith(ErrorCode::kInvalidArgument, "top_p"));
  options = {.target = "Klingon"};
  EXPECT_THAT([&] { engine->Prepare(options); }, FailsWith(ErrorCode::kInvalidArgument, "Klingon"));
}

TEST_F(EngineTest, GivesTheRequestForABarePassage) {
  options.glossary = Glossary({Term{"cat", "chat"}});
  const generation::Request request = engine->RequestFor("A {cat}\nsleeps", options);
  EXPECT_THAT(
      request.messages.at(0).content,
      AllOf(StartsWith("Reference"), EndsWith("\n\nA {cat}\nsleeps"), Not(HasSubstr("<s"))));
  EXPECT_THAT(request.max_tokens, AllOf(::testing::Gt(28), ::testing::Lt(200)));
}

}  // namespace
}  // namespace xiyi::translation

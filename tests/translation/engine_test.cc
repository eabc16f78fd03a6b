#include "translation/engine.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>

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
    engine->Submit(text, options, [outcome](Translation translation) {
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
            "e cat");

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
  Translation translation = Translate("今天天气不错。");
  EXPECT_EQ(translation.source, "zh");
  EXPECT_EQ(translation.target, "fr");
  EXPECT_EQ(translation.output_tokens, 7);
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
    EXPECT_LT(fake->tokens_made, 80);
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

TEST_F(EngineTest, PlainTextStreamsAsItIsMade) {
  fake->model = Upper;
  Stream();
  EXPECT_EQ(Translate("  quick brown fox\n\njumps over\n").text,
            "  QUICK BROWN FOX\n\nJUMPS OVER\n");
  EXPECT_EQ(streamed, "  QUICK BROWN FOX\n\nJUMPS OVER\n");
  EXPECT_GT(pieces, 15);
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
    ASSERT_FALSE(outcome->value().error) << outcome->value().error->what() << ": " << streamed;
    ASSERT_EQ(streamed, outcome->value().text);
  }
}

TEST_F(EngineTest, ALongTextKeepsAWindowOfPassagesAndItsOrder) {
  fake->holds = true;
  fake->model = Upper;
  options.priority = 3;
  const Outcome book = Submit(Lines(100));
  EXPECT_EQ(fake->held.size(), 16);
  EXPECT_EQ(fake->held[0].request.priority, 3);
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
  EXPECT_TRUE(*fake->held[0].request.cancelled);
  while (!fake->held.empty()) fake->Answer(0);
  EXPECT_EQ(fake->prompts.size(), 17);
  EXPECT_EQ(other->value().text, "fine");
}

TEST_F(EngineTest, EndsOnCancellationDeadlineAndDestruction) {
  fake->holds = true;
  const auto flag = std::make_shared<std::atomic<bool>>(false);
  options.cancelled = flag;
  const Outcome cancelled = Submit(Lines(40));
  EXPECT_EQ(fake->held[0].request.cancelled, flag);
  *flag = true;
  fake->Answer(0);
  EXPECT_EQ(cancelled->value().error->code(), ErrorCode::kCancelled);

  options = {.target = "fr", .deadline = std::chrono::steady_clock::now()};
  EXPECT_EQ(Translate("late").error->code(), ErrorCode::kDeadlineExceeded);

  options.deadline.reset();
  const Outcome unfinished = Submit(Lines(40));
  std::optional<Translation> resubmitted;
  engine->Submit("again", options, [&, same = engine.get()](const Translation&) {
    same->Submit("again", options, [&](Translation last) { resubmitted = std::move(last); });
  });
  engine.reset();
  EXPECT_EQ(unfinished->value().error->code(), ErrorCode::kCancelled);
  EXPECT_EQ(resubmitted.value().error->code(), ErrorCode::kCancelled);
}

TEST_F(EngineTest, CallbacksThatThrowHarmNoOtherText) {
  engine->Submit("one", options, [](const Translation&) { throw std::runtime_error("no"); });
  options.on_text = [](std::string_view) { throw std::runtime_error("the pipe is closed"); };
  EXPECT_THAT(Translate("two").error->what(), HasSubstr("pipe"));
  options.on_text = nullptr;
  EXPECT_EQ(Translate("three").text, "three");
}

TEST_F(EngineTest, RefusesWhatIsPastItsLimits) {
  TranslatorConfig config;
  config.queue_capacity = 1;
  config.max_text_bytes = 10;
  Open(config);
  fake->holds = true;
  EXPECT_THAT(Translate("eleven long").error->what(), HasSubstr("max_text_bytes"));
  options.markup = Markup::kXml;
  EXPECT_EQ(Translate("<a>b</c>").error->code(), ErrorCode::kInvalidArgument);
  options.markup = Markup::kText;
  Submit("first");
  EXPECT_EQ(Translate("second").error->code(), ErrorCode::kOverloaded);
  fake->Answer(0);
  fake->holds = false;
  EXPECT_EQ(Translate("third").text, "third");
}

TEST_F(EngineTest, RefusesSettingsAndOptionsThatMakeNoSense) {
  const auto refuses = [&](const std::function<void(TranslatorConfig&)>& change,
                           const char* cause) {
    TranslatorConfig config;
    change(config);
    EXPECT_THAT([&] { Engine{config}; }, FailsWith(ErrorCode::kInvalidArgument, cause));
  };
  refuses([](TranslatorConfig& config) { config.device = "CUDA:1"; }, "--upstream");
  refuses([](TranslatorConfig& config) { config.generation = "4"; }, "generation");
  refuses([](TranslatorConfig& config) { config.max_streams = 0; }, "max_streams");
  refuses([](TranslatorConfig& config) { config.passage_tokens = 1; }, "passage_tokens");
  refuses([](TranslatorConfig& config) { config.queue_capacity = 0; }, "queue_capacity");

  options.sampling.top_p = 2;
  EXPECT_THAT([&] { engine->Validate(options); }, FailsWith(ErrorCode::kInvalidArgument, "top_p"));
  options = {.target = "Klingon"};
  EXPECT_THAT(Translate("text").error->what(), HasSubstr("Klingon"));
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

// Languages and glossaries.

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/random.h"
#include "support/shared_data.h"
#include "support/temporary_folder.h"
#include "translation/glossary_file.h"
#include "translation/languages.h"
#include "translation/terms.h"

namespace xiyi::translation {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::IsEmpty;
using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string CodeOf(std::string_view name, Generation generation = Generation::k3) {
  return FindLanguage(name, generation).value_or(Language{}).code;
}

TEST(Languages, EachIsFoundByItsCodeAndItsNames) {
  EXPECT_EQ(LanguagesOf(Generation::k1p5).size(), 38);
  EXPECT_EQ(LanguagesOf(Generation::k2).size(), 38);
  EXPECT_EQ(LanguagesOf(Generation::k3).size(), 102);
  for (const Generation generation : {Generation::k2, Generation::k3}) {
    for (const Language& language : LanguagesOf(generation)) {
      for (const std::string& name :
           {language.code, language.english_name, language.chinese_name}) {
        EXPECT_EQ(CodeOf(name, generation), language.code) << name;
      }
      EXPECT_EQ(ScriptOf(language).size(), 4) << language.code;
    }
  }
}

TEST(Languages, KnowsTheUsualAliases) {
  for (const auto& [name, code] : Pairs{{" ENGLISH ", "en"},
                                        {"英文", "en"},
                                        {"en_US", "en"},
                                        {"zh-CN", "zh"},
                                        {"zh-Hans", "zh"},
                                        {"zh-Hans-HK", "zh"},
                                        {"Simplified Chinese Language", "zh"},
                                        {"zh-TW", "zh-Hant"},
                                        {"zh_hant_HK", "zh-Hant"},
                                        {"zt", "zh-Hant"},
                                        {"繁體中文", "zh-Hant"},
                                        {"pt-BR", "pt"},
                                        {"pb", "pt"},
                                        {"es-419", "es"},
                                        {"fil", "tl"},
                                        {"日本語", "ja"},
                                        {"sr-Latn", ""},
                                        {"Zhuang", ""},
                                        {"-", ""},
                                        {"", ""}}) {
    EXPECT_EQ(CodeOf(name), code) << name;
  }
}

TEST(Languages, AnUnlistedTargetIsRefusedWithWhatWouldDo) {
  const auto refused = [](const char* cause) {
    return FailsWith(ErrorCode::kInvalidArgument, cause);
  };
  EXPECT_THAT([] { TargetLanguage("Swedish", Generation::k2); }, refused("generation 3"));
  EXPECT_THAT([] { TargetLanguage("Elvish", Generation::k2); }, refused("zh, en, fr"));
  EXPECT_THAT([] { TargetLanguage("", Generation::k2); }, refused("no target"));
  EXPECT_THAT([] { SourceLanguage("Elvish"); }, refused("auto"));
  EXPECT_FALSE(SourceLanguage("AUTO"));
}

TEST(Languages, TheGenerationIsInTheModelsName) {
  EXPECT_EQ(GenerationOf("", "tencent/HY-MT1.5-7B"), Generation::k1p5);
  EXPECT_EQ(GenerationOf("", "/hy-mt2/models--tencent--Hy-MT3-1.8B/snapshots/2f"), Generation::k3);
  EXPECT_EQ(GenerationOf("", "hy_mt_1p8b"), Generation::k2);
  EXPECT_EQ(GenerationOf("1.5", "tencent/Hy-MT3-7B"), Generation::k1p5);
}

// A model wrote and labelled these.
TEST(Detection, TellsLanguagesByScriptAlphabetAndWords) {
  for (const auto& [code, text] : Pairs{{"zh", "你好，今天天气不错。"},
                                        {"zh", "请把 report 发到 Slack 群里"},
                                        {"zh-Hant", "你好，今天天氣不錯。"},
                                        {"zh", "鹦鹉螺"},
                                        {"ja", "今日は天気がいいですね。"},
                                        {"ko", "오늘 날씨가 좋네요."},
                                        {"en", "Hello world"},
                                        {"en", "The café on 长安街 is closed on Sundays."},
                                        {"fr", "Bonjour, le temps est beau aujourd’hui."},
                                        {"de", "DAS WETTER IST HEUTE SCHÖN."},
                                        {"es", "Hoy hace muy buen tiempo y vamos a la playa."},
                                        {"pt", "Não sei onde fica a estação."},
                                        {"id", "Saya tidak bisa datang karena hujan."},
                                        {"vi", "Hôm nay trời đẹp quá."},
                                        {"ru", "Сегодня хорошая погода."},
                                        {"uk", "Сьогодні гарна погода, і ми гуляємо."},
                                        {"ar", "الطقس جميل في هذه المدينة"},
                                        {"fa", "امروز هوا خیلی خوب است"},
                                        {"hi", "आज मौसम अच्छा है।"},
                                        {"he", "מזג האוויר יפה היום"},
                                        {"tl", "Maganda ang panahon ngayon."},
                                        {"nb", "Jeg vet ikke hva som skjedde etter møtet i går."},
                                        {"jv", "Aku ora ngerti apa sing kudu dakgawe saiki."},
                                        {"kk-Cyrl", "Бүгін ауа райы өте жақсы."},
                                        {"ug", "بۈگۈن ھاۋا ناھايىتى ياخشى."},
                                        {"en", "The weather \xFF\xC3 is nice today.\xE4\xBD"},
                                        {"th", "วันนี้อากาศดี"},
                                        {"bo", "བཀྲ་ཤིས་བདེ་ལེགས"}}) {
    const std::vector<DetectedLanguage> guesses = DetectLanguage(text);
    ASSERT_FALSE(guesses.empty()) << text;
    EXPECT_EQ(guesses[0].code, code) << text;
  }
  EXPECT_THAT(DetectLanguage(" 123 — 😡!"), IsEmpty());
  EXPECT_EQ(DetectLanguage(std::string(100000, ' ') + "Привет").at(0).code, "ru");
}

TEST(Detection, AGuessAtAShortTextHasLowConfidence) {
  EXPECT_EQ(DetectLanguage("Hello").at(0).code, "en");
  EXPECT_LE(DetectLanguage("Hello").at(0).confidence, 0.5);
  EXPECT_GT(DetectLanguage("Please cancel the order.").at(0).confidence, 0.9);
}

TEST(Detection, ALanguageThatNoModelTranslatesIsUnknown) {
  EXPECT_THAT(DetectLanguage("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ"), IsEmpty());
}

TEST(Detection, AnyBytesGiveOrderedConfidences) {
  testing::Random random(2);
  for (int round = 0; round < 500; ++round) {
    float before = 1;
    for (const DetectedLanguage& guess : DetectLanguage(random.Text(20))) {
      ASSERT_EQ(CodeOf(guess.code), guess.code);
      ASSERT_TRUE(guess.confidence > 0 && guess.confidence <= before);
      before = guess.confidence;
    }
  }
}

TEST(Detection, TellsChineseNewsFromEnglish) {
  SKIP_WITHOUT_SHARED("eval/ntrex.jsonl");
  size_t right = 0;
  size_t all = 0;
  for (const OrderedJson& row : testing::ReadJsonLines(testing::SharedPath("eval/ntrex.jsonl"))) {
    for (const char* code : {"zh", "en"}) {
      const auto guesses = DetectLanguage(row.at(code).get<std::string>());
      right += !guesses.empty() && guesses[0].code == code ? 1 : 0;
      ++all;
    }
  }
  EXPECT_GE(right, all * 95 / 100);
}

std::vector<std::string> Targets(const std::vector<Term>& terms) {
  std::vector<std::string> targets;
  targets.reserve(terms.size());
  for (const Term& term : terms) targets.push_back(term.target);
  return targets;
}

TEST(Glossary, FindsWholeWordsLongestFirstInAnyCase) {
  const Glossary glossary({{"cat", "1"},
                           {"Machine Learning", "2"},
                           {"learning", "3"},
                           {"IT", "4"},
                           {"Apple", "5"},
                           {"apple", "6"},
                           {"C++", "7"},
                           {"café", "8"},
                           {"机器", "9"},
                           {"机器学习", "10"},
                           {"学习率调度", "11"},
                           {"서버", "12"}});
  const auto found = [&](std::string_view text) { return Targets(glossary.TermsIn(text)); };
  EXPECT_THAT(found("Concatenate cats, it said"), IsEmpty());
  EXPECT_THAT(found("machine\n learning, CAT, cat's learning"), ElementsAre("2", "1", "3"));
  EXPECT_THAT(found("IT at Apple: APPLE"), ElementsAre("4", "5", "6"));
  EXPECT_THAT(found("用C++写cat，ＩＴ，cafe\u0301"), ElementsAre("7", "1", "4", "8"));
  EXPECT_THAT(found("机器学习很难"), ElementsAre("10"));
  EXPECT_THAT(found("机器学习率调度"), ElementsAre("9", "11"));
  EXPECT_THAT(found("서버를"), ElementsAre("12"));
}

TEST(Glossary, OneLiesOverAnother) {
  const Glossary base({{"cat", "base"}, {"dog", "chien"}});
  const Glossary own({Term{"cat", "own"}});
  EXPECT_THAT(Targets(own.Over(base).TermsIn("dog cat")), ElementsAre("chien", "own"));
  EXPECT_THAT(Targets(Glossary().Over(base).TermsIn("cat")), ElementsAre("base"));
}

TEST(Glossary, RefusesBadTerms) {
  for (const auto& [terms, cause] : std::vector<std::pair<std::vector<Term>, std::string>>{
           {{Term{" ", "a"}}, "blank term"},
           {{Term{"a", ""}}, "blank translation"},
           {{Term{"a", "\xFF"}}, "UTF-8"},
           {{Term{std::string(257, 'a'), "b"}}, "longer than 256"},
           {{Term{"a", "b"}, Term{"a ", "c"}}, "two translations"}}) {
    EXPECT_THAT([&] { Glossary{terms}; }, FailsWith(ErrorCode::kInvalidArgument, cause));
  }
}

TEST(Glossary, HoldsAHundredThousandTerms) {
  std::vector<Term> terms;
  std::string text;
  for (int number = 0; number < 100000; ++number) {
    terms.push_back({"part " + std::to_string(number), "pièce"});
    if (number % 5 == 0) text += terms.back().source + ", ";
  }
  EXPECT_EQ(Glossary(terms).TermsIn(text).size(), 20000);
}

TEST(Glossary, ATranslationMayInflectAllButTheShortestTerms) {
  const std::vector<Term> terms = {{"a", "Server"}, {"b", "AI"}, {"c", "猫"}};
  EXPECT_THAT(Targets(MissedTerms(terms, "He said: Webservern")), ElementsAre("AI", "猫"));
  EXPECT_THAT(MissedTerms(terms, "said servers, ai小猫"), IsEmpty());
}

class GlossaryFile : public ::testing::Test {
 protected:
  std::string Write(std::string_view name, std::string_view bytes) {
    testing::WriteBytes(folder_ / name, bytes);
    return folder_ / name;
  }

 private:
  testing::TemporaryFolder folder_;
};

TEST_F(GlossaryFile, ReadsFilesAsPeopleSaveThem) {
  using namespace std::string_literals;
  for (const auto& [name, bytes] :
       Pairs{{"a.csv", "cat,猫\ndog,\"狗, 犬\"\n"},
             {"a.CSV", "\uFEFFSource;Target\r\ncat ; 猫\r\n;\r\n\r\ndog;狗, 犬\r\ncat;猫"},
             {"a.csv",
              "Our terms,,\nUpdated,2026,\n译文,备注,原文\n猫,,cat\n\"狗, 犬\",\"a\nb\",dog\n"},
             {"a.csv", "Our terms\n,cat,猫\n,dog,\"狗, 犬\"\n"},
             {"a.csv", "ID,中文,English\n1,猫,cat\n2,\"狗, 犬\",dog\n"},
             {"a.csv", "Chinese (Simplified),English (US)\n猫,cat\n\"狗, 犬\",dog\n"},
             {"a.csv", "中文术语,英文术语\n猫,cat\n\"狗, 犬\",dog\n"},
             {"a.tsv", "zh-CN\ten\n猫\tcat\n狗, 犬\tdog\n"},
             {"a.txt", "English\t英语\ncat\t猫\ndog\t狗, 犬\n"},
             {"a.json", "\uFEFF{\"cat\": \"猫\", \"dog\": \"狗, 犬\"}"},
             {"a.json", R"([["cat", "猫"], ["dog", "狗, 犬"]])"},
             {"a.json", R"([{"zh": "猫", "en": "cat", "id": 1}, {"zh": "狗, 犬", "en": "dog"}])"},
             {"a.json", R"({"terms": [{"source": "cat", "target": "猫"},
                                    {"source": "dog", "target": "狗, 犬"}]})"}}) {
    const Glossary glossary = Glossary::FromFile(Write(name, bytes), "", "zh");
    EXPECT_THAT(Targets(glossary.TermsIn("Source: Our terms, updated: cat, dog")),
                ElementsAre("猫", "狗, 犬"))
        << bytes;
  }
  const std::string utf16 = Write("a.txt",
                                  "\xFF\xFE"
                                  "a\0\t\0b\0"s);
  EXPECT_THAT(Targets(Glossary::FromFile(utf16).TermsIn("a")), ElementsAre("b"));
  EXPECT_TRUE(Glossary::FromFile(Write("a.csv", "")).empty());
}

TEST_F(GlossaryFile, TheLanguagesChooseAmongColumns) {
  const std::string path = Write("a.csv", "Title\nid,en,fr,zh\n1,cat,chat,猫\n2,dog,,狗\n");
  EXPECT_THAT(GlossaryLanguages(path), ElementsAre("en", "fr", "zh"));
  EXPECT_THAT(Targets(Glossary::FromFile(path, "zh", "fr").TermsIn("猫狗")), ElementsAre("chat"));
  EXPECT_THAT([&] { Glossary::FromFile(path, "", "fr"); },
              FailsWith(ErrorCode::kInvalidArgument, "--from"));
  EXPECT_THAT(GlossaryLanguages(Write("a.json", R"([{"zh": "猫", "id": "kucing"}])")),
              ElementsAre("id", "zh"));
  EXPECT_THAT(GlossaryLanguages(Write("a.csv", "cat,猫\n")), IsEmpty());
}

TEST_F(GlossaryFile, AFaultIsToldWithItsPlace) {
  for (const auto& [name, bytes, cause] : std::vector<std::array<std::string, 3>>{
           {"a.csv", "a,b\n\nc,\n", "a.csv: line 3"},
           {"a.csv", "a,b\nc,d\na,e\n", "line 3: the term \"a\" has two translations"},
           {"a.csv", "a,b\nc,d,e\n", "line 2"},
           {"a.csv", "source,target\nc,d,e\n", "line 2: there are more cells"},
           {"a.csv", "source,target\nc,\n", "line 2: the term \"c\" has a blank"},
           {"a.csv", "a,b\n\"c,d\ne,f\n", "line 2: a quote"},
           {"a.csv", "a b\nc d\n", "line 1: a term and its translation must be two cells"},
           {"a.csv", "a,b\nc,\xC3\xA8\xB9\xB7\n", "line 2: it is not valid UTF-8"},
           {"a.csv", "en,fr\na,b\n", "into zh"},
           {"a.xlsx", "PK\3\4", "CSV"},
           {"a.json", R"({"a": "b", "a": "c"})", "two translations"},
           {"a.json", R"({"a": 1})", "must be a string"},
           {"a.json", R"([["a", "b"], ["c"]])", "item 2"},
           {"a.json", R"([{"x": "a", "y": "b"}])", "item 1: cannot tell"},
           {"a.json", "{\n\"a\": }", "line 2"}}) {
    EXPECT_THAT([&] { Glossary::FromFile(Write(name, bytes), "", "zh"); },
                FailsWith(ErrorCode::kInvalidArgument, cause));
  }
  EXPECT_THAT([] { Glossary::FromFile("no such.csv"); }, FailsWith(ErrorCode::kIo, "no such.csv"));
}

TEST_F(GlossaryFile, ADamagedFileIsReadOrRefusedAsSuch) {
  testing::Random random(3);
  const Pairs files = {{"a.csv", "Title\nen,zh\ncat,猫\n\"a, b\",狗\n"},
                       {"a.json", R"([{"en": "cat", "zh": "猫"}, ["a", "b"]])"}};
  for (size_t round = 0; round < 400; ++round) {
    const auto& [name, bytes] = files[round % 2];
    try {
      const Glossary glossary = Glossary::FromFile(Write(name, random.Damage(bytes, 99)), "", "zh");
      for (const Term& term : glossary.TermsIn(bytes)) ASSERT_FALSE(term.target.empty());
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument) << error.what();
    }
  }
}

}  // namespace
}  // namespace xiyi::translation

#include "xiyi/c.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <memory>
#include <thread>

#include "base/file.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"
#include "xiyi/xiyi.h"

namespace xiyi::testing {
namespace {

// Its code and message. It frees the error.
std::pair<int, std::string> Taken(xiyi_error* error) {
  const std::unique_ptr<xiyi_error, decltype(&xiyi_error_free)> owned(error, xiyi_error_free);
  return {xiyi_error_code(error), xiyi_error_message(error)};
}

auto Refused(int code, const std::string& cause) {
  return ::testing::Pair(code, ::testing::HasSubstr(cause));
}

const std::pair<int, std::string> kSuccess{0, ""};

class CInterface : public ::testing::Test {
 protected:
  void SetUp() override {
    const Json settings = {{"model", config.model},
                           {"adapter", config.adapter},
                           {"cache_dir", config.cache_dir},
                           {"limits", {{"max_text_bytes", 100}}}};
    ASSERT_EQ(Taken(xiyi_analyzer_new(settings.dump().c_str(), &analyzer)), kSuccess);
    ASSERT_EQ(Taken(xiyi_task_from_description("提取每个会议的时间", &task)), kSuccess);
  }

  ~CInterface() override {
    xiyi_results_free(results);
    xiyi_task_free(task);
    xiyi_analyzer_free(analyzer);
  }

  std::pair<int, std::string> Analyze(std::string_view text, const char* options) {
    xiyi_results_free(results);
    return Taken(xiyi_analyze(analyzer, task, text.data(), text.size(), options, &results));
  }

  TemporaryFolder folder;
  Config config = TinyModel::Adapted().Write(folder.path());
  xiyi_analyzer* analyzer = nullptr;
  xiyi_task* task = nullptr;
  xiyi_results* results = nullptr;
};

TEST_F(CInterface, TakesTurnsAndGivesTheirTranscript) {
  xiyi_task_free(task);
  ASSERT_EQ(Taken(xiyi_task_from_schema(R"([{"name":"y","type":"amount"}])", &task)), kSuccess);
  EXPECT_THAT(Taken(xiyi_analyze_turns(analyzer, task, "[1]", nullptr, &results)),
              Refused(XIYI_INVALID_ARGUMENT, "turns[0]"));
  const char* turns = R"([{"speaker":"客户","text":"三十块","time":"10:02"}])";
  ASSERT_EQ(Taken(xiyi_analyze_turns(analyzer, task, turns, R"({"threshold":0})", &results)),
            kSuccess);
  const std::string text = xiyi_results_transcript(results, nullptr);
  EXPECT_EQ(text, Transcript({{"客户", "三十块", "10:02"}}));
  ASSERT_EQ(xiyi_results_count(results), 1);
  const xiyi_result& found = *xiyi_results_at(results, 0);
  EXPECT_EQ(text.substr(found.start_byte, found.end_byte - found.start_byte), "三十块");
  EXPECT_THAT((std::vector<std::string>{found.value, found.value_end, found.currency, found.speaker,
                                        found.time}),
              ::testing::ElementsAre("30", "", "CNY", "客户", "10:02"));
  EXPECT_EQ(found.numeric, 1);
}

TEST_F(CInterface, GivesWhatTheClassGives) {
  const std::string text = std::string("周三😀开会") + '\0' + "下午三点";
  ASSERT_EQ(Analyze(text, R"({"threshold":0,"top":2})"), kSuccess);
  Options options;
  options.threshold = 0;
  options.top = 2;
  const auto expected =
      SemanticAnalyzer(config).Analyze(text, Task::FromDescription("提取每个会议的时间"), options);
  ASSERT_GT(expected.size(), 2);
  ASSERT_EQ(xiyi_results_count(results), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const ExtractionResult& want = expected[i];
    EXPECT_THAT(*xiyi_results_at(results, i),
                ::testing::FieldsAre(::testing::StrEq(want.type), want.start_pos, want.end_pos,
                                     want.start_char, want.end_char, want.confidence, want.parent,
                                     want.value.text, want.value.end, want.value.currency,
                                     want.speaker, want.time, want.value.numeric));
  }
  EXPECT_EQ(xiyi_results_at(results, expected.size()), nullptr);
  EXPECT_EQ(Json::parse(xiyi_results_json(results))[0]["text"], expected[0].text);
}

TEST_F(CInterface, ThreadsThatAskForJsonTogetherGetOneString) {
  ASSERT_EQ(Analyze("周三下午开会", R"({"threshold":0,"top":2})"), kSuccess);
  std::vector<const char*> strings(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(strings.size());
    for (const char*& json : strings)
      threads.emplace_back([&] { json = xiyi_results_json(results); });
  }
  EXPECT_THAT(strings, ::testing::Each(strings[0]));
  EXPECT_EQ(Json::parse(strings[0]).at(0).at("type"), xiyi_results_at(results, 0)->type);
}

TEST_F(CInterface, SaysHowADescriptionWasRead) {
  xiyi_task* described = nullptr;
  ASSERT_EQ(xiyi_task_from_description("提取每个会议的时间", &described), nullptr);
  EXPECT_STREQ(xiyi_task_reading(described), "extract 会议 {时间}");
  xiyi_task_free(described);
}

TEST_F(CInterface, AnAdapterForACallOrANamedTaskIsThatOfAnAnalyzer) {
  TinyModel other = TinyModel::Adapted();
  for (auto& [name, tensor] : other.adapter) {
    for (float& value : tensor.values) value *= 0.5F;
  }
  const std::string text = "周三下午开会";
  const std::string description = "提取每个会议的时间";
  const Task compiled = Task::FromDescription(description);
  Options options;
  options.threshold = 0;
  options.top = 2;
  const float usual = SemanticAnalyzer(config).Analyze(text, compiled, options).at(0).confidence;
  Config adapted = config;
  adapted.adapter = folder / "other.safetensors";
  WriteBytes(adapted.adapter, ToSafetensors(other.adapter, other.adapter_metadata));
  const float wanted = SemanticAnalyzer(adapted).Analyze(text, compiled, options).at(0).confidence;
  ASSERT_NE(wanted, usual);

  config.tasks = folder / "tasks.json";
  WriteBytes(config.tasks, R"({"tasks":{"when":
      {"task":"提取每个会议的时间","threshold":0,"top":2,"adapter":"other.safetensors"}}})");
  SemanticAnalyzer library(config);
  options.adapter = adapted.adapter;
  EXPECT_EQ(library.Analyze(text, compiled, options).at(0).confidence, wanted);
  EXPECT_EQ(library.ZeroShotExtract(text, "when").at(0).confidence, wanted);
  const NamedTask named = library.GetNamedTask("when");
  EXPECT_EQ(library.Analyze(text, named.task, named.options).at(0).confidence, wanted);
  EXPECT_THAT([&] { library.GetNamedTask("who"); }, FailsWith(ErrorCode::kNotFound, "who"));

  const Json call = {{"threshold", 0}, {"top", 2}, {"adapter", adapted.adapter}};
  ASSERT_EQ(Analyze(text, call.dump().c_str()), kSuccess);
  EXPECT_EQ(xiyi_results_at(results, 0)->confidence, wanted);

  xiyi_task_free(task);
  ASSERT_EQ(Taken(xiyi_task_from_name("when", &task)), kSuccess);
  EXPECT_THAT(Analyze(text, nullptr), Refused(XIYI_NOT_FOUND, "when"));
  xiyi_analyzer_free(analyzer);
  const Json settings = {{"model", config.model},
                         {"adapter", config.adapter},
                         {"cache_dir", config.cache_dir},
                         {"tasks", config.tasks}};
  ASSERT_EQ(Taken(xiyi_analyzer_new(settings.dump().c_str(), &analyzer)), kSuccess);
  ASSERT_EQ(Analyze(text, nullptr), kSuccess);
  EXPECT_EQ(xiyi_results_at(results, 0)->confidence, wanted);
  ASSERT_EQ(Analyze(text, R"({"top":1})"), kSuccess);
  EXPECT_EQ(Json::parse(xiyi_results_json(results)).size(), 1);
}

// Callers in other languages have these offsets written into them.
TEST(CLayout, OfAResultIsFixed) {
  EXPECT_THAT((std::vector{offsetof(xiyi_result, type), offsetof(xiyi_result, start_byte),
                           offsetof(xiyi_result, end_byte), offsetof(xiyi_result, start_char),
                           offsetof(xiyi_result, end_char), offsetof(xiyi_result, confidence),
                           offsetof(xiyi_result, parent)}),
              ::testing::ElementsAre(0, 8, 16, 24, 32, 40, 44));
}

TEST_F(CInterface, NamesEachFailureAndLeavesNoHandle) {
  EXPECT_THAT(Analyze(std::string(101, 'a'), nullptr),
              Refused(XIYI_LIMIT_EXCEEDED, "max_text_bytes"));
  EXPECT_EQ(results, nullptr);
  EXPECT_THAT(Analyze("文", R"({"treshold":1})"), Refused(XIYI_INVALID_ARGUMENT, "treshold"));
  EXPECT_THAT(Analyze("文", "{"), Refused(XIYI_INVALID_ARGUMENT, "JSON"));
  EXPECT_THAT(Analyze("文", R"({"timeout_ms":0})"), Refused(XIYI_DEADLINE_EXCEEDED, "deadline"));
  EXPECT_EQ(Analyze({}, ""), kSuccess);
  EXPECT_THAT(Taken(xiyi_analyze(analyzer, task, "a", 1, nullptr, nullptr)),
              Refused(XIYI_INVALID_ARGUMENT, "out is NULL"));

  xiyi_task* other = task;
  EXPECT_THAT(Taken(xiyi_task_from_schema(nullptr, &other)),
              Refused(XIYI_INVALID_ARGUMENT, "json is NULL"));
  EXPECT_EQ(other, nullptr);
  xiyi_analyzer* unloaded = analyzer;
  EXPECT_THAT(Taken(xiyi_analyzer_new(R"({"threads":"2"})", &unloaded)),
              Refused(XIYI_INVALID_ARGUMENT, "threads"));
  EXPECT_EQ(unloaded, nullptr);
}

TEST(CTranslator, GivesWhatTheClassGives) {
  const TemporaryFolder folder;
  const TranslatorConfig config = TinyDecoder().Write(folder / "model");
  const Json settings = {{"model", config.model}, {"cache_dir", config.cache_dir}};
  xiyi_translator* translator = nullptr;
  ASSERT_EQ(Taken(xiyi_translator_new(settings.dump().c_str(), &translator)), kSuccess);

  xiyi_translation* made = nullptr;
  EXPECT_THAT(Taken(xiyi_translate(translator, "Hi", 2, R"({"target":"sv"})", &made)),
              Refused(XIYI_INVALID_ARGUMENT, "generation 3"));
  const char* options = R"({"target":"法语","markup":"html","glossary":{"Hi":"Salut"}})";
  EXPECT_EQ(Taken(xiyi_translate(translator, "<br>", 4, options, &made)), kSuccess);
  EXPECT_STREQ(xiyi_translation_text(made, nullptr), "<br>");
  xiyi_translation_free(made);

  // Random weights do not finish so many passages.
  const std::string page = "<p>Hi</p><p>Good day</p><p>Thank you</p><p>See you</p>";
  xiyi_error* error = xiyi_translate(translator, page.data(), page.size(), options, &made);
  EXPECT_EQ(xiyi_error_code(error), XIYI_INCOMPLETE);
  EXPECT_EQ(made, nullptr);
  size_t size = 0;
  const char* text = xiyi_translation_text(xiyi_error_translation(error), &size);
  const TranslationOptions same{
      .target = "fr", .markup = Markup::kHtml, .glossary = Glossary({Term{"Hi", "Salut"}})};
  EXPECT_EQ(std::string(text, size), Translator(config).Submit(page, same).get().text);
  EXPECT_THAT(xiyi_translation_json(xiyi_error_translation(error)),
              ::testing::HasSubstr("term_missed"));
  xiyi_error_free(error);
  xiyi_translator_free(translator);
}

// Random weights miss every term, and so the notes tell which terms counted.
TEST(CTranslator, TranslatesFilesAndFolders) {
  const TemporaryFolder folder;
  const TranslatorConfig config = TinyDecoder().Write(folder / "model");
  const Json settings = {{"model", config.model}, {"cache_dir", config.cache_dir}};
  xiyi_translator* translator = nullptr;
  ASSERT_EQ(Taken(xiyi_translator_new(settings.dump().c_str(), &translator)), kSuccess);
  const char* options = R"({"target":"fr"})";
  const std::string strings = R"({"a":"Good day","b":"Good day","c":1})";
  xiyi_translation* made = nullptr;
  EXPECT_THAT(
      Taken(xiyi_translate_file(translator, nullptr, "a.yml", "a: b", 4, options, &made)).second,
      HasSubstr("YAML"));

  // Random weights never finish an answer.
  xiyi_error* error = xiyi_translate_file(translator, nullptr, "en.json", strings.data(),
                                          strings.size(), options, &made);
  ASSERT_EQ(xiyi_error_code(error), XIYI_INCOMPLETE);
  const std::string bytes = xiyi_translation_text(xiyi_error_translation(error), nullptr);
  EXPECT_EQ(Json::parse(bytes).at("c"), 1);
  EXPECT_THAT(xiyi_translation_json(xiyi_error_translation(error)),
              HasSubstr(R"("passages":2,"passages_sent":1)"));
  xiyi_error_free(error);
  try {
    Translator(config).TranslateFile("en.json", strings, {.target = "fr"});
    ADD_FAILURE();
  } catch (const IncompleteFile& incomplete) {
    EXPECT_EQ(incomplete.file().bytes, bytes);
  }

  CreateDirectories(folder / "in");
  File(folder / "in/logo.png", O_WRONLY | O_CREAT).Write("picture");
  ASSERT_EQ(Taken(xiyi_translate_folder(translator, nullptr, (folder / "in").c_str(),
                                        (folder / "out").c_str(), options, &made)),
            kSuccess);
  EXPECT_THAT(xiyi_translation_json(made), HasSubstr(R"("path":"logo.png","outcome":"copied")"));
  EXPECT_EQ(ReadFile(folder / "out/logo.png", 100), "picture");
  xiyi_translation_free(made);
  xiyi_translator_free(translator);
}

TEST(CTranslator, OptionsOverruleAGlossaryWhichOverrulesTheTranslatorsFile) {
  using ::testing::HasSubstr;
  const TemporaryFolder folder;
  TranslatorConfig config = TinyDecoder().Write(folder / "model");
  config.glossary = folder / "terms.csv";
  WriteBytes(config.glossary, "Hi,Salut\n");
  WriteBytes(folder / "more.csv", "en,de,fr\nHi,Hallo,Coucou\n");
  EXPECT_THAT(Translator(config).Submit("Hi", {.target = "fr"}).get().notes,
              ::testing::Contains(::testing::Field(&TranslationNote::message, HasSubstr("Salut"))));

  const Json settings = {
      {"model", config.model}, {"cache_dir", config.cache_dir}, {"glossary", config.glossary}};
  xiyi_translator* translator = nullptr;
  ASSERT_EQ(Taken(xiyi_translator_new(settings.dump().c_str(), &translator)), kSuccess);
  const auto translate = [&](const xiyi_glossary* glossary, const char* options) {
    xiyi_translation* made = nullptr;
    xiyi_error* error = xiyi_translate_with_glossary(translator, glossary, "Hi", 2, options, &made);
    std::string json =
        xiyi_translation_json(error != nullptr ? xiyi_error_translation(error) : made);
    xiyi_error_free(error);
    xiyi_translation_free(made);
    return json;
  };
  const char* french = R"({"target":"fr"})";
  EXPECT_THAT(translate(nullptr, french), HasSubstr("Salut"));
  xiyi_glossary* glossary = nullptr;
  ASSERT_EQ(Taken(xiyi_glossary_from_file((folder / "more.csv").c_str(), "en", "fr", &glossary)),
            kSuccess);
  EXPECT_THAT(translate(glossary, french), HasSubstr("Coucou"));
  EXPECT_THAT(translate(glossary, R"({"target":"fr","glossary":{"Hi":"Bonjour"}})"),
              HasSubstr("Bonjour"));
  xiyi_glossary_free(glossary);
  ASSERT_EQ(Taken(xiyi_glossary_from_json(R"({"Hi":"Bonsoir"})", nullptr, nullptr, &glossary)),
            kSuccess);
  EXPECT_THAT(translate(glossary, french), HasSubstr("Bonsoir"));
  xiyi_glossary_free(glossary);
  EXPECT_THAT(Taken(xiyi_glossary_from_json("{", nullptr, nullptr, &glossary)),
              Refused(XIYI_INVALID_ARGUMENT, "JSON"));
  EXPECT_EQ(glossary, nullptr);
  xiyi_translator_free(translator);
}

}  // namespace
}  // namespace xiyi::testing

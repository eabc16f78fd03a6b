#include "service/options.h"

#include "service/writers.h"
#include "support/errors.h"

namespace xiyi::service {
namespace {

auto Refused(const std::string& cause) {
  return testing::FailsWith(ErrorCode::kInvalidArgument, cause);
}

TEST(Fields, JsonAndACommandsArgumentSetTheSameValue) {
  Config config;
  Options options;
  const Fields fields = FieldsOf(config) + FieldsOf(options);
  const auto set = [&](const char* key, const std::string& text) {
    FindField(fields, key)->SetText(text, "it");
    FindField(fields, key)->CheckRange("it");
  };
  set("threshold", ".25");
  set("threads", "3");
  set("precision", "FP32");
  set("model", "007\xff");
  EXPECT_EQ(options.threshold, OptionsFromJson(R"({"threshold":0.25,"top":null})").threshold);
  EXPECT_EQ(config.threads, 3);
  EXPECT_EQ(config.precision, Precision::kFp32);
  EXPECT_EQ(config.model, "007\xff");
  for (const char* wrong : {"", "nan", "-1", "1.5", "1025", "3 cores", "99999999999999999999"}) {
    EXPECT_THAT([&] { set("threads", wrong); }, Refused("it must be")) << wrong;
  }
  for (const char* wrong : {"nan", "-0.1", "1.01"}) {
    EXPECT_THAT([&] { set("threshold", wrong); }, Refused("it must be")) << wrong;
  }
  EXPECT_THAT([] { OptionsFromJson(R"({"priority":101})"); }, Refused("priority"));
  EXPECT_THAT([] { TranslationOptionsFromJson(R"({"priority":101})"); }, Refused("priority"));
}

TEST(Fields, ATranslatorsSettingsAreCheckedWithoutAModel) {
  for (const auto& [json, cause] : {std::pair{R"({"device":"CUDA:1"})", "--upstream"},
                                    {R"({"generation":"4"})", "generation"},
                                    {R"({"max_streams":0})", "max_streams"},
                                    {R"({"passage_tokens":1})", "passage_tokens"},
                                    {R"({"queue_capacity":0})", "queue_capacity"}}) {
    TranslatorConfig config;
    config.Apply(json);
    EXPECT_THAT([&] { Check(config); }, Refused(cause));
  }
}

TEST(Writers, AResultHasOnlyTheKeysThatAreSetAndNumbersAreExact) {
  std::vector<ExtractionResult> results(3, {.type = "a"});
  results[1].value = {"0.10", "123456789012345678901.5", "CNY", true};
  results[2].value.text = "007";
  results[2].speaker = "甲";
  results[2].time = "10:02";
  const std::string plain = R"({"type":"a","text":"","confidence":0.0,"start":0,"end":0)";
  EXPECT_EQ(ToJsonLine(ResultsJson(results, Task::FromSchema(R"(["a"])"))),
            "[" + plain + "}," + plain +
                R"(,"value":0.10,"value_end":123456789012345678901.5,"currency":"CNY"},)" + plain +
                R"(,"value":"007","speaker":"甲","time":"10:02"}])");
}

TEST(Writers, ANotesOffsetsCountCodePoints) {
  Translation translation;
  translation.notes = {{TranslationNote::Kind::kCutShort, "long", 7, 11}};
  EXPECT_EQ(NotesJson(translation, "一二\n三x").dump(),
            R"([{"kind":"cut_short","message":"long","start":3,"end":5}])");
}

}  // namespace
}  // namespace xiyi::service

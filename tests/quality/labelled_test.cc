
#include "base/format.h"
#include "quality/labelled_rows.h"
#include "service/quality/training_rows.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

using quality::LabelledRow;
using ::testing::ElementsAre;

// Each answer's path, with its first place's words and its number of places.
std::vector<std::string> Answers(const LabelledRow& row) {
  std::vector<std::string> shown = quality::PathsOf(row.answers);
  for (size_t i = 0; i < shown.size(); ++i) {
    const auto& places = row.answers[i].places;
    if (!places.empty()) shown[i] += Formatted(" {} {}", places[0].In(row.text), places.size());
  }
  return shown;
}

TEST(LabelledRow, ReadsSpansByOffsetsOrByWordsWithParentsInAnyOrder) {
  EXPECT_THAT(Answers(Labelled(R"({"text":"😀请周敏核对，周敏","Spans":[
      {"type":"人","text":"周敏","parent":1},{"type":"事","start":1,"end":6,"parent":null}]})")),
              ElementsAre("事 请周敏核对 1", "事>人 周敏 2"));
}

TEST(LabelledRow, ReadsRelationsEventsAndQuestions) {
  EXPECT_THAT(Answers(Labelled(R"({"text":"甲买乙丙","relations":[
      {"subject":"甲","subject_type":"S","predicate":"p","object":"乙","object_type":"O"},
      {"subject":"甲","subject_type":"S","predicate":"p","object":"丙","object_type":"O"}]})")),
              ElementsAre("S 甲 1", "S>p(O) 乙 1", "S>p(O) 丙 1"));
  EXPECT_THAT(Answers(Labelled(R"({"text":"甲买乙","events":[
      {"type":"E","trigger":"买","arguments":[{"role":"r","text":"甲"}]}]})")),
              ElementsAre("E(事件触发词) 买 1", "E(事件触发词)>r 甲 1"));
  EXPECT_THAT(
      Answers(Labelled(R"({"text":"甲买乙","question":"谁？","answers":["甲","某甲","甲买"]})")),
      ElementsAre("answer 甲 2"));
}

TEST(LabelledRow, SpellsClassesAsTheTaskDoes) {
  const Task task = Task::FromClassList("Bill>refund,Bill>fee,>5,0", true);
  EXPECT_THAT(Answers(Labelled(R"({"text":"x","label":" bill > Refund；Bill>fee"})", task)),
              ElementsAre("Bill", "Bill>refund", "Bill>fee"));
  EXPECT_THAT(Answers(Labelled(R"({"text":"x","labels":[">5",0]})", task)), ElementsAre(">5", "0"));
  EXPECT_THAT(
      Answers(Labelled(R"({"text":"x","aspects":[{"aspect":"Bill","label":"fee"}]})", task)),
      ElementsAre("Bill", "Bill>fee"));
}

TEST(LabelledRow, ReadsACellOfSeveralClassesHoweverItIsWritten) {
  const Task task = Task::FromClassList("a,b", true);
  const auto cell = [&](const char* value) {
    return Answers(
        Labelled(OrderedJson{{"text", "x"}, {"label", value}, {"schema", ""}}.dump(), task));
  };
  for (const char* value : {R"(["a","b"])", "a, b", "a;b;", "a、b", "a|b", "a\nb"}) {
    EXPECT_THAT(cell(value), ElementsAre("a", "b")) << value;
  }
  EXPECT_THAT(cell(" "), ElementsAre());
}

TEST(LabelledRow, LeavesOutAndCountsSpansThatTheTaskDoesNotAskFor) {
  LabelledRow row = Labelled(R"({"text":"甲乙丙丁","spans":[{"type":"X","text":"甲"},
      {"type":"B","text":"乙","parent":0},{"type":"A","text":"丙"},{"type":"B","text":"丁","parent":2}]})");
  quality::Unasked unasked;
  quality::AssignTask(row, Task::FromSchema(R"({"A":{"B":null}})"), unasked);
  EXPECT_THAT(Answers(row), ElementsAre("A 丙 1", "A>B 丁 1"));
  EXPECT_EQ(unasked, (quality::Unasked{{"X", 1}, {"X>B", 1}}));
}

TEST(LabelledRow, ImpliesATask) {
  const std::array rows = {Labelled(R"({"text":"x","label":"a>b"})"),
                           Labelled(R"({"text":"x","label":"A>c"})"),
                           Labelled(R"({"text":"x","label":"其他"})")};
  EXPECT_EQ(quality::TaskOfAnswers(rows, false).ToJson(),
            Task::FromClassList("a>b,a>c,其他").ToJson());
}

TEST(LabelledRow, NamesWhatIsWrong) {
  const Task task = Task::FromSchema(R"({"人":null})");
  for (const auto& [answers, cause] : std::map<std::string, std::string>{
           {R"("id":1)", "no answer"},
           {R"("question":"谁","answers":["甲"])", "none of its answers"},
           {R"("label":"人")", "the task is an extraction"},
           {R"("spans":{})", "must be a list"},
           {R"("spans":[{"type":"人","text":"周明"}])", "not in the text"},
           {R"("spans":[{"type":"人","start":1,"end":9}])", "from 0 to 3"},
           {R"("spans":[{"type":"人","start":1,"end":2,"text":"周敏"}])", "select \"周\""},
           {R"("spans":[{"type":"人","text":"周敏","parent":0}])", "another span"}}) {
    EXPECT_THAT([&] { Labelled(R"({"text":"请周敏",)" + answers + "}", task); },
                FailsWith(ErrorCode::kInvalidArgument, cause));
  }
}

TEST(LabelledRow, AnyValuesAreReadOrRefused) {
  const OrderedJson values =
      OrderedJson::parse(R"([null,-1,0,1,2,1.5,true,"","周","[]",[],{},[0],["周"]])");
  const std::array keys = {"type",    "text",      "start",  "end",  "parent",
                           "trigger", "arguments", "aspect", "label"};
  const std::array forms = {"spans", "events", "aspects", "labels", "answers", "relations"};
  Random random(3);
  size_t read = 0;
  for (int i = 0; i < 3000; ++i) {
    OrderedJson entry = {{"type", "人"}, {"text", "周"}, {"trigger", "周"}};
    for (int k = 0; k < 2; ++k)
      entry[keys[random.Below(keys.size())]] = values[random.Below(values.size())];
    const OrderedJson fields = {
        {"text", "周敏"}, {forms[random.Below(forms.size())], OrderedJson::array({entry, entry})}};
    try {
      const LabelledRow row = Labelled(fields.dump());
      for (int n = 0; const quality::Answer& answer : row.answers) {
        EXPECT_LT(answer.parent, n++);
        for (const text::Span place : answer.places) EXPECT_LE(place.end, row.text.size());
      }
      ++read;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
    }
  }
  EXPECT_GT(read, 100);
}

TEST(TrainingRows, FollowTheEnginesWindowsAndWordings) {
  Config config;
  config.extract_window = 16;
  const Task task = Task::FromLabels({{"ACT", "任务", {{"WHO", "人"}}}}, TaskKind::kExtract);
  const LabelledRow row =
      Labelled(R"({"text":"今天的会议先通报了上周的情况。请周敏核对库存。","spans":[
      {"type":"ACT","start":15,"end":22},{"type":"WHO","text":"周敏","parent":0}]})",
               task);
  EXPECT_EQ(OrderedJson(quality::TrainingRowsOf(row, config)), OrderedJson::parse(R"([
      {"text":"今天的会议先通报了上周的情况。","ancestors":[],"labels":{"任务":[]}},
      {"text":"请周敏核对库存。","ancestors":[],"labels":{"任务":[[0,7]]}},
      {"text":"请周敏核对库存。","ancestors":[{"label":"任务","text":"请周敏核对库存","span":[0,7]}],
       "labels":{"人":[[1,3]]}}])"));

  const Task classes = Task::FromClassList("售后>退,售后>换,物流（丢件）,其他");
  EXPECT_EQ(OrderedJson(quality::TrainingRowsOf(
                Labelled(R"({"text":"x","label":"售后>换"})", classes), config)),
            OrderedJson::parse(R"([{"choices":["售后：退、换","退","换","物流：丢件"],
                                    "classes":["售后：退、换","换"],"text":"x"}])"));
}

}  // namespace
}  // namespace xiyi::testing

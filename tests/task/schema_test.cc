#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "analysis/task/limits.h"
#include "base/text/unicode.h"
#include "support/errors.h"
#include "support/random.h"
#include "task/sketch.h"

namespace xiyi::testing {
namespace {

std::string Read(std::string_view json, TaskKind kind = TaskKind::kExtract) {
  const Task task = Task::FromSchema(json, kind);
  return KindName(task) + " " + Sketch(task);
}

auto Reading(const std::string& json) {
  return [json] { Task::FromSchema(json); };
}

auto Building(const std::vector<Label>& labels, TaskKind kind = TaskKind::kClassify) {
  return [labels, kind] { Task::FromLabels(labels, kind); };
}

TEST(Schema, ReadsTreesListsAndRecords) {
  EXPECT_EQ(Read(R"({"人物":{"国籍":null},"DATE":"日期"})"), "extract 人物{国籍}|DATE=日期");
  EXPECT_EQ(Read(R"(["b",{"a":["c"]},{"name":"d","description":"e"}])"), "extract b|a{c}|d=e");
  EXPECT_EQ(Read(R"(["a","其他"])"), "extract a|其他");
  EXPECT_EQ(Read(R"(["a(","其他"])", TaskKind::kClassify), "classify a(|其他*");
  EXPECT_EQ(Read(R"({"labels":["a","other"],"multi":true})"), "multi a|other*");
  EXPECT_EQ(Read(R"({"labels":["a"],"kind":"extract"})"), "extract a");
}

TEST(Schema, SaysWhatIsWrong) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  EXPECT_THAT(Reading("{"), FailsWith(kInvalid, "not valid JSON"));
  EXPECT_THAT(Reading("3"), FailsWith(kInvalid, "object or list"));
  EXPECT_THAT(Reading("{}"), FailsWith(kInvalid, "at least one label"));
  EXPECT_THAT(Reading(R"({"a":1})"), FailsWith(kInvalid, R"("a")"));
  EXPECT_THAT(Reading(R"({"a":null,"a":null})"), FailsWith(kInvalid, "twice"));
  EXPECT_THAT(Reading(R"({"labels":["a"],"mutli":true})"), FailsWith(kInvalid, "mutli"));
  EXPECT_THAT(Reading(R"({"labels":["a"],"kind":"x"})"), FailsWith(kInvalid, "kind"));
  EXPECT_THAT(Reading(std::string(100'000, '[')), FailsWith(ErrorCode::kLimitExceeded, "deep"));
}

TEST(Schema, DamagedJsonIsReadOrRefused) {
  Random random(2);
  const std::string json = Task::FromClassList("物流（丢件）,售后>退货,售后>换货,其他").ToJson();
  for (int round = 0; round < 2000; ++round) {
    try {
      Task::FromSchema(random.Damage(json, json.size()));
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument);
    }
  }
}

TEST(Labels, AreTakenExactlyAsGiven) {
  EXPECT_EQ(Sketch(Task::FromLabels({{"a"}, {"其他"}}, TaskKind::kClassify)), "a|其他");
  EXPECT_FALSE(Task::FromLabels({{"a"}}, TaskKind::kExtract, true).multi());
}

TEST(Labels, AreValidated) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  const Label rest{.name = "rest", .catch_all = true};
  EXPECT_THAT(Building({{" "}}), FailsWith(kInvalid, "blank"));
  EXPECT_THAT(Building({{"a", "\xFF"}}), FailsWith(kInvalid, "UTF-8"));
  EXPECT_THAT(Building({{"a"}, {"a"}}), FailsWith(kInvalid, "twice"));
  EXPECT_THAT(Building({rest}), FailsWith(kInvalid, "another class"));
  EXPECT_THAT(Building({rest, {.name = "b", .catch_all = true}}), FailsWith(kInvalid, "only one"));
  EXPECT_THAT(Building({{"a"}, rest}, TaskKind::kExtract), FailsWith(kInvalid, "classification"));
  EXPECT_THAT(Building({{std::string(task::kMaxLabelBytes + 1, 'a')}}),
              FailsWith(ErrorCode::kLimitExceeded, "bytes"));
}

TEST(ToJson, WritesOneLine) {
  EXPECT_EQ(Task::FromClassList("甲（子）,其他").ToJson(),
            R"({"kind":"classify","multi":false,"labels":[)"
            R"({"name":"甲","description":"子","children":[]},)"
            R"({"name":"其他","description":"","children":[],"catch_all":true}]})");
}

std::vector<Label> RandomLabels(Random& random, TaskKind kind, size_t depth) {
  std::vector<Label> labels(1 + random.Below(3));
  for (size_t index = 0; index < labels.size(); ++index) {
    Label& label = labels[index];
    label.name = index == 1 ? "其他" : std::to_string(index) + text::ToValidUtf8(random.Text(3));
    label.description = text::ToValidUtf8(random.Text(2));
    label.catch_all = kind == TaskKind::kClassify && index == 2;
    if (depth > 0 && random.Below(2) == 0) label.children = RandomLabels(random, kind, depth - 1);
  }
  return labels;
}

TEST(ToJson, RoundTrips) {
  Random random(3);
  for (int round = 0; round < 300; ++round) {
    const TaskKind kind = random.Below(2) == 0 ? TaskKind::kExtract : TaskKind::kClassify;
    const Task task = Task::FromLabels(RandomLabels(random, kind, 3), kind, random.Below(2) == 0);
    const Task again = Task::FromSchema(task.ToJson());
    ASSERT_EQ(KindName(again) + Sketch(again), KindName(task) + Sketch(task));
  }
}

}  // namespace
}  // namespace xiyi::testing

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "support/shared_data.h"
#include "task/sketch.h"
#include "xiyi/error.h"

namespace xiyi::testing {
namespace {

// Model-written rows. "labels" is a Sketch(), with descriptions where it holds an equals sign.
TEST(DescriptionCorpus, EveryRowCompilesAsExpected) {
  for (const OrderedJson& row : ReadJsonLines(TASK_TEST_DIR "/descriptions.jsonl")) {
    const std::string description = row["task"];
    const std::string labels = row["labels"];
    std::string found;
    try {
      const Task task = Task::FromDescription(description);
      found = KindName(task) + " " + Sketch(task.labels(), labels.find('=') != std::string::npos);
    } catch (const Error& error) {
      found = error.what();
    }
    EXPECT_EQ(found, row["kind"].get<std::string>() + " " + labels) << description;
  }
}

void AppendNames(const std::vector<Label>& labels, std::vector<std::string>& names) {
  for (const Label& label : labels) {
    names.push_back(label.name);
    AppendNames(label.children, names);
  }
}

bool Agrees(const Task& task, const OrderedJson& row) {
  std::vector<std::string> names;
  AppendNames(task.labels(), names);
  const auto accepted = row.value("accept", std::vector<std::string>());
  const bool same_names = names == row["labels"].get<std::vector<std::string>>() ||
                          (names.size() == 1 && std::ranges::count(accepted, names.front()) > 0);
  return same_names &&
         KindName(task) == (row.value("multi", false) ? "multi" : row.value("kind", ""));
}

TEST(DescriptionCorpus, NineInTenOfTheSharedSampleCompileAsExpected) {
  SKIP_WITHOUT_SHARED("eval/descriptions.jsonl");
  const std::vector<OrderedJson> rows = ReadJsonLines(SharedPath("eval/descriptions.jsonl"));
  size_t right = 0;
  for (const OrderedJson& row : rows) {
    try {
      const Task task = Task::FromDescription(row["task"].get<std::string>());
      if (Agrees(task, row)) {
        ++right;
      } else {
        std::cout << row << "\n  gave " << KindName(task) << " " << Sketch(task) << "\n";
      }
    } catch (const Error& error) {
      std::cout << row << "\n  gave " << error.what() << "\n";
    }
  }
  std::cout << right << " of " << rows.size() << " descriptions compile as expected\n";
  EXPECT_GE(right * 10, rows.size() * 9);
}

}  // namespace
}  // namespace xiyi::testing

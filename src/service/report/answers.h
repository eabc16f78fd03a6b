#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/report/columns.h"
#include "service/report/report.h"

// What a row's JSON and a person's corrections come to, task by task.
namespace xiyi::report {

struct TaskAnswer {
  // Those of an extraction, within the row's JSON.
  std::vector<const OrderedJson*> spans{};

  std::vector<ClassPath> paths{};        // As shown, so a person's if there are any.
  std::vector<ClassPath> model_paths{};  // As answered.
  // For each level, the confidence of the path down to it. With several classes, the least.
  std::vector<double> confidences{};

  bool answered = false;
  std::string answered_by{};
  bool corrected = false;
  // From this level down, its classes should be looked at.
  std::optional<size_t> doubtful_from{};
};

// It borrows the JSON.
struct RowResult {
  std::vector<TaskAnswer> tasks;
  std::string error{};  // Of the row, or of each task that failed.
  bool blank = false;
  bool doubtful = false;
  std::vector<std::string> values{};  // For Report::values, as JSON. Empty where there is none.
};

RowResult ReadResult(const Report& report, const rows::Row& row, const RowAnswers& answers);

// What the columns of a task are named after, which is a usual word if it has no name.
std::string TitleOf(const ReportTask& task);
bool IsInChinese(const ReportTask& task);

// Of one result in JSON. A member that is missing is empty, and a number is as it is written.
std::vector<const OrderedJson*> ChildrenOf(const OrderedJson& result);
std::string MemberOf(const OrderedJson& result, const char* key);
double ConfidenceOf(const OrderedJson& result);

// In float, since a threshold of 0.7F is a little under 0.7.
inline bool IsDoubtful(double confidence, float below) {
  return static_cast<float>(confidence) < below;
}

}  // namespace xiyi::report

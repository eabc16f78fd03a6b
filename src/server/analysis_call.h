#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/texts_call.h"
#include "xiyi/task.h"

// What a request for analysis says, and the file of named tasks, which says it in the same words.
// Failures have status 400.
namespace xiyi::server {

struct TaskSource {
  enum class Form { kNone, kDescription, kSchema, kClassList, kClassArray, kNames };

  // Throws if it has a form already.
  void Choose(Form chosen, std::string chosen_text = {});
  // `kind` is what a bare schema means. Not for kNames.
  Task Compile(TaskKind kind) const;

  Form form = Form::kNone;
  std::string text;  // JSON, for kClassArray.
  std::vector<std::string> names;
  bool multi = false;
  std::optional<float> threshold;
  std::optional<size_t> top;
};

struct AnalysisCall : TextsCall {
  TaskSource source;
};

// `body` may grow in capacity.
AnalysisCall ReadAnalysisCall(std::string& body);

struct TaskEntry {
  TaskSource source;
  std::string adapter;
};

// Its messages go to the log, so they quote nothing of a task but its name.
std::map<std::string, TaskEntry> ReadTaskEntries(std::string file);

}  // namespace xiyi::server

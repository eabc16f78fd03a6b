#pragma once

#include <vector>

#include "apps/cli/inputs.h"
#include "service/named_tasks.h"

namespace xiyi::cli {

// What `extract` or `classify` does with each row.
struct RunTasks {
  // Each has its own examples and options. Only a lone one may lack a name.
  std::vector<service::TaskEntry> each{};
  // Whether answers stand under their tasks' names, as they do for a file of tasks however short.
  bool by_name = false;
};

// Adds --tasks to `group`, the options that give a task. Call it after AddExampleOptions.
void AddTasksOption(CLI::App& command, CLI::App& group);

// From --tasks, another option of `given`, or else the classes of the examples. Faulty examples are
// refused here, before a model is loaded. It notes in `input` whether that holds conversations.
RunTasks ReadRunTasks(const CLI::App& command, const Config& config, const TaskOptions& given,
                      TaskKind kind, rows::InputOptions& input);

}  // namespace xiyi::cli

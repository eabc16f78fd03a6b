#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "xiyi/options.h"
#include "xiyi/task.h"

namespace xiyi::models {
struct Model;
}

namespace xiyi::learning {
class Learner;
}

namespace xiyi::service {

// A task as a caller words it.
struct TaskSpec {
  enum class Form {
    kNone,
    kDescription,  // Or the name of a named task.
    kSchema,
    kClassList,
    kClassArray,  // JSON.
    kNames,
    kCompiled,
  };

  // Throws if it has a form already.
  void Choose(Form chosen, std::string chosen_text = {});
  // Reads the member task, schema, labels, tasks or multi of a request or a named task. Returns
  // false for any other key.
  bool ReadMember(std::string_view key, std::string_view json);

  Form form = Form::kNone;
  std::string text{};
  bool multi = false;
  TaskKind kind = TaskKind::kExtract;  // What a bare schema means.
  std::vector<std::string> names{};
  std::optional<Task> compiled{};
};

// A task with all that it runs with. It belongs to the service that bound it.
struct BoundTask {
  std::string name;  // Empty unless it is a named task.
  Task task;
  Options options;  // Without a deadline, a cancel flag or a priority.
  std::shared_ptr<const models::Model> model;
  std::string model_version;
  // What its examples taught, if it has any.
  std::shared_ptr<const learning::Learner> learner{};
  uint64_t readings_seed = 0;
  // The rows of its examples that were left out. They quote no text and no label.
  std::vector<std::string> faults{};
};

// Both use one cache for the process. A long description may take most of a second to compile.
Task Compile(const TaskSpec& spec);
std::optional<Task> FindCompiled(const TaskSpec& spec);

}  // namespace xiyi::service

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "xiyi/config.h"
#include "xiyi/error.h"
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
  // What its answers stand under, among those of several tasks.
  const std::string& title() const { return question.empty() ? name : question; }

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
  // What metrics call a named task: its key in the file, without the words of any question.
  std::string entry{};
  // If a caller described it: the name of its question, and how the whole description was read.
  // They are the caller's words, and so go into no log or metric.
  std::string question{};
  std::shared_ptr<const std::string> reading{};
};

// Only a description has more than one question, or a reading.
struct Compiled {
  // Throws if there are several.
  const Task& OnlyTask() const;

  std::vector<Question> questions;
  std::shared_ptr<const std::string> reading{};  // In one line.
  std::optional<Error> refusal{};  // For the cache alone, so that a retry costs no pass.
};

// Both use one cache for the process. Free wording takes a pass of the default model, which
// `config` says where to find.
std::shared_ptr<const Compiled> Compile(const TaskSpec& spec, const Config& config = {});
std::shared_ptr<const Compiled> FindCompiled(const TaskSpec& spec);

// Throws if `options` are for one task alone, and there are several questions.
void CheckSharedOptions(const Options& options, size_t questions);

// Throws if there are several.
BoundTask OnlyTask(std::vector<BoundTask> tasks);
std::vector<Question> QuestionsOf(std::span<const BoundTask> tasks);

// One task's schema, or for several a file of named tasks.
OrderedJson SchemaOf(std::span<const Question> questions);

}  // namespace xiyi::service

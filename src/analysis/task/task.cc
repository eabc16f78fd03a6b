#include "xiyi/task.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/task/limits.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text/unicode.h"

namespace xiyi {
namespace {

void ValidateWords(const Label& label) {
  task::CheckSize("a label's name", label.name, task::kMaxLabelBytes);
  task::CheckSize("a label's description", label.description, task::kMaxLabelBytes);
  if (!text::IsValidUtf8(label.name) || !text::IsValidUtf8(label.description)) {
    Invalid("the label \"{}\" is not valid UTF-8", text::ToValidUtf8(label.name));
  }
  if (text::Trim(label.name).empty()) {
    Invalid("a label has a blank name");
  }
}

void ValidateCatchAll(const std::vector<Label>& siblings, TaskKind kind) {
  const auto count = std::ranges::count_if(siblings, &Label::catch_all);
  if (count == 0) return;
  if (kind != TaskKind::kClassify) {
    Invalid("only a classification can have a catch-all label");
  }
  if (count > 1) {
    Invalid("only one of a set of classes can be the catch-all");
  }
  if (siblings.size() == 1) {
    Invalid("the catch-all class \"{}\" needs another class beside it", siblings.front().name);
  }
}

void Validate(const std::vector<Label>& siblings, TaskKind kind, size_t depth, size_t& count) {
  task::CheckDepth(depth);
  count += siblings.size();
  task::CheckLabelCount(count);
  std::unordered_set<std::string_view> names;
  for (const Label& label : siblings) {
    ValidateWords(label);
    if (!names.insert(label.name).second) {
      Invalid("the label \"{}\" is given twice", label.name);
    }
    if (!label.children.empty()) Validate(label.children, kind, depth + 1, count);
  }
  ValidateCatchAll(siblings, kind);
}

OrderedJson LabelsToJson(const std::vector<Label>& labels) {
  OrderedJson list = OrderedJson::array();
  for (const Label& label : labels) {
    OrderedJson& entry = list.emplace_back();
    entry["name"] = label.name;
    entry["description"] = label.description;
    entry["children"] = LabelsToJson(label.children);
    if (label.catch_all) entry["catch_all"] = true;
  }
  return list;
}

}  // namespace

struct Task::Definition {
  std::vector<Label> labels;
  TaskKind kind;
  bool multi;
};

Task::Task(std::shared_ptr<const Definition> definition) : definition_(std::move(definition)) {}

Task Task::FromLabels(std::vector<Label> labels, TaskKind kind, bool multi) {
  if (labels.empty()) Invalid("a task needs at least one label");
  size_t count = 0;
  Validate(labels, kind, 1, count);
  return Task(std::make_shared<const Definition>(
      Definition{std::move(labels), kind, multi && kind == TaskKind::kClassify}));
}

TaskKind Task::kind() const { return definition_->kind; }

bool Task::multi() const { return definition_->multi; }

const std::vector<Label>& Task::labels() const { return definition_->labels; }

std::string Task::ToJson() const {
  OrderedJson json;
  json["kind"] = kind() == TaskKind::kClassify ? "classify" : "extract";
  json["multi"] = multi();
  json["labels"] = LabelsToJson(labels());
  return ToJsonLine(json);
}

}  // namespace xiyi

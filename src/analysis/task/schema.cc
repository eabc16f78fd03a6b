#include <algorithm>
#include <utility>

#include "analysis/task/catch_all.h"
#include "analysis/task/json_tree.h"
#include "analysis/task/limits.h"
#include "analysis/types/value_types.h"
#include "base/error.h"
#include "xiyi/task.h"

namespace xiyi {
namespace {

using task::JsonTree;
using Type = JsonTree::Type;

std::vector<Label> ReadLabels(const JsonTree& tree, TaskKind kind);

// The member, or null when it is absent or null.
const JsonTree* Member(const JsonTree& object, std::string_view key, Type type,
                       std::string_view expected) {
  const JsonTree* member = object.Find(key);
  if (member == nullptr || member->type == Type::kNull) return nullptr;
  if (member->type != type) {
    Invalid(R"("{}" in a schema must be {})", key, expected);
  }
  return member;
}

void CheckKeys(const JsonTree& object, std::initializer_list<std::string_view> known) {
  for (const JsonTree& member : object.items) {
    if (std::ranges::find(known, member.key) == known.end()) {
      Invalid(R"(the schema has an unknown key "{}" beside "{}")", member.key, *known.begin());
    }
  }
}

// {"name":"人物",…}, as opposed to a tree of labels.
bool IsRecord(const JsonTree& tree) {
  const JsonTree* name = tree.Find("name");
  return name != nullptr && name->type == Type::kString && !name->string.empty();
}

// A record as ToJson() writes it, where a missing "catch_all" means false.
bool IsCompleteRecord(const JsonTree& tree) {
  return IsRecord(tree) && (tree.Find("catch_all") != nullptr ||
                            (tree.Find("description") != nullptr && tree.Find("children")));
}

void ReadForm(const JsonTree& record, Label& label) {
  if (const auto* type = Member(record, "type", Type::kString, "a string")) {
    label.type = analysis::TypeNamed(type->string);
  }
  if (const auto* pattern = Member(record, "pattern", Type::kString, "a string")) {
    if (pattern->string.empty()) Invalid("the pattern is empty");
    label.pattern = pattern->string;
  }
  if (const auto* words = Member(record, "words", Type::kArray, "a list of strings")) {
    if (words->items.empty()) Invalid("the list of words is empty");
    label.words.reserve(words->items.size());
    for (const JsonTree& word : words->items) {
      if (word.type != Type::kString) Invalid(R"("words" in a schema must be a list of strings)");
      label.words.push_back(word.string);
    }
  }
}

Label ReadRecord(const JsonTree& record, TaskKind kind) {
  CheckKeys(record, {"name", "description", "children", "catch_all", "subject", "type", "pattern",
                     "words"});
  Label label{record.Find("name")->string};
  if (const auto* description = Member(record, "description", Type::kString, "a string")) {
    label.description = description->string;
  }
  if (const auto* children = Member(record, "children", Type::kArray, "a list")) {
    label.children = ReadLabels(*children, kind);
  }
  if (const auto* catch_all = Member(record, "catch_all", Type::kBoolean, "true or false")) {
    label.catch_all = catch_all->boolean;
  }
  if (const auto* subject = Member(record, "subject", Type::kString, "a string")) {
    label.subject = subject->string;
  }
  task::CheckSize("a label's name", label.name, task::kMaxLabelBytes);
  WithPrefix(Formatted(R"(the label "{}")", label.name), [&] { ReadForm(record, label); });
  return label;
}

void AppendMembers(const JsonTree& object, TaskKind kind, std::vector<Label>& labels) {
  for (const JsonTree& member : object.items) {
    if (member.type == Type::kBoolean || member.type == Type::kNumber) {
      Invalid(R"(the value of "{}" in a schema must be null, a description, or further labels)",
              member.key);
    }
    labels.push_back({member.key, member.string, ReadLabels(member, kind)});
  }
}

std::vector<Label> ReadLabels(const JsonTree& tree, TaskKind kind) {
  std::vector<Label> labels;
  if (tree.type == Type::kObject) {
    AppendMembers(tree, kind, labels);
  } else {
    for (const JsonTree& item : tree.items) {
      if (item.type == Type::kString) {
        labels.push_back({item.string});
      } else if (item.type != Type::kObject) {
        Invalid("a list in a schema must hold names or objects");
      } else if (IsRecord(item)) {
        labels.push_back(ReadRecord(item, kind));
      } else {
        AppendMembers(item, kind, labels);
      }
    }
  }
  task::CheckLabelCount(labels.size());
  const bool exact = tree.type == Type::kArray && std::ranges::all_of(tree.items, IsCompleteRecord);
  if (kind == TaskKind::kClassify && !exact) task::MarkCatchAll(labels);
  return labels;
}

// {"labels":[…]}, with an optional "kind", "multi" and "subject".
Task ReadWholeTask(const JsonTree& root, const JsonTree& labels, bool multi) {
  CheckKeys(root, {"labels", "kind", "multi", "subject"});
  constexpr std::string_view kKinds = R"("extract" or "classify")";
  TaskKind kind = TaskKind::kClassify;
  if (const auto* given = Member(root, "kind", Type::kString, kKinds)) {
    if (given->string == "extract") {
      kind = TaskKind::kExtract;
    } else if (given->string != "classify") {
      Invalid(R"("kind" in a schema must be {})", kKinds);
    }
  }
  if (const auto* given = Member(root, "multi", Type::kBoolean, "true or false")) {
    multi = given->boolean;
  }
  std::vector<Label> read = ReadLabels(labels, kind);
  if (const auto* subject = Member(root, "subject", Type::kString, "a string")) {
    task::CheckSize("the subject", subject->string, task::kMaxLabelBytes);
    for (Label& label : read) {
      if (label.subject.empty()) label.subject = subject->string;
    }
  }
  return Task::FromLabels(std::move(read), kind, multi);
}

}  // namespace

Task Task::FromSchema(std::string_view json, TaskKind kind, bool multi) {
  task::CheckSize("the schema", json, task::kMaxSchemaBytes);
  const JsonTree root = task::ParseJsonTree(json);
  if (root.type != Type::kObject && root.type != Type::kArray) {
    Invalid("a schema is a JSON object or list, such as {}", R"({"人物":{"国籍":null}})");
  }
  const JsonTree* labels = root.Find("labels");
  if (labels != nullptr && labels->type == Type::kArray) return ReadWholeTask(root, *labels, multi);
  return FromLabels(ReadLabels(root, kind), kind, multi);
}

}  // namespace xiyi

#include "xiyi/task.h"

#include <algorithm>
#include <list>
#include <unordered_set>
#include <utility>

#include "analysis/identifiers/identifiers.h"
#include "analysis/task/limits.h"
#include "analysis/types/value_types.h"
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

// Checks the labels' types and subjects, resolves kImplied, and compiles patterns and words.
class Forms {
 public:
  // The labels must stay where they are for as long as this lives.
  Forms(std::vector<Label>& labels, TaskKind kind) { Add(labels, kind); }

 private:
  void Add(std::vector<Label>& labels, TaskKind kind) {
    for (Label& label : labels) {
      WithPrefix(Formatted(R"(the label "{}")", label.name),
                 [&] { kind == TaskKind::kClassify ? AddClass(label) : AddExtracted(label); });
      Add(label.children, kind);
    }
  }

  static void AddClass(Label& label) {
    task::CheckText("the subject", label.subject, task::kMaxLabelBytes);
    if (label.type == ValueType::kImplied) label.type = ValueType::kText;
    if (label.type != ValueType::kText || !label.pattern.empty() || !label.words.empty()) {
      Invalid(
          R"(a class cannot have a type, a pattern or words; to extract, give "kind":"extract")");
    }
  }

  void AddExtracted(Label& label) {
    if (!label.subject.empty()) Invalid("only a class can have a subject");
    if (!label.pattern.empty() && !label.words.empty())
      Invalid("give a pattern or words, not both");
    if (!label.pattern.empty() || !label.words.empty()) {
      AddUserForm(label);
    } else if (label.type == ValueType::kImplied) {
      label.type = analysis::ImpliedType(label);
    } else if (label.type == ValueType::kPattern || label.type == ValueType::kWords) {
      Invalid(R"(the type {0} needs "{0}")", analysis::TypeName(label.type));
    } else if (analysis::TypeName(label.type).empty()) {
      Invalid("there is no type {}", static_cast<int>(label.type));
    }
  }

  void AddUserForm(Label& label) {
    const ValueType type = label.pattern.empty() ? ValueType::kWords : ValueType::kPattern;
    if (label.type != ValueType::kImplied && label.type != type) {
      Invalid(R"(give "type" or "{}", not both)", analysis::TypeName(type));
    }
    label.type = type;
    patterns_ += type == ValueType::kPattern;
    words_ += label.words.size();
    if (patterns_ > task::kMaxPatterns || words_ > task::kMaxWords) {
      Fail(ErrorCode::kLimitExceeded, "a task can have at most {} patterns and {} listed words",
           task::kMaxPatterns, task::kMaxWords);
    }
    task::CheckText("the pattern", label.pattern, task::kMaxPatternBytes);
    for (const std::string& word : label.words) {
      task::CheckText("a listed word", word, task::kMaxWordBytes);
      if (text::Trim(word).empty()) Invalid("a listed word is blank");
    }
    compiled_.emplace_back(label);
  }

  size_t patterns_ = 0;
  size_t words_ = 0;
  std::list<analysis::identifiers::CompiledLabel> compiled_;
};

OrderedJson LabelsToJson(const std::vector<Label>& labels, TaskKind kind) {
  OrderedJson list = OrderedJson::array();
  for (const Label& label : labels) {
    OrderedJson& entry = list.emplace_back();
    entry["name"] = label.name;
    entry["description"] = label.description;
    entry["children"] = LabelsToJson(label.children, kind);
    if (label.catch_all) entry["catch_all"] = true;
    if (!label.subject.empty()) entry["subject"] = label.subject;
    if (kind == TaskKind::kExtract &&
        (label.type != ValueType::kText || analysis::ImpliedType(label) != ValueType::kText)) {
      entry["type"] = analysis::TypeName(label.type);
    }
    if (!label.pattern.empty()) entry["pattern"] = label.pattern;
    if (!label.words.empty()) entry["words"] = label.words;
  }
  return list;
}

void AppendLabels(const std::vector<Label>& labels, std::string& line) {
  for (const Label& label : labels) {
    if (&label != labels.data()) line += ", ";
    line += label.name;
    if (!label.description.empty()) line += "=" + label.description;
    if (label.catch_all) line += " (if no other fits)";
    if (label.children.empty()) continue;
    line += " {";
    AppendLabels(label.children, line);
    line += "}";
  }
}

}  // namespace

struct Task::Definition {
  std::vector<Label> labels;
  TaskKind kind;
  bool multi;
  Forms forms{labels, kind};
};

Task::Task(std::shared_ptr<const Definition> definition) : definition_(std::move(definition)) {}

Task Task::FromLabels(std::vector<Label> labels, TaskKind kind, bool multi) {
  if (labels.empty()) Invalid("a task needs at least one label");
  size_t count = 0;
  Validate(labels, kind, 1, count);
  return Task(std::make_shared<const Definition>(std::move(labels), kind,
                                                 multi && kind == TaskKind::kClassify));
}

TaskKind Task::kind() const { return definition_->kind; }

bool Task::multi() const { return definition_->multi; }

const std::vector<Label>& Task::labels() const { return definition_->labels; }

std::string Task::ToJson() const {
  OrderedJson json;
  json["kind"] = kind() == TaskKind::kClassify ? "classify" : "extract";
  json["multi"] = multi();
  json["labels"] = LabelsToJson(labels(), kind());
  return ToJsonLine(json);
}

std::string Task::ToString() const {
  std::string line = "extract ";
  if (kind() == TaskKind::kClassify) {
    const std::string& subject = labels().front().subject;
    line = Formatted("classify {}as {} of ", subject.empty() ? "" : subject + " ",
                     multi() ? "any" : "one");
  }
  AppendLabels(labels(), line);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

}  // namespace xiyi

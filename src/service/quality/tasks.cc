#include "service/quality/tasks.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "files/rows/names.h"

namespace xiyi::quality {
namespace {

// A column with more distinct values than this is taken for free text, not classes.
constexpr size_t kMostSiblings = 10'000;

std::vector<std::string> Steps(std::string_view path) {
  std::vector<std::string> steps;
  for (const auto step : std::views::split(path, kPathSeparator)) {
    steps.emplace_back(text::Trim(std::string_view(step.begin(), step.end())));
  }
  // As in a list of classes, ">5" and ">=5" are part of a name.
  const bool is_path =
      std::ranges::none_of(steps | std::views::drop(1), [](const std::string& step) {
        return step.empty() || step[0] == '=' || (step[0] >= '0' && step[0] <= '9');
      });
  return is_path && !steps[0].empty() ? steps : std::vector{std::string(path)};
}

const Label* FindLabel(const std::vector<Label>& labels, std::string_view name) {
  auto found = std::ranges::find(labels, name, &Label::name);
  if (found != labels.end()) return &*found;
  found = std::ranges::find_if(
      labels, [&](const Label& label) { return rows::IsSameName(label.name, name); });
  return found == labels.end() ? nullptr : &*found;
}

const Label& RequireLabel(const std::vector<Label>& labels, std::string_view name,
                          const Label* parent) {
  const Label* label = FindLabel(labels, name);
  if (label == nullptr) {
    Invalid("the task has no label \"{}\" {}", name,
            parent == nullptr ? "at its top level" : "under " + parent->name);
  }
  return *label;
}

void AddPath(OrderedJson& tree, const std::vector<std::string>& steps) {
  OrderedJson* node = &tree;
  for (const std::string& step : steps) {
    if (node->size() > kMostSiblings || steps.size() > kMaxJsonDepth) {
      Fail(ErrorCode::kLimitExceeded, "the rows have too many labels to make a task of");
    }
    std::string key = step;
    for (const auto& sibling : node->items()) {
      if (rows::IsSameName(sibling.key(), step)) key = sibling.key();
    }
    node = &(*node)[key];
  }
}

void AssignSpans(LabelledRow& row, const Task& task, Unasked& unasked) {
  std::vector<Answer> kept;
  // For each answer: its label or null, and its place among those kept.
  std::vector<std::pair<const Label*, int>> placed;
  const std::vector<std::string> paths = PathsOf(row.answers);
  for (Answer& answer : row.answers) {
    const Label* label = nullptr;
    if (answer.parent == kNoParent) {
      label = FindLabel(task.labels(), answer.type);
    } else if (const auto [parent, place] = placed[answer.parent]; parent != nullptr) {
      label = FindLabel(parent->children, answer.type);
      answer.parent = place;
    }
    if (label == nullptr) ++unasked[paths[placed.size()]];
    placed.emplace_back(label, kept.size());
    if (label != nullptr) kept.push_back({label->name, std::move(answer.places), answer.parent});
  }
  row.answers = std::move(kept);
}

// Splits a cell of several classes at the first of these separators that it has.
std::vector<std::string> SplitCell(const std::string& cell) {
  for (const std::string_view separator : {"；", ";", "\n", "|", "，", ",", "、"}) {
    if (cell.find(separator) == std::string::npos) continue;
    std::vector<std::string> names;
    for (const auto name : std::views::split(cell, separator)) {
      const std::string_view trimmed = text::Trim({name.begin(), name.end()});
      if (!trimmed.empty()) names.emplace_back(trimmed);
    }
    return names;
  }
  return {cell};
}

std::vector<std::string> ClassesIn(const std::string& cell, const Task& task) {
  const bool whole = !task.multi() || FindLabel(task.labels(), cell) != nullptr;
  return whole ? std::vector{cell} : SplitCell(cell);
}

void AssignClasses(LabelledRow& row, const Task& task) {
  if (row.answers.empty() && !task.multi()) Invalid("its label is empty");
  std::vector<Answer> unfolded;
  std::map<const Label*, int> placed;
  const auto place = [&](const std::string& path) {
    const Label* parent = nullptr;
    for (const std::string& step :
         FindLabel(task.labels(), path) != nullptr ? std::vector{path} : Steps(path)) {
      const Label& label =
          RequireLabel(parent == nullptr ? task.labels() : parent->children, step, parent);
      if (placed.try_emplace(&label, unfolded.size()).second) {
        unfolded.push_back({label.name, {}, parent == nullptr ? kNoParent : placed[parent]});
      }
      parent = &label;
    }
  };
  for (const Answer& answer : row.answers)
    std::ranges::for_each(ClassesIn(answer.type, task), place);
  row.answers = std::move(unfolded);
}

}  // namespace

Task TaskOfAnswers(std::span<const LabelledRow> rows, bool multi) {
  OrderedJson tree = OrderedJson::object();
  auto taskless = rows | std::views::filter([](const LabelledRow& row) { return !row.task; });
  const TaskKind kind = taskless.front().kind();
  multi |= std::ranges::count(taskless, LabelledRow::Form::kClasses, &LabelledRow::form) > 0;
  for (const LabelledRow& row : taskless) {
    if (row.kind() != kind) continue;
    std::vector<std::vector<std::string>> paths;
    for (const Answer& answer : row.answers) {
      if (kind == TaskKind::kExtract) {
        paths.push_back(answer.parent == kNoParent ? std::vector<std::string>()
                                                   : paths[answer.parent]);
        paths.back().push_back(answer.type);
        continue;
      }
      for (const std::string& name : multi ? SplitCell(answer.type) : std::vector{answer.type}) {
        paths.push_back(Steps(name));
      }
    }
    for (const std::vector<std::string>& path : paths) AddPath(tree, path);
  }
  if (tree.empty()) Invalid("no row has a label, so give a task");
  return Task::FromSchema(ToJsonLine(tree), kind, multi && kind == TaskKind::kClassify);
}

void AssignTask(LabelledRow& row, const Task& task, Unasked& unasked) {
  if (row.kind() != task.kind()) {
    Invalid("its answers are {}, but the task is {}",
            row.kind() == TaskKind::kExtract ? "spans" : "classes",
            task.kind() == TaskKind::kExtract ? "an extraction" : "a classification");
  }
  if (task.kind() == TaskKind::kExtract) {
    AssignSpans(row, task, unasked);
  } else {
    AssignClasses(row, task);
  }
  row.task = task;
}

}  // namespace xiyi::quality

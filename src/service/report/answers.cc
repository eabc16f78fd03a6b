#include "service/report/answers.h"

#include <algorithm>
#include <cstdlib>

#include "files/rows/names.h"

namespace xiyi::report {
namespace {

const OrderedJson* Member(const OrderedJson& object, const std::string& key) {
  const auto found = object.find(key);
  return found != object.end() ? &*found : nullptr;
}

std::vector<const OrderedJson*> ItemsOf(const OrderedJson* list) {
  std::vector<const OrderedJson*> items;
  if (list == nullptr || !list->is_array()) return items;
  items.reserve(list->size());
  for (const OrderedJson& item : *list) items.push_back(&item);
  return items;
}

// Of a single-label task's classes only the best one counts, since --top lists the runners-up too.
void AddPaths(const OrderedJson& result, ClassPath path, double confidence, bool multi,
              TaskAnswer& answer) {
  path.push_back(MemberOf(result, "type"));
  confidence *= ConfidenceOf(result);
  if (multi || answer.model_paths.empty()) {
    if (answer.confidences.size() < path.size()) answer.confidences.push_back(confidence);
    double& least = answer.confidences[path.size() - 1];
    least = std::min(least, confidence);
  }
  const std::vector<const OrderedJson*> children = ChildrenOf(result);
  for (const OrderedJson* child : children) AddPaths(*child, path, confidence, multi, answer);
  if (children.empty()) answer.model_paths.push_back(std::move(path));
}

// A class's name may itself hold a ">".
ClassPath SplitPath(std::string_view path, const std::vector<Label>& labels) {
  if (std::ranges::count(labels, path, &Label::name) > 0) return {std::string(path)};
  for (const Label& label : labels) {
    if (label.children.empty() || !path.starts_with(label.name + '>')) continue;
    ClassPath steps = SplitPath(path.substr(label.name.size() + 1), label.children);
    steps.insert(steps.begin(), label.name);
    return steps;
  }
  return {std::string(path)};
}

void ReadClasses(const OrderedJson& json, const Task& task, float below, TaskAnswer& answer) {
  for (const OrderedJson* result : ItemsOf(Member(json, "results"))) {
    AddPaths(*result, {}, 1, task.multi(), answer);
  }
  answer.paths = answer.model_paths;
  answer.answered_by = MemberOf(json, "answered_by");
  if (IsByExample(answer.answered_by)) return;
  const auto first = std::ranges::find_if(
      answer.confidences, [&](double confidence) { return IsDoubtful(confidence, below); });
  if (first != answer.confidences.end()) answer.doubtful_from = first - answer.confidences.begin();
  // --threshold has withheld the class. With one class alone, having none is an answer.
  const bool withheld = answer.paths.empty() && !task.multi() && task.labels().size() > 1;
  if (withheld || (json.contains("unconfirmed") && !answer.doubtful_from)) answer.doubtful_from = 0;
}

bool HasDoubtfulSpan(const std::vector<const OrderedJson*>& spans, float below) {
  return std::ranges::any_of(spans, [&](const OrderedJson* span) {
    return IsDoubtful(ConfidenceOf(*span), below) || HasDoubtfulSpan(ChildrenOf(*span), below);
  });
}

}  // namespace

std::vector<const OrderedJson*> ChildrenOf(const OrderedJson& result) {
  return ItemsOf(Member(result, "children"));
}

std::string MemberOf(const OrderedJson& result, const char* key) {
  const OrderedJson* member = Member(result, key);
  if (member == nullptr || member->is_null()) return {};
  return member->is_string() ? member->get<std::string>() : ToJsonLine(*member);
}

double ConfidenceOf(const OrderedJson& result) {
  const OrderedJson* member = Member(result, "confidence");
  if (member == nullptr) return 1;
  // files/rows/exact_json.h holds some numbers as their characters.
  return member->is_number() ? member->get<double>()
                             : std::strtod(ToJsonLine(*member).c_str(), nullptr);
}

bool IsInChinese(const ReportTask& task) {
  return IsChineseName(task.name) ||
         std::ranges::any_of(task.task.labels(), IsChineseName, &Label::name);
}

std::string TitleOf(const ReportTask& task) {
  if (!task.name.empty()) return task.name;
  if (task.task.kind() == TaskKind::kExtract) return IsInChinese(task) ? "提取" : "extraction";
  return IsInChinese(task) ? "类别" : "label";
}

std::string JoinFailures(std::span<const std::pair<std::string, std::string>> failures,
                         size_t tasks) {
  std::string line;
  size_t alike = 0;
  for (const auto& [name, cause] : failures) {
    line.append(line.empty() ? "" : "; ").append(name).append(": ").append(cause);
    alike += cause == failures.front().second ? 1 : 0;
  }
  return alike > 0 && alike == tasks ? failures.front().second : line;
}

RowResult ReadResult(const Report& report, const rows::Row& row, const RowAnswers& answers) {
  RowResult result{.tasks = std::vector<TaskAnswer>(report.tasks.size()),
                   .error = row.error.empty() ? MemberOf(answers.json, "error") : row.error};
  result.values.reserve(report.values.size());
  for (const std::string& key : report.values) {
    result.values.push_back(MemberOf(answers.json, key.c_str()));
  }
  result.blank = result.error.empty() && rows::IsBlank(row.text);
  std::vector<std::pair<std::string, std::string>> failures;
  const OrderedJson* all = Member(answers.json, "tasks");
  for (size_t index = 0; index < report.tasks.size() && !result.blank; ++index) {
    const ReportTask& task = report.tasks[index];
    TaskAnswer& answer = result.tasks[index];
    const OrderedJson* json = all != nullptr ? Member(*all, task.name) : nullptr;
    answer.answered = json != nullptr && json->contains("results");
    if (json != nullptr && json->contains("error"))
      failures.emplace_back(task.name, MemberOf(*json, "error"));
    if (task.task.kind() == TaskKind::kExtract) {
      if (answer.answered) answer.spans = ItemsOf(Member(*json, "results"));
      result.doubtful |= HasDoubtfulSpan(answer.spans, report.doubtful_below);
      continue;
    }
    if (answer.answered) ReadClasses(*json, task.task, report.doubtful_below, answer);
    if (const auto given = answers.corrections.find(task.name);
        given != answers.corrections.end()) {
      answer.answered = answer.corrected = true;
      answer.doubtful_from.reset();
      answer.paths.clear();
      for (const std::string& path : given->second) {
        answer.paths.push_back(SplitPath(path, task.task.labels()));
      }
    }
    result.doubtful |= answer.doubtful_from.has_value();
  }
  if (result.error.empty()) result.error = JoinFailures(failures, report.tasks.size());
  return result;
}

}  // namespace xiyi::report

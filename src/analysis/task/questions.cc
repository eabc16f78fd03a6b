#include "analysis/task/questions.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/task/assembly.h"
#include "analysis/task/grammar.h"
#include "analysis/task/limits.h"
#include "base/error.h"

namespace xiyi::task {
namespace {

std::vector<Question> QuestionsOf(std::string_view description, std::span<const Mark> marks) {
  std::vector<Question> questions;
  std::set<std::string> names;
  for (Draft& draft : Assemble(description, marks)) {
    std::string name = draft.name;
    for (size_t number = 2; !names.insert(name).second; ++number) {
      name = draft.name + std::to_string(number);
    }
    questions.push_back({name, Task::FromLabels(std::move(draft.labels), draft.kind, draft.multi)});
  }
  return questions;
}

void AppendNames(const std::vector<Label>& labels, std::string& outline) {
  for (const Label& label : labels) {
    outline.append(label.name).append("\n{");
    AppendNames(label.children, outline);
    outline += '}';
  }
}

// What must agree between markings. Wordings may differ, since they are seldom wholly wrong. Empty
// if the marks give no task.
std::string OutlineOf(std::string_view description, std::span<const Mark> marks) try {
  std::string outline;
  for (const Draft& draft : Assemble(description, marks)) {
    outline += draft.kind == TaskKind::kExtract ? "\ne" : draft.multi ? "\nm" : "\nc";
    AppendNames(draft.labels, outline);
  }
  return outline + (std::ranges::count(marks, Role::kOtherJob, &Mark::role) > 0 ? "x" : "");
} catch (const Error&) {
  return {};
}

[[noreturn]] void Refuse(std::string_view why, std::span<const Question> likeliest = {}) {
  if (likeliest.empty()) {
    Invalid(
        R"(the description was not understood: {}. Write it like "提取人名、公司和日期", )"
        R"("提取每个人物的职位和年龄", "分类为：甲类、乙类、其他", "Extract names and dates" or )"
        R"("Classify as spam, ham or other")",
        why);
  }
  Invalid(
      "the description was not understood: {}. The likeliest reading is: {}. Word it more "
      "plainly, or correct this and give it as {}: {}",
      why, ReadingOf(likeliest), likeliest.size() > 1 ? "a file of named tasks" : "a schema",
      ToJsonLine(SchemaOf(likeliest)));
}

}  // namespace

std::vector<Question> Choose(std::string_view description, const std::vector<Marking>& markings) {
  struct Reading {
    const Marking* likeliest;
    float probability = 0;
  };
  std::map<std::string, Reading> readings;
  for (const Marking& marking : markings) {
    Reading& reading =
        readings.try_emplace(OutlineOf(description, marking.marks), &marking).first->second;
    reading.probability += marking.probability;
  }
  // Any reading that gives a task is worth showing.
  if (readings.size() > 1) readings.erase("");
  const Reading& best = std::ranges::max_element(readings, {}, [](const auto& entry) {
                          return entry.second.probability;
                        })->second;
  const std::vector<Mark>& marks = best.likeliest->marks;
  const auto job = std::ranges::find(marks, Role::kOtherJob, &Mark::role);
  std::string objection;
  if (best.probability < kLeastCertainty) objection = "it can be read in more than one way";
  if (job != marks.end()) {
    objection =
        Formatted(R"(a task extracts or classifies, and cannot "{}")", job->span.In(description));
  }
  std::vector<Question> questions;
  try {
    questions = QuestionsOf(description, marks);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kLimitExceeded) throw;
    Refuse(job != marks.end() ? objection : error.what());
  }
  if (!objection.empty()) Refuse(objection, questions);
  return questions;
}

std::vector<Question> ReadDescription(std::string_view description, const Tag& tag) {
  CheckText("the task description", description, kMaxDescriptionBytes);
  if (description.starts_with("\uFEFF")) description.remove_prefix(std::size("\uFEFF") - 1);
  description = text::Trim(description);
  if (description.empty()) Refuse("it is empty");
  if (auto marks = MarkRegularWording(description)) {
    return Choose(description, {{std::move(*marks), 1}});
  }
  return Choose(description, tag(description));
}

std::string ReadingOf(std::span<const Question> questions) {
  if (questions.size() == 1) return questions[0].task.ToString();
  std::string line;
  for (const auto& [name, task] : questions) {
    line += Formatted("{}[{}] {}", line.empty() ? "" : "; ", name, task.ToString());
  }
  return line;
}

OrderedJson SchemaOf(std::span<const Question> questions) {
  if (questions.size() == 1) return OrderedJson::parse(questions[0].task.ToJson());
  OrderedJson file;
  for (const auto& [name, task] : questions) {
    file["tasks"][name]["schema"] = OrderedJson::parse(task.ToJson());
  }
  return file;
}

}  // namespace xiyi::task

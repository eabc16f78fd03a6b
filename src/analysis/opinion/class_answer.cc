#include <algorithm>
#include <map>

#include "analysis/opinion/answer.h"
#include "analysis/opinion/class_paths.h"
#include "base/text/unicode.h"

namespace xiyi::opinion {
namespace {

// By its path, or else by the only path or subclass that is spelt much like `name`.
const ClassPath& FindClass(const std::vector<ClassPath>& paths, const std::string& name) {
  const auto exact = std::ranges::find(paths, name, &ClassPath::name);
  if (exact != paths.end()) return *exact;
  const std::u32string folded = Folded(name);
  for (const bool whole_path : {true, false}) {
    const auto fits = [&](const ClassPath& path) {
      return Folded(whole_path ? path.name : path.labels.back()->name) == folded;
    };
    if (std::ranges::count_if(paths, fits) == 1) return *std::ranges::find_if(paths, fits);
  }
  FailAnswer("names no class of the task");
}

class ClassTree {
 public:
  ClassTree(const Task& task, std::string_view text, size_t top)
      : task_(task), bytes_(text.size()), characters_(text::CountCodePoints(text)), top_(top) {}

  void Add(const ClassPath& path) {
    const Label* parent = nullptr;
    for (const Label* label : path.labels) {
      std::vector<const Label*>& siblings = chosen_[std::exchange(parent, label)];
      if (std::ranges::count(siblings, label) == 0) siblings.push_back(label);
    }
  }

  std::vector<ExtractionResult> Results() && {
    AddChildren(nullptr, ExtractionResult::kNoParent);
    return std::move(results_);
  }

 private:
  void AddChildren(const Label* parent, int index) {
    const std::vector<Label>& siblings = parent == nullptr ? task_.labels() : parent->children;
    std::vector<const Label*>& chosen = chosen_[parent];
    if (AreExclusive(siblings, task_)) {
      if (chosen.size() > 1) FailAnswer("has several classes, but the task gives a text one");
      if (chosen.empty()) FailAnswer(parent == nullptr ? "has no class" : "lacks a subclass");
    }
    // A catch-all holds exactly when none of its siblings does.
    std::erase_if(chosen, [](const Label* label) { return label->catch_all; });
    const auto catch_all = std::ranges::find_if(siblings, &Label::catch_all);
    if (chosen.empty() && catch_all != siblings.end()) chosen.push_back(&*catch_all);
    if (top_ > 0 && chosen.size() > top_) chosen.resize(top_);
    for (const Label* label : chosen) {
      results_.push_back({label->name, "", 1, 0, bytes_, 0, characters_, index});
      AddChildren(label, static_cast<int>(results_.size() - 1));
    }
  }

  const Task& task_;
  size_t bytes_;
  size_t characters_;
  size_t top_;
  std::map<const Label*, std::vector<const Label*>> chosen_;  // By their parent.
  std::vector<ExtractionResult> results_;
};

}  // namespace

Answer ReadClasses(const Json& reply, const Task& task, std::string_view text, size_t top) {
  const auto given = reply.contains("labels") ? reply.find("labels") : reply.find("label");
  if (given == reply.end()) FailAnswer("has no label");
  const std::vector<ClassPath> paths = ClassPathsOf(task);
  const Json names = given->is_array() || given->is_null() ? *given : Json::array({*given});
  if (names.size() > 2 * paths.size()) FailAnswer("has more classes than the task");
  ClassTree tree(task, text, top);
  // A class may be called 0 or true.
  for (const Json& name : names) {
    tree.Add(FindClass(paths, name.is_string() ? name.get<std::string>() : name.dump()));
  }
  return {std::move(tree).Results()};
}

}  // namespace xiyi::opinion

#include <unordered_set>
#include <utility>

#include "analysis/task/label_tree.h"
#include "analysis/task/limits.h"
#include "analysis/task/phrase.h"
#include "analysis/task/words/classification.h"
#include "base/error.h"
#include "xiyi/task.h"

namespace xiyi {
namespace task {
namespace {

constexpr std::string_view kExample = "物流（丢件、错发）,售后>退货,售后>换货,其他";

struct Listed {
  Phrase path;
  Phrase examples{};  // What follows a colon.
};

// Examples after a colon run on over any separator weaker than the strongest in the list.
std::vector<Listed> SplitClasses(const Phrase& list) {
  const bool has_semicolons = list.Has(words::kStrongClassSeparator);
  const bool has_commas = list.Has(words::kComma);
  const bool one_colon = list.Count(words::kColon) == 1;
  std::vector<Listed> classes;
  for (const Piece& piece : list.Split(words::kClassSeparator)) {
    if (const auto colon = piece.text.Find(words::kColon)) {
      classes.push_back({colon->before, colon->after});
      continue;
    }
    const std::string_view opener = piece.opener.key();
    const bool runs_on = !classes.empty() && !classes.back().examples.empty() &&
                         (opener == "、" || (opener == "," && has_semicolons));
    if (!runs_on || (!has_semicolons && !has_commas && piece.text.Is(words::kCatchAll))) {
      classes.push_back({piece.text});
    } else if (one_colon && !has_semicolons && !has_commas) {
      Invalid("\"{}\" could be a class or an example; put examples in brackets, as in \"{}\"",
              piece.text.Text(), kExample);
    } else {
      classes.back().examples = classes.back().examples.Through(piece.text);
    }
  }
  return classes;
}

void Describe(Label& label, std::string_view description) {
  if (description.empty() || description == label.description) return;
  if (!label.description.empty()) label.description += "、";
  label.description += description;
  CheckSize("a label's description", label.description, kMaxLabelBytes);
}

LabelTree::Node AddClass(const Listed& listed, LabelTree& tree) {
  const std::vector<Piece> levels = listed.path.Split(words::kLevelMark);
  const auto blank = [&] {
    Invalid(R"(a class has no name in "{}"; write a list such as "{}")",
            listed.path.Through(listed.examples.empty() ? listed.path : listed.examples).Verbatim(),
            kExample);
  };
  if (levels.size() != listed.path.Count(words::kLevelMark) + 1) blank();
  LabelTree::Node node = LabelTree::kRoot;
  for (const Piece& level : levels) {
    const std::string name = level.text.Text();
    if (name.empty()) blank();
    node = tree.FindOrAdd(node, name);
    for (const std::string_view note : level.text.Notes()) Describe(tree[node], note);
  }
  Describe(tree[node], listed.examples.Verbatim());
  return node;
}

}  // namespace
}  // namespace task

Task Task::FromClassList(std::string_view classes, bool multi) {
  task::CheckText("the list of classes", classes, task::kMaxSchemaBytes);
  task::LabelTree tree;
  std::unordered_set<task::LabelTree::Node> seen;
  for (const task::Listed& listed :
       task::SplitClasses(task::Phrase(classes, task::Syntax::kList))) {
    const task::LabelTree::Node node = task::AddClass(listed, tree);
    if (!seen.insert(node).second) {
      Invalid("the label \"{}\" is given twice", tree[node].name);
    }
  }
  if (tree.empty()) {
    Invalid("the list of classes is empty; write one such as \"{}\"", task::kExample);
  }
  return FromLabels(std::move(tree).Build(TaskKind::kClassify), TaskKind::kClassify, multi);
}

}  // namespace xiyi

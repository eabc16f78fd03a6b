#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/identifiers/characters.h"
#include "analysis/task/catch_all.h"
#include "analysis/task/fold.h"
#include "analysis/task/label_tree.h"
#include "analysis/task/limits.h"
#include "base/error.h"
#include "xiyi/task.h"

namespace xiyi {
namespace task {
namespace {

using analysis::identifiers::Among;
using analysis::identifiers::IsDigit;

constexpr std::string_view kExample = "物流（丢件、错发）,售后>退货,售后>换货,其他";

class ClassListReader {
 public:
  explicit ClassListReader(std::string_view classes) : list_(classes, {0, classes.size()}) {}

  LabelTree Read() && {
    constexpr size_t kShown = 20;
    if (list_.codes.ends_with('(')) {
      const std::string_view open = list_.spans.back().In(list_.source);
      Invalid("the bracket at \"{}\" is never closed",
              open.substr(0, text::SkipCodePoints(open, 0, kShown)));
    }
    std::unordered_set<LabelTree::Node> seen;
    for (const Listed& listed : Classes()) {
      const LabelTree::Node node = Add(listed);
      if (!seen.insert(node).second) Invalid("the label \"{}\" is given twice", tree_[node].name);
    }
    if (tree_.empty()) Invalid("the list of classes is empty; write one such as \"{}\"", kExample);
    return std::move(tree_);
  }

 private:
  using Units = text::Span;

  struct Listed {
    Units path;
    Units examples{};  // What follows a colon.
  };

  // Not that of 10:30 or of a URL.
  bool IsColon(size_t at) const {
    if (list_[at] != ':') return false;
    if (IsDigit(list_[at - 1])) return !IsDigit(list_[at + 1]) && list_[at + 1] != '/';
    return list_[at + 1] != '/' || list_[at + 2] != '/';
  }

  // Not that of ->, >100 or >=5.
  bool IsLevelMark(size_t at) const {
    return list_[at] == '>' && !Among(list_[at - 1], U"-=") && list_[at + 1] != '=' &&
           !IsDigit(list_[at + 1]);
  }

  Units Trimmed(Units units) const {
    if (!units.empty() && list_[units.begin] == ' ') ++units.begin;
    if (!units.empty() && list_[units.end - 1] == ' ') --units.end;
    return units;
  }

  std::string Written(Units units, bool with_brackets = true) const {
    std::string written;
    for (size_t at = units.begin; at < units.end; ++at) {
      if (Among(list_[at], U" \n")) {
        if (!written.ends_with(' ')) written += ' ';
      } else if (with_brackets || list_[at] != kBracket) {
        written += list_.spans[at].In(list_.source);
      }
    }
    return std::string(text::Trim(written));
  }

  // Each with the separator before it. Chinese puts none between quoted names.
  std::vector<std::pair<char32_t, Units>> Pieces() const {
    std::vector<std::pair<char32_t, Units>> pieces;
    char32_t opener = 0;
    for (size_t at = 0, begin = 0; at <= list_.size(); ++at) {
      const bool quoted =
          list_[at] == kQuotation && list_[at - (list_[at - 1] == ' ' ? 2 : 1)] == kQuotation;
      if (!quoted && at < list_.size() && !Among(list_[at], U",、;\n")) continue;
      if (const Units piece = Trimmed({begin, at}); !piece.empty()) {
        pieces.emplace_back(opener, piece);
      }
      opener = quoted ? U'、' : list_[at];
      begin = quoted ? at : at + 1;
    }
    return pieces;
  }

  // Examples after a colon run on over any separator weaker than the strongest in the list.
  std::vector<Listed> Classes() const {
    const bool semicolons = list_.codes.find_first_of(U";\n") != list_.codes.npos;
    const bool only_weak = !semicolons && !Among(',', list_.codes);
    size_t colons = 0;
    for (size_t at = 0; at < list_.size(); ++at) colons += IsColon(at);
    std::vector<Listed> classes;
    for (const auto& [opener, piece] : Pieces()) {
      size_t colon = piece.begin;
      while (colon < piece.end && !IsColon(colon)) ++colon;
      const bool runs_on = !classes.empty() && !classes.back().examples.empty() &&
                           (opener == U'、' || (opener == ',' && semicolons));
      if (colon < piece.end) {
        classes.push_back({Trimmed({piece.begin, colon}), Trimmed({colon + 1, piece.end})});
      } else if (!runs_on || (only_weak && IsCatchAllName(Written(piece)))) {
        classes.push_back({piece});
      } else if (colons == 1 && only_weak) {
        Invalid("\"{}\" could be a class or an example; put examples in brackets, as in \"{}\"",
                Written(piece), kExample);
      } else {
        classes.back().examples.end = piece.end;
      }
    }
    return classes;
  }

  // Without brackets, and without quotation marks around the whole.
  std::string NameIn(Units units) const {
    std::string name = Written(units, false);
    const bool quoted = !units.empty() && list_[units.begin] == kQuotation &&
                        name == list_.spans[units.begin].In(list_.source);
    return quoted ? std::string(list_.Inside(units.begin).In(list_.source)) : name;
  }

  LabelTree::Node Add(const Listed& listed) {
    const auto [first, last] = listed.path;
    LabelTree::Node node = LabelTree::kRoot;
    for (size_t at = first, begin = first; at <= last; ++at) {
      if (at < last && (at == first || !IsLevelMark(at))) continue;
      const std::string name = NameIn(Trimmed({begin, at}));
      if (name.empty()) {
        Invalid(R"(a class has no name in "{}"; write a list such as "{}")",
                Written({first, std::max(last, listed.examples.end)}), kExample);
      }
      for (node = tree_.FindOrAdd(node, name); begin <= at; ++begin) {
        if (list_[begin] == kBracket) tree_.Describe(node, list_.Inside(begin).In(list_.source));
      }
    }
    tree_.Describe(node, Written(listed.examples));
    return node;
  }

  const Folded list_;
  LabelTree tree_;
};

}  // namespace
}  // namespace task

Task Task::FromClassList(std::string_view classes, bool multi) {
  task::CheckText("the list of classes", classes, task::kMaxSchemaBytes);
  return FromLabels(task::ClassListReader(classes).Read().Build(TaskKind::kClassify),
                    TaskKind::kClassify, multi);
}

}  // namespace xiyi

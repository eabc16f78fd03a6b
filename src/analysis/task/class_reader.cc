#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "analysis/task/class_rules.h"
#include "analysis/task/classification.h"
#include "analysis/task/framing.h"
#include "analysis/task/label_tree.h"
#include "analysis/task/limits.h"
#include "analysis/task/naming.h"
#include "analysis/task/words/classification.h"
#include "analysis/task/words/extraction.h"

namespace xiyi::task {
namespace {

using Node = LabelTree::Node;

// Anything longer is a sentence that was not understood.
constexpr size_t kMaxClassNameBytes = 90;

// 和 and "and" join the last two classes of a list, but are also found inside names, as in
// "账户与安全、支付与退款". `closes` says that no class is known to follow.
std::vector<Phrase> SplitNames(const Phrase& clause, bool closes, bool alone) {
  std::vector<Phrase> names;
  const std::vector<Piece> pieces = clause.Split(words::kChoiceSeparator);
  names.reserve(pieces.size() + 1);
  for (const Piece& piece : pieces) names.push_back(piece.text);
  if (names.empty() || !closes || pieces.back().opener.Is(words::kAlternative)) return names;

  const auto joined = names.back().FindLast(words::kConjunction);
  if (joined && !joined->before.empty() && !joined->after.empty()) {
    const auto same_word = [&](const Phrase& name) {
      const auto inner = name.Find(words::kConjunction);
      return inner && inner->match.key() == joined->match.key();
    };
    if (std::none_of(names.begin(), names.end() - 1, same_word) ||
        joined->after.Is(words::kCatchAll)) {
      names.back() = joined->before;
      names.push_back(joined->after);
    }
  }
  if (names.size() > 1 || !alone) return names;
  Phrase whole = names.front();
  if (whole.Has(words::kWeakSeparator)) whole.PeelSuffixes(words::kAfterClass);
  names.clear();
  for (const Piece& piece : whole.Split(words::kWeakSeparator)) names.push_back(piece.text);
  return names;
}

// Cuts `clause` at the verb that gives a class. After "if you can't tell," there need be none.
std::optional<Cut> FindAssignment(const Phrase& clause, const Phrase& condition) {
  if (condition.empty()) return clause.Find(words::kAssign);
  if (auto assigned = clause.Find(words::kConsequence)) return assigned;
  return condition.Is(words::kNoFit) ? std::optional(Cut{{}, {}, clause}) : std::nullopt;
}

class ClassReader {
 public:
  ClassReader(LabelTree& tree, bool two_levels, size_t depth)
      : tree_(tree), two_levels_(two_levels), depth_(depth) {
    CheckDepth(depth);
  }

  void ReadLines(const Phrase& list, Node base) {
    const std::vector<Entry> lines = Outline(list);
    std::vector<Node> subjects;
    for (const Entry& line : lines) {
      const bool nested = line.parent && (line.marked || line.indented);
      const Node parent = nested ? subjects[*line.parent] : base;
      const Node before = tree_.newest();
      last_ = parent;
      bool first = true;
      for (const Piece& sentence : line.text.Split(words::kStop)) {
        ReadSentence(sentence, parent, first && line.marked, lines.size() == 1);
        first = false;
      }
      // Under a line that lists several classes, bullets explain them.
      subjects.push_back(tree_.newest() > before + 1 ? parent : last_);
    }
  }

 private:
  // `is_item` says that the sentence opens a numbered or bulleted line, and so names one class.
  void ReadSentence(const Piece& sentence, Node parent, bool is_item, bool only_line) {
    Phrase said = sentence.text;
    if (!tree_.empty()) said.DropPrefix(words::kSecondLevel);
    const bool follows_stop = !sentence.opener.empty() && sentence.opener.key() != ";";
    if (said.Has(words::kSubdivide)) {
      ReadSubdivisions(said, parent);
      return;
    }
    std::vector<Piece> clauses = said.Split(words::kClassComma);
    if (said.Count(words::kMeans) > clauses.size() || said.Count(words::kAssign) > clauses.size()) {
      clauses = said.Split(words::kAnyComma);
    }
    bool closed = follows_stop || (!only_line && !is_item && !tree_.empty());
    std::optional<Node> described;
    Phrase description;
    Phrase condition;
    const auto finish = [&] {
      if (described) Describe(*std::exchange(described, std::nullopt), description);
    };
    for (size_t index = 0; index < clauses.size(); ++index) {
      Phrase clause = clauses[index].text;
      if (IsCondition(std::span(clauses).subspan(index)) && !clause.Has(words::kColon)) {
        condition = clause;
        continue;
      }
      const auto assigned = FindAssignment(clause, condition);
      const auto meaning = clause.Find(words::kMeans);
      const bool defines =
          meaning && !meaning->before.empty() &&
          (!assigned || meaning->before.key().size() < assigned->before.key().size());
      if (assigned && !assigned->after.empty() && !defines) {
        finish();
        Assign(*assigned, std::exchange(condition, {}), parent);
        closed = true;
      } else if (defines) {
        finish();
        clause = meaning->before;
        clause.DropPrefix(words::kAmongThem);
        const Node before = tree_.newest();
        AddNames(SplitNames(clause, !is_item && clause.Has(words::kChoiceSeparator), false),
                 parent);
        // "甲、乙两类：甲指…" explains in its turn.
        const auto inner = meaning->after.Find(words::kMeans);
        if (inner && tree_.newest() > before + 1) {
          AddName(inner->before, parent);
          description = inner->after;
        } else {
          description = meaning->after;
        }
        described = last_;
      } else if (!described && index > 0 && clause.DropPrefix(words::kGloss)) {
        described = last_;
        description = clause;
      } else if (described && clause.StartsWith(words::kPlease)) {
        finish();
      } else if (described && !clause.Is(words::kCatchAll)) {
        description = description.Through(clause);
      } else if (is_item && index == 0) {
        clause.DropSuffix(words::kListComma);
        AddName(clause, parent);
        described = last_;
        description = clauses.size() > 1 ? clauses[1].text : Phrase();
      } else if (!IsRemark(clause, closed) && !(follows_stop && IsComment(clause))) {
        finish();
        const bool is_last = index + 1 == clauses.size() || clause.Has(words::kListComma) ||
                             IsRemark(clauses[index + 1].text, true) ||
                             clauses[index + 1].text.Through(said).StartsWith(words::kFallback);
        const bool led = clause.DropPrefix(words::kLeadingConjunction);
        const bool alone = clauses.size() == 1 && only_line && sentence.closer.key() != ";" &&
                           sentence.opener.empty();
        const bool one_a_line = !only_line && clauses.size() == 1 && !clause.Has(words::kListComma);
        const std::vector<Phrase> names = SplitNames(clause, is_last && !led && !one_a_line,
                                                     alone || (index == 0 && is_last && only_line));
        AddNames(names, parent);
        closed |= led || names.size() > 1;
      }
    }
    finish();
  }

  // Once a list has shown that it is complete, more can only be advice.
  static bool IsRemark(const Phrase& clause, bool closed) {
    return closed && !clause.StartsWith(words::kLeadingConjunction) &&
           clause.Before(words::kListComma).Has(words::kClassRemark) &&
           !clause.Is(words::kCatchAll);
  }

  // A sentence of its own after the list, which names no class.
  bool IsComment(const Phrase& clause) const {
    return tree_.newest() > 1 && clause.Has(words::kPredicate) && !clause.Has(words::kListComma) &&
           !clause.StartsWith(words::kLeadingConjunction) && !clause.Is(words::kCatchAll);
  }

  // "其中甲再分为…，乙分为…", which may follow the list in the same sentence.
  void ReadSubdivisions(const Phrase& sentence, Node parent) {
    std::optional<Node> divided;
    Phrase subclasses;
    const auto finish = [&] {
      if (divided) ClassReader(tree_, false, depth_ + 1).ReadLines(subclasses, *divided);
    };
    for (const Piece& clause : sentence.Split(words::kComma)) {
      if (auto cut = clause.text.Find(words::kSubdivide); cut && !cut->before.empty()) {
        finish();
        cut->before.PeelPrefixes(words::kAmongThem);
        divided = AddName(cut->before, parent);
        subclasses = cut->after;
      } else if (divided) {
        subclasses = subclasses.empty() ? clause.text : subclasses.Through(clause.text);
      } else {
        AddNames(SplitNames(clause.text, true, false), parent);
      }
    }
    finish();
    if (divided) last_ = *divided;
  }

  // "如果…则归为甲", "否则归为其他", "正面标记为POS".
  void Assign(const Cut& assigned, const Phrase& earlier_condition, Node parent) {
    Phrase condition = assigned.before.empty() ? earlier_condition : assigned.before;
    condition.DropPrefix(words::kCondition);
    const bool none_fits = condition.Is(words::kNoneFits);
    condition.DropSuffix(words::kConditionEnd);
    Phrase name = assigned.after;
    if (const auto after = name.Find(words::kClassCondition); after && !after->before.empty()) {
      name = after->before;
      condition = after->after;
    }
    const Node newest = tree_.newest();
    const Node node = AddName(name, parent);
    // "拿不准的算甲" only breaks ties, if 甲 is a class already.
    if (name.Is(words::kCatchAll) || (node <= newest && condition.Is(words::kUnsure))) return;
    if (tree_[node].description.empty()) tree_[node].description = condition.Verbatim();
    const bool takes_rest =
        none_fits || assigned.match.StartsWith(words::kOtherwise) || condition.Is(words::kNoneFits);
    if (takes_rest && !std::exchange(has_otherwise_, true)) tree_[node].catch_all = true;
  }

  void AddNames(const std::vector<Phrase>& names, Node parent) {
    for (const Phrase& name : names) {
      if (name.Is(words::kFiller)) continue;
      if (name.Text().empty()) {
        for (const std::string_view note : name.Notes()) ReadBracket(Phrase(note), parent);
      } else if (names.size() > 1 || !tree_.empty() || !AddScale(name, parent)) {
        AddName(name, parent);
      }
    }
  }

  void ReadBracket(const Phrase& note, Node parent) {
    ClassReader(tree_, false, depth_ + 1).ReadLines(note, parent);
  }

  // "1到5星" or "高中低三档", as the whole of a list.
  bool AddScale(const Phrase& scale, Node parent) {
    if (Phrase steps = scale;
        steps.Is(words::kRunTogether) && steps.DropSuffix(words::kAfterClass)) {
      for (; const auto step = steps.Find(words::kCharacter); steps = step->after) {
        AddName(step->match, parent);
      }
      return true;
    }
    if (!scale.Is(words::kScale)) return false;
    for (const Label& step : ScaleSteps(scale)) tree_.FindOrAdd(parent, step.name);
    return true;
  }

  Node AddName(Phrase path, Node parent) {
    path.DropPrefix(words::kLeadingConjunction);
    path.PeelPrefixes(words::kBeforeClass);
    if (!path.Is(words::kCatchAll)) path.PeelSuffixes(words::kAfterClass);
    Phrase condition;
    // "urgent if it needs a reply today".
    if (const auto after = path.Find(words::kClassCondition);
        after && !after->before.empty() && after->match.key() != "for") {
      path = after->before;
      condition = after->after;
    }
    last_ = parent;
    for (Piece& level : path.Split(words::kLevelMark)) {
      const Phrase tag = TakeBracketTags(level.text);
      const std::string name = level.text.Text();
      if (name.empty() || name.size() > kMaxClassNameBytes ||
          !level.text.Has(words::kWordCharacter)) {
        FailToUnderstand(Quoted(path) + " does not name a class");
      }
      last_ = tree_.FindOrAdd(last_, tag.empty() ? name : tag.Text());
      const Node node = last_;
      if (!tag.empty()) tree_[node].description = name;
      for (const std::string_view note : level.text.Notes()) Describe(node, Phrase(note));
    }
    if (last_ != parent) Describe(last_, condition);
    return last_;
  }

  void Describe(Node node, Phrase description) {
    if (description.empty() || node == LabelTree::kRoot || description.StartsWith(words::kFallback))
      return;
    if (description.DropPrefix(words::kSubdivide) || two_levels_) {
      description.DropPrefix(words::kIncluding);
      ReadBracket(description, node);
      return;
    }
    description.PeelPrefixes(words::kBeforeExamples);
    std::string& known = tree_[node].description;
    known += (known.empty() ? "" : IsAscii(known) ? ", " : "、") + description.Verbatim();
    CheckSize("a label's description", known, kMaxLabelBytes);
  }

  LabelTree& tree_;
  bool two_levels_;
  size_t depth_;
  bool has_otherwise_ = false;
  Node last_ = LabelTree::kRoot;
};

}  // namespace

std::vector<Label> ReadClasses(const Phrase& list, bool two_levels) {
  LabelTree tree;
  ClassReader(tree, two_levels, 0).ReadLines(list, LabelTree::kRoot);
  return std::move(tree).Build(TaskKind::kClassify);
}

}  // namespace xiyi::task

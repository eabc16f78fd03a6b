#include "analysis/task/assembly.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <ranges>
#include <utility>

#include "analysis/task/catch_all.h"
#include "analysis/task/fold.h"
#include "analysis/task/grades.h"
#include "analysis/task/label_tree.h"
#include "analysis/task/limits.h"
#include "base/error.h"

namespace xiyi::task {
namespace {

using Node = LabelTree::Node;

// Nobody refers further back, and the bound keeps a long description linear.
constexpr size_t kRemembered = 256;
constexpr std::string_view kTooManyTags = "it has more tags than labels";

std::string Compound(std::string_view owner, std::string_view head) {
  return Formatted("{}{}{}", owner, IsAscii(owner) && IsAscii(head) ? " " : "", head);
}

// Such as PER or due_date.
bool IsIdentifier(std::string_view name) {
  return IsAscii(name) && name.find(' ') == name.npos &&
         (name.find('_') != name.npos || FoldedKey(name.substr(1)) != name.substr(1));
}

// The same for a name's singular and plural.
std::string Stem(std::string_view name) {
  std::string stem = FoldedKey(name);
  if (stem.ends_with('s')) stem.pop_back();
  return stem;
}

void SetSubject(Draft& draft, const std::string& subject) {
  for (Label& label : draft.labels) label.subject = label.catch_all ? "" : subject;
}

class Assembler {
 public:
  Assembler(std::string_view description, std::span<const Mark> marks)
      : text_(description),
        marks_(marks),
        english_(description.size() < text::CountCodePoints(description) * 3 / 2),
        several_owners_(std::ranges::count(marks, Role::kOwner, &Mark::role) > 1) {}

  std::vector<Draft> Run() && {
    for (; at_ < marks_.size(); ++at_) Read(marks_[at_]);
    at_ = marks_.size() - 1;  // Children whose parent never came count as the last mark's.
    for (const Mark& child : std::exchange(children_ahead_, {})) AddLabel(child);
    if (std::ranges::count(ahead_, Role::kTag, &Mark::role) > 0) Invalid("{}", kTooManyTags);
    for (at_ = 0; at_ < marks_.size(); ++at_) Qualify(marks_[at_]);
    std::vector<Draft> drafts;
    for (Open& question : questions_) Finish(question, drafts);
    if (drafts.empty()) Invalid("it names nothing to extract, and no classes");
    return drafts;
  }

 private:
  // A question, while it is read.
  struct Open {
    TaskKind kind;
    size_t first;  // Its first mark, and its last.
    size_t last;
    bool is_claim = false;
    bool multi = false;
    std::string name{};
    std::vector<std::string> dimensions{};
    LabelTree tree{};
    std::vector<Node> path{};  // To its latest label.
  };

  struct Place {
    Open* question;
    Node node;
    std::string stem;
  };

  std::string Words(const Mark& mark) const { return std::string(mark.span.In(text_)); }

  // Between the mark before this one, and it.
  std::string GapBefore(size_t index) const {
    const size_t end = index < marks_.size() ? marks_[index].span.begin : text_.size();
    return FoldedKey(text::Span{index > 0 ? marks_[index - 1].span.end : 0, end}.In(text_));
  }

  Open& Begin(TaskKind kind) {
    CheckQuestionCount(questions_.size() + 1);
    return questions_.emplace_back(kind, at_, at_);
  }

  Open& QuestionOf(const Mark& mark) {
    const bool field = mark.role == Role::kField || mark.role == Role::kEntities;
    Open*& current = field ? fields_ : classes_;
    if (current == nullptr || (mark.opens && !field)) {
      current = &Begin(field ? TaskKind::kExtract : TaskKind::kClassify);
    }
    current->last = at_;
    return *current;
  }

  void AddAll(Open& question, std::initializer_list<const char*> names) {
    for (const char* name : names) question.tree.FindOrAdd(LabelTree::kRoot, name);
    latest_.clear();
  }

  void Read(const Mark& mark) {
    switch (mark.role) {
      case Role::kField:
      case Role::kClass:
      case Role::kFallback:
        return mark.ahead ? children_ahead_.push_back(mark) : AddLabel(mark);
      case Role::kMention:
        return Mention(mark);
      case Role::kNote:
      case Role::kTag:
        return mark.ahead ? ahead_.push_back(mark) : Attach(mark, TargetOf(mark));
      case Role::kOwner:
        return Own(mark);
      case Role::kRange: {
        Open& question = QuestionOf(mark);
        for (const std::string& name : ClassesOfRange(Words(mark))) Add(question, 0, name);
        latest_.clear();
        return;
      }
      case Role::kClaim: {
        Open& question = Begin(TaskKind::kClassify);
        question.is_claim = true;
        question.name = (english_ ? "" : "是否") + Words(mark);
        AddAll(question, {english_ ? "yes" : "是", english_ ? "no" : "否"});
        question.tree[1].description = Words(mark);
        question.tree[2].catch_all = true;
        latest_ = {{&question, 1, ""}};
        return;
      }
      case Role::kSentiment: {
        Open& question = Begin(TaskKind::kClassify);
        question.name = Words(mark);
        return english_ ? AddAll(question, {"positive", "negative", "neutral"})
                        : AddAll(question, {"正面", "负面", "中性"});
      }
      case Role::kEntities:
        return english_ ? AddAll(QuestionOf(mark), {"person", "location", "organization"})
                        : AddAll(QuestionOf(mark), {"人名", "地名", "机构名"});
      default:
        return;
    }
  }

  Node Add(Open& question, size_t depth, const std::string& name) {
    std::vector<Node>& path = question.path;
    path.resize(std::min(depth, path.size()));
    path.push_back(question.tree.FindOrAdd(path.empty() ? LabelTree::kRoot : path.back(), name));
    const Place place{&question, path.back(), Stem(name)};
    while (known_.size() >= kRemembered) known_.pop_front();
    known_.push_back(place);
    latest_.push_back(place);
    return place.node;
  }

  // Gives the latest label the notes, tags and children that stood before it.
  void Settle() {
    const Place place = latest_.back();
    const auto tag = std::ranges::find(ahead_, Role::kTag, &Mark::role);
    if (tag != ahead_.end()) {
      Attach(*tag, place);
      ahead_.erase(tag);
    }
    std::erase_if(ahead_, [&](const Mark& note) {
      if (note.role == Role::kNote) Attach(note, place);
      return note.role == Role::kNote;
    });
    if (children_ahead_.empty()) return;
    for (const Mark& child : std::exchange(children_ahead_, {})) AddLabel(child);
    latest_.push_back(place);
  }

  void AddLabel(const Mark& mark) {
    Open& question = QuestionOf(mark);
    const Node newest = question.tree.newest();
    const auto [name, wording] = mark.role == Role::kField ? NameField(mark) : Naming{Words(mark)};
    if (mark.depth == 0) deeper_ = 0;
    const Node node = Add(question, mark.depth + deeper_, name);
    Label& label = question.tree[node];
    // 甲的电话 and 乙的电话, or 电话（家）and 电话（公司）, must not become one field.
    const Mark next = Next();
    if (node <= newest && mark.role == Role::kField && !mark.ahead && next.depth <= mark.depth &&
        (GapBefore(at_).ends_with("的") ||
         (next.role == Role::kNote && !label.description.empty()))) {
      Invalid("\"{}\" is asked for twice", name);
    }
    if (node > newest) label.description = wording;
    // A class that was listed has a meaning of its own.
    if (mark.role == Role::kFallback && (node > newest || IsCatchAllName(name))) {
      for (Node other = 1; other <= newest; ++other) question.tree[other].catch_all = false;
      label.catch_all = true;
    }
    if (!mark.ahead) Settle();
  }

  // After the last there is one that says nothing.
  Mark Next() const { return at_ + 1 < marks_.size() ? marks_[at_ + 1] : Mark{Role::kOtherJob}; }

  // In "the date of the event" an owner follows its field.
  void Own(const Mark& mark) {
    if (latest_.empty() || !GapBefore(at_).starts_with("of")) {
      owner_ = at_;
      return;
    }
    Label& label = latest_.back().question->tree[latest_.back().node];
    label.description = Compound(Words(mark), label.name);
  }

  struct Naming {
    std::string name;
    std::string wording{};
  };

  // An owner is a part of its field's name. If it is shared, it is only a part of their wordings.
  Naming NameField(const Mark& mark) {
    const std::string name = Words(mark);
    if (mark.ahead) return {name};
    const auto is_owned = [&](size_t index) {
      if (index >= marks_.size() || marks_[index].role != Role::kField) return false;
      const std::string words = Words(marks_[index]);
      const std::string gap = GapBefore(index);
      const bool general =
          IsAscii(words) ? words.find(' ') == words.npos : text::CountCodePoints(words) <= 2;
      return general && marks_[index].depth == mark.depth &&
             (gap == "、" || gap == "和" || gap == "及" || gap == "与" || gap == "and");
    };
    const bool first = owner_ == at_ - 1;
    if (!first && !is_owned(at_)) owner_.reset();
    if (owner_) {
      const std::string compound = Compound(Words(marks_[*owner_]), name);
      const bool shared = !several_owners_ && (!first || is_owned(at_ + 1));
      return shared ? Naming{name, compound} : Naming{compound};
    }
    const bool asks = at_ == 0 && mark.span.begin == 0 && GapBefore(1) == "?";
    return {name, asks ? name + (english_ ? "?" : "？") : ""};
  }

  void Mention(const Mark& mark) {
    const std::string stem = Stem(Words(mark));
    const Mark next = Next();
    auto recent = std::views::reverse(known_) | std::views::filter([&](const Place& place) {
                    const bool field = place.question->kind == TaskKind::kExtract;
                    return next.depth == 0 || field == (next.role == Role::kField);
                  });
    auto found = std::ranges::find(recent, stem, &Place::stem);
    if (found == recent.end()) {
      found = std::ranges::find_if(recent, [&](const Place& place) {
        return place.stem.starts_with(stem) || place.stem.ends_with(stem) ||
               stem.ends_with(place.stem);
      });
    }
    if (found == recent.end()) {
      // It is new after all, and of the same kind as the label after it, or else before it.
      const bool field =
          next.role == Role::kField || (next.role != Role::kClass && classes_ == nullptr);
      return AddLabel({.role = field ? Role::kField : Role::kClass, .span = mark.span});
    }
    Open& question = *found->question;
    (question.kind == TaskKind::kExtract ? fields_ : classes_) = &question;
    question.path.clear();
    for (Node node = found->node; node != LabelTree::kRoot; node = question.tree.ParentOf(node)) {
      question.path.insert(question.path.begin(), node);
    }
    deeper_ = next.depth > 0
                  ? question.path.size() - std::min<size_t>(next.depth, question.path.size())
                  : 0;
    latest_.push_back(*found);
    Settle();
  }

  // Tags in a row go to as many labels in turn, as in 甲、乙分别记作A、B.
  std::optional<Place> TargetOf(const Mark& mark) const {
    size_t count = 1;
    while (mark.role == Role::kTag && count <= latest_.size() && at_ + count < marks_.size() &&
           marks_[at_ + count].role == Role::kTag && !marks_[at_ + count].ahead) {
      ++count;
    }
    if (count > latest_.size() && mark.role == Role::kTag) Invalid("{}", kTooManyTags);
    return latest_.empty() ? std::nullopt : std::optional(latest_[latest_.size() - count]);
  }

  void Attach(const Mark& mark, const std::optional<Place>& place) {
    // The model does best with wordings of a few words: this is ten Chinese characters.
    constexpr size_t kShortBytes = 30;
    if (!place) return;
    Label& label = place->question->tree[place->node];
    const std::string words = Words(mark);
    const bool field = place->question->kind == TaskKind::kExtract;
    if (mark.role == Role::kTag) {
      if (label.description.empty() && !label.catch_all && words != label.name) {
        label.description = label.name;
        // 负责人姓名 finds no more than 负责人 does.
        if (field && label.name.ends_with("人姓名"))
          label.description.resize(label.name.size() - 6);
      }
      place->question->tree.Rename(place->node, words);
      known_.push_back({place->question, place->node, Stem(words)});
    } else if (!field) {
      if (!label.catch_all) place->question->tree.Describe(place->node, words);
    } else if (IsIdentifier(label.name) || (IsAscii(label.name) && !IsAscii(words))) {
      if (label.description.empty()) label.description = words;
    } else if (words.size() <= kShortBytes) {
      const std::string& wording = label.description.empty() ? label.name : label.description;
      label.description = IsAscii(wording) ? Formatted("{} ({})", wording, words)
                                           : Formatted("{}（{}）", wording, words);
    }
  }

  // In characters, of which a break between clauses counts as many.
  size_t Distance(size_t from, size_t to) const {
    const Folded gap(text_, {marks_[from].span.end, marks_[to].span.begin});
    size_t distance = 0;
    for (const char32_t code : gap.codes) {
      distance += code == U'。' || code == ';' || code == '\n' ? 100 : code == ',' ? 10 : 1;
    }
    return distance;
  }

  // Gives a heading, a dimension or "several classes" to the classification before it or after it.
  void Qualify(const Mark& mark) {
    if (mark.role != Role::kHeading && mark.role != Role::kDimension && mark.role != Role::kMulti) {
      return;
    }
    Open* before = nullptr;
    Open* after = nullptr;
    for (Open& question : questions_) {
      if (question.kind != TaskKind::kClassify ||
          (question.is_claim && mark.role != Role::kDimension))
        continue;
      if (question.first < at_) before = &question;
      if (question.first > at_ && after == nullptr) after = &question;
    }
    const auto heading_in = [&](size_t begin, size_t end) {
      return std::ranges::count(marks_.subspan(begin, end - begin), Role::kHeading, &Mark::role) >
             0;
    };
    Open* own = after != nullptr ? after : before;
    if (before != nullptr && after != nullptr) {
      const bool within = before->last > at_;
      const bool goes_back =
          heading_in(at_ + 1, after->first) ||
          (mark.role == Role::kMulti && !within && !heading_in(before->last, at_) &&
           Distance(before->last, at_) <= Distance(at_, after->first));
      if (within || goes_back) own = before;
    }
    if (own == nullptr) return;
    if (mark.role == Role::kMulti) own->multi = true;
    if (mark.role == Role::kDimension) own->dimensions.push_back(Words(mark));
    if (mark.role == Role::kHeading && (own->name.empty() || own == after)) own->name = Words(mark);
  }

  void Finish(Open& question, std::vector<Draft>& drafts) const {
    Draft draft{question.name, question.kind, question.multi,
                std::move(question.tree).Build(question.kind)};
    const auto add = [&](Draft copy, const std::string& subject) {
      SetSubject(copy, subject);
      drafts.push_back(std::move(copy));
      CheckQuestionCount(drafts.size());
    };
    if (draft.kind == TaskKind::kExtract) {
      draft.name = draft.labels.size() == 1 ? draft.labels[0].name : english_ ? "fields" : "提取";
      return add(draft, "");
    }
    if (draft.labels.size() < 2) Invalid("\"{}\" is its only class", draft.labels[0].name);
    for (const std::string& dimension : question.dimensions) {
      Draft own = draft;
      own.name = question.is_claim ? Compound(dimension, draft.name) : dimension;
      if (question.is_claim)
        own.labels[0].description = Compound(dimension, own.labels[0].description);
      add(own, question.is_claim ? "" : dimension);
    }
    if (!question.dimensions.empty()) return;
    if (draft.name.empty()) draft.name = english_ ? "class" : "分类";
    add(draft, AreBareGrades(draft.labels) ? SubjectOf(question.name) : "");
    // Only their headings tell two questions with the same classes apart.
    for (Draft& earlier : std::span(drafts).first(drafts.size() - 1)) {
      const auto alike = [](const Label& a, const Label& b) {
        return a.name == b.name && a.description == b.description;
      };
      if (!std::ranges::equal(earlier.labels, draft.labels, alike)) continue;
      if (earlier.name == draft.name) Invalid("it asks \"{}\" twice", draft.name);
      for (Draft* each : {&earlier, &drafts.back()}) {
        if (each->labels[0].subject.empty()) SetSubject(*each, each->name);
      }
    }
  }

  const std::string_view text_;
  const std::span<const Mark> marks_;
  const bool english_;
  const bool several_owners_;
  size_t at_ = 0;
  std::deque<Open> questions_;
  Open* fields_ = nullptr;
  Open* classes_ = nullptr;  // The latest classification that lists its classes.
  std::deque<Place> known_;
  std::vector<Place> latest_;  // What notes and tags may follow.
  size_t deeper_ = 0;  // How much deeper than their marks say the children of a mention lie.
  std::optional<size_t> owner_;
  std::vector<Mark> ahead_;
  std::vector<Mark> children_ahead_;
};

}  // namespace

std::vector<Draft> Assemble(std::string_view description, std::span<const Mark> marks) {
  return Assembler(description, marks).Run();
}

}  // namespace xiyi::task

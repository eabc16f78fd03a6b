#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/task/label_tree.h"
#include "analysis/task/naming.h"
#include "analysis/task/phrase.h"

namespace xiyi::task {

// What all the readers of one extraction request share.
struct Findings {
  LabelTree tree{};
  Mentions mentions{};
  LabelTree::Node last = LabelTree::kRoot;  // The label that "其" or a lone tag would mean.
  bool instructed = false;                  // Something has shown that the words are a request.
  bool brackets_are_tags = false;           // As in "人名（PER）、地名（LOC）".
  bool tags_lead = false;                   // As in "use PER for people and LOC for places".
  bool one_colon = false;
};

// Turns lists of items into labels, and follows "每个X的", "及其" and "of each X" up and down the
// tree.
class ItemReader {
 public:
  using Node = LabelTree::Node;

  // What is known about a clause from its surroundings.
  struct Setting {
    bool whole = false;       // It is one numbered item, so a tag at its end covers all of it.
    bool alone = false;       // Nothing follows it in its sentence.
    bool first = false;       // Nothing precedes it.
    bool serial = false;      // It is one item of "A, B, and C", whatever "and" it holds.
    bool introduces = false;  // A colon or the like follows it.
  };

  // Labels go under `base` unless the words say otherwise. `depth` counts enclosing brackets.
  ItemReader(Findings& findings, Node base, size_t depth = 0);

  void BeginList(const Phrase& sentence) { namer_ = Namer(sentence); }
  // Returns whether the last item became a label, and was no mere heading or "for each X".
  bool Read(Phrase clause, const Setting& setting);
  // Takes `meaning` as the wording of the last label, which is a tag.
  void ReadMeaning(Phrase meaning);
  void AddQuestion(const Phrase& question);
  // Names the latest labels, one for each of `tags`.
  void ApplyTags(const Phrase& tags);

  // Whether `clause` opens with a label already named, as "该商品的价格" does.
  bool RefersBack(Phrase clause) const;

  // Goes back to the base.
  void Restart();
  // A comma before `clause` may end an inner list.
  void PassComma(Phrase& clause);
  // What follows are the parts of the last label.
  void EnterLast() { Enter(found_.last); }

  Node scope() const { return scope_; }
  // Whether the scope has been named and still waits for its first part.
  bool open() const { return open_; }
  // Whether the list has several items, and no "and" has closed it yet.
  bool awaits_and() const { return unowned_.size() > 1 && !joined_; }
  Label& last() { return found_.tree[found_.last]; }
  bool last_is_each() const { return last_is_each_; }

 private:
  struct Place {
    bool first = true;
    bool last = true;
    bool ends_clause = true;
  };

  bool ReadItem(const Piece& piece, Place place, bool introduces);
  bool IsUmbrella(const Phrase& item, Place place, bool introduces) const;
  void Enter(Node parent);
  void FollowPronoun(Phrase& item, const Phrase& joint);
  void FollowOwners(Phrase& item);
  bool IsTheText(const Phrase& each, const Phrase& owner) const;
  std::optional<Node> Known(Phrase owner) const;
  Node Resolve(Phrase owner, Node parent);
  Node Adopt(const Phrase& owner);
  Node Add(Node parent, const Phrase& item, Place place);
  void ReadBracket(std::string_view note, Node base);
  void ReadParts(const Phrase& parts, Node base);
  void ReadNotes(const Phrase& item, Node node, bool is_each);

  Findings& found_;
  Node base_;
  Node scope_;
  size_t depth_;
  Namer namer_;
  bool open_ = false;
  bool joined_ = false;  // The scope's items have been joined by something other than a comma.
  bool last_is_each_ = false;
  std::string pronoun_;        // The one that opened the scope.
  std::vector<Node> unowned_;  // Items that a later "of each X" would claim.
};

}  // namespace xiyi::task

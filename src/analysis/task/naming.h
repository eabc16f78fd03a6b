#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

// From one item of an extraction request to a label's name and wording.
namespace xiyi::task {

// `item` without "所有", "the", "等信息" and the like.
Phrase Bare(Phrase item);

// Such as OWNER or due_date.
bool IsIdentifier(std::string_view name);

bool HasTag(const Phrase& item);

// Removes "标记为X" or "(as X)" from `item`, and returns the X. That may be a list, or empty.
Phrase TakeTags(Phrase& item);
// Removes the "用X标记" or "X代表" that opens `item`, and returns the X. An English "X for" is a
// tag only with "use" before it, here or, if `after_use`, earlier.
Phrase TakeLeadingTag(Phrase& item, bool after_use);
// As TakeTags(), for brackets only.
Phrase TakeBracketTags(Phrase& item);

// Makes `tag` the name, and what the label was called its wording.
void Retag(Label& label, std::string tag);

// "name (note)", with the brackets of the name's script.
std::string WithNote(const std::string& name, const std::string& note);

// Adds an explanation to the wording, if it is short and about the meaning.
void Explain(Label& label, const Phrase& explanation);

// Names the items of one list, which may share an owner: in "会议的时间和地点" both are the
// meeting's.
class Namer {
 public:
  Namer() = default;
  explicit Namer(const Phrase& list);

  // `item` is bare. `first` and `last` give its place in the list.
  Label Name(const Phrase& item, bool first, bool last);

 private:
  Label NameOwned(const Phrase& item, const Cut& owned, bool shared);

  bool several_owners_ = false;
  std::string owner_;
};

}  // namespace xiyi::task

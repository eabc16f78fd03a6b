#include "analysis/task/item_reader.h"

#include <algorithm>
#include <utility>

#include "analysis/task/extraction.h"
#include "analysis/task/framing.h"
#include "analysis/task/limits.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"

namespace xiyi::task {
namespace {

// Anything longer is a sentence that was not understood.
constexpr size_t kMaxNameBytes = 120;
// The same, where nothing shows that the words are a request.
constexpr size_t kMaxBareNameBytes = 36;

// Keeps any brackets, which may come after the source.
Phrase WithoutSource(const Phrase& item) {
  if (Phrase kept = item; kept.DropSuffix(words::kTrailingSource) && !kept.empty()) {
    for (Piece& source : item.After(kept).Split(words::kBracket)) source.text.Erase();
  }
  return item.Trimmed();
}

std::vector<Piece> SplitItems(const Phrase& clause, const ItemReader::Setting& setting) {
  if (setting.serial && clause.Count(words::kTagIntro) < 2) return {{{}, clause, {}}};
  std::vector<Piece> items = clause.Split(words::kItemSeparator);
  if (items.size() == 1 && setting.alone && !setting.whole && !clause.Has(words::kTagIntro)) {
    return items.front().text.Split(words::kWeakSeparator);
  }
  const auto has_tag = [](const Piece& item) {
    return item.text.Has(words::kTagIntro) || !item.text.Notes().empty();
  };
  if (setting.whole && items.size() > 1 && HasTag(items.back().text) &&
      std::ranges::count_if(items, has_tag) == 1 && !clause.Has(words::kIts)) {
    return {{{}, clause, {}}};
  }
  return items;
}

}  // namespace

ItemReader::ItemReader(Findings& findings, Node base, size_t depth)
    : found_(findings), base_(base), scope_(base), depth_(depth) {
  CheckDepth(depth);
}

void ItemReader::Restart() {
  Enter(base_);
  open_ = false;
}

void ItemReader::Enter(Node parent) {
  scope_ = parent;
  open_ = true;
  joined_ = false;
  pronoun_.clear();
  unowned_.clear();
}

void ItemReader::PassComma(Phrase& clause) {
  const bool also = clause.DropPrefix(words::kAlso);
  if ((also || joined_) && !open_ && scope_ != base_) Restart();
}

bool ItemReader::Read(Phrase clause, const Setting& setting) {
  clause.EraseAll(words::kKeywordFilter);
  const std::vector<Piece> items = SplitItems(clause, setting);
  bool added = false;
  for (const Piece& item : items) {
    const bool first = &item == &items.front();
    const bool last = &item == &items.back();
    added = ReadItem(item,
                     {first && setting.first, last && (setting.alone || setting.introduces), last},
                     last && setting.introduces);
    joined_ |= !first && unowned_.size() > 1;
  }
  return added;
}

bool ItemReader::ReadItem(const Piece& piece, Place place, bool introduces) {
  Phrase item = piece.text;
  if (item.Is(words::kFiller) || item.Is(words::kOrdinalWord)) return false;
  if (!piece.opener.empty() && DropInstruction(item, false) && !open_) Restart();
  FollowPronoun(item, piece.opener);
  last_is_each_ = item.StartsWith(words::kEach);
  FollowOwners(item);
  if (item.empty()) return false;

  // "每个X包括…" goes on about an X already named.
  if (introduces && (last_is_each_ || (!found_.tree.empty() && item.Text() == last().name))) {
    if (const auto known = Known(item)) {
      found_.last = *known;
      return true;
    }
  }

  Phrase tags = TakeLeadingTag(item, found_.tags_lead);
  if (tags.empty()) tags = TakeTags(item);
  found_.instructed |= !tags.empty();
  std::vector<Phrase> owners;
  if (const auto of = item.Find(words::kOfEach); of && !of->before.empty()) {
    for (const Piece& owner : item.After(of->before).Split(words::kOfEach)) {
      const Phrase name = WithoutSource(owner.text);
      if (!IsTheText(owner.opener, name)) owners.push_back(name);
    }
    if (of->after.empty()) owners.emplace_back();
    item = of->before;
  }
  item = WithoutSource(item);

  const bool only_heads =
      item.Text().empty() || (tags.empty() && IsUmbrella(item, place, introduces));
  if (!only_heads) {
    found_.last = Add(scope_, item, place);
    unowned_.push_back(found_.last);
    open_ = false;
  } else {
    found_.instructed = true;
    for (const std::string_view note : item.Notes()) ReadBracket(note, scope_);
  }
  if (!tags.empty()) ApplyTags(tags);
  std::optional<Node> innermost;
  for (const Phrase& owner : owners) {
    const Node parent = Adopt(owner);
    if (!innermost) innermost = parent;
    // "Of each X in each Y".
    if (&owner != &owners.back() && parent != LabelTree::kRoot) unowned_ = {parent};
  }
  if (only_heads && innermost) Enter(*innermost);
  return !only_heads;
}

// "以下字段", or the "合同信息" of "合同信息（甲方、乙方）": it stands for other items.
bool ItemReader::IsUmbrella(const Phrase& item, Place place, bool introduces) const {
  const Phrase plain = item.Before(words::kFinalBrackets);
  if (plain.Is(words::kThese)) return true;
  if (plain.Is(words::kUmbrella)) {
    if (introduces || (found_.tree.empty() && plain.key() != item.key())) return true;
    // 内容 is also a name like any other.
    const bool is_name = plain.Is(words::kFieldSuffix) && !plain.Has(words::kEntity);
    if (is_name) return found_.tree.empty() && place.first && place.last;
    return place.ends_clause && (open_ || found_.tree.empty());
  }
  const std::vector<std::string_view> notes = item.Notes();
  if (!place.first || !place.last || !found_.tree.empty() || notes.empty()) return false;
  const Phrase note(notes.back());
  return plain.EndsWith(words::kFieldSuffix) &&
         (note.Has(words::kItemSeparator) || note.Has(words::kComma));
}

// "X及其Y", "X and their Y". A second "its" goes on with the same list.
void ItemReader::FollowPronoun(Phrase& item, const Phrase& joint) {
  Phrase rest = item;
  if (!rest.DropPrefix(words::kIts)) return;
  const std::string pronoun(item.key().substr(0, item.key().size() - rest.key().size()));
  item = rest;
  if (found_.last == LabelTree::kRoot) return;
  const bool repeated = pronoun == pronoun_ && !joint.key().ends_with("及");
  // A name or a date has no parts of its own.
  const bool is_part =
      scope_ != LabelTree::kRoot && Phrase(last().name, Syntax::kName).Is(words::kAttribute);
  if (!open_ && !repeated && !is_part) Enter(found_.last);
  pronoun_ = pronoun;
}

// "每个X的每个Y的", "for each X", "each X's", and "X的" where X is already a label.
void ItemReader::FollowOwners(Phrase& item) {
  for (size_t level = 0;; ++level) {
    CheckDepth(level);
    Phrase rest = item;
    const bool is_each = rest.DropPrefix(words::kEach);
    if (is_each) rest.PeelPrefixes(words::kMentioned);
    const bool refers_back = !is_each && RefersBack(rest);
    if (refers_back) rest.DropPrefix(words::kThat);
    if (!is_each && !refers_back && level == 0) return;
    const auto link = rest.Find(is_each || refers_back ? words::kEachLink : words::kOwnerMark);
    if (!link && !(is_each && (item.StartsWith(words::kForEach) || rest.empty()))) return;
    const Phrase owner = link ? link->before : rest;
    if (!is_each && owner.empty()) return;
    found_.instructed = true;
    if (!IsTheText(item, owner)) Enter(Resolve(owner, open_ ? scope_ : base_));
    item = link ? link->after : Phrase();
    DropInstruction(item, false);
    item.DropPrefix(words::kIts);
    item.PeelPrefixes(words::kMentioned);
    namer_ = Namer();
    last_is_each_ = item.StartsWith(words::kEach);
  }
}

bool ItemReader::RefersBack(Phrase clause) const {
  clause.DropPrefix(words::kThat);
  const auto link = clause.Find(words::kEachLink);
  return link && !link->before.empty() && !link->match.Is(words::kHave) &&
         found_.mentions.FindExact(Bare(link->before).Text());
}

// "每条评论的" and "from each resume" speak of the input, unless that is a label by now.
bool ItemReader::IsTheText(const Phrase& each, const Phrase& owner) const {
  return owner.Is(words::kWholeText) ||
         (each.StartsWith(words::kEachText) && !owner.empty() && !Known(owner));
}

std::optional<ItemReader::Node> ItemReader::Known(Phrase owner) const {
  owner = Bare(owner);
  if (const auto similar = found_.mentions.FindSimilar(owner.Text())) return similar;
  // "参会者，以及每个人的…".
  const bool anyone =
      owner.Is(words::kAnyone) && found_.last != LabelTree::kRoot &&
      !Phrase(found_.tree[found_.last].name, Syntax::kName).EndsWith(words::kAttribute);
  return anyone ? std::optional(found_.last) : std::nullopt;
}

// The label that `owner` refers to, or else a new one.
ItemReader::Node ItemReader::Resolve(Phrase owner, Node parent) {
  const Phrase tags = TakeTags(owner);
  owner = WithoutSource(owner);
  if (owner.Text().empty()) return found_.last;
  const auto known = Known(owner);
  found_.last = known ? *known : Add(parent, owner, {});
  if (!tags.empty()) Retag(last(), tags.Text());
  return found_.last;
}

// "The A and B of each X" names the owner after its parts.
ItemReader::Node ItemReader::Adopt(const Phrase& owner) {
  const Node first = unowned_.empty() ? found_.tree.newest() + 1 : unowned_.front();
  const std::string name = Bare(owner).Text();
  std::optional<Node> known = found_.mentions.FindExact(name);
  if (name.empty()) {
    known = first > 1 ? first - 1 : std::min(first, found_.tree.newest());
  } else if (const auto similar = found_.mentions.FindSimilar(name); !known && similar < first) {
    known = similar;
  }
  const Node parent = known ? *known : Add(scope_, owner, {});
  for (const Node node : std::exchange(unowned_, {})) {
    if (!known || node > parent) found_.tree.Move(node, parent);
  }
  return parent;
}

ItemReader::Node ItemReader::Add(Node parent, const Phrase& item, Place place) {
  const bool is_each = item.StartsWith(words::kEach);
  Phrase bare = item.Before(words::kFinalBrackets);
  if (place.ends_clause && !place.first) bare.DropSuffix(words::kCounted);
  // A question has no head word to shorten it to: "什么时候下的单" does not ask for a 单.
  const bool asks = bare.Has(words::kQuestionWord) && !ReduceQuestion(bare);
  if (!asks) bare = Bare(bare);
  Label label =
      asks ? Label{bare.Text()} : namer_.Name(bare.empty() ? item : bare, place.first, place.last);
  const bool is_sentence =
      found_.instructed ? label.name.size() > kMaxNameBytes
                        : label.name.size() > kMaxBareNameBytes || bare.Has(words::kSentenceWord);
  if (is_sentence || bare.Is(words::kThisText) || !item.Has(words::kWordCharacter)) {
    FailToUnderstand(Quoted(item) + " does not name something to extract");
  }
  const Node node = found_.tree.Add(parent, std::move(label.name), std::move(label.description));
  found_.mentions.Add(node, found_.tree[node].name);
  ReadNotes(item, node, is_each);
  return node;
}

void ItemReader::ReadNotes(const Phrase& item, Node node, bool is_each) {
  for (const std::string_view written : item.Notes()) {
    Phrase note(written);
    Phrase parts = note;
    const bool has_parts = parts.DropPrefix(words::kPartsIntro);
    if (!has_parts) parts.DropPrefix(words::kIncluding);
    const bool is_list = parts.Has(words::kItemSeparator) || parts.Has(words::kComma);
    const bool is_note = note.StartsWith(words::kFormNote) || note.StartsWith(words::kExampleIntro);
    if (IsIdentifier(written) && (found_.brackets_are_tags || written.find('_') != written.npos)) {
      Retag(found_.tree[node], std::string(written));
    } else if (has_parts || (is_list && !is_note && (is_each || parts.Has(words::kNameWord)))) {
      ReadParts(parts, node);
    } else {
      Explain(found_.tree[node], note);
    }
  }
}

void ItemReader::ReadBracket(std::string_view note, Node base) {
  Phrase parts(note);
  if (!parts.DropPrefix(words::kIncluding)) parts.DropPrefix(words::kExampleIntro);
  ReadParts(parts, base);
}

void ItemReader::ReadParts(const Phrase& parts, Node base) {
  ItemReader inner(found_, base, depth_ + 1);
  const std::vector<Piece> clauses = parts.Split(words::kAnyBreak);
  for (const Piece& clause : clauses) inner.Read(clause.text, {.alone = clauses.size() == 1});
  open_ = false;
}

void ItemReader::ReadMeaning(Phrase meaning) {
  const Node tag = found_.last;
  meaning.EraseAll(words::kKeywordFilter);
  // "OWNER：每个待办事项的负责人".
  if (Phrase rest = meaning; rest.DropPrefix(words::kEach)) {
    const auto link = rest.Find(words::kEachLink);
    const auto owner = link ? found_.mentions.FindSimilar(link->before.Text()) : std::nullopt;
    if (owner && *owner != tag) {
      found_.tree.Move(tag, *owner);
      meaning = link->after;
    }
  }
  Explain(last(), WithoutSource(meaning));
  if (!last().description.empty()) found_.mentions.Add(tag, last().description);
}

void ItemReader::AddQuestion(const Phrase& question) {
  Phrase name = question;
  const bool has_mark = name.DropSuffix(words::kStop);
  found_.last = found_.tree.Add(scope_, name.Verbatim(), has_mark ? question.Verbatim() : "");
  open_ = false;
}

void ItemReader::ApplyTags(const Phrase& tags) {
  const std::vector<Piece> names = tags.Split(words::kTagSeparator);
  const Node last = found_.last;
  if (names.empty() || names.size() > last) {
    FailToUnderstand("there are more tags in " + Quoted(tags) + " than things to extract");
  }
  for (size_t index = 0; index < names.size(); ++index) {
    const Node node = last + 1 - names.size() + index;
    Retag(found_.tree[node], Bare(names[index].text).Text());
    found_.mentions.Add(node, found_.tree[node].name);
  }
}

}  // namespace xiyi::task

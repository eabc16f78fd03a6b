#include "analysis/task/naming.h"

#include <algorithm>
#include <utility>

#include "analysis/task/framing.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"
#include "base/format.h"

namespace xiyi::task {
namespace {

// The model does best with wordings of a few words: this is ten Chinese characters.
constexpr size_t kShortBytes = 30;

std::string Compound(const std::string& owner, const std::string& head) {
  return IsAscii(head) ? owner + " " + head : owner + head;
}

Phrase CleanTags(Phrase tags) {
  tags.PeelSuffixes(words::kTagEnd);
  return tags;
}

Phrase TagsInNote(std::string_view note) {
  for (Piece& part : Phrase(note).Split(words::kNoteBreak)) {
    part.text.DropPrefix(words::kInTurn);
    if ((part.text.DropPrefix(words::kTagIntro) || part.text.DropPrefix(words::kTagByMeans)) &&
        !part.text.Has(words::kNotTag)) {
      return CleanTags(part.text);
    }
  }
  return {};
}

}  // namespace

Phrase Bare(Phrase item) {
  item.PeelPrefixes(words::kDeterminer);
  item.PeelSuffixes(words::kAfterName);
  return item;
}

bool IsIdentifier(std::string_view name) {
  const auto upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto other = [](char c) { return (c >= '0' && c <= '9') || c == '_' || c == '-'; };
  const bool snake = name.find('_') != std::string_view::npos;
  return name.size() >= 2 && !other(name.front()) && std::ranges::all_of(name, [&](char c) {
           return upper(c) || other(c) || (snake && lower(c));
         });
}

bool HasTag(const Phrase& item) {
  return item.Has(words::kTagIntro) || std::ranges::any_of(item.Notes(), [](std::string_view note) {
           return !TagsInNote(note).empty();
         });
}

Phrase TakeBracketTags(Phrase& item) {
  for (Phrase rest = item; auto bracket = rest.Find(words::kBracket); rest = bracket->after) {
    if (Phrase tags = TagsInNote(bracket->match.Notes().front()); !tags.empty()) {
      bracket->match.Erase();
      item = item.Trimmed();
      return tags;
    }
  }
  return {};
}

Phrase TakeTags(Phrase& item) {
  if (Phrase tags = TakeBracketTags(item); !tags.empty()) return tags;
  auto tagged = item.FindLast(words::kTagIntro);
  if (!tagged) tagged = item.FindLast(words::kTagByMeans);
  if (!tagged || tagged->after.empty() || tagged->after.Has(words::kNotTag)) return {};
  item = tagged->before;
  return CleanTags(tagged->after);
}

Phrase TakeLeadingTag(Phrase& item, bool after_use) {
  Phrase rest = item;
  const bool used = rest.DropPrefix(words::kUse);
  const auto verb = rest.Find(words::kStandsFor);
  if (!verb || verb->after.empty() || (verb->match.key() == "for" && !after_use)) return {};
  const Phrase& tag = verb->before;
  const bool one_word = tag.Is(words::kWordCharacter) && IsAscii(tag.key());
  if (!IsIdentifier(tag.Text()) && !(used && one_word)) return {};
  item = verb->after;
  return tag;
}

void Retag(Label& label, std::string tag) {
  if (label.description.empty()) {
    // 负责人姓名 finds no more than 负责人 does.
    Phrase wording(label.name, Syntax::kName);
    wording.PeelSuffixes(words::kNameOfPerson);
    label.description = wording.Verbatim();
  }
  label.name = std::move(tag);
  if (label.description == label.name) label.description.clear();
}

std::string WithNote(const std::string& name, const std::string& note) {
  return IsAscii(name) ? Formatted("{} ({})", name, note) : Formatted("{}（{}）", name, note);
}

void Explain(Label& label, const Phrase& explanation) {
  if (explanation.empty() || explanation.StartsWith(words::kFormNote) ||
      explanation.StartsWith(words::kExampleIntro) || !label.description.empty()) {
    return;
  }
  const std::string written = explanation.Verbatim();
  if (IsIdentifier(label.name) || (IsAscii(label.name) && !IsAscii(explanation.key()))) {
    const Label meaning = Namer().Name(Bare(explanation.Before(words::kComma)), true, true);
    label.description = meaning.description.empty() ? meaning.name : meaning.description;
  } else if (written.size() <= kShortBytes) {
    label.description = WithNote(label.name, written);
  }
}

Namer::Namer(const Phrase& list) : several_owners_(list.Count(words::kOwnerMark) > 1) {}

Label Namer::Name(const Phrase& item, bool first, bool last) {
  if (const auto owned = item.FindLast(words::kOwnerMark); owned && !owned->before.empty()) {
    return NameOwned(item, *owned, first && !last && !several_owners_);
  }
  // "The name and date of the event".
  if (const auto of = item.Find(words::kOfThe); of && last && !first && !of->before.empty()) {
    return {of->before.Text(), Compound(of->after.Text(), of->before.Text())};
  }
  if (owner_.empty() || !item.Is(words::kAttribute)) return {item.Text()};
  const std::string qualified = Compound(owner_, item.Text());
  return several_owners_ ? Label{qualified} : Label{item.Text(), qualified};
}

Label Namer::NameOwned(const Phrase& item, const Cut& owned, bool shared) {
  const Phrase head = Bare(owned.after);
  const std::string name = head.Text();
  Phrase owner = owned.before;
  if (name.empty()) return {item.Text()};
  const bool is_action = head.Is(words::kCircumstance) && owner.DropPrefix(words::kAgent);
  const std::string compound = Compound(owner.Text(), name);
  const bool is_short = compound.size() <= kShortBytes;
  owner_ = is_short ? owner.Text() : "";

  if (is_short && head.Is(words::kAttribute)) {
    return shared && !is_action ? Label{name, compound} : Label{compound};
  }
  if (!several_owners_) owner_.clear();
  if (shared) return {name, is_short ? item.Text() : ""};
  if (is_short || several_owners_) return {item.Text()};
  return {name};
}

}  // namespace xiyi::task

#include "markup/frame.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "markup/atoms.h"
#include "markup/characters.h"
#include "markup/splitter.h"

namespace xiyi::markup {
namespace {

using Units = std::span<const Unit>;

bool Holds(Range range, size_t index) { return index >= range.begin && index < range.end; }

bool HasLetter(Units units, Range range) {
  return std::ranges::any_of(units.subspan(range.begin, range.size()),
                             [](const Unit& unit) { return IsLetter(unit.code); });
}

// Trims what the model need not see: white space, silent atoms and halves of pairs at either
// end, and pairs around the whole. `range` has a letter.
Range TrimRange(Units units, Range range) {
  const auto is_spare = [&](const Unit& unit) {
    if (unit.kind == Kind::kOpen || unit.kind == Kind::kClose) return !Holds(range, unit.partner);
    return unit.IsBlank() || unit.traits.silent;
  };
  while (true) {
    const Unit& first = units[range.begin];
    if (is_spare(first) && !units[range.begin + 1].span().empty()) {
      ++range.begin;
    } else if (is_spare(units[range.end - 1]) && !units[range.end - 1].span().empty()) {
      --range.end;
    } else if (first.partner == range.end - 1 && !first.traits.label) {
      range = {range.begin + 1, range.end - 1};
    } else {
      return range;
    }
  }
}

class Composer {
 public:
  Composer(std::string_view source, const Run& run, Range range)
      : source_(source), units_(run.units) {
    frame.place = run.place;
    frame.ascii = run.ascii;
    passage.source = {units_[range.begin].begin, units_[range.end - 1].end};
    // The model sees whole pairs, also where one begins in an earlier passage.
    for (size_t i = range.end; i-- > range.begin;) {
      if (units_[i].kind == Kind::kClose && !Holds(range, units_[i].partner)) {
        Open({}, units_[i].traits);
      }
    }
    for (size_t i = range.begin; i < range.end; ++i) Add(i);
    while (!open_.empty()) Close({});
    // A reference of several characters, or one without its semicolon, cannot be used elsewhere.
    const auto is_escape = [&](size_t i) {
      const std::string_view bytes = units_[i].span().In(source_);
      return IsAsciiPunctuation(units_[i].code) && bytes.size() > 1 &&
             (bytes.starts_with('\\') || bytes.ends_with(';')) &&
             (i + 1 == units_.size() || !units_[i + 1].span().empty());
    };
    const bool any_escape =
        std::ranges::any_of(std::views::iota(range.begin, range.end), is_escape);
    for (size_t i = range.begin; i < range.end; ++i) {
      ParseBudget::Step();
      const char32_t code = units_[i].code;
      if (any_escape ? !IsAsciiPunctuation(code) : code != '$') continue;
      frame.signs.push_back({code, i + 1 < range.end && IsAsciiDigit(units_[i + 1].code),
                             is_escape(i) ? units_[i].span().In(source_) : std::string_view()});
    }
    passage.tagged = !frame.tags.empty();
  }

  Passage passage;
  Frame frame;

 private:
  void Add(size_t index) {
    ParseBudget::Step();
    const Unit& unit = units_[index];
    const std::string_view bytes = unit.span().In(source_);
    switch (unit.kind) {
      case Kind::kCharacter:
        return Write(unit.code);
      case Kind::kBreak:
        frame.breaks.push_back({bytes, passage.words.size()});
        if (!IsSpaceless(units_[index - 1].code) || !IsSpaceless(units_[index + 1].code)) {
          Write(' ');
        }
        return;
      case Kind::kOpen:
        return Open(bytes, unit.traits);
      case Kind::kClose:
        return Close(unit.traits.label && unit.partner != kNone ? NameTarget(unit.partner, index)
                                                                : std::string(bytes));
      case Kind::kAtom:
        AddTag(bytes, unit.traits).atom = true;
        passage.text += "<s" + std::to_string(frame.tags.size()) + "/>";
    }
  }

  void Write(char32_t code) {
    text::AppendUtf8(code, passage.text);
    text::AppendUtf8(code, passage.words);
  }

  Tag& AddTag(std::string_view bytes, Traits traits) {
    Tag& tag = frame.tags.emplace_back();
    tag.open = bytes;
    tag.traits = traits;
    tag.end = frame.tags.size();
    tag.words = {passage.words.size(), passage.words.size()};
    return tag;
  }

  void Open(std::string_view bytes, Traits traits) {
    open_.push_back(frame.tags.size());
    if (open_.size() > kMaxDepth) FailTooDeep();
    AddTag(bytes, traits);
    passage.text += "<s" + std::to_string(frame.tags.size()) + ">";
  }

  void Close(std::string bytes) {
    Tag& tag = frame.tags[open_.back()];
    tag.close = std::move(bytes);
    tag.end = frame.tags.size();
    tag.words.end = passage.words.size();
    passage.text += "</s" + std::to_string(open_.back() + 1) + ">";
    open_.pop_back();
  }

  // [words] must become [new words][words].
  std::string NameTarget(size_t open, size_t close) const {
    std::string label;
    for (const Unit& unit : units_.subspan(open + 1, close - open - 1)) {
      label += unit.kind == Kind::kBreak ? " " : unit.span().In(source_);
    }
    return "][" + label + "]";
  }

  std::string_view source_;
  Units units_;
  std::vector<size_t> open_;
};

void Join(Units units, Range left, Range right, const Frame& next, Outline& outline) {
  const Units gap = units.subspan(left.end, right.begin - left.end);
  const bool spaceless = EndsSpaceless(outline.passages().back().words);
  if (std::ranges::none_of(gap, &Unit::IsBlank)) {
    if (!spaceless && !IsSpaceless(units[right.begin].code)) return;
    size_t at = left.end;
    while (units[at].kind == Kind::kClose || units[at].traits.silent) ++at;
    outline.SetJoint(Joint::kNothing, units[at].begin);
  } else if (!spaceless && std::ranges::all_of(gap, [](const Unit& u) { return u.code == ' '; })) {
    // Markdown's delimiters and bare links count on the space beside them.
    const auto needs_room = [](const Tag& tag) { return tag.traits.emphasis || tag.traits.url; };
    if (!IsMarkdown(next.place) || std::ranges::none_of(next.tags, needs_room)) {
      outline.SetJoint(Joint::kSpaces);
    }
  }
}

}  // namespace

void Outline::Add(Passage passage, Frame frame) {
  passage.text.shrink_to_fit();
  passage.words.shrink_to_fit();
  PackedFrame& packed = frames_.emplace_back(PackedFrame{nullptr, 0, frame.place, frame.ascii});
  const size_t lists = frame.tags.capacity() * sizeof(Tag) +
                       frame.breaks.capacity() * sizeof(LineBreak) +
                       frame.signs.capacity() * sizeof(Sign);
  ParseBudget::Charge(sizeof(PackedFrame) + passage.text.size() + passage.words.size() +
                      (lists > 0 ? sizeof(Frame) + lists : 0));
  if (lists > 0) packed.lists = std::make_unique<Frame>(std::move(frame));
  passages_.push_back(std::move(passage));
}

void Outline::SetJoint(Joint joint, size_t offset) {
  frames_.back().joint = joint;
  frames_.back().joint_offset = static_cast<uint32_t>(offset);
}

Frame Outline::FrameOf(size_t passage) const {
  const PackedFrame& packed = frames_.at(passage);
  Frame frame = packed.lists ? *packed.lists : Frame{.place = packed.place, .ascii = packed.ascii};
  frame.joint = packed.joint;
  frame.joint_offset = packed.joint_offset;
  return frame;
}

void AddPassages(std::string_view source, Run& run, const Document::Fits& fits, Outline& outline) {
  if (!HasLetter(run.units, {0, run.units.size()})) return;
  FindAtoms(run);
  const auto range_fits = [&](Range range) {
    return !HasLetter(run.units, range) ||
           fits(Composer(source, run, TrimRange(run.units, range)).passage.text);
  };

  // A label in two passages could be changed by one, and be left without its target by the other.
  std::vector<size_t> long_labels;
  for (size_t i = 0; i < run.units.size(); ++i) {
    const Unit& unit = run.units[i];
    if (unit.kind == Kind::kOpen && unit.traits.label && unit.partner != kNone &&
        !range_fits({i, size_t{unit.partner} + 1})) {
      long_labels.push_back(i);
    }
  }
  if (!long_labels.empty()) CollapsePairs(run, long_labels);

  Range previous;
  for (Range range : Split(run, range_fits)) {
    if (!HasLetter(run.units, range)) continue;
    range = TrimRange(run.units, range);
    Composer composer(source, run, range);
    if (!previous.empty()) Join(run.units, previous, range, composer.frame, outline);
    outline.Add(std::move(composer.passage), std::move(composer.frame));
    previous = range;
  }
}

bool EndsSpaceless(std::string_view words) {
  bool spaceless = false;
  for (size_t at = 0; at < words.size();) {
    const text::Character character = text::Decode(words, at);
    if (IsSpaceless(character.code) || IsLetter(character.code)) {
      spaceless = IsSpaceless(character.code);
    }
    at += character.size;
  }
  return spaceless;
}

}  // namespace xiyi::markup

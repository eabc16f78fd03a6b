#include "translation/markup/frame.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <span>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace {

// A half-open range of a run's units.
using Range = text::Span;
using Units = std::span<const Unit>;

// How good a place is for a cut, worst first.
enum class Cut : uint8_t {
  kNever,
  kCodePoint,
  kCharacter,
  kWord,
  kClause,
  kStop,  // A full stop before a small letter.
  kSentence,
};

// Whether the full stop at `stop` is that of "Dr.", "e.g.", "J." or a list's "1.".
bool EndsAbbreviation(Units units, size_t stop) {
  std::string word;
  size_t begin = stop;
  for (; begin > 0 && word.size() < 6 && IsAsciiWord(units[begin - 1].code); --begin) {
    word.insert(word.begin(), static_cast<char>(units[begin - 1].code));
  }
  if (word.empty() || (begin > 0 && IsLetter(units[begin - 1].code))) return false;
  if (IsAsciiDigit(word.back())) return begin == 0;
  return word.size() == 1 || IsListed(word, " Mr Mrs Ms Dr Prof St Jr Sr No Fig Mt vs cf ");
}

// Whether it belongs to the sentence or clause that has just ended.
bool Trails(const Unit& unit) {
  return unit.kind == Kind::kClose || (unit.kind == Kind::kAtom && unit.traits.silent) ||
         IsAmong(unit.code, U"”’」』）》】»\"')]。！？….!?");
}

// The cut that the punctuation at `at` makes before the unit `next`.
Cut CutAfter(Units units, size_t at, size_t next) {
  const char32_t code = units[at].code;
  if (IsAmong(code, U"。！？｡؟۔।॥។။།።։")) return Cut::kSentence;
  if (IsAmong(code, U"，；：、،؛၊")) return Cut::kClause;
  // Not inside 3.14, 1,000 or a file's name.
  const bool chinese = IsSpaceless(units[next].code) || (at > 0 && IsSpaceless(units[at - 1].code));
  if (!units[next].IsBlank() && !chinese) return Cut::kNever;
  if (IsAmong(code, U",;:—")) return Cut::kClause;
  if (IsAmong(code, U"!?")) return Cut::kSentence;
  if (code == '.' && EndsAbbreviation(units, at)) return Cut::kNever;
  while (next + 1 < units.size() && (units[next].IsBlank() || units[next].kind == Kind::kOpen)) {
    ++next;
  }
  return IsLowerCase(units[next].code) ? Cut::kStop : Cut::kSentence;
}

Cut CutBetween(const Unit& left, const Unit& right) {
  if (right.span().empty() || right.kind == Kind::kClose || left.kind == Kind::kOpen) {
    return Cut::kNever;
  }
  if (right.IsBlank()) return Cut::kWord;
  // Unescaped, these would make markup of the next passage's first letters.
  if (left.IsBlank() || (IsAmong(left.code, U"<&\\") && left.span().size() == 1)) {
    return Cut::kNever;
  }
  return Cling(left.code, right.code) ? Cut::kCodePoint : Cut::kCharacter;
}

// For the place before each unit.
std::vector<Cut> FindCuts(Units units) {
  std::vector<Cut> cuts(units.size(), Cut::kNever);
  for (size_t i = 1; i < units.size(); ++i) {
    ParseBudget::Step();
    cuts[i] = CutBetween(units[i - 1], units[i]);
  }
  for (size_t at = 0; at < units.size(); ++at) {
    ParseBudget::Step();
    if (!IsAmong(units[at].code, U"。！？｡؟۔।॥។။།።։，；：、،؛၊,;:—!?.…")) continue;
    size_t next = at + 1;
    while (next < units.size() && Trails(units[next])) ++next;
    if (next == units.size()) break;
    if (cuts[next] != Cut::kNever) cuts[next] = std::max(cuts[next], CutAfter(units, at, next));
    at = next - 1;
  }
  for (size_t i = 0; i < units.size(); ++i) {
    const Unit& unit = units[i];
    if (unit.kind != Kind::kOpen || !unit.traits.label || unit.partner == kNone) continue;
    std::fill(cuts.data() + i + 1, cuts.data() + unit.partner + 1, Cut::kNever);
  }
  return cuts;
}

class Splitter {
 public:
  Splitter(const Run& run, const std::function<bool(Range)>& fits)
      : cuts_(FindCuts(run.units)), fits_(fits) {}

  // `range` is known not to fit.
  void Divide(Range range, Cut least, std::vector<Range>& out) const {
    if (least == Cut::kNever) return out.push_back(range);
    const auto worse = static_cast<Cut>(static_cast<int>(least) - 1);
    std::vector<size_t> ends;
    for (size_t i = range.begin + 1; i < range.end; ++i) {
      if (cuts_[i] >= least) ends.push_back(i);
    }
    if (ends.empty()) return Divide(range, worse, out);
    ends.push_back(range.end);

    size_t count = 1;
    for (std::span<const size_t> rest = ends; !rest.empty(); rest = rest.subspan(count)) {
      count = CountThatFit(range.begin, rest, count);
      if (count == 0) {
        count = 1;
        Divide({range.begin, rest.front()}, worse, out);
      } else {
        out.push_back({range.begin, rest[count - 1]});
      }
      range.begin = rest[count - 1];
    }
  }

 private:
  // An exponential search from `guess`, so that it never measures much more text than it takes.
  size_t CountThatFit(size_t begin, std::span<const size_t> ends, size_t guess) const {
    size_t fitting = 0;
    size_t too_many = ends.size() + 1;
    const auto attempt = [&](size_t count) {
      const bool fits = fits_({begin, ends[count - 1]});
      (fits ? fitting : too_many) = count;
      return fits;
    };
    const bool upwards = attempt(std::min(guess, ends.size()));
    for (size_t step = 1; step < too_many - fitting; step *= 2) {
      if (attempt(upwards ? fitting + step : too_many - step) != upwards) break;
    }
    while (too_many - fitting > 1) attempt((fitting + too_many) / 2);
    return fitting;
  }

  std::vector<Cut> cuts_;
  const std::function<bool(Range)>& fits_;
};

// Covers a paired run with the longest ranges that fit: of sentences, or else of clauses, words or
// characters. What cannot be cut is a range even if it does not fit.
std::vector<Range> Split(const Run& run, const std::function<bool(Range)>& fits) {
  const Range whole{0, run.units.size()};
  if (fits(whole)) return {whole};
  std::vector<Range> ranges;
  Splitter(run, fits).Divide(whole, Cut::kSentence, ranges);
  return ranges;
}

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
        Open(bytes, unit.traits);
        frame.tags.back().open_at = unit.begin;
        return;
      case Kind::kClose:
        if (unit.traits.label && unit.partner != kNone) {
          return Close(NameTarget(unit.partner, index));
        }
        frame.tags[open_.back()].close_at = unit.begin;
        return Close(std::string(bytes));
      case Kind::kAtom:
        AddTag(bytes, unit.traits).atom = true;
        frame.tags.back().open_at = unit.begin;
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

void Outline::BeginField(size_t field, text::Span span) {
  field_ = static_cast<uint32_t>(field);
  field_span_ = span;
}

void Outline::Add(Passage passage, Frame frame) {
  Position position{static_cast<uint32_t>(passage.source.begin),
                    static_cast<uint32_t>(passage.source.end), kNone, field_};
  if (!frames_.empty() && frames_.back().position.field == field_) {
    frames_.back().position.next = position.begin;
    position.touches_previous = frames_.back().position.end == position.begin;
  }
  if (field_ != kNone) passage.source = field_span_;
  passage.text.shrink_to_fit();
  passage.words.shrink_to_fit();
  PackedFrame& packed =
      frames_.emplace_back(PackedFrame{nullptr, position, 0, frame.place, frame.ascii});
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

void Outline::Sort() {
  if (field_ == kNone) return;
  BudgetVector<uint32_t> order(passages_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [this](uint32_t index) {
    return std::pair(passages_[index].source.end, frames_[index].position.field);
  });
  // In place, a cycle of the permutation at a time.
  for (uint32_t first = 0; first < order.size(); ++first) {
    uint32_t at = first;
    while (order[at] != first) {
      std::swap(passages_[at], passages_[order[at]]);
      std::swap(frames_[at], frames_[order[at]]);
      at = std::exchange(order[at], at);
    }
    order[at] = at;
  }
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

#include "translation/markup/answer.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace {

struct WrittenTag {
  size_t size;
  std::optional<Piece> piece;  // None for the prompt's <source> and <target>.
};

// The tag that `rest` starts with: <s1>, </s1> or <s1/>, and also <1>, </ s1> or <S1>.
std::optional<WrittenTag> ReadTag(std::string_view rest) {
  constexpr size_t kLongest = 20;
  const size_t end = rest.substr(0, kLongest).find('>');
  if (end == rest.npos) return std::nullopt;
  std::string_view name = text::Trim(rest.substr(1, end - 1));
  const bool spaced = rest.substr(0, end).find(' ') != rest.npos;
  Piece piece{Kind::kOpen};
  if (name.starts_with('/')) {
    piece.kind = Kind::kClose;
    name = text::Trim(name.substr(1));
  } else if (name.ends_with('/')) {
    piece.kind = Kind::kAtom;
    name = text::Trim(name.substr(0, name.size() - 1));
  }
  if (const std::string lower = AsciiLowerCase(name); lower == "source" || lower == "target") {
    return WrittenTag{end + 1, std::nullopt};
  }
  if (name.starts_with('s') || name.starts_with('S')) {
    name = text::Trim(name.substr(1));
  } else if (spaced) {
    return std::nullopt;  // As in "1 < 2 > 0".
  }
  if (name.empty() || name.size() > 9 || name.find_first_not_of("0123456789") != name.npos) {
    return std::nullopt;
  }
  for (const char digit : name) piece.index = piece.index * 10 + static_cast<size_t>(digit - '0');
  --piece.index;
  return WrittenTag{end + 1, piece};
}

using text::Span;

// In longer answers the source's words are not searched for, to keep mending linear.
constexpr size_t kLongestSearched = 4096;

// The pieces of the answer that a tag takes.
struct Slot {
  size_t tag;
  Span pieces;
  bool guessed = false;
};

// The slots of a parent's children, by where they begin.
class Claims {
 public:
  explicit Claims(Span room) : room_(room) {}

  bool Take(size_t tag, std::optional<Span> pieces) {
    if (!pieces || pieces->begin < room_.begin || pieces->end > room_.end) return false;
    const auto next = slots.lower_bound(pieces->begin);
    if (next != slots.end() && next->first < pieces->end) return false;
    if (next != slots.begin() && std::prev(next)->second.pieces.end > pieces->begin) return false;
    slots.emplace(pieces->begin, Slot{tag, *pieces});
    return true;
  }

  std::map<size_t, Slot> slots;

 private:
  Span room_;
};

struct Word {
  Span pieces;
  size_t stretch;  // Words of one stretch have no tag between them.
};

bool NeedsSpace(char32_t code) { return IsWordCharacter(code) && !IsSpaceless(code); }

class Placer {
 public:
  Placer(const Pieces& answer, const Frame& frame, std::string_view words)
      : answer_(answer), tags_(frame.tags), words_(words), marks_(tags_.size()) {
    visible_before_.push_back(0);
    for (size_t i = 0; i < answer.size(); ++i) {
      const Piece& piece = answer[i];
      visible_before_.push_back(visible_before_.back() +
                                (piece.kind == Kind::kCharacter && !piece.IsBlank()));
      if (piece.kind == Kind::kCharacter) continue;
      if (piece.index < tags_.size()) {
        marks_[piece.index].push_back(i);
      } else {
        result_.mended = true;
      }
    }
    for (size_t tag = 0; tag < tags_.size(); ++tag) written_.push_back(AsWritten(tag));
  }

  Placement Finish() && {
    Write({0, tags_.size()}, {0, answer_.size()}, {0, words_.size()});
    KeepOrder();
    if (result_.mended) {
      const auto twice = [](const Piece& a, const Piece& b) {
        return a.code == ' ' && b.code == ' ';
      };
      Pieces& pieces = result_.pieces;
      pieces.erase(std::unique(pieces.begin(), pieces.end(), twice), pieces.end());
    }
    TrimBlanks(result_.pieces);
    return std::move(result_);
  }

 private:
  bool HasText(Span pieces) const {
    return visible_before_[pieces.end] > visible_before_[pieces.begin];
  }
  bool WantsWords(size_t tag) const { return !text::Trim(words_, tags_[tag].words).empty(); }

  // Where the model put a tag, its own marks included.
  std::optional<Span> AsWritten(size_t tag) {
    const std::vector<size_t>& marks = marks_[tag];
    const auto is = [&](Kind kind) {
      return [this, kind](size_t mark) { return answer_[mark].kind == kind; };
    };
    const auto open = std::ranges::find_if(marks, is(Kind::kOpen));
    const auto close = std::find_if(open, marks.end(), is(Kind::kClose));
    std::optional<Span> pair;
    if (close != marks.end()) pair = Span{*open, *close + 1};
    const bool one_pair = pair && marks.size() == 2;
    if (tags_[tag].atom) {
      result_.mended |= marks.size() != 1 && (!one_pair || HasText(*pair));
      return marks.empty() ? std::nullopt : std::optional(Span{marks[0], marks[0] + 1});
    }
    result_.mended |= !one_pair;
    if (!pair && marks.size() >= 2) pair = Span{marks[0], marks[1] + 1};
    if (pair && WantsWords(tag) && !HasText(*pair)) pair.reset();
    return pair;
  }

  std::optional<Span> AroundDescendants(size_t tag) const {
    std::optional<Span> hull;
    for (size_t inner = tag + 1; inner < tags_[tag].end; ++inner) {
      const std::optional<Span>& span = written_[inner];
      if (!span) continue;
      hull = hull ? Span{std::min(hull->begin, span->begin), std::max(hull->end, span->end)} : span;
    }
    return hull && (HasText(*hull) || !WantsWords(tag)) ? hull : std::nullopt;
  }

  // Names and numbers come through a translation unchanged.
  std::optional<Span> AroundSameWords(size_t tag, Span room) const {
    if (answer_.size() > kLongestSearched || !WantsWords(tag)) return std::nullopt;
    const Pieces wanted = ReadAnswer(tags_[tag].words.In(words_));
    const auto within = std::span(answer_).subspan(room.begin, room.size());
    const auto found = std::ranges::search(within, wanted, {}, &Piece::code, &Piece::code);
    if (found.empty()) return std::nullopt;
    const auto begin = static_cast<size_t>(&found.front() - answer_.data());
    const size_t end = begin + found.size();
    const auto in_word = [&](size_t at) {
      return at > 0 && at < answer_.size() && NeedsSpace(answer_[at - 1].code) &&
             NeedsSpace(answer_[at].code);
    };
    return in_word(begin) || in_word(end) ? std::nullopt : std::optional(Span{begin, end});
  }

  void AddWords(Span pieces, size_t stretch, std::vector<Word>& words) const {
    bool in_word = false;
    for (size_t i = pieces.begin; i < pieces.end; ++i) {
      const char32_t code = answer_[i].code;
      if (answer_[i].IsBlank() || IsSpaceless(code)) in_word = false;
      if (!IsWordCharacter(code)) continue;
      if (in_word) {
        words.back().pieces.end = i + 1;
      } else {
        words.push_back({{i, i + 1}, stretch});
      }
      in_word = !IsSpaceless(code);
    }
  }

  // Where a tag would be by a stray mark of its own, or else by its place among the source's words.
  Span Aim(size_t tag, Span room, Span source) const {
    const auto scaled = [&](size_t offset) {
      return room.begin +
             (offset - source.begin) * room.size() / std::max<size_t>(source.size(), 1);
    };
    const Span aim{scaled(tags_[tag].words.begin), scaled(tags_[tag].words.end)};
    if (marks_[tag].empty()) return aim;
    const size_t mark = marks_[tag].front();
    return answer_[mark].kind == Kind::kClose ? Span{mark - std::min(mark, aim.size()), mark}
                                              : Span{mark, mark + aim.size()};
  }

  static size_t CountBefore(const std::vector<Word>& words, size_t at) {
    const auto is_before = [at](const Word& word) {
      return word.pieces.begin + word.pieces.end <= 2 * at;
    };
    return static_cast<size_t>(std::ranges::partition_point(words, is_before) - words.begin());
  }

  // Gives each of `lost` whole words that no slot has yet, as far as there are any.
  void Guess(std::vector<Slot> lost, Span room, std::vector<Slot>& slots) const {
    std::vector<Word> words;
    size_t from = room.begin;
    for (const Slot& slot : slots) {
      AddWords({from, slot.pieces.begin}, from, words);
      from = slot.pieces.end;
    }
    AddWords({from, room.end}, from, words);

    std::ranges::stable_sort(lost, {}, [](const Slot& slot) { return slot.pieces.begin; });
    auto waiting = static_cast<size_t>(
        std::ranges::count_if(lost, [&](const Slot& slot) { return WantsWords(slot.tag); }));
    size_t next = 0;
    for (const Slot& slot : lost) {
      const size_t latest = std::max(next, words.size() - std::min(words.size(), waiting));
      const size_t first = std::clamp(CountBefore(words, slot.pieces.begin), next, latest);
      next = first;
      if (WantsWords(slot.tag) && first < words.size()) {
        const size_t end = std::min(CountBefore(words, slot.pieces.end), latest + 1);
        ++next;
        while (next < end && words[next].stretch == words[first].stretch) ++next;
        --waiting;
      }
      size_t at = slot.pieces.begin <= room.begin ? room.begin : room.end;
      if (first < words.size()) {
        at = words[first].pieces.begin;
      } else if (!words.empty()) {
        at = words.back().pieces.end;
      }
      slots.push_back({slot.tag, {at, next > first ? words[next - 1].pieces.end : at}, true});
    }
  }

  // The inner end of a pair whose other end is in another passage.
  size_t InnerEnd(size_t tag, bool closes, Span room, Span source) {
    const std::optional<Span>& written = written_[tag];
    if (written && written->begin >= room.begin && written->end <= room.end) {
      return closes ? written->end : written->begin;
    }
    result_.mended = true;
    std::vector<Word> words;
    AddWords(room, 0, words);
    if (words.empty()) return closes ? room.begin : room.end;
    const Span aim = Aim(tag, room, source);
    if (closes) return words[std::max<size_t>(CountBefore(words, aim.end), 1) - 1].pieces.end;
    return words[std::min(CountBefore(words, aim.begin), words.size() - 1)].pieces.begin;
  }

  // Slots, in order, for the outermost of `tags`.
  std::vector<Slot> Arrange(Span tags, Span room, Span source) {
    std::vector<Slot> head;
    std::optional<Slot> tail;
    std::vector<size_t> children;
    for (size_t tag = tags.begin; tag < tags.end; tag = tags_[tag].end) {
      if (tags_[tag].open.empty()) {
        head.push_back({tag, {room.begin, InnerEnd(tag, true, room, source)}});
        room.begin = head.back().pieces.end;
        source.begin = tags_[tag].words.end;
      } else if (!tags_[tag].atom && tags_[tag].close.empty()) {
        tail = Slot{tag, {InnerEnd(tag, false, room, source), room.end}};
        room.end = tail->pieces.begin;
        source.end = tags_[tag].words.begin;
      } else {
        children.push_back(tag);
      }
    }

    Claims claims(room);
    std::vector<size_t> misplaced;
    for (const size_t tag : children) {
      if (!claims.Take(tag, written_[tag])) misplaced.push_back(tag);
    }
    result_.mended |= !misplaced.empty();
    std::vector<Slot> lost;
    for (const size_t tag : misplaced) {
      if (claims.Take(tag, AroundDescendants(tag))) continue;
      if (claims.Take(tag, AroundSameWords(tag, room))) continue;
      lost.push_back({tag, Aim(tag, room, source)});
    }
    std::vector<Slot> slots;
    slots.reserve(children.size() + 2);
    for (const auto& [begin, slot] : claims.slots) slots.push_back(slot);
    if (!lost.empty()) {
      Guess(std::move(lost), room, slots);
      std::ranges::stable_sort(slots, {}, &Slot::pieces);
    }
    slots.insert(slots.begin(), head.begin(), head.end());
    if (tail) slots.push_back(*tail);
    return slots;
  }

  void WriteCharacters(Span pieces) {
    for (size_t i = pieces.begin; i < pieces.end; ++i) {
      if (answer_[i].kind == Kind::kCharacter) result_.pieces.push_back(answer_[i]);
    }
  }

  void Write(Span tags, Span room, Span source) {
    Pieces& out = result_.pieces;
    size_t at = room.begin;
    for (const Slot& slot : Arrange(tags, room, source)) {
      WriteCharacters({at, slot.pieces.begin});
      at = slot.pieces.end;
      const Tag& tag = tags_[slot.tag];
      const bool spaced = slot.guessed && slot.pieces.empty() && !tag.traits.silent;
      if (spaced && !out.empty() && NeedsSpace(out.back().code)) out.push_back(Character(' '));
      if (tag.atom) {
        out.push_back({Kind::kAtom, 0, slot.tag});
      } else {
        if (!tag.open.empty()) out.push_back({Kind::kOpen, 0, slot.tag});
        Write({slot.tag + 1, tag.end}, slot.pieces, tag.words);
        if (!tag.close.empty()) out.push_back({Kind::kClose, 0, slot.tag});
      }
      if (spaced && at < room.end && NeedsSpace(answer_[at].code)) out.push_back(Character(' '));
    }
    WriteCharacters({at, room.end});
  }

  // A program fills in %s and %d in the order in which they stand.
  void KeepOrder() {
    size_t due = 0;
    for (Piece& piece : result_.pieces) {
      if (piece.kind != Kind::kAtom || !tags_[piece.index].traits.ordered) continue;
      while (!tags_[due].traits.ordered) ++due;
      result_.mended |= tags_[due].open != tags_[piece.index].open;
      piece.index = due++;
    }
  }

  const Pieces& answer_;
  const std::vector<Tag>& tags_;
  std::string_view words_;
  std::vector<std::vector<size_t>> marks_;  // For each tag, the pieces that bear its number.
  std::vector<std::optional<Span>> written_;
  std::vector<size_t> visible_before_;
  Placement result_;
};

// The pieces that a break could replace: spaces, or none between Chinese characters. Some browsers
// show a break there as a space, so unless `anywhere` is set it must follow punctuation.
std::vector<Span> FindGaps(const Pieces& pieces, bool anywhere) {
  std::vector<Span> gaps;
  // To Markdown, a first line with nothing but a tag would start a block of HTML.
  bool begun = false;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const char32_t code = pieces[i].code;
    if (begun && code == ' ') {
      const size_t begin = i;
      while (i + 1 < pieces.size() && pieces[i + 1].IsBlank()) ++i;
      gaps.push_back({begin, i + 1});
    } else if (begun && IsSpaceless(code) && IsLetter(code)) {
      const char32_t before = pieces[i - 1].code;
      if (IsAmong(before, U"，。、；：！？") ||
          (anywhere && IsSpaceless(before) && IsLetter(before))) {
        gaps.push_back({i, i});
      }
    }
    begun |= pieces[i].kind == Kind::kCharacter && !pieces[i].IsBlank();
  }
  return gaps;
}

}  // namespace

Pieces ReadAnswer(std::string_view answer) {
  Pieces pieces;
  bool line_ended = false;
  for (size_t at = 0; at < answer.size();) {
    const text::Character character = text::Decode(answer, at);
    const auto tag = character.code == '<' ? ReadTag(answer.substr(at)) : std::nullopt;
    at += tag ? tag->size : character.size;
    const std::optional<Piece> piece = tag ? tag->piece : Character(character.code);
    if (!piece || IsControl(character.code) || character.code == 0xFEFF) continue;
    if (IsLineEnd(piece->code)) {
      while (!pieces.empty() && pieces.back().IsBlank()) pieces.pop_back();
      line_ended = !pieces.empty();
    } else if (!line_ended || !piece->IsBlank()) {
      if (line_ended && !(IsSpaceless(pieces.back().code) && IsSpaceless(piece->code))) {
        pieces.push_back(Character(' '));
      }
      line_ended = false;
      pieces.push_back(*piece);
    }
  }
  TrimBlanks(pieces);
  return pieces;
}

void TrimBlanks(Pieces& pieces) {
  while (!pieces.empty() && pieces.back().IsBlank()) pieces.pop_back();
  pieces.erase(pieces.begin(), std::ranges::find_if_not(pieces, &Piece::IsBlank));
}

std::string WordsOf(const Pieces& pieces) {
  std::string words;
  for (const Piece& piece : pieces) {
    if (piece.kind == Kind::kCharacter) text::AppendUtf8(piece.code, words);
  }
  return words;
}

Placement PlaceTags(const Pieces& answer, const Frame& frame, std::string_view words) {
  return Placer(answer, frame, words).Finish();
}

Pieces Wrap(const Pieces& pieces, const Frame& frame, size_t source_size) {
  const size_t count = frame.breaks.size();
  std::vector<size_t> bytes_before{0};
  bytes_before.reserve(pieces.size() + 1);
  std::string character;
  for (const Piece& piece : pieces) {
    character.clear();
    if (piece.kind == Kind::kCharacter) text::AppendUtf8(piece.code, character);
    bytes_before.push_back(bytes_before.back() + character.size());
  }
  const auto aim_of = [&](const LineBreak& one) {
    return one.words_before * bytes_before.back() / std::max<size_t>(source_size, 1);
  };
  std::vector<Span> gaps = FindGaps(pieces, false);
  if (gaps.size() < count) gaps = FindGaps(pieces, true);
  if (IsMarkdown(frame.place)) {
    // A sign or an atom may mean more at the start of a line, unless the source had it there.
    std::vector<Span> plain = gaps;
    std::erase_if(plain, [&](Span gap) {
      if (gap.end == pieces.size()) return false;
      const Piece& next = pieces[gap.end];
      const bool same = bytes_before.back() == source_size &&
                        std::ranges::binary_search(frame.breaks, bytes_before[gap.begin], {},
                                                   &LineBreak::words_before);
      return !same &&
             (next.kind == Kind::kAtom || IsAsciiDigit(next.code) || IsAsciiPunctuation(next.code));
    });
    if (plain.size() >= count) gaps = std::move(plain);
  }
  const size_t placed = std::min(count, gaps.size());

  Pieces wrapped;
  size_t copied = 0;
  size_t next = 0;
  for (size_t i = 0; i < placed; ++i) {
    const size_t aim = aim_of(frame.breaks[i]);
    const size_t latest = gaps.size() - (placed - i);
    while (next < latest &&
           bytes_before[gaps[next].begin] + bytes_before[gaps[next + 1].begin] < 2 * aim) {
      ++next;
    }
    wrapped.insert(wrapped.end(), pieces.data() + copied, pieces.data() + gaps[next].begin);
    wrapped.push_back({Kind::kBreak, 0, i});
    copied = gaps[next++].end;
  }
  wrapped.insert(wrapped.end(), pieces.data() + copied, pieces.data() + pieces.size());
  for (size_t i = placed; i < count; ++i) {
    wrapped.push_back({Kind::kBreak, 0, i});
    if (IsMarkdown(frame.place) || frame.place == Place::kHtmlInMarkdown) {
      wrapped.push_back(Character(kFiller));
    }
  }
  return wrapped;
}

}  // namespace xiyi::markup

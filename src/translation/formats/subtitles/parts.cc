#include "translation/formats/subtitles/parts.h"

#include <utility>

#include "base/error.h"
#include "files/transcripts/headings.h"
#include "files/transcripts/speakers.h"
#include "translation/formats/subtitles/gaps.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::subtitles {
namespace {

using markup::IsAmong;
using transcripts::HoldsAny;
using transcripts::IsName;

constexpr std::u32string_view kDashes = U"-‐–—－";
constexpr std::u32string_view kNotes = U"♩♪♫♬🎵🎶";
constexpr std::u32string_view kDirectionMarks = U"\u200E\u200F\u202A\u202B\u202C";

// More would bury the words in a prompt.
constexpr size_t kMostMovableTags = 16;

bool StartsWithBracket(std::string_view words) {
  return transcripts::Cursor(words, {0, words.size()}).Take({"[", "(", "（", "【", "［"});
}

bool EndsWithBracket(std::string_view words) {
  return std::ranges::any_of(transcripts::Words{"]", ")", "）", "】", "］"},
                             [&](auto bracket) { return words.ends_with(bracket); });
}

bool IsSound(std::string_view words) { return StartsWithBracket(words) && EndsWithBracket(words); }

// As in "ANN: Hello" and "[sighs] Hello".
bool StartsWithLabel(std::string_view words) {
  if (words.starts_with('[') || words.starts_with("【")) return true;
  const auto heading = transcripts::ReadUntimedHeading(words, {0, words.size()});
  if (!heading || heading->doubtful) return false;
  const std::string_view name = heading->speaker.In(words);
  // The words before a colon may also end a sentence, but then some begin with small letters.
  for (size_t at = 0; at < name.size(); ++at) {
    if ((at == 0 || name[at - 1] == ' ') && name[at] >= 'a' && name[at] <= 'z') return false;
  }
  return !name.empty() && transcripts::KindOfName(name) <= transcripts::NameKind::kLatinName;
}

// The part of a tag that sets a colour or a class, which may stand for a speaker.
std::string_view ColourOf(std::string_view tag) {
  if (tag.starts_with("<c.color")) return "";  // How sure YouTube is of a word.
  if (tag.starts_with("<c.") || (tag.starts_with('<') && HoldsAny(tag, {"color", "COLOR"}))) {
    return tag;
  }
  const size_t at = std::min(tag.find("\\c&"), tag.find("\\1c&"));
  return at == tag.npos ? "" : tag.substr(at, tag.find_first_of("\\}", at + 1) - at);
}

}  // namespace

size_t LineNumberAt(std::string_view file, size_t offset) {
  size_t line = 1;
  for (size_t at = 0; at < offset; ++at) {
    line += file[at] == '\n' || (file[at] == '\r' && file[at + 1] != '\n');
  }
  return line;
}

void FailTooLong(std::string_view file, size_t offset) {
  Fail(ErrorCode::kLimitExceeded,
       "line {}: a cue may have at most {} lines, and {} characters and tags",
       LineNumberAt(file, offset), CueText::kMostLines, CueText::kMostItems);
}

bool CueText::Item::IsVisible() const {
  return code != 0 && !text::IsSpace(code) && !IsAmong(code, kDirectionMarks);
}

CueText::CueText(std::string_view file, CueFormat format, std::span<const text::Span> lines)
    : file_(file), format_(format) {
  std::vector<std::pair<uint32_t, std::string_view>> open;
  bool reading = false;
  const auto add = [&](const CuePiece& piece) {
    if (piece.kind == CuePiece::kWords) return AddWords(piece.span, reading);
    const auto index = static_cast<uint32_t>(items_.size());
    Add({.span = piece.span, .kind = piece.kind, .voice = piece.voice.has_value()});
    if (IsName(piece.name, "rt") || IsName(piece.name, "ruby")) {
      reading = piece.kind == CuePiece::kOpen && IsName(piece.name, "rt");
    }
    if (piece.kind == CuePiece::kOpen) open.emplace_back(index, piece.name);
    if (piece.kind == CuePiece::kClose && !open.empty() && IsName(open.back().second, piece.name)) {
      items_[index].partner = open.back().first;
      items_[open.back().first].partner = index;
      open.pop_back();
    }
  };
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i > 0) Add({{lines[i - 1].end, lines[i].begin}, CuePiece::kBreak});
    ends_in_drawing_ = SplitCueLine(file, lines[i], format, transcripts::Tags::kAll, add);
    reading = false;
  }
  FindPhrases();
}

void CueText::Add(const Item& item) {
  if (items_.size() == kMostItems) FailTooLong(file_, items_[0].span.begin);
  items_.push_back(item);
}

void CueText::AddWords(text::Span span, bool reading) {
  has_ruby_ |= reading;
  if (reading) return Add({span});
  for (size_t at = span.begin; at < span.end;) {
    const std::string_view rest = file_.substr(at, span.end - at);
    const auto reference = format_ == CueFormat::kAss ? std::nullopt : ReadReference(rest);
    has_references_ |= reference.has_value();
    const size_t size = reference ? reference->size : text::Decode(rest, 0).size;
    const std::string_view decoded = reference ? reference->decoded : rest.substr(0, size);
    for (size_t i = 0; i < decoded.size();) {
      const text::Character character = text::Decode(decoded, i);
      const bool blank = character.code == 0 || markup::IsLineEnd(character.code);
      Add({{at, at + size}, CuePiece::kWords, blank ? U' ' : character.code});
      i += character.size;
    }
    at += size;
  }
}

void CueText::FindPhrases() {
  size_t begin = 0;
  bool detached = true;
  bool has_word = false;
  char32_t first = 0;  // Of the visible characters since `begin`.
  char32_t last = 0;
  const auto end_phrase = [&](size_t end, size_t next, bool at_break) {
    detached = !AddPhrase({begin, end}, detached) || !at_break;
    begin = next;
    has_word = false;
    first = 0;
  };
  for (size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    if (item.kind == CuePiece::kBreak || item.kind == CuePiece::kDrawing) {
      end_phrase(i, i + 1, item.kind == CuePiece::kBreak);
      continue;
    }
    // A second speaker on the same line.
    const bool spaced = has_word && text::IsSpace(items_[i - 1].code);
    const bool dash = IsAmong(item.code, kDashes) && IsAmong(first, kDashes) &&
                      (IsAmong(last, U".!?…])") || markup::IsSpaceless(last));
    const bool arrows = item.code == '>' && CodeAt(i + 1) == '>';
    if ((has_word && item.voice) || (spaced && (dash || arrows))) end_phrase(i, i, false);
    if (!item.IsVisible()) continue;
    has_word |= markup::IsWordCharacter(item.code);
    if (first == 0) first = item.code;
    last = item.code;
  }
  end_phrase(items_.size(), items_.size(), false);
}

// Returns whether the items have a word.
bool CueText::AddPhrase(text::Span all, bool detached) {
  Phrase phrase{all, all, {}, {}, {}, detached};
  text::Span& body = phrase.body;
  for (; !body.empty(); ++body.begin) {
    const Item& item = items_[body.begin];
    const std::string_view bytes = BytesOf(body.begin);
    const bool minus = item.code == '-' && markup::IsAsciiDigit(CodeAt(body.begin + 1));
    const bool arrow = item.code == '>' && (phrase.dashed || CodeAt(body.begin + 1) == '>');
    if (arrow || (IsAmong(item.code, kDashes) && !minus)) {
      phrase.dashed = true;
    } else if (item.voice) {
      voice_ = bytes.substr(bytes.find(' '));
    } else if (item.kind == CuePiece::kOpen || item.kind == CuePiece::kCodes) {
      phrase.colour += ColourOf(bytes);
      phrase.restyled |= HoldsAny(bytes, {"\\r", "\\fn", "\\fs"});
    } else if (item.IsVisible() && !IsAmong(item.code, kNotes)) {
      break;
    }
  }
  for (; !body.empty(); --body.end) {
    const Item& item = items_[body.end - 1];
    const bool reading = item.kind == CuePiece::kWords && item.code == 0;
    if (reading || (item.IsVisible() && !IsAmong(item.code, kNotes))) break;
  }
  // Marks of direction belong to the source's words.
  while (body.begin > all.begin && IsAmong(CodeAt(body.begin - 1), kDirectionMarks)) --body.begin;
  while (body.end < all.end && IsAmong(CodeAt(body.end), kDirectionMarks)) ++body.end;

  bool has_word = false;
  for (size_t i = all.begin; i < all.end; ++i) {
    const Item& item = items_[i];
    has_word |= markup::IsWordCharacter(item.code);
    phrase.spaceless |= markup::IsSpaceless(item.code) && markup::IsLetter(item.code);
    phrase.sung |= IsAmong(item.code, kNotes) ||
                   (item.kind == CuePiece::kCodes && HoldsAny(BytesOf(i), {"\\k", "\\K"}));
  }
  if (!has_word) return false;
  phrase.voice = voice_;
  phrase.words = Read(body).words;
  phrases_.push_back(std::move(phrase));
  return true;
}

MarkedWords CueText::Read(text::Span body) const {
  MarkedWords read;
  char32_t last = ' ';
  for (size_t i = body.begin; i < body.end; ++i) {
    const Item& item = items_[i];
    char32_t code = item.code == '\t' ? ' ' : item.code;
    if (item.kind != CuePiece::kWords) {
      read.marks.push_back({item.kind, BytesOf(i), read.words.size()});
    }
    if (item.kind == CuePiece::kHardSpace) code = ' ';
    if (item.kind == CuePiece::kBreak) {
      size_t next = i + 1;
      while (next < body.end && !items_[next].IsVisible()) ++next;
      if (!markup::IsSpaceless(last) || !markup::IsSpaceless(CodeAt(next))) code = ' ';
    }
    if (code == 0 || (code == ' ' && last == ' ')) continue;
    text::AppendUtf8(code, read.words);
    last = code;
  }
  return read;
}

// Takes in the tags at either end whose partners are among the words.
text::Span CueText::WithOwnPairs(text::Span body) const {
  const auto belongs = [&](size_t i) {
    return items_[i].partner >= body.begin && items_[i].partner < body.end;
  };
  text::Span wider = body;
  for (size_t i = body.begin; i > 0 && (belongs(i - 1) || items_[i - 1].code == ' '); --i) {
    if (belongs(i - 1)) wider.begin = i - 1;
  }
  for (size_t i = body.end; i < items_.size() && (belongs(i) || items_[i].code == ' '); ++i) {
    if (belongs(i)) wider.end = i + 1;
  }
  return wider;
}

bool CueText::HasMovablePairs(text::Span body) const {
  const auto in_word = [](char32_t code) {
    return markup::IsWordCharacter(code) && !IsUnspaced(code);
  };
  size_t tags = 0;
  bool any_within_line = false;
  char32_t last = 0;  // On this line.
  bool after_tag = false;
  for (size_t i = body.begin; i < body.end; ++i) {
    const Item& item = items_[i];
    if (item.kind == CuePiece::kBreak) {
      last = 0;
      after_tag = false;
    } else if (item.kind == CuePiece::kHardSpace) {
      last = ' ';
    } else if (item.code == 0) {
      if (item.partner < body.begin || item.partner >= body.end) return false;
      ++tags;
      after_tag = true;
    } else {
      if (after_tag && in_word(last) && in_word(item.code)) return false;
      any_within_line |= after_tag && last != 0;
      last = item.code;
      after_tag = false;
    }
  }
  // Tags around whole lines go with the lines.
  return tags == 0 || (any_within_line && tags <= kMostMovableTags);
}

Part CueText::MakePart(std::span<const Phrase> phrases) const {
  const Phrase& first = phrases.front();
  const text::Span body = WithOwnPairs({first.body.begin, phrases.back().body.end});
  Part part{Read(body),
            {items_[body.begin].span.begin, items_[body.end - 1].span.end},
            first.voice + first.colour,
            HasMovablePairs(body)};
  part.dashed = first.dashed;
  part.alone = IsSound(part.words) || std::ranges::any_of(phrases, &Phrase::sung);
  part.begins = first.dashed || part.alone || StartsWithLabel(first.words);
  part.automatic = std::ranges::count(part.marks, CuePiece::kStamp, &Mark::kind) > 0;
  part.spaceless = first.spaceless;
  part.references = has_references_;
  return part;
}

std::vector<std::string_view> CueText::LineWords() const {
  std::vector<std::string_view> words;
  words.reserve(phrases_.size());
  for (const Phrase& phrase : phrases_) words.emplace_back(phrase.words);
  return words;
}

std::vector<Part> CueText::Parts(bool rolling) const {
  const auto has_note = [&](size_t from, size_t to) {
    return std::any_of(items_.data() + from, items_.data() + to,
                       [](const Item& item) { return IsAmong(item.code, kNotes); });
  };
  // Whether the line break between two lines is more than a matter of width.
  const auto divides = [&](const Phrase& first, const Phrase& above, const Phrase& below) {
    const bool recoloured =
        !above.colour.empty() && !below.colour.empty() && above.colour != below.colour;
    return below.detached || below.dashed || below.restyled || recoloured ||
           above.voice != below.voice || above.spaceless != below.spaceless ||
           has_note(above.body.end, below.body.begin) || StartsWithLabel(below.words) ||
           IsSound(below.words) || (StartsWithBracket(first.words) && EndsWithBracket(above.words));
  };
  std::vector<Part> parts;
  bool divided = false;
  for (size_t begin = 0, end = 1; end <= phrases_.size(); ++end) {
    const bool divides_next =
        end < phrases_.size() && divides(phrases_[begin], phrases_[end - 1], phrases_[end]);
    if (end < phrases_.size() && !divides_next && !rolling) continue;
    parts.push_back(MakePart(std::span(phrases_).subspan(begin, end - begin)));
    parts.back().begins |= std::exchange(divided, divides_next);
    parts.back().automatic |= rolling;
    begin = end;
  }
  return parts;
}

std::string CueText::SecondLanguage(std::string_view line_end) const {
  std::string out = ends_in_drawing_ ? "{\\p0}" : "";
  for (size_t begin = 0, end = 0; end <= items_.size(); ++end) {
    if (end < items_.size() && items_[end].kind != CuePiece::kBreak) continue;
    const std::string words(text::Trim(Read({begin, end}).words));
    begin = end + 1;
    if (words.empty()) continue;
    out += line_end;
    Escaper(format_, words, has_references_).Append(words, {0, words.size()}, out);
  }
  return out;
}

}  // namespace xiyi::formats::subtitles

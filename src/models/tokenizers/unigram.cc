#include "models/tokenizers/unigram.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace xiyi::text {
namespace {

// Longer graphemes are mapped a character at a time.
constexpr size_t kLongestWholeGrapheme = 5;

size_t GraphemeEnd(std::string_view text, size_t begin) {
  utf8proc_int32_t state = 0;
  Character previous = Decode(text, begin);
  size_t end = begin + previous.size;
  while (end < text.size()) {
    const Character next = Decode(text, end);
    if (utf8proc_grapheme_break_stateful(static_cast<int32_t>(previous.code),
                                         static_cast<int32_t>(next.code), &state)) {
      break;
    }
    previous = next;
    end += next.size;
  }
  return end;
}

void Append(std::string_view replacement, Span source, std::vector<Letter>& letters) {
  for (size_t at = 0; at < replacement.size();) {
    const Character character = Decode(replacement, at);
    letters.push_back({character.code, source});
    at += character.size;
  }
}

}  // namespace

CharacterMap::CharacterMap(std::string_view table) {
  if (table.empty()) return;
  uint32_t size = 0;
  if (table.size() >= sizeof size) std::memcpy(&size, table.data(), sizeof size);
  if (table.size() < sizeof size + size) {
    Fail(ErrorCode::kModel, "the tokenizer's character map is cut short");
  }
  trie_ = table.substr(sizeof size, size);
  replacements_ = table.substr(sizeof size + size);
}

uint32_t CharacterMap::Unit(size_t index) const {
  uint32_t unit = 0;
  if (index < trie_.size() / sizeof unit)
    std::memcpy(&unit, &trie_[index * sizeof unit], sizeof unit);
  return unit;
}

std::optional<std::string_view> CharacterMap::Find(std::string_view bytes) const {
  // A unit holds a label in its low byte, then a flag for "a key ends here", a flag that scales
  // its offset by 256, and the offset. One with the top bit set holds a value instead.
  constexpr uint32_t kValue = 1U << 31;
  const auto offset = [](uint32_t unit) { return (unit >> 10) << ((unit & 0x200) != 0 ? 8 : 0); };
  size_t index = offset(Unit(0));
  for (const unsigned char byte : bytes) {
    index ^= byte;
    const uint32_t unit = Unit(index);
    if (byte == 0 || (unit & (kValue | 0xFF)) != byte) break;
    index ^= offset(unit);
    if ((unit & 0x100) == 0) continue;
    const size_t start = Unit(index) & ~kValue;
    if (start >= replacements_.size()) break;
    return replacements_.substr(start, replacements_.find('\0', start) - start);
  }
  return std::nullopt;
}

template <typename Function>
void CharacterMap::Map(std::string_view text, Span span, const Function& take) const {
  text = text.substr(0, span.end);
  for (size_t at = span.begin; at < span.end;) {
    const Span grapheme{at, GraphemeEnd(text, at)};
    if (grapheme.size() <= kLongestWholeGrapheme && IsValidUtf8(grapheme.In(text))) {
      if (const auto replacement = Find(grapheme.In(text))) {
        take(grapheme, *replacement);
        at = grapheme.end;
      }
    }
    while (at < grapheme.end) {
      const Character character = Decode(text, at);
      const Span source{at, at + character.size};
      const std::string_view bytes = character.valid ? source.In(text) : "\uFFFD";
      take(source, Find(bytes).value_or(bytes));
      at = source.end;
    }
  }
}

std::vector<Letter> CharacterMap::Apply(std::string_view text, Span span) const {
  std::vector<Letter> letters;
  letters.reserve(span.size() / 2);
  Map(text, span, [&](Span source, std::string_view replacement) {
    // A letter keeps its accents; the space that CRLF becomes is placed at the CR.
    if (text[source.begin] == '\r') source.end = source.begin + 1;
    Append(replacement, source, letters);
  });
  return letters;
}

std::vector<Edit> CharacterMap::EditsOf(std::string_view text) const {
  std::vector<Edit> edits;
  edits.reserve(text.size() / 2);
  Map(text, {0, text.size()}, [&](Span source, std::string_view replacement) {
    auto unreplaced = static_cast<int32_t>(CountCodePoints(source.In(text)));
    for (size_t at = 0; at < replacement.size(); --unreplaced) {
      const Character character = Decode(replacement, at);
      edits.push_back({character.code, unreplaced <= 0});
      at += character.size;
    }
    if (unreplaced > 0 && !edits.empty()) edits.back().change -= unreplaced;
  });
  return edits;
}

int32_t Unigram::WordStartId() const {
  uint32_t node = Vocabulary::kRoot;
  vocabulary_.Step(node, kWordStart);
  return vocabulary_.PieceAt(node);
}

std::vector<Letter> Unigram::Normalize(std::string_view text) const {
  std::vector<Letter> letters = characters_.Apply(text, Trim(text, {0, text.size()}));
  size_t kept = 0;
  for (size_t i = 0; i < letters.size(); ++i) {
    const bool space = letters[i].code == ' ';
    if (space && i + 1 < letters.size() && letters[i + 1].code == ' ') continue;
    letters[kept++] = {space ? kWordStart : letters[i].code, letters[i].source};
  }
  letters.resize(kept);
  if (!letters.empty() && letters.front().code != kWordStart) {
    letters.insert(letters.begin(), {kWordStart, letters.front().source});
  }
  return letters;
}

// Viterbi. Scores are doubles and ties go to the longer piece, or ids would differ from the
// reference's now and then.
void Unigram::EncodeWord(std::span<const Letter> word, std::vector<Token>& tokens) const {
  struct Path {
    double score = 0;
    uint32_t last_begin = 0;
    int32_t last_id = Vocabulary::kNoPiece;
  };
  const auto unknown = static_cast<int32_t>(unknown_.id);
  std::vector<Path> best(word.size() + 1);
  for (uint32_t begin = 0; begin < word.size(); ++begin) {
    const auto offer = [&](size_t end, int32_t id, double score) {
      score += best[begin].score;
      if (best[end].last_id == Vocabulary::kNoPiece || score > best[end].score) {
        best[end] = {score, begin, id};
      }
    };
    bool known_alone = false;
    uint32_t node = Vocabulary::kRoot;
    for (size_t end = begin; end < word.size() && vocabulary_.Step(node, word[end].code);) {
      ++end;
      const int32_t id = vocabulary_.PieceAt(node);
      if (id == Vocabulary::kNoPiece) continue;
      offer(end, id, scores_[id]);
      known_alone |= end == begin + 1;
    }
    if (!known_alone) offer(begin + 1, unknown, unknown_.score);
  }

  const auto first = static_cast<ptrdiff_t>(tokens.size());
  for (size_t end = word.size(); end > 0; end = best[end].last_begin) {
    const Span span{word[best[end].last_begin].source.begin, word[end - 1].source.end};
    if (best[end].last_id == unknown && end < word.size() && tokens.back().id == unknown) {
      tokens.back().span.begin = span.begin;
    } else {
      tokens.push_back({best[end].last_id, span});
    }
  }
  std::reverse(tokens.begin() + first, tokens.end());
}

std::vector<Token> Unigram::Encode(std::string_view text) const {
  const std::vector<Letter> letters = Normalize(text);
  std::vector<Token> tokens;
  for (auto word = letters.begin(); word != letters.end();) {
    const auto next = std::ranges::find(word + 1, letters.end(), kWordStart, &Letter::code);
    EncodeWord({word, next}, tokens);
    word = next;
  }
  return tokens;
}

}  // namespace xiyi::text

#include "text/unigram.h"

#include <algorithm>

namespace xiyi::text {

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

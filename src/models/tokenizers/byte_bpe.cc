#include "models/tokenizers/byte_bpe.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "base/text/unicode.h"
#include "models/tokenizers/byte_bpe_tables.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {
namespace {

using bpe::kNoToken;

// A word's tokens while they are merged: a linked list, and a heap of the pairs that may merge.
struct Word {
  struct Symbol {
    int32_t id;
    int32_t previous;
    int32_t next;
    uint32_t width;
  };
  struct Pair {
    uint32_t rank;
    int32_t left;
    int32_t result;

    auto operator<=>(const Pair&) const = default;
  };
  static constexpr int32_t kNone = -1;

  std::vector<Symbol> symbols;
  std::vector<Pair> pairs;
};

// How many bytes the vocabulary takes to spell this one.
uint32_t WidthOf(unsigned char byte) { return byte > 0x20 && byte < 0x7F ? 1 : 2; }

// Encoding gives ids alone, or tokens. A token's span is of the text that is being encoded, and its
// caller moves it.
template <typename Result>
constexpr bool kHasSpans = std::is_same_v<Result, Token>;

template <typename Result>
void Emit(int32_t id, Span span, std::vector<Result>& results) {
  if constexpr (kHasSpans<Result>) {
    results.push_back({id, span});
  } else {
    results.push_back(id);
  }
}

// Calls `encode` on `part` of `whole`.
template <typename Result, typename Function>
void EncodePart(std::string_view whole, std::string_view part, std::vector<Result>& results,
                const Function& encode) {
  [[maybe_unused]] const size_t first = results.size();
  encode(part);
  if constexpr (kHasSpans<Result>) {
    const size_t offset = part.data() - whole.data();
    for (Token& token : std::span(results).subspan(first)) {
      token.span = {token.span.begin + offset, token.span.end + offset};
    }
  }
}

// Calls `encode` on the text of `letters`.
template <typename Result, typename Function>
void EncodeLetters(std::span<const Letter> letters, std::vector<Result>& results,
                   const Function& encode) {
  [[maybe_unused]] const size_t first = results.size();
  encode(ToUtf8(letters));
  if constexpr (kHasSpans<Result>) PlaceInSource(letters, std::span(results).subspan(first));
}

// Spares most texts NFC: it changes no Latin or Chinese character, nor their punctuation.
bool IsPlainlyComposed(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, valid] = Decode(text, at);
    const bool plain = code < 0x300 || (code >= 0x2010 && code <= 0x2027) ||
                       (code >= 0x3000 && code <= 0x3029) || (code >= 0x4E00 && code <= 0x9FFF) ||
                       (code >= 0xFF00 && code <= 0xFFEF);
    if (!plain) return false;
    at += size;
  }
  return true;
}

void CheckLength(std::string_view text) {
  constexpr size_t kLongestText = 1 << 29;  // NFC may triple it, and a word's indexes are int32_t.
  if (text.size() > kLongestText) {
    Fail(ErrorCode::kLimitExceeded, "cannot tokenise more than {} bytes at once", kLongestText);
  }
}

}  // namespace

struct ByteBpe::Tables {
  explicit Tables(std::string_view rest)
      : settings(TakeArray<bpe::Settings>(rest, 1).front()),
        characters(TakeArray<char>(rest)),
        tokens(TakeArray<Slice>(rest)),
        first_merge(TakeArray<uint32_t>(rest, tokens.size() + 1)),
        merges(TakeArray<bpe::Merge>(rest, first_merge.back())),
        whole_words(TakeArray<int32_t>(rest)),
        added(TakeArray<bpe::AddedToken>(rest)),
        added_as_written(TakeArray<Vocabulary::Node>(rest, 2)),
        added_as_normalized(TakeArray<Vocabulary::Node>(rest, 2)) {
    for (const bpe::Split& split : TakeArray<bpe::Split>(rest, settings.splits_before_prefix)) {
      splitters.emplace_back(TextOf(split.pattern), split.rule);
    }
  }

  std::string_view TextOf(Slice slice) const { return slice.In(characters); }

  // `text` is valid UTF-8.
  template <typename Result>
  void Encode(std::string_view text, std::vector<Result>& results) const {
    Word word;
    const auto encode_normalized = [&](std::string_view part) {
      EncodeAround(added_as_normalized, part, results,
                   [&](std::string_view piece) { EncodePiece(piece, 0, word, results); });
    };
    EncodeAround(added_as_written, text, results, [&](std::string_view part) {
      if (!settings.composes || IsPlainlyComposed(part)) return encode_normalized(part);
      EncodeLetters(InNormalForm(LettersOf(part), {.composed = true}, Unicode::kCurrent), results,
                    encode_normalized);
    });
  }

  // Appends the added tokens in `text`, and calls `encode` on what lies between them.
  template <typename Result, typename Function>
  void EncodeAround(const Vocabulary& trie, std::string_view text, std::vector<Result>& results,
                    const Function& encode) const {
    if (added.empty() && !text.empty()) return encode(text);
    size_t done = 0;
    for (size_t at = 0; at < text.size();) {
      const bpe::AddedToken* token = nullptr;
      Span match{at, at + Decode(text, at).size};
      uint32_t node = Vocabulary::kRoot;
      for (size_t end = at; end < text.size();) {
        const Character character = Decode(text, end);
        if (!trie.Step(node, character.code)) break;
        end += character.size;
        if (trie.PieceAt(node) == Vocabulary::kNoPiece) continue;
        token = &added[trie.PieceAt(node)];
        match.end = end;
      }
      at = match.end;
      if (token == nullptr || token->special) continue;

      if (match.begin > done) {
        Span before{done, match.begin};
        if (token->strips_left) {
          const Span words = Trim(text, before);
          before.end = words.empty() ? done : words.end;
        }
        if (!before.empty()) EncodePart(text, before.In(text), results, encode);
      }
      Emit(token->id, match, results);
      done = std::max(done, match.end);
      while (token->strips_right && done < text.size() && IsSpace(Decode(text, done).code)) {
        done += Decode(text, done).size;
      }
    }
    if (done < text.size()) EncodePart(text, text.substr(done), results, encode);
  }

  template <typename Result>
  void EncodePiece(std::string_view piece, size_t stage, Word& word,
                   std::vector<Result>& results) const {
    if (settings.adds_prefix_space && stage == settings.splits_before_prefix && piece[0] != ' ') {
      std::vector<Letter> letters = LettersOf(piece);
      letters.insert(letters.begin(), {' ', letters.front().source});
      return EncodeLetters(letters, results, [&](std::string_view prefixed) {
        EncodePiece(prefixed, stage, word, results);
      });
    }
    if (stage == splitters.size()) return EncodeWord(piece, word, results);
    std::vector<std::string_view> parts;
    splitters[stage].Split(piece, parts);
    for (const std::string_view part : parts) {
      EncodePart(piece, part, results,
                 [&](std::string_view same) { EncodePiece(same, stage + 1, word, results); });
    }
  }

  const bpe::Merge* MergeAt(const Word& word, int32_t left) const {
    if (left == Word::kNone) return nullptr;
    const Word::Symbol& symbol = word.symbols[left];
    if (symbol.id == kNoToken || symbol.next == Word::kNone) return nullptr;
    const int32_t right = word.symbols[symbol.next].id;
    const bpe::Merge* end = merges.data() + first_merge[symbol.id + 1];
    const bpe::Merge* merge = std::ranges::lower_bound(merges.data() + first_merge[symbol.id], end,
                                                       right, {}, &bpe::Merge::right);
    return merge != end && merge->right == right ? merge : nullptr;
  }

  template <typename Result>
  void EncodeWord(std::string_view bytes, Word& word, std::vector<Result>& results) const {
    const auto bytes_of = [this](int32_t id) { return TextOf(tokens[id]); };
    const auto whole = std::ranges::lower_bound(whole_words, bytes, {}, bytes_of);
    if (whole != whole_words.end() && bytes_of(*whole) == bytes) {
      return Emit(*whole, {0, bytes.size()}, results);
    }

    std::vector<Word::Symbol>& symbols = word.symbols;
    symbols.clear();
    for (const unsigned char byte : bytes) {
      int32_t id = settings.id_of_byte[byte];
      if (id == kNoToken) {
        id = settings.unknown;
        if (settings.fuses_unknown && !symbols.empty() && symbols.back().id == id) {
          symbols.back().width += WidthOf(byte);
          continue;
        }
      }
      const auto index = static_cast<int32_t>(symbols.size());
      if (id != kNoToken) symbols.push_back({id, index - 1, index + 1, WidthOf(byte)});
    }
    if (symbols.empty()) return;
    symbols.back().next = Word::kNone;

    const auto offer = [&](int32_t left) {
      if (const bpe::Merge* merge = MergeAt(word, left)) {
        word.pairs.push_back({merge->rank, left, merge->result});
        std::ranges::push_heap(word.pairs, std::greater());
      }
    };
    for (int32_t left = 0; left < std::ssize(symbols); ++left) offer(left);
    while (!word.pairs.empty()) {
      std::ranges::pop_heap(word.pairs, std::greater());
      const Word::Pair pair = word.pairs.back();
      word.pairs.pop_back();
      const bpe::Merge* merge = MergeAt(word, pair.left);
      if (merge == nullptr || merge->result != pair.result) continue;  // The heap entry is stale.
      Word::Symbol& left = symbols[pair.left];
      Word::Symbol& right = symbols[left.next];
      left = {pair.result, left.previous, right.next, left.width + right.width};
      right.id = kNoToken;
      if (left.next != Word::kNone) symbols[left.next].previous = pair.left;
      offer(left.previous);
      offer(pair.left);
    }

    // The reference adds up widths, so a byte that was dropped moves the spans after it back.
    Span span;
    int64_t unspent = 0;
    for (int32_t at = 0; at != Word::kNone; at = symbols[at].next) {
      if constexpr (kHasSpans<Result>) {
        span.begin = unspent < 0 ? span.end - 1 : span.end;
        for (unspent += symbols[at].width; unspent > 0;) unspent -= WidthOf(bytes[span.end++]);
      }
      Emit(symbols[at].id, span, results);
    }
  }

  const bpe::Settings& settings;
  std::span<const char> characters;
  std::span<const Slice> tokens;          // By id.
  std::span<const uint32_t> first_merge;  // By the left token's id.
  std::span<const bpe::Merge> merges;
  std::span<const int32_t> whole_words;  // Sorted by their bytes. Only for ignore_merges.
  std::span<const bpe::AddedToken> added;
  Vocabulary added_as_written;
  Vocabulary added_as_normalized;
  std::vector<Splitter> splitters;
};

ByteBpe::ByteBpe(std::string_view tables) : tables_(std::make_shared<Tables>(tables)) {}

size_t ByteBpe::size() const { return tables_->tokens.size(); }

std::vector<Token> ByteBpe::Encode(std::string_view text) const {
  CheckLength(text);
  std::vector<Token> tokens;
  EncodeLetters(LettersOf(text), tokens,
                [&](std::string_view valid) { tables_->Encode(valid, tokens); });
  return tokens;
}

std::vector<int32_t> ByteBpe::Ids(std::string_view text) const {
  CheckLength(text);
  std::vector<int32_t> ids;
  tables_->Encode(ToValidUtf8(text), ids);
  return ids;
}

std::string_view ByteBpe::BytesOf(int32_t id) const {
  if (id < 0 || id >= std::ssize(tables_->tokens)) return {};
  return tables_->TextOf(tables_->tokens[id]);
}

std::optional<int32_t> ByteBpe::IdOfAdded(std::string_view content) const {
  for (const bpe::AddedToken& token : tables_->added) {
    if (tables_->TextOf(token.content) == content) return token.id;
  }
  return std::nullopt;
}

}  // namespace xiyi::text

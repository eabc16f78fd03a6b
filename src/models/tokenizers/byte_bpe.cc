#include "models/tokenizers/byte_bpe.h"

#include <utf8proc.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <limits>
#include <new>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "base/text/unicode.h"
#include "models/tokenizers/byte_bpe_tables.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {
namespace {

using bpe::kNoToken;
using bpe::Splitter;

std::string MessageOf(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// Patterns are written for Oniguruma. PCRE2's \s also takes U+180E, which is no longer a space.
std::string ForPcre2(std::string_view pattern) {
  std::string result = "(*LF)";
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view item = pattern.substr(at, pattern[at] == '\\' ? 2 : 1);
    result += item == "\\s" ? "\\p{White_Space}" : item == "\\S" ? "\\P{White_Space}" : item;
    at += item.size();
  }
  return result;
}

std::optional<Span> Find(const pcre2_code* code, std::string_view text, size_t from) {
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  thread_local const std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)>
      context(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  if (!data || !context) throw std::bad_alloc();
  // Backing out of a long run of spaces takes a step for each.
  pcre2_set_match_limit(context.get(), std::numeric_limits<int32_t>::max());

  const int status = pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                 PCRE2_NO_UTF_CHECK, data.get(), context.get());
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) {
    Fail(ErrorCode::kLimitExceeded, "the tokenizer cannot split this text: {}", MessageOf(status));
  }
  const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data.get());
  return Span{offsets[0], offsets[1]};
}

bool JoinsPrevious(Splitter::Behavior behavior, bool previous_matched, bool matched) {
  switch (behavior) {
    case Splitter::Behavior::kMergedWithPrevious:
      return matched && !previous_matched;
    case Splitter::Behavior::kMergedWithNext:
      return previous_matched && !matched;
    case Splitter::Behavior::kContiguous:
      return matched == previous_matched;
    default:
      return false;
  }
}

template <typename Element>
std::span<const Element> TakeArray(std::string_view& rest, size_t least = 0) {
  uint64_t bytes = 0;
  if (rest.size() >= sizeof bytes) std::memcpy(&bytes, rest.data(), sizeof bytes);
  if (rest.size() < sizeof bytes || rest.size() % 8 != 0 || bytes > rest.size() - sizeof bytes ||
      bytes < least * sizeof(Element)) {
    Fail(ErrorCode::kModel, "the tokenizer's tables are damaged");
  }
  const auto* first = reinterpret_cast<const Element*>(rest.data() + sizeof bytes);
  rest.remove_prefix(sizeof bytes + (bytes + 7) / 8 * 8);
  return {first, bytes / sizeof(Element)};
}

// A word's tokens while they are merged: a linked list, and a heap of the pairs that may merge.
struct Word {
  struct Symbol {
    int32_t id;
    int32_t previous;
    int32_t next;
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

}  // namespace

bpe::Splitter::Splitter(std::string_view pattern, Rule rule) : rule_(rule) {
  const std::string source = rule.literal ? std::string(pattern) : ForPcre2(pattern);
  int error = 0;
  size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                            PCRE2_UTF | (rule.literal ? PCRE2_LITERAL
                                                      : PCRE2_UCP | PCRE2_MULTILINE |
                                                            PCRE2_NEVER_BACKSLASH_C),
                            &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) Fail(ErrorCode::kModel, "the pattern {} is wrong: {}", pattern, MessageOf(error));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // If it cannot, the pattern is interpreted.
}

void bpe::Splitter::Split(std::string_view text, std::vector<std::string_view>& pieces) const {
  Span piece;
  bool previous_matched = false;
  const auto finish_piece = [&] {
    const bool removed = previous_matched && rule_.behavior == Behavior::kRemoved;
    if (!piece.empty() && !removed) pieces.push_back(piece.In(text));
    piece.begin = piece.end;
  };
  const auto take_up_to = [&](size_t end, bool matched) {
    if (rule_.inverted) matched = !matched;
    if (!JoinsPrevious(rule_.behavior, previous_matched, matched)) finish_piece();
    piece.end = end;
    previous_matched = matched;
  };

  for (size_t from = 0; from < text.size();) {
    const std::optional<Span> match = Find(code_.get(), text, from);
    if (!match) break;
    if (match->end > piece.end) {  // An empty match right after another does not count.
      if (match->begin > piece.end) take_up_to(match->begin, false);
      take_up_to(match->end, true);
    }
    from = match->empty() ? SkipCodePoints(text, match->end, 1) : match->end;
  }
  if (piece.end < text.size()) take_up_to(text.size(), false);
  finish_piece();
}

// Not utf8proc_NFC, which takes quadratic time to order a long run of marks.
std::string bpe::Composed(std::string_view text) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  std::vector<utf8proc_int32_t> codes;
  for (size_t at = 0; at < text.size();) {
    const Character character = Decode(text, at);
    std::array<utf8proc_int32_t, 8> parts{};
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character.code),
                                               parts.data(), parts.size(), kOptions, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    at += character.size;
  }
  const auto class_of = [](int32_t code) { return utf8proc_get_property(code)->combining_class; };
  for (auto marks = codes.begin(); marks != codes.end();) {
    const auto end = std::ranges::find(marks + 1, codes.end(), 0, class_of);
    if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, class_of);
    marks = end;
  }
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), kOptions));
  std::string composed;
  for (const int32_t code : codes) AppendUtf8(code, composed);
  return composed;
}

struct ByteBpe::Tables {
  explicit Tables(std::string_view rest)
      : settings(TakeArray<bpe::Settings>(rest, 1).front()),
        characters(TakeArray<char>(rest)),
        tokens(TakeArray<bpe::Slice>(rest)),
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

  std::string_view TextOf(bpe::Slice slice) const {
    return std::string_view(characters.data(), characters.size()).substr(slice.begin, slice.size);
  }

  // Appends the ids of the added tokens in `text`, and calls `encode` on what lies between them.
  void EncodeAround(const Vocabulary& trie, std::string_view text, std::vector<int32_t>& ids,
                    const std::function<void(std::string_view)>& encode) const {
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
        if (!before.empty()) encode(before.In(text));
      }
      ids.push_back(token->id);
      done = std::max(done, match.end);
      while (token->strips_right && done < text.size() && IsSpace(Decode(text, done).code)) {
        done += Decode(text, done).size;
      }
    }
    if (done < text.size()) encode(text.substr(done));
  }

  void EncodePiece(std::string_view piece, size_t stage, Word& word,
                   std::vector<int32_t>& ids) const {
    std::string prefixed;
    if (settings.adds_prefix_space && stage == settings.splits_before_prefix && piece[0] != ' ') {
      piece = prefixed.append(" ").append(piece);
    }
    if (stage == splitters.size()) return EncodeWord(piece, word, ids);
    std::vector<std::string_view> parts;
    splitters[stage].Split(piece, parts);
    for (const std::string_view part : parts) EncodePiece(part, stage + 1, word, ids);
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

  void EncodeWord(std::string_view bytes, Word& word, std::vector<int32_t>& ids) const {
    const auto bytes_of = [this](int32_t id) { return TextOf(tokens[id]); };
    const auto whole = std::ranges::lower_bound(whole_words, bytes, {}, bytes_of);
    if (whole != whole_words.end() && bytes_of(*whole) == bytes) return ids.push_back(*whole);

    std::vector<Word::Symbol>& symbols = word.symbols;
    symbols.clear();
    for (const unsigned char byte : bytes) {
      int32_t id = settings.id_of_byte[byte];
      if (id == kNoToken) {
        id = settings.unknown;
        if (settings.fuses_unknown && !symbols.empty() && symbols.back().id == id) continue;
      }
      const auto index = static_cast<int32_t>(symbols.size());
      if (id != kNoToken) symbols.push_back({id, index - 1, index + 1});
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
      left = {pair.result, left.previous, right.next};
      right.id = kNoToken;
      if (left.next != Word::kNone) symbols[left.next].previous = pair.left;
      offer(left.previous);
      offer(pair.left);
    }
    for (int32_t at = 0; at != Word::kNone; at = symbols[at].next) ids.push_back(symbols[at].id);
  }

  const bpe::Settings& settings;
  std::span<const char> characters;
  std::span<const bpe::Slice> tokens;     // By id.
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

std::vector<int32_t> ByteBpe::Encode(std::string_view text) const {
  constexpr size_t kLongestText = 1 << 29;  // NFC may triple it, and a word's indexes are int32_t.
  if (text.size() > kLongestText) {
    Fail(ErrorCode::kLimitExceeded, "cannot tokenise more than {} bytes at once", kLongestText);
  }
  const Tables& tables = *tables_;
  std::vector<int32_t> ids;
  Word word;
  tables.EncodeAround(tables.added_as_written, ToValidUtf8(text), ids, [&](std::string_view part) {
    std::string composed;
    if (tables.settings.composes) part = composed = bpe::Composed(part);
    tables.EncodeAround(tables.added_as_normalized, part, ids,
                        [&](std::string_view piece) { tables.EncodePiece(piece, 0, word, ids); });
  });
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

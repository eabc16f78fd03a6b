#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/tokenizers/tokenizer.h"

namespace xiyi::analysis::heads {

// Tokenises a text a piece at a time, so that a long one neither holds up a worker nor is in memory
// as tokens. A call does a millisecond or two of work at most, and so may have to be repeated.
class TokenReader {
 public:
  static constexpr size_t kPieceBytes = 16 << 10;

  // Both are borrowed.
  TokenReader(const text::Tokenizer& tokenizer, std::string_view text)
      : tokenizer_(tokenizer), text_(text) {}

  // Works towards having `count` tokens. Returns whether it has them, or all that there are.
  bool Fill(size_t count);
  // Works towards the text's end, keeping the first `count` tokens and only counting the others.
  // Returns whether it is there.
  bool KeepFirst(size_t count);
  void DropFirst(size_t count) { first_ += count; }

  // Valid until the next Fill or KeepFirst.
  std::span<const text::Token> tokens() const { return std::span(tokens_).subspan(first_); }
  // How many tokens it has met, dropped ones included.
  size_t count() const { return count_; }
  size_t bytes() const { return text_.size(); }

 private:
  bool AtEnd() const { return offset_ == text_.size(); }
  void ReadPiece();

  const text::Tokenizer& tokenizer_;
  std::string_view text_;
  size_t offset_ = 0;
  std::vector<text::Token> tokens_;
  size_t first_ = 0;
  size_t count_ = 0;
};

struct TokenWindow {
  std::span<const text::Token> owned() const {
    return tokens.subspan(owned_begin, owned_end - owned_begin);
  }

  std::span<const text::Token> tokens;
  // Those that lie nearer to this window's middle than to any other's. Each token has one owner.
  size_t owned_begin;
  size_t owned_end;
};

// Covers a text with windows of `size` tokens, each of which shares a quarter with the one before.
// The last shares more, so that it is full too. A shorter text, even an empty one, is one window.
class TokenWindows {
 public:
  TokenWindows(TokenReader& reader, size_t size)
      : reader_(reader), size_(size), stride_(size - size / 4) {}

  bool done() const { return done_; }
  // The next window, valid until the next call, or none if the reader needs more time.
  std::optional<TokenWindow> Next();

 private:
  TokenReader& reader_;
  const size_t size_;
  const size_t stride_;
  size_t owned_begin_ = 0;
  bool done_ = false;
};

}  // namespace xiyi::analysis::heads

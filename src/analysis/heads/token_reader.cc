#include "analysis/heads/token_reader.h"

#include <algorithm>
#include <utility>

namespace xiyi::analysis::heads {

// A piece is tokenised with a margin on both sides, whose tokens are left to its neighbours. So a
// word on an edge is split as it is in the whole text. The margin holds WordPiece's longest word,
// and is far longer than the reach of a choice between two ways to split a run of Chinese.
void TokenReader::ReadPiece() {
  constexpr size_t kMarginBytes = 512;
  tokens_.erase(tokens_.begin(), tokens_.begin() + static_cast<ptrdiff_t>(first_));
  first_ = 0;
  const size_t begin = offset_;
  offset_ = std::min(text_.size(), begin + kPieceBytes);
  const size_t from = begin - std::min(begin, kMarginBytes);
  const std::vector<text::Token> read =
      tokenizer_.Encode(text_.substr(from, offset_ + kMarginBytes - from));
  tokens_.reserve(tokens_.size() + read.size());
  for (const text::Token& token : read) {
    const text::Span span{from + token.span.begin, from + token.span.end};
    if (span.begin < begin || (span.begin >= offset_ && !AtEnd())) continue;
    tokens_.push_back({token.id, span});
    ++count_;
  }
}

bool TokenReader::Fill(size_t count) {
  const auto full = [&] { return AtEnd() || tokens().size() >= count; };
  if (!full()) ReadPiece();
  return full();
}

bool TokenReader::KeepFirst(size_t count) {
  if (!AtEnd()) ReadPiece();
  if (tokens().size() > count) tokens_.resize(first_ + count);
  return AtEnd();
}

std::optional<TokenWindow> TokenWindows::Next() {
  // Where this window's share ends depends on where the next one starts.
  if (!reader_.Fill(size_ + stride_)) return std::nullopt;
  const std::span<const text::Token> rest = reader_.tokens();
  done_ = rest.size() <= size_;
  if (done_) return TokenWindow{rest, owned_begin_, rest.size()};
  const size_t step = std::min(stride_, rest.size() - size_);
  const size_t owned_end = (step + size_) / 2;
  reader_.DropFirst(step);
  return TokenWindow{rest.first(size_), std::exchange(owned_begin_, owned_end - step), owned_end};
}

}  // namespace xiyi::analysis::heads

#include "compute/nn/separation.h"

#include <algorithm>
#include <numeric>

namespace xiyi::nn {
namespace {

std::span<const int32_t> IdsIn(const Sequence& sequence, TokenRange range) {
  return std::span(sequence.ids).subspan(range.begin, range.end - range.begin);
}

size_t TextTokens(const Sequence& sequence) {
  size_t tokens = sequence.size();
  for (const TokenRange label : sequence.labels) tokens -= label.end - label.begin;
  return tokens;
}

// Visits the labels, and the stretches of text before, between and after them, in order.
template <typename OnText, typename OnLabel>
void Walk(const Sequence& sequence, const OnText& on_text, const OnLabel& on_label) {
  uint32_t next = 0;
  for (const TokenRange label : sequence.labels) {
    on_text(TokenRange{next, label.begin});
    on_label(label);
    next = label.end;
  }
  on_text(TokenRange{next, sequence.size()});
}

}  // namespace

Separation::Separation(const Encoder& encoder, std::span<const Sequence* const> batch,
                       LabelStates& known, Arena& arena)
    : encoder_(encoder), batch_(batch), known_(known), arena_(arena) {
  size_t labels = 0;
  for (const Sequence* sequence : batch) labels += sequence->labels.size();
  pieces_ = arena.Allocate<SequenceView>(batch.size() + labels);
  found_ = arena.Allocate<const float*>(labels);

  known.Trim();
  const float** found = found_;
  for (const Sequence* sequence : batch) {
    AddText(*sequence);
    for (const TokenRange label : sequence->labels) {
      *found = known.Find(encoder, IdsIn(*sequence, label));
      if (*found++ == nullptr) AddLabel(IdsIn(*sequence, label));
    }
  }
}

void Separation::AddPiece(std::span<const int32_t> ids, std::span<const int32_t> positions) {
  const TokenRange all{0, static_cast<uint32_t>(ids.size())};
  auto* segment = arena_.Allocate<Segment>(1);
  *segment = {all, {all}};
  pieces_[piece_count_++] = {.ids = ids, .positions = positions, .segments = {segment, 1}};
}

void Separation::AddText(const Sequence& sequence) {
  const size_t tokens = TextTokens(sequence);
  auto* ids = arena_.Allocate<int32_t>(tokens);
  auto* positions = arena_.Allocate<int32_t>(tokens);
  size_t next = 0;
  const auto copy = [&](TokenRange text) {
    for (uint32_t token = text.begin; token < text.end; ++token, ++next) {
      ids[next] = sequence.ids[token];
      positions[next] = sequence.positions[token];
    }
  };
  Walk(sequence, copy, [](TokenRange) {});
  AddPiece({ids, tokens}, {positions, tokens});
}

void Separation::AddLabel(std::span<const int32_t> ids) {
  const std::span positions(arena_.Allocate<int32_t>(ids.size()), ids.size());
  std::iota(positions.begin(), positions.end(), 0);
  AddPiece(ids, positions);
}

void Separation::Join(const float* piece_states, float* batch_states) {
  const auto floats = [&](TokenRange range) { return (range.end - range.begin) * encoder_.width; };
  const auto take = [&](const float*& from, TokenRange range) {
    batch_states = std::copy_n(from, floats(range), batch_states);
    from += floats(range);
  };
  const float** found = found_;
  for (const Sequence* sequence : batch_) {
    const float* text = piece_states;
    piece_states += TextTokens(*sequence) * encoder_.width;
    Walk(
        *sequence, [&](TokenRange range) { take(text, range); },
        [&](TokenRange label) {
          const float* known = *found++;
          if (known != nullptr) return take(known, label);
          known_.Keep(encoder_, IdsIn(*sequence, label), {piece_states, floats(label)});
          take(piece_states, label);
        });
  }
}

}  // namespace xiyi::nn

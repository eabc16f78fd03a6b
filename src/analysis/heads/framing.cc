#include "analysis/heads/framing.h"

#include <numeric>

#include "base/error.h"

namespace xiyi::analysis::heads {
namespace {

void AddIds(std::span<const int32_t> ids, nn::Sequence& sequence) {
  sequence.ids.insert(sequence.ids.end(), ids.begin(), ids.end());
}

void AddIds(Tokens tokens, nn::Sequence& sequence) {
  for (const text::Token& token : tokens) sequence.ids.push_back(token.id);
}

// Every token attends to all.
void Complete(nn::Sequence& sequence) {
  sequence.positions.resize(sequence.size());
  std::iota(sequence.positions.begin(), sequence.positions.end(), 0);
  const nn::TokenRange all{0, sequence.size()};
  sequence.segments = {{all, {all}}};
}

}  // namespace

size_t FrameSize(const models::FineTunedModel& model) {
  return model.tokenizer.framing.before.size() + model.tokenizer.framing.after.size();
}

size_t PairFrameSize(const models::FineTunedModel& model) {
  return FrameSize(model) + model.tokenizer.framing.between.size();
}

void CheckRoom(const models::FineTunedModel& model) {
  constexpr size_t kLeastRoom = 4;
  if (FrameSize(model) == 0) {
    Fail(ErrorCode::kModel, "the tokenizer of {} puts no special token around a text",
         model.info.name);
  }
  if (model.info.max_tokens >= PairFrameSize(model) + kLeastRoom) return;
  Fail(ErrorCode::kModel, "{} reads only {} tokens at once, which leaves no room for a text",
       model.info.name, model.info.max_tokens);
}

nn::Sequence Frame(const models::FineTunedModel& model, Tokens text) {
  nn::Sequence sequence;
  sequence.ids.reserve(FrameSize(model) + text.size());
  AddIds(model.tokenizer.framing.before, sequence);
  AddIds(text, sequence);
  AddIds(model.tokenizer.framing.after, sequence);
  Complete(sequence);
  return sequence;
}

nn::Sequence FramePair(const models::FineTunedModel& model, Tokens first, Tokens second) {
  const models::Framing& framing = model.tokenizer.framing;
  nn::Sequence sequence;
  sequence.ids.reserve(PairFrameSize(model) + first.size() + second.size());
  AddIds(framing.before, sequence);
  AddIds(first, sequence);
  AddIds(framing.between, sequence);
  if (framing.second_has_own_type) sequence.second_type_begin = sequence.size();
  AddIds(second, sequence);
  AddIds(framing.after, sequence);
  Complete(sequence);
  return sequence;
}

}  // namespace xiyi::analysis::heads

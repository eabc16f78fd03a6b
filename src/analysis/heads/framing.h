#pragma once

#include <span>

#include "base/text/token.h"
#include "models/fine_tuned_model.h"

// Puts a model's special tokens around a text's. The sequences have no outputs yet.
namespace xiyi::analysis::heads {

using Tokens = std::span<const text::Token>;

// How many special tokens a text gets, and a pair.
size_t FrameSize(const models::FineTunedModel& model);
size_t PairFrameSize(const models::FineTunedModel& model);

// How many tokens of text fit beside them.
inline size_t RoomForText(const models::FineTunedModel& model) {
  return model.info.max_tokens - FrameSize(model);
}
inline size_t RoomForPair(const models::FineTunedModel& model) {
  return model.info.max_tokens - PairFrameSize(model);
}

// Throws Error(kModel) if the model's length leaves too little room to read anything.
void CheckRoom(const models::FineTunedModel& model);

nn::Sequence Frame(const models::FineTunedModel& model, Tokens text);
nn::Sequence FramePair(const models::FineTunedModel& model, Tokens first, Tokens second);

}  // namespace xiyi::analysis::heads

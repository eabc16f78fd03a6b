// Stands in for the CUDA module in the command's and the server's tests. Its cards are:
//
//   0 and 1   sound
//   2         wrong in its products
//   3         short of memory
//   4         lost as soon as it meets a batch of over 200 tokens
#include "gpu/simulated_card.h"

namespace {

using xiyi::gpu::Fault;

Fault LostOnLargeBatches(const xiyi::gpu::Operation& operation) {
  const auto* embed = std::get_if<xiyi::gpu::Embed>(&operation);
  return embed != nullptr && embed->rows > 200 ? Fault::kLost : Fault::kNone;
}

}  // namespace

void XiyiOpenCard2(int index, xiyi::gpu::Card** card, xiyi::gpu::Status* status) {
  if (index > 4) {
    *status = {Fault::kFailed, "the last GPU in sight is cuda:4"};
    return;
  }
  auto* simulated = new xiyi::testing::SimulatedCard;
  simulated->skips_warm_up = true;
  if (index == 2) simulated->gain = 1.1F;
  if (index == 3) simulated->capacity = 3 << 20;
  if (index == 4) simulated->fault_of = LostOnLargeBatches;
  *card = simulated;
}

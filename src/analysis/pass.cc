#include "analysis/pass.h"

#include <chrono>

namespace xiyi::analysis {

void PassRunner::Run(std::span<scheduling::Step* const> batch) {
  sequences_.clear();
  first_rows_.clear();
  size_t rows = 0;
  for (const scheduling::Step* step : batch) {
    const nn::Sequence& sequence = static_cast<const Pass*>(step)->sequence;
    sequences_.push_back(&sequence);
    first_rows_.push_back(std::exchange(rows, rows + sequence.outputs.size()));
    work_.tokens += sequence.size();
  }
  const auto start = std::chrono::steady_clock::now();
  output_ = backend_->Encode(*static_cast<const Pass*>(batch[0])->encoder, sequences_);
  work_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++work_.batches;
}

void PassRunner::Deliver(scheduling::Step& step, size_t index) {
  const Pass& pass = static_cast<Pass&>(step);
  pass.decode(pass.sequence, output_.From(first_rows_[index]));
}

}  // namespace xiyi::analysis

#include "gpu/worker.h"

#include <algorithm>
#include <cmath>

#include "gpu/forward.h"

namespace xiyi::gpu {
namespace {

// A plan needs about 50, unless its sequences are long and have very many labels.
constexpr size_t kPlanBytesOfAToken = 128;

size_t RowBytes(const nn::Encoder& encoder) { return encoder.head.matrix.columns * sizeof(float); }

// How many of the first sequences make a batch: at least one.
size_t CountWithin(std::span<const nn::Sequence* const> batch, size_t most_tokens) {
  size_t count = 1;
  for (size_t tokens = batch[0]->size(); count < batch.size(); ++count) {
    tokens += batch[count]->size();
    if (tokens > most_tokens) break;
  }
  return count;
}

}  // namespace

Worker::Worker(std::shared_ptr<Device> device, size_t batch_tokens)
    : device_(std::move(device)),
      replicator_(device_),
      batch_tokens_(batch_tokens),
      scratch_(device_, Memory::kDevice) {}

void Worker::Load(nn::Encoder& encoder, const Replicator::NameOf& name_of) {
  encoder.replicas.push_back(replicator_.Replicate(encoder, name_of, queue_));
}

const Replica& Worker::WeightsOf(const nn::Encoder& encoder) const {
  for (const auto& any : encoder.replicas) {
    const auto& replica = static_cast<const Replica&>(*any);
    if (replica.device == device_.get()) return replica;
  }
  throw Error(ErrorCode::kInternal, "the model was not loaded on " + device_->name());
}

bool Worker::Shrink(size_t tokens) {
  if (tokens <= kRowGroup) return false;
  const MutexLock lock(queue_);
  // Another feeder may have run out at the same time.
  if (batch_tokens_ == tokens) {
    batch_tokens_ = RoundUp(tokens / 2, kRowGroup);
    scratch_.Release();
  }
  return true;
}

Feeder::Feeder(Worker& worker)
    : worker_(worker),
      device_(*worker.device_),
      channel_(device_.OpenChannel()),
      host_input_(worker.device_, Memory::kPinned),
      input_(worker.device_, Memory::kDevice),
      output_(worker.device_, Memory::kDevice),
      host_output_(worker.device_, Memory::kPinned) {}

// Calls attempt(tokens) with the size of a batch. One sequence of `fewest_tokens` that does not fit
// is no reason to make the others' batches smaller.
template <typename Attempt>
void Feeder::ShrinkUntilItFits(size_t fewest_tokens, const Attempt& attempt) {
  for (;;) {
    const size_t tokens = worker_.batch_tokens();
    try {
      return attempt(std::max(tokens, fewest_tokens));
    } catch (const OutOfMemory&) {
      input_.Release();
      output_.Release();
      if (fewest_tokens >= tokens || !worker_.Shrink(tokens)) throw;
    }
  }
}

void Feeder::Reserve(const nn::Encoder& encoder, size_t tokens, size_t plan_bytes) {
  const size_t input_bytes = std::max(tokens * kPlanBytesOfAToken, plan_bytes);
  host_input_.Reserve(input_bytes);
  input_.Reserve(input_bytes);
  output_.Reserve(RoundUp(tokens, kRowGroup) * RowBytes(encoder));
}

// Calls queue(scratch) when it is this feeder's turn. Even after a failure it waits, since copies
// that are under way use its buffers.
template <typename Queue>
void Feeder::QueueAndWait(const nn::Encoder& encoder, size_t tokens, const Queue& queue) {
  try {
    const MutexLock lock(worker_.queue_);
    worker_.scratch_.Reserve(ScratchBytes(encoder, tokens));
    queue(worker_.scratch_.As<std::byte>());
  } catch (...) {
    static_cast<void>(channel_->Fetch(nullptr, nullptr, 0));
    static_cast<void>(channel_->Wait());
    throw;
  }
  device_.Check(channel_->Wait());
}

void Feeder::Prepare(const nn::Encoder& encoder) {
  ShrinkUntilItFits(0, [&](size_t tokens) {
    Reserve(encoder, tokens, 0);
    QueueAndWait(encoder, tokens, [&](std::byte* scratch) {
      QueueWarmUp(device_, encoder, worker_.WeightsOf(encoder), tokens, scratch,
                  output_.As<float>());
      device_.Check(channel_->Fetch(nullptr, nullptr, 0));
    });
    host_output_.Reserve(tokens * RowBytes(encoder));
  });
}

void Feeder::Run(const nn::Encoder& encoder, size_t tokens, float* output) {
  Reserve(encoder, tokens, plan_.bytes());
  const Batch batch = plan_.Write(host_input_.As<std::byte>(), input_.As<std::byte>());
  QueueAndWait(encoder, tokens, [&](std::byte* scratch) {
    device_.Check(channel_->Send(input_.As<void>(), host_input_.As<void>(), plan_.bytes()));
    QueueForward(device_, encoder, worker_.WeightsOf(encoder), batch, scratch, output_.As<float>());
    device_.Check(channel_->Fetch(output, output_.As<void>(), plan_.outputs() * RowBytes(encoder)));
  });
}

nn::Output Feeder::Encode(const nn::Encoder& encoder, std::span<const nn::Sequence* const> batch) {
  size_t rows = 0;
  for (const nn::Sequence* sequence : batch) rows += sequence->outputs.size();
  host_output_.Reserve(rows * RowBytes(encoder));
  const nn::Output output{host_output_.As<float>(), encoder.head.matrix.columns};

  for (nn::Output next = output; !batch.empty(); next = next.From(plan_.outputs())) {
    ShrinkUntilItFits(batch[0]->size(), [&](size_t tokens) {
      const size_t count = CountWithin(batch, tokens);
      plan_.Make(batch.first(count), encoder.separate_layers > 0);
      Run(encoder, tokens, next.first);
      batch = batch.subspan(count);
    });
  }
  // LayerNorm and the head spread an overflow over its whole row.
  for (size_t row = 0; row < rows; ++row) {
    if (std::isfinite(output[row][0])) continue;
    throw Error(ErrorCode::kModel, "this text overflows half precision on " + device_.name() +
                                       "; the CPU can analyse it");
  }
  return output;
}

}  // namespace xiyi::gpu

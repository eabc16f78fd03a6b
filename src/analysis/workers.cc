#include "analysis/workers.h"

#include <chrono>
#include <utility>

#include "analysis/pass.h"
#include "runtime/scheduling/placement.h"

namespace xiyi::analysis {
namespace {

// With two, one's batch is computed while the other's is made. A fast card needs more, since they
// also tokenise and decode.
constexpr size_t kFewestFeeders = 2;
constexpr size_t kMostFeeders = 6;

}  // namespace

// The encoder, as the batcher sees it.
class Workers::PassRunner final : public scheduling::Runner {
 public:
  PassRunner(std::unique_ptr<nn::Backend> backend, size_t threads, Work& work)
      : work_(work), backend_(std::move(backend)), threads_(threads) {}

  void Run(std::span<scheduling::Step* const> batch) override {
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
    work_.seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    ++work_.batches;
  }

  void Deliver(scheduling::Step& step, size_t index) override {
    const Pass& pass = static_cast<Pass&>(step);
    pass.decode(pass.sequence, output_.From(first_rows_[index]));
  }

  size_t threads() const override { return threads_; }
  bool Lost() const override { return backend_->Lost(); }

 private:
  Work& work_;
  const std::unique_ptr<nn::Backend> backend_;
  const size_t threads_;
  std::vector<const nn::Sequence*> sequences_;
  std::vector<size_t> first_rows_;
  nn::Output output_{};
};

Workers::Workers(const Config& config, const Devices& devices,
                 std::span<const nn::Encoder* const> encoders)
    : devices_(devices), batcher_(devices.policy(), Place(config, encoders)) {
  // Only now, since preparing the feeders may find a card too small.
  warnings_ = devices.gpus().Warnings();
  for (const std::string& warning : warnings_) {
    if (config.on_warning) config.on_warning(warning);
  }
}

// Each worker has its own queue. On the CPU that keeps a request in the caches and on the NUMA node
// where it began. On a GPU it lets a card's feeders tokenise in parallel.
std::vector<std::vector<scheduling::Worker>> Workers::Place(
    const Config& config, std::span<const nn::Encoder* const> encoders) {
  const Gpus& gpus = devices_.gpus();
  std::vector<std::vector<scheduling::Worker>> groups;
  const auto add = [&](std::unique_ptr<nn::Backend> backend, size_t threads, Core core) {
    groups.emplace_back().push_back(
        {std::make_unique<PassRunner>(std::move(backend), threads, work_), std::move(core)});
    work_.threads += threads;
  };
  if (gpus.empty()) {
    for (const scheduling::Placement& place :
         scheduling::PlaceWorkers(config, devices_.topology())) {
      auto backend = std::make_unique<nn::CpuBackend>(devices_.isa(), place.threads, place.cores);
      const size_t threads = backend->threads();
      add(std::move(backend), threads, place.cores.empty() ? Core() : place.cores.front());
    }
    return groups;
  }
  const size_t cards = gpus.size();
  const size_t each = config.workers > 0
                          ? CeilDiv(config.workers, cards)
                          : std::clamp(devices_.threads() / cards, kFewestFeeders, kMostFeeders);
  for (auto& feeder : gpus.Feeders(encoders, each * cards)) add(std::move(feeder), 1, {});
  return groups;
}

void Workers::Submit(scheduling::Job job, size_t bytes, const CallContext& context,
                     std::function<void(std::optional<Error>)> done) {
  const auto count_wait = [this, since = Clock::now()] {
    work_.queue_seconds += std::chrono::duration<double>(Clock::now() - since).count();
    ++work_.started;
  };
  batcher_.Submit({std::move(job), context, std::move(done), bytes, {.on_start = count_wait}});
}

Statistics Workers::GetStatistics() const {
  return {.instruction_set = std::string(kernels::IsaName(devices_.isa())),
          .threads = work_.threads,
          .workers = batcher_.workers(),
          .batches = work_.batches,
          .tokens = work_.tokens,
          .encoder_seconds = work_.seconds,
          .device = devices_.gpus().empty() ? "cpu" : devices_.gpus().Names(),
          .started = work_.started,
          .queue_seconds = work_.queue_seconds};
}

size_t Workers::TextsToFill(size_t tokens, size_t fewest) const {
  return batcher_.workers() * std::max(fewest, devices_.policy().max_cost / tokens);
}

}  // namespace xiyi::analysis

#include "analysis/engine.h"

#include <chrono>
#include <future>
#include <utility>

#include "analysis/jobs.h"
#include "analysis/query.h"
#include "analysis/rex/hint.h"
#include "analysis/self_check.h"
#include "base/error.h"
#include "compute/gpu/module.h"
#include "runtime/scheduling/placement.h"

namespace xiyi::analysis {
namespace {

// What a request's labels add to its work, roughly, in bytes of text.
constexpr size_t kBytesOfAPrompt = 64;

// With two, one's batch is computed while the other's is made. A fast card needs more, since they
// also tokenise and decode.
constexpr size_t kFewestFeeders = 2;
constexpr size_t kMostFeeders = 6;

// The encoder, as the batcher sees it.
class PassRunner final : public scheduling::Runner {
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

scheduling::Policy PolicyOf(const Config& config) {
  const bool on_cpu = gpu::CardsNamed(config.device).empty();
  const scheduling::Policy policy{config.batching,
                                  on_cpu ? config.batch_tokens : config.gpu_batch_tokens};
  scheduling::Check(policy);
  return policy;
}

void Measure(const std::vector<Label>& labels, size_t level, size_t& count, size_t& depth) {
  count += labels.size();
  if (!labels.empty()) depth = std::max(depth, level);
  for (const Label& label : labels) Measure(label.children, level + 1, count, depth);
}

Outcome Conclude(Query& query, std::optional<Error> error) {
  try {
    if (!error) {
      Outcome outcome{ResultsOf(query), std::nullopt};
      if (query.learner == nullptr) return outcome;
      outcome.answered_by = query.verdict.is_example ? Answerer::kExample : Answerer::kModel;
      outcome.nearest = std::move(query.verdict.nearest);
      return outcome;
    }
  } catch (...) {
    error = CurrentError();
  }
  return {{}, std::move(error)};
}

}  // namespace

Engine::Engine(const Config& config)
    : config_(config),
      policy_(PolicyOf(config)),
      isa_(kernels::ChooseIsa(config.instruction_set)),
      topology_(ReadTopology()),
      gpus_(config),
      model_(Load(config)),
      batcher_(policy_, Workers()) {
  warnings_ = gpus_.Warnings();
  const bool int8 = gpus_.empty() && config.precision == Precision::kInt8;
  if (int8 && !model_.proven && !model_.built.empty()) CompareWithFp32();
  for (const std::string& warning : warnings_) {
    if (config.on_warning) config.on_warning(warning);
  }
}

size_t Engine::Threads() const {
  return config_.threads > 0 ? config_.threads : topology_.UsableCores();
}

// Packing takes all the threads, however they are shared out later.
models::Model Engine::Load(Config config) const {
  kernels::Device cpu(isa_, Threads());
  if (gpus_.empty()) return models::LoadModel(config, cpu);
  config.precision = Precision::kFp32;
  models::Model model = models::LoadModel(config, cpu);
  gpus_.Load(model, cpu);
  model.version.replace(model.version.rfind('-'), std::string::npos, "-fp16");
  return model;
}

// Each worker has its own queue. On the CPU that keeps a request in the caches and on the NUMA node
// where it began. On a GPU it lets a card's feeders tokenise in parallel.
std::vector<std::vector<scheduling::Worker>> Engine::Workers() {
  std::vector<std::vector<scheduling::Worker>> groups;
  const auto add = [&](std::unique_ptr<nn::Backend> backend, size_t threads, Core core) {
    groups.emplace_back().push_back(
        {std::make_unique<PassRunner>(std::move(backend), threads, work_), std::move(core)});
    work_.threads += threads;
  };
  if (gpus_.empty()) {
    for (const scheduling::Placement& place : scheduling::PlaceWorkers(config_, topology_)) {
      auto backend = std::make_unique<nn::CpuBackend>(isa_, place.threads, place.cores);
      const size_t threads = backend->threads();
      add(std::move(backend), threads, place.cores.empty() ? Core() : place.cores.front());
    }
    return groups;
  }
  const size_t cards = gpus_.size();
  const size_t each = config_.workers > 0
                          ? CeilDiv(config_.workers, cards)
                          : std::clamp(Threads() / cards, kFewestFeeders, kMostFeeders);
  for (auto& feeder : gpus_.Feeders(model_, each * cards)) add(std::move(feeder), 1, {});
  return groups;
}

Statistics Engine::GetStatistics() const {
  return {.instruction_set = std::string(kernels::IsaName(isa_)),
          .threads = work_.threads,
          .workers = batcher_.workers(),
          .batches = work_.batches,
          .tokens = work_.tokens,
          .encoder_seconds = work_.seconds,
          .device = gpus_.empty() ? "cpu" : gpus_.Names(),
          .started = work_.started,
          .queue_seconds = work_.queue_seconds};
}

models::Model Engine::WithAdapter(const std::string& path) const {
  Config config = config_;
  config.adapter = path;
  // Its owner expects calls only while the model loads, and it may refer to what has since ended.
  config.on_progress = nullptr;
  return Load(config);
}

void Engine::CompareWithFp32() {
  try {
    Config exact = config_;
    exact.precision = Precision::kFp32;
    exact.verify_cache = false;
    const models::Model reference = Load(exact);
    // It is large and was not asked for. The mapping outlives the name.
    std::error_code ignored;
    for (const fs::path& pack : reference.built) fs::remove(pack, ignored);

    const auto runner = [this](const models::Model& model) {
      return [this, &model](std::string_view text, const Task& task, const Options& options) {
        const auto outcome = std::make_shared<std::promise<Outcome>>();
        Submit(model, text, task, options, {},
               [outcome](Outcome made) { outcome->set_value(std::move(made)); });
        return outcome->get_future().get();
      };
    };
    if (auto warning = CompareAnswers(runner(model_), runner(reference))) {
      warnings_.push_back(std::move(*warning));
    }
  } catch (const Error& error) {
    warnings_.push_back(Formatted("int8 could not be compared with fp32: {}", error.what()));
  }
}

std::vector<text::Token> Engine::Tokenize(std::string_view text) const {
  if (const auto* rex = std::get_if<models::RexModel>(&model_.weights)) {
    return rex->tokenizer.Encode(text, rex::Literals(rex->special));
  }
  return std::get<models::AdaptedModel>(model_.weights).tokenizer.Encode(text);
}

void Engine::Validate(const Task& task, const Options& options) const {
  size_t count = 0;
  size_t depth = 0;
  Measure(task.labels(), 1, count, depth);
  if (count > config_.limits.max_labels) {
    Fail(ErrorCode::kLimitExceeded, "the task has {} labels; the limit is {} (limits.max_labels)",
         count, config_.limits.max_labels);
  }
  if (depth > config_.limits.max_depth) {
    Fail(ErrorCode::kLimitExceeded,
         "the task is {} levels deep; the limit is {} (limits.max_depth)", depth,
         config_.limits.max_depth);
  }
  quantities::ReadToday(options.today);
  if (options.rex_compatible && IsConversation(options)) {
    Invalid("a conversation cannot be answered in RexUniNLU's format");
  }
  if (const auto* rex = std::get_if<models::RexModel>(&model_.weights)) {
    // A marker in a text can make any task a classification, whose wordings are the longer.
    rex::CheckLabelLengths(*rex, task.labels(),
                           options.rex_compatible ? TaskKind::kClassify : task.kind());
  }
}

void Engine::Start(const models::Model& model, Query& query, const CallContext& context,
                   std::function<void(std::optional<Error>)> done) {
  const auto count_wait = [this, since = Clock::now()] {
    work_.queue_seconds += std::chrono::duration<double>(Clock::now() - since).count();
    ++work_.started;
  };
  batcher_.Submit({IsConversation(query.options) ? conversation::Follow(model, query, memory_)
                                                 : Analyse(model, query),
                   context,
                   std::move(done),
                   query.text.size() + kBytesOfAPrompt,
                   {.on_start = count_wait}});
}

void Engine::Submit(const models::Model& model, std::string_view text, const Task& task,
                    const Options& options, const CallContext& context,
                    const std::function<void(Outcome)>& done, const learning::Learner* learner,
                    learning::SharedReading known) {
  try {
    const auto query = std::make_shared<Query>(text, task, options, config_, kernels());
    query->learner = learner;
    query->reading = std::move(known);
    Start(model, *query, context,
          [query, done](std::optional<Error> error) { done(Conclude(*query, std::move(error))); });
  } catch (...) {
    done({{}, CurrentError()});
  }
}

void Engine::SubmitReading(const models::Model& model, std::string_view text, const Task& task,
                           const CallContext& context, const std::function<void(Read)>& done) {
  try {
    const auto query = std::make_shared<Query>(text, task, Options(), config_, kernels());
    query->only_reads = true;
    Start(model, *query, context, [query, done](std::optional<Error> error) {
      done({std::move(query->reading), std::move(error)});
    });
  } catch (...) {
    done({{}, CurrentError()});
  }
}

}  // namespace xiyi::analysis

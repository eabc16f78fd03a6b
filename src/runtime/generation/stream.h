#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "models/packed_decoder.h"
#include "runtime/generation/chat_template.h"
#include "runtime/generation/drafter.h"
#include "runtime/generation/generator.h"
#include "runtime/generation/page_pool.h"
#include "runtime/generation/sampler.h"
#include "runtime/generation/step_planner.h"
#include "runtime/scheduling/job.h"
#include "runtime/scheduling/priority.h"

// The decoder, as the batcher sees it.
namespace xiyi::generation {

class Stream;

// What all streams of a model share. But for the counts, only the worker's thread changes it.
struct DecoderState {
  const models::LanguageModel& model;
  const ChatTemplate& chat_template;
  PagePool pool;
  const size_t max_streams;
  const size_t step_rows;  // The most in a step, and at least max_streams.
  const size_t draft_tokens;

  AcceptanceRates acceptance{};
  std::vector<Stream*> running{};
  // Only the next of them may start, or one that needs many pages might never find room.
  scheduling::PriorityQueue<Stream*> waiting{};

  std::atomic<uint64_t> steps = 0;
  std::atomic<uint64_t> prompt_tokens = 0;
  std::atomic<uint64_t> cached_prompt_tokens = 0;
  std::atomic<uint64_t> output_tokens = 0;
  std::atomic<uint64_t> guessed_tokens = 0;
  std::atomic<uint64_t> accepted_tokens = 0;
};

// One request, from its prompt to its last token.
class Stream {
 public:
  // The prompt and request.max_tokens must fit the pool.
  Stream(DecoderState& decoder, std::vector<int32_t> prompt, Request request);

  // Borrows the stream. The job holds its place and its pages, and frees them however it ends.
  scheduling::Job Run();
  Reply& reply() { return reply_; }

 private:
  friend class StreamRunner;
  struct Turn;
  class Slot;

  Stream* PrefixUnderWay() const;
  Demand Ask() const;
  nn::Feed Feed(size_t rows);
  void Take(const nn::Feed& feed, const nn::Output& logits, size_t row);
  void Choose(std::span<float> logits);
  bool Emit(bool last);

  DecoderState& decoder_;
  const Request request_;
  const Clock::time_point arrived_ = Clock::now();
  std::vector<int32_t> tokens_;
  Sampler sampler_;
  std::optional<PagePool::Chain> chain_;
  std::optional<Drafter> drafter_;
  std::vector<int32_t> fed_;  // In the current step: pending tokens, and then guesses.
  size_t passed_over_ = 0;    // This and the next are as in Demand.
  bool awaited_ = false;
  bool started_ = false;
  bool finished_ = false;
  std::string unsent_;  // The beginning of a character.
  Reply reply_;
};

// Every running stream is in every batch, and PlanStep decides how many rows each of them gets.
class StreamRunner final : public scheduling::Runner {
 public:
  StreamRunner(DecoderState& decoder, kernels::Isa isa, size_t threads,
               std::function<Clock::time_point()> step_clock);

  void Run(std::span<scheduling::Step* const> batch) override;
  void Deliver(scheduling::Step& step, size_t index) override;
  size_t threads() const override { return threads_; }

 private:
  DecoderState& decoder_;
  const size_t threads_;
  kernels::Device device_;
  const kernels::DecodingKernels& kernels_;
  const std::function<Clock::time_point()> step_clock_;
  StepCosts costs_;
  std::vector<Demand> demands_;
  std::vector<nn::Feed> feeds_;  // Of the streams that got rows.
  struct Place {
    size_t feed;
    size_t logit_row;
  };
  std::vector<Place> places_;  // Where each demand's results begin.
  StepSize size_;
  nn::Output logits_{};
};

}  // namespace xiyi::generation

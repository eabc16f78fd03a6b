#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "models/packed_decoder.h"
#include "runtime/generation/chat_template.h"
#include "runtime/generation/generator.h"
#include "runtime/generation/page_pool.h"
#include "runtime/generation/sampler.h"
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
  // Of a prompt, in one step.
  const size_t piece_tokens;

  std::vector<const Stream*> running{};
  // Only the next of them may start, or one that needs many pages might never find room.
  scheduling::PriorityQueue<const Stream*> waiting{};

  std::atomic<uint64_t> steps = 0;
  std::atomic<uint64_t> prompt_tokens = 0;
  std::atomic<uint64_t> cached_prompt_tokens = 0;
  std::atomic<uint64_t> output_tokens = 0;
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
  struct Piece;
  class Slot;

  bool PrefixIsUnderWay() const;
  void Choose(std::span<float> logits);
  bool Emit(bool last);

  DecoderState& decoder_;
  const Request request_;
  const Clock::time_point arrived_ = Clock::now();
  std::vector<int32_t> tokens_;
  Sampler sampler_;
  std::optional<PagePool::Chain> chain_;
  bool started_ = false;
  bool finished_ = false;
  std::string unsent_;  // The beginning of a character.
  Reply reply_;
};

// Computes a step of each stream: the token that it chose last, or a piece of its prompt.
class StreamRunner final : public scheduling::Runner {
 public:
  StreamRunner(DecoderState& decoder, kernels::Isa isa, size_t threads)
      : decoder_(decoder),
        threads_(threads),
        device_(isa, threads),
        kernels_(kernels::DecodingKernelsFor(isa)) {}

  void Run(std::span<scheduling::Step* const> batch) override;
  void Deliver(scheduling::Step& step, size_t index) override;
  size_t threads() const override { return threads_; }

 private:
  DecoderState& decoder_;
  const size_t threads_;
  kernels::Device device_;
  const kernels::DecodingKernels& kernels_;
  std::vector<nn::Feed> feeds_;
  nn::Output logits_{};
};

}  // namespace xiyi::generation

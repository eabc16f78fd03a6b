#include "runtime/generation/stream.h"

#include <algorithm>

#include "base/text/unicode.h"

namespace xiyi::generation {
namespace {

// Fewer shared tokens are not worth a step's wait.
constexpr size_t kWorthWaitingFor = 8;

// How much of `bytes` is not the beginning of a character that may yet be completed.
size_t Settled(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size();) {
    const text::Character character = text::Decode(bytes, at);
    if (!character.valid && at + character.size == bytes.size()) return at;
    at += character.size;
  }
  return bytes.size();
}

// The share of the weights that a row meets even if it needs no logits.
double SharedWeights(const nn::Decoder& decoder) {
  const auto size = [](const kernels::Matrix& matrix) {
    return static_cast<double>(matrix.depth * matrix.columns);
  };
  const nn::Decoder::Layer& layer = decoder.layers.back();
  const double late = size(layer.attention_output) + size(layer.ffn_gate_up) + size(layer.ffn_down);
  const double layers = static_cast<double>(decoder.layers.size()) * (size(layer.qkv) + late);
  return (layers - late) / (layers + size(decoder.head));
}

}  // namespace

struct Stream::Turn final : scheduling::Step {
  explicit Turn(Stream& owner) : stream(&owner) {}

  bool Joins(const Step& /*first*/) const override { return true; }

  Stream* stream;
};

// A stream's place in the queue, and then among those that run. It lives in the job, which
// the batcher destroys on its worker's thread.
class Stream::Slot {
 public:
  explicit Slot(Stream& stream)
      : stream_(stream),
        decoder_(stream.decoder_),
        turn_(decoder_.waiting.Push(stream.request_.context.priority, &stream, stream.arrived_)) {}
  Slot(const Slot&) = delete;

  ~Slot() {
    if (!stream_.chain_) decoder_.waiting.Erase(turn_);
    std::erase(decoder_.running, &stream_);
    stream_.chain_.reset();
  }

  // It reserves all the pages that it may need, so a running stream never waits for memory.
  bool TryStart() {
    const size_t pages = CeilDiv(stream_.tokens_.size() + stream_.request_.max_tokens, kPageTokens);
    if (decoder_.running.size() == decoder_.max_streams || decoder_.waiting.Next() != turn_ ||
        !decoder_.pool.Reserve(pages)) {
      return false;
    }
    stream_.chain_.emplace(decoder_.pool, pages);
    decoder_.running.push_back(decoder_.waiting.Take(turn_));
    return true;
  }

 private:
  Stream& stream_;
  DecoderState& decoder_;
  const scheduling::PriorityQueue<Stream*>::Iterator turn_;
};

Stream::Stream(DecoderState& decoder, std::vector<int32_t> prompt, Request request)
    : decoder_(decoder),
      request_(std::move(request)),
      tokens_(std::move(prompt)),
      sampler_(request_.sampling),
      reply_{.prompt_tokens = tokens_.size()} {}

// Another stream that is about to compute more of this one's prompt than the pool has, or null.
Stream* Stream::PrefixUnderWay() const {
  const size_t known = decoder_.pool.Known(tokens_);
  const auto found = std::ranges::find_if(decoder_.running, [&](const Stream* other) {
    const size_t same = std::ranges::mismatch(tokens_, other->tokens_).in1 - tokens_.begin();
    return other->started_ && same >= std::max(known, other->chain_->size()) + kWorthWaitingFor;
  });
  return found == decoder_.running.end() ? nullptr : *found;
}

scheduling::Job Stream::Run() {
  Slot slot(*this);
  while (!slot.TryStart()) co_yield scheduling::NotYet();
  while (Stream* other = PrefixUnderWay()) {
    other->awaited_ = true;
    co_yield scheduling::NotYet();
  }
  started_ = true;
  if (decoder_.draft_tokens > 0) drafter_.emplace(tokens_, decoder_.acceptance);
  // The last token is computed anyway, for its logits.
  chain_->Adopt(std::span(tokens_).first(tokens_.size() - 1));
  decoder_.prompt_tokens += tokens_.size();
  decoder_.cached_prompt_tokens += chain_->size();

  while (!finished_) {
    Turn turn(*this);
    co_yield turn;
    co_yield scheduling::AwaitSteps();
  }
}

Demand Stream::Ask() const {
  const size_t made = reply_.output_tokens;
  const size_t allowed = request_.max_tokens - made;
  const size_t expected =
      request_.expected_tokens > 0 ? request_.expected_tokens : reply_.prompt_tokens;
  // A reply that has outrun the guess may well go on.
  const size_t to_come = std::max(expected - std::min(expected, made), made / 8 + 1);
  // The row of the last guess chooses one more token, which must be within the cap.
  const size_t guesses = std::min(decoder_.draft_tokens, allowed - 1);
  return {.priority = request_.context.priority,
          .arrived = arrived_,
          .deadline = request_.context.deadline,
          .pending = tokens_.size() - chain_->size(),
          .to_come = std::min(to_come, allowed),
          .passed_over = passed_over_,
          .awaited = awaited_,
          .chances = drafter_ ? drafter_->Chances(guesses) : std::vector<double>()};
}

nn::Feed Stream::Feed(size_t rows) {
  const auto pending = std::span(tokens_).subspan(chain_->size());
  const auto certain = pending.first(std::min(rows, pending.size()));
  fed_.assign(certain.begin(), certain.end());
  const size_t guesses = rows - certain.size();
  if (guesses > 0) std::ranges::copy(drafter_->Draft().first(guesses), std::back_inserter(fed_));
  chain_->Grow(chain_->size() + rows);
  return {fed_, chain_->size(), chain_->memory(), rows < pending.size() ? 0 : 1 + guesses};
}

// A guess counts only if the sampler, asked just as it would be without guesses, chooses it. The
// keys and values of the others lie past the chain's end, where later tokens overwrite them.
void Stream::Take(const nn::Feed& feed, const nn::Output& logits, size_t row) {
  if (feed.logit_rows == 0) return chain_->Commit(feed.ids);
  const size_t vocabulary = decoder_.model.decoder.shape.vocabulary;
  const std::span<const int32_t> guesses = feed.ids.last(feed.logit_rows - 1);
  decoder_.guessed_tokens += guesses.size();
  chain_->Commit(feed.ids.first(feed.ids.size() - guesses.size()));
  Choose(logits[row].first(vocabulary));
  for (const int32_t& guess : guesses) {
    if (finished_ || guess != tokens_.back()) break;
    ++decoder_.accepted_tokens;
    chain_->Commit({&guess, 1});
    Choose(logits[++row].first(vocabulary));
  }
}

// Returns whether the caller wants more.
bool Stream::Emit(bool last) {
  const size_t size = last ? unsent_.size() : Settled(unsent_);
  if (size == 0) return true;
  const std::string piece = text::ToValidUtf8(std::string_view(unsent_).substr(0, size));
  unsent_.erase(0, size);
  reply_.text += piece;
  return !request_.on_text || request_.on_text(piece);
}

void Stream::Choose(std::span<float> logits) {
  const int32_t id = sampler_.Next(logits, tokens_);
  tokens_.push_back(id);
  reply_.ids.push_back(id);
  if (drafter_) drafter_->Follow(id);
  ++decoder_.output_tokens;
  const bool ends = decoder_.chat_template.Ends(id);
  finished_ = ++reply_.output_tokens == request_.max_tokens || ends;
  reply_.finish = ends ? Finish::kEnd : Finish::kLength;
  if (!ends) unsent_ += decoder_.model.tokenizer.BytesOf(id);
  if (!Emit(finished_)) {
    finished_ = true;
    reply_.finish = Finish::kStopped;
  }
}

StreamRunner::StreamRunner(DecoderState& decoder, kernels::Isa isa, size_t threads,
                           std::function<Clock::time_point()> step_clock)
    : decoder_(decoder),
      threads_(threads),
      device_(isa, threads),
      kernels_(kernels::DecodingKernelsFor(isa)),
      step_clock_(std::move(step_clock)),
      costs_(SharedWeights(decoder.model.decoder)) {}

void StreamRunner::Run(std::span<scheduling::Step* const> batch) {
  const auto stream_of = [](scheduling::Step* step) -> Stream& {
    return *static_cast<Stream::Turn*>(step)->stream;
  };
  demands_.clear();
  for (scheduling::Step* step : batch) demands_.push_back(stream_of(step).Ask());
  const bool full = decoder_.running.size() == decoder_.max_streams || !decoder_.waiting.empty();
  PlanStep(demands_, costs_, {decoder_.step_rows, full}, Clock::now());

  feeds_.clear();
  places_.clear();
  size_ = {};
  for (size_t i = 0; i < batch.size(); ++i) {
    places_.push_back({feeds_.size(), size_.logit_rows});
    if (demands_[i].rows == 0) continue;
    feeds_.push_back(stream_of(batch[i]).Feed(demands_[i].rows));
    size_.rows += demands_[i].rows;
    size_.logit_rows += feeds_.back().logit_rows;
  }
  const Clock::time_point start = step_clock_();
  logits_ = nn::Decode(device_, kernels_, decoder_.model.decoder, feeds_);
  costs_.Record(size_, std::chrono::duration<double>(step_clock_() - start).count());
  ++decoder_.steps;
}

void StreamRunner::Deliver(scheduling::Step& step, size_t index) {
  Stream& stream = *static_cast<Stream::Turn&>(step).stream;
  const bool served = demands_[index].rows > 0;
  stream.awaited_ = false;
  stream.passed_over_ = served ? 0 : stream.passed_over_ + size_.rows;
  if (served) stream.Take(feeds_[places_[index].feed], logits_, places_[index].logit_row);
}

}  // namespace xiyi::generation

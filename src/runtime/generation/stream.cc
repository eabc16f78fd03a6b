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

}  // namespace

struct Stream::Piece final : scheduling::Step {
  Piece(Stream& owner, size_t first, size_t count) : stream(&owner), begin(first), size(count) {}

  size_t Cost() const override { return size; }
  bool Joins(const Step& /*first*/) const override { return true; }

  Stream* stream;
  size_t begin;
  size_t size;
};

// A stream's turn in the queue, and then its place among those that run. It lives in the job, which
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
  const scheduling::PriorityQueue<const Stream*>::Iterator turn_;
};

Stream::Stream(DecoderState& decoder, std::vector<int32_t> prompt, Request request)
    : decoder_(decoder),
      request_(std::move(request)),
      tokens_(std::move(prompt)),
      sampler_(request_.sampling),
      reply_{.prompt_tokens = tokens_.size()} {}

// Whether another stream is about to compute more of this one's prompt than the pool has.
bool Stream::PrefixIsUnderWay() const {
  const size_t known = decoder_.pool.Known(tokens_);
  return std::ranges::any_of(decoder_.running, [&](const Stream* other) {
    const size_t same = std::ranges::mismatch(tokens_, other->tokens_).in1 - tokens_.begin();
    return other->started_ && same >= std::max(known, other->chain_->size()) + kWorthWaitingFor;
  });
}

scheduling::Job Stream::Run() {
  Slot slot(*this);
  while (!slot.TryStart()) co_yield scheduling::NotYet();
  while (PrefixIsUnderWay()) co_yield scheduling::NotYet();
  started_ = true;
  // The last token is computed anyway, for its logits.
  chain_->Adopt(std::span(tokens_).first(tokens_.size() - 1));
  decoder_.prompt_tokens += tokens_.size();
  decoder_.cached_prompt_tokens += chain_->size();

  while (!finished_) {
    const size_t end = tokens_.size();
    for (size_t begin = chain_->size(); begin < end; begin += decoder_.piece_tokens) {
      Piece piece(*this, begin, std::min(decoder_.piece_tokens, end - begin));
      co_yield piece;
    }
    co_yield scheduling::AwaitSteps();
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

void StreamRunner::Run(std::span<scheduling::Step* const> batch) {
  feeds_.clear();
  for (const scheduling::Step* step : batch) {
    const auto& piece = static_cast<const Stream::Piece&>(*step);
    Stream& stream = *piece.stream;
    const size_t end = piece.begin + piece.size;
    stream.chain_->Grow(end);
    feeds_.push_back({std::span(stream.tokens_).subspan(piece.begin, piece.size), piece.begin,
                      stream.chain_->memory(), end == stream.tokens_.size() ? 1U : 0U});
  }
  logits_ = nn::Decode(device_, kernels_, decoder_.model.decoder, feeds_);
  ++decoder_.steps;
}

void StreamRunner::Deliver(scheduling::Step& step, size_t index) {
  Stream& stream = *static_cast<Stream::Piece&>(step).stream;
  stream.chain_->Commit(feeds_[index].ids);
  if (feeds_[index].logit_rows == 0) return;
  const size_t row = std::ranges::count(std::span(feeds_).first(index), 1, &nn::Feed::logit_rows);
  stream.Choose(logits_[row].first(decoder_.model.decoder.shape.vocabulary));
}

}  // namespace xiyi::generation

#include "generation/stream.h"

#include <algorithm>

#include "text/unicode.h"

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

// Lives in the job, which the batcher destroys on its worker's thread.
class Stream::Place {
 public:
  explicit Place(Stream& stream) : stream_(stream) {}
  Place(const Place&) = delete;

  ~Place() {
    Floor& floor = stream_.floor_;
    if (floor.next_in_line == &stream_) floor.next_in_line = nullptr;
    std::erase(floor.running, &stream_);
    stream_.chain_.reset();
  }

 private:
  Stream& stream_;
};

Stream::Stream(Floor& floor, std::vector<int32_t> prompt, Request request)
    : floor_(floor),
      request_(std::move(request)),
      tokens_(std::move(prompt)),
      sampler_(request_.sampling),
      reply_{.prompt_tokens = tokens_.size()} {}

// It reserves all that it may need, so a stream that has started never waits for memory.
bool Stream::Admit() {
  const Stream*& next = floor_.next_in_line;
  if (next == nullptr || request_.priority < next->request_.priority) next = this;
  const size_t pages = CeilDiv(tokens_.size() + request_.max_tokens, kPageTokens);
  if (next != this || floor_.running.size() == floor_.max_streams || !floor_.pool.Reserve(pages)) {
    return false;
  }
  next = nullptr;
  chain_.emplace(floor_.pool, pages);
  floor_.running.push_back(this);
  return true;
}

// Whether another stream is about to compute more of this one's prompt than the pool has.
bool Stream::PrefixIsUnderWay() const {
  const size_t known = floor_.pool.Known(tokens_);
  return std::ranges::any_of(floor_.running, [&](const Stream* other) {
    const size_t same = std::ranges::mismatch(tokens_, other->tokens_).in1 - tokens_.begin();
    return other->started_ && same >= std::max(known, other->chain_->size()) + kWorthWaitingFor;
  });
}

scheduling::Job Stream::Run() {
  const Place place(*this);
  while (!Admit()) co_yield scheduling::NotYet();
  while (PrefixIsUnderWay()) co_yield scheduling::NotYet();
  started_ = true;
  // The last token is computed anyway, for its logits.
  chain_->Adopt(std::span(tokens_).first(tokens_.size() - 1));
  floor_.prompt_tokens += tokens_.size();
  floor_.cached_prompt_tokens += chain_->size();

  while (!finished_) {
    const size_t end = tokens_.size();
    for (size_t begin = chain_->size(); begin < end; begin += floor_.piece_tokens) {
      Piece piece(*this, begin, std::min(floor_.piece_tokens, end - begin));
      co_yield piece;
    }
    co_yield scheduling::AwaitSteps();
  }
}

// Returns whether the caller wants more.
bool Stream::Say(bool last) {
  const size_t size = last ? unsaid_.size() : Settled(unsaid_);
  if (size == 0) return true;
  const std::string piece = text::ToValidUtf8(std::string_view(unsaid_).substr(0, size));
  unsaid_.erase(0, size);
  reply_.text += piece;
  return !request_.on_text || request_.on_text(piece);
}

void Stream::Choose(std::span<float> logits) {
  const int32_t id = sampler_.Next(logits, tokens_);
  tokens_.push_back(id);
  reply_.ids.push_back(id);
  ++floor_.output_tokens;
  const bool ends = floor_.framing.Ends(id);
  finished_ = ++reply_.output_tokens == request_.max_tokens || ends;
  reply_.finish = ends ? Finish::kEnd : Finish::kLength;
  if (!ends) unsaid_ += floor_.model.tokenizer.BytesOf(id);
  if (!Say(finished_)) {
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
                      stream.chain_->memory(), end == stream.tokens_.size()});
  }
  logits_ = nn::Decode(device_, kernels_, floor_.model.decoder, feeds_);
  ++floor_.steps;
}

void StreamRunner::Deliver(scheduling::Step& step, size_t index) {
  Stream& stream = *static_cast<Stream::Piece&>(step).stream;
  stream.chain_->Commit(feeds_[index].ids);
  if (!feeds_[index].wants_logits) return;
  const size_t row =
      std::ranges::count(std::span(feeds_).first(index), true, &nn::Feed::wants_logits);
  stream.Choose(logits_[row].first(floor_.model.decoder.shape.vocabulary));
}

}  // namespace xiyi::generation

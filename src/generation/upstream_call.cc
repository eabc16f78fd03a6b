#include "generation/upstream_call.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "text/unicode.h"

namespace xiyi::generation {
namespace {

using Clock = std::chrono::steady_clock;

// The limit on a response's size. Each streamed token comes in a JSON object of its own.
size_t MostBytes(size_t tokens) {
  return (size_t{1} << 20) + 2048 * std::min(tokens, size_t{1} << 16);
}

// vLLM and SGLang refuse a request whose prompt and max_tokens exceed the context. Their wording
// varies, but it counts tokens.
bool MayBeAboutTheCap(const hub::HttpFailure& failure) {
  return (failure.status == 400 || failure.status == 422) &&
         RefusalMessage(failure.refusal).find("tokens") != std::string::npos;
}

}  // namespace

size_t EstimateTokens(std::string_view text) {
  size_t thirds = 0;
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, valid] = text::Decode(text, at);
    const bool in_word =
        code == ' ' || (code < 0x80 && (code | 0x20) >= 'a' && (code | 0x20) <= 'z');
    const bool east_asian = (code >= 0x3000 && code < 0xD800) || (code >= 0xFF00 && code < 0xFFF0);
    // Three letters of English, a digit, a mark or a Chinese character make a token, and letters
    // of rarer scripts may make two.
    constexpr size_t kThirdsBySize[] = {0, 3, 2, 6, 9};
    thirds += in_word ? 1 : east_asian ? 3 : kThirdsBySize[size];
    at += size;
  }
  return (thirds + 2) / 3;
}

UpstreamCall::UpstreamCall(const UpstreamServer& server, const std::string& model, CURLM* multi,
                           Clock::time_point& server_heard, Request request)
    : server_(server),
      model_(model),
      multi_(multi),
      server_heard_(server_heard),
      request_(std::move(request)) {}

std::optional<Reply> UpstreamCall::Advance(std::optional<CURLcode> result) {
  if (!transfer_) {
    if (Clock::now() >= next_attempt_) Connect();
    return std::nullopt;
  }
  std::optional<hub::HttpFailure> failure = result ? transfer_->FailureOf(*result) : std::nullopt;
  try {
    reader_.Add(std::exchange(unread_, {}));
    if (result && !failure) reader_.End();
  } catch (const Error& error) {
    throw server_.ErrorFor(error.what());
  }
  if (!PassOnText()) return ReplyThatEnds(Finish::kStopped);
  if (!capped_ && reader_.completion().pieces > request_.max_tokens)
    return ReplyThatEnds(Finish::kLength);
  if (!result) return std::nullopt;

  // A connection that drops after the last token has lost only the counts.
  if (const std::optional<Finish> finish = reader_.completion().finish) {
    return ReplyThatEnds(*finish);
  }
  if (!failure) failure = {"the answer ended early", hub::HttpFailure::Kind::kTransient};
  Disconnect();
  // Retry without max_tokens: the server then allows whatever the prompt leaves of its context.
  if (capped_ && MayBeAboutTheCap(*failure)) {
    capped_ = false;
    --attempts_;
  } else {
    next_attempt_ = Clock::now() + server_.RetryDelayAfter(*failure, attempts_);
  }
  return std::nullopt;
}

void UpstreamCall::Connect() {
  ++attempts_;
  reader_ = {};
  compared_ = 0;
  hub::Transfer::Request request =
      server_.RequestFor("/chat/completions", unread_, MostBytes(request_.max_tokens));
  request.json = CompletionBody(model_, request_, capped_);
  request.server_heard = &server_heard_;
  transfer_.emplace(std::move(request), server_.retry_policy());
  if (const CURLMcode code = curl_multi_add_handle(multi_, handle()); code != CURLM_OK) {
    Fail(ErrorCode::kInternal, "libcurl failed: {}", curl_multi_strerror(code));
  }
}

void UpstreamCall::Disconnect() {
  if (transfer_) curl_multi_remove_handle(multi_, handle());
  transfer_.reset();
}

// Streams new text to the caller. Streamed text cannot be retracted, so a retry's answer must begin
// with it.
bool UpstreamCall::PassOnText() {
  const Completion& completion = reader_.completion();
  const std::string_view text = completion.text;
  const size_t shared = std::min(text.size(), passed_on_.size());
  if (passed_on_.compare(compared_, shared - compared_, text, compared_, shared - compared_) != 0 ||
      (completion.finish && shared < passed_on_.size())) {
    throw server_.ErrorFor(
        "the connection was dropped, and a second answer differed from the first");
  }
  compared_ = text.size();
  if (text.size() == shared) return true;
  passed_on_ += text.substr(shared);
  return !request_.on_text || request_.on_text(text.substr(shared));
}

Reply UpstreamCall::ReplyThatEnds(Finish finish) {
  const Completion& completion = reader_.completion();
  size_t estimate = 0;
  for (const Message& message : request_.messages) estimate += EstimateTokens(message.content);
  return {.text = std::move(passed_on_),
          .finish = finish,
          .prompt_tokens = completion.prompt_tokens.value_or(estimate),
          .output_tokens = completion.output_tokens.value_or(completion.pieces)};
}

}  // namespace xiyi::generation

#include "runtime/generation/upstream_generator.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <list>
#include <map>
#include <thread>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/json_string.h"
#include "base/mutex.h"
#include "base/text/unicode.h"
#include "runtime/generation/circuit_breaker.h"
#include "runtime/scheduling/priority.h"

namespace xiyi::generation {
namespace {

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

// Servers word this in many ways, so any refusal of a request's content may be.
bool MayBeAboutTheSchema(const hub::HttpFailure& failure) {
  const auto mentions = [&](const char* word) {
    return failure.refusal.find(word) != std::string::npos;
  };
  return failure.status == 400 || failure.status == 422 || failure.status == 501 ||
         (failure.status == 500 &&
          std::ranges::any_of(std::array{"schema", "grammar", "response_format"}, mentions));
}

// Estimates a token count without the model's tokenizer. It tends to overestimate.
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

constexpr size_t kMostListingBytes = size_t{16} << 20;

// What the calls to one server have learnt of it. It belongs to the generator's thread.
struct ServerState {
  std::string model;  // Empty until a call has asked for the server's first.
  Clock::time_point heard{};
  std::unordered_set<size_t> refused_schemas{};  // Their hashes.
};

// One request, through as many attempts as it takes. It belongs to the generator's thread.
class UpstreamCall {
 public:
  // Borrows the first three. A trial is not retried.
  UpstreamCall(const UpstreamServer& server, ServerState& state, CURLM* multi, Request request,
               bool trial)
      : server_(server),
        state_(state),
        multi_(multi),
        request_(std::move(request)),
        schema_hash_(std::hash<std::string>()(request_.json_schema)),
        attempts_(trial ? server.retry_policy().attempts : 0),
        constrained_(!request_.json_schema.empty() &&
                     !state.refused_schemas.contains(schema_hash_)) {}
  ~UpstreamCall() { Disconnect(); }
  UpstreamCall(const UpstreamCall&) = delete;
  UpstreamCall& operator=(const UpstreamCall&) = delete;

  // Null between attempts.
  CURL* handle() const { return transfer_ ? transfer_->handle() : nullptr; }

  // Starts an attempt if it is time to, and passes on what has come. `result` is libcurl's, once it
  // has finished with handle(). Returns the reply when there is one, and may throw Error instead.
  std::optional<Reply> Advance(std::optional<CURLcode> result) {
    if (!transfer_) {
      if (Clock::now() >= next_attempt_) Connect();
      return std::nullopt;
    }
    std::optional<hub::HttpFailure> failure = result ? transfer_->FailureOf(*result) : std::nullopt;
    if (listing_) {
      if (result) failure ? Retry(*failure) : TakeFirstModel();
      return std::nullopt;
    }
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
      if (schema_dropped_) RememberRefusedSchema();
      return ReplyThatEnds(*finish);
    }
    if (!failure) failure = {"the answer ended early", hub::HttpFailure::Kind::kTransient};
    Disconnect();
    // Retry without max_tokens: the server then allows whatever the prompt leaves of its context.
    if (capped_ && MayBeAboutTheCap(*failure)) {
      capped_ = false;
      --attempts_;
    } else if (constrained_ && MayBeAboutTheSchema(*failure)) {
      constrained_ = false;
      schema_dropped_ = true;
      --attempts_;
    } else {
      Retry(*failure);
    }
    return std::nullopt;
  }

  size_t cached_prompt_tokens() const { return reader_.completion().cached_prompt_tokens; }
  // Of the latest attempt, if it failed to get an answer.
  const std::optional<hub::HttpFailure>& failure() const { return failure_; }

 private:
  void Retry(const hub::HttpFailure& failure) {
    Disconnect();
    failure_ = failure;
    next_attempt_ = Clock::now() + server_.RetryDelayAfter(failure, attempts_);
  }

  void TakeFirstModel() {
    Disconnect();
    --attempts_;
    try {
      state_.model = ListedModels(unread_).front().id;
    } catch (const Error&) {
      state_.model.clear();
    }
    if (state_.model.empty()) throw server_.ErrorFor("it lists no model, so name one");
  }

  void RememberRefusedSchema() {
    constexpr size_t kMostRemembered = 4096;
    if (state_.refused_schemas.size() == kMostRemembered) state_.refused_schemas.clear();
    state_.refused_schemas.insert(schema_hash_);
  }

  void Connect() {
    ++attempts_;
    reader_ = {};
    compared_ = 0;
    unread_.clear();
    failure_.reset();
    listing_ = state_.model.empty();
    hub::Transfer::Request request =
        listing_ ? server_.RequestFor("/models", unread_, kMostListingBytes)
                 : server_.RequestFor("/chat/completions", unread_, MostBytes(request_.max_tokens));
    if (!listing_) {
      request.json = CompletionBody(state_.model, request_, capped_, constrained_);
      request.server_heard = &state_.heard;
    }
    transfer_.emplace(std::move(request), server_.retry_policy());
    if (const CURLMcode code = curl_multi_add_handle(multi_, handle()); code != CURLM_OK) {
      Fail(ErrorCode::kInternal, "libcurl failed: {}", curl_multi_strerror(code));
    }
  }

  void Disconnect() {
    if (transfer_) curl_multi_remove_handle(multi_, handle());
    transfer_.reset();
  }

  // Streams new text to the caller. Streamed text cannot be retracted, so a retry's answer must
  // begin with it.
  bool PassOnText() {
    const Completion& completion = reader_.completion();
    const std::string_view text = completion.text;
    const size_t shared = std::min(text.size(), passed_on_.size());
    if (passed_on_.compare(compared_, shared - compared_, text, compared_, shared - compared_) !=
            0 ||
        (completion.finish && shared < passed_on_.size())) {
      throw server_.ErrorFor(
          "the connection was dropped, and a second answer differed from the first");
    }
    compared_ = text.size();
    if (text.size() == shared) return true;
    passed_on_ += text.substr(shared);
    return !request_.on_text || request_.on_text(text.substr(shared));
  }

  Reply ReplyThatEnds(Finish finish) {
    const Completion& completion = reader_.completion();
    size_t estimate = 0;
    for (const Message& message : request_.messages) estimate += EstimateTokens(message.content);
    return {.text = std::move(passed_on_),
            .finish = finish,
            .prompt_tokens = completion.prompt_tokens.value_or(estimate),
            .output_tokens = completion.output_tokens.value_or(completion.pieces)};
  }

  const UpstreamServer& server_;
  ServerState& state_;
  CURLM* multi_;
  const Request request_;
  const size_t schema_hash_;

  int attempts_;
  bool constrained_;  // Whether the server is given the schema.
  bool schema_dropped_ = false;
  bool listing_ = false;  // Whether this attempt asks for the models.
  std::optional<hub::HttpFailure> failure_;
  Clock::time_point next_attempt_;
  bool capped_ = true;  // Whether the server is told max_tokens.
  std::string unread_;
  std::optional<hub::Transfer> transfer_;
  CompletionReader reader_;
  std::string passed_on_;
  size_t compared_ = 0;  // How much of this attempt's text has been compared with passed_on_.
};

// How soon a flag, a deadline or the end of a pause is noticed.
constexpr std::chrono::milliseconds kTick{20};
constexpr std::chrono::milliseconds kIdleTick{60000};

std::vector<ListedModel> AskForModels(const UpstreamServer& server) {
  for (int attempts = 1;; ++attempts) {
    std::string answer;
    hub::Transfer transfer(server.RequestFor("/models", answer, kMostListingBytes),
                           server.retry_policy());
    if (const std::optional<hub::HttpFailure> failure = transfer.Perform()) {
      std::this_thread::sleep_for(server.RetryDelayAfter(*failure, attempts));
      continue;
    }
    try {
      return ListedModels(answer);
    } catch (const Error& error) {
      throw server.ErrorFor(error.what());
    }
  }
}

// However it is spelt: HY-MT1.5, Hy-MT2, hy_mt2.
bool NamesHyMt(std::string_view name) {
  std::string letters;
  for (const unsigned char byte : name) {
    if (std::isalnum(byte) != 0) letters += static_cast<char>(std::tolower(byte));
  }
  return letters.find("hymt") != std::string::npos;
}

ListedModel ChooseModel(const UpstreamServer& server, const TranslatorConfig& config) {
  const std::vector<ListedModel> models = AskForModels(server);
  auto chosen = std::ranges::find_if(models, [](const ListedModel& model) {
    return NamesHyMt(model.id) || NamesHyMt(model.root);
  });
  if (chosen == models.end()) chosen = models.begin();
  if (models.size() > 1 && config.on_warning) {
    config.on_warning(
        Formatted("the upstream server lists {} models, and {} is used; name another with --model",
                  models.size(), JsonString(chosen->id)));
  }
  return *chosen;
}

// Only the root is asked for, so a server that cannot tell it at once is used without.
ListedModel LookUpModel(const TranslatorConfig& config, hub::RetryPolicy retries) {
  retries.attempts = 1;
  retries.stall = retries.connect;
  try {
    for (const ListedModel& model : AskForModels({config.upstream, config.upstream_key, retries})) {
      if (model.id == config.model) return model;
    }
    return {config.model};
  } catch (const Error&) {
    return {config.model};
  }
}

ListedModel ModelOf(const UpstreamServer& server, const TranslatorConfig& config) {
  if (config.model.empty()) return ChooseModel(server, config);
  if (config.generation.empty() && !NamesHyMt(config.model))
    return LookUpModel(config, server.retry_policy());
  return {config.model};
}

// A request's callback, and what may end it early.
struct Caller {
  void Answer(Reply reply) const {
    try {
      done(std::move(reply));
    } catch (...) {  // NOLINT(bugprone-empty-catch): one caller's fault must not end the thread.
    }
  }

  Generator::Done done;
  CallContext context;
};

struct Waiting {
  Caller caller;
  Request request;
};

struct Running {
  Caller caller;
  std::unique_ptr<UpstreamCall> call;
  Clock::time_point began = Clock::now();
};

Error Destroyed() { return {ErrorCode::kCancelled, "the model is being destroyed"}; }

}  // namespace

class UpstreamGenerator::Client {
 public:
  Client(const TranslatorConfig& config, const hub::RetryPolicy& retries)
      : server_(config.upstream, config.upstream_key, retries),
        model_(ModelOf(server_, config)),
        max_streams_(config.max_streams) {
    thread_ = std::thread([this] { Serve(); });
  }

  Client(const OptionalUpstream& upstream, const hub::RetryPolicy& retries)
      : server_(upstream.url, upstream.key, retries, upstream.advice),
        model_{upstream.model},
        max_streams_(upstream.max_streams),
        breaker_(std::in_place) {
    thread_ = std::thread([this] { Serve(); });
  }

  ~Client() {
    Close();
    thread_.join();
  }

  void Close() {
    {
      const MutexLock lock(mutex_);
      closed_ = true;
    }
    curl_multi_wakeup(multi_.get());
  }

  const ListedModel& model() const { return model_; }

  Counts counts() const {
    const MutexLock lock(mutex_);
    return counts_;
  }

  std::optional<Error> Add(const Caller& caller, Request request) {
    {
      const MutexLock lock(mutex_);
      if (closed_) return Destroyed();
      arrivals_.push_back({caller, std::move(request)});
    }
    curl_multi_wakeup(multi_.get());
    return std::nullopt;
  }

 private:
  void Serve() {
    while (TakeArrivals()) {
      DropUnwanted();
      StartWaiting();
      const size_t running = running_.size();
      AdvanceRunning();
      if (running_.size() < running) continue;
      const auto longest = running_.empty() ? kIdleTick : kTick;
      curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(longest.count()), nullptr);
    }
    for (Running& entry : running_) {
      entry.call.reset();
      Finish(entry.caller, {.error = Destroyed()});
    }
    for (const auto& [priority, entry] : waiting_)
      Finish(entry.value.caller, {.error = Destroyed()});
  }

  // Returns false once it is closed.
  bool TakeArrivals() {
    const MutexLock lock(mutex_);
    for (Waiting& arrival : std::exchange(arrivals_, {})) {
      const int64_t priority = arrival.caller.context.priority;
      waiting_.Push(priority, std::move(arrival));
    }
    return !closed_;
  }

  void DropUnwanted() {
    const Clock::time_point now = Clock::now();
    if (now < next_sweep_) return;
    next_sweep_ = now + kTick;
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
      const Caller& caller = entry->second.value.caller;
      const std::optional<Error> error = caller.context.Ended(now);
      if (error) Finish(caller, {.error = error});
      entry = error ? waiting_.Erase(entry) : std::next(entry);
    }
  }

  void StartWaiting() {
    const CircuitBreaker* open = breaker_ && breaker_->IsOpen(state_.heard) ? &*breaker_ : nullptr;
    while ((open != nullptr || running_.size() < max_streams_) && !waiting_.empty()) {
      Waiting next = waiting_.Take(waiting_.Next());
      if (open != nullptr && (!running_.empty() || Clock::now() < open->next_trial())) {
        Finish(next.caller, {.error = server_.ErrorFor(open->cause())});
        continue;
      }
      running_.push_back({std::move(next.caller), std::make_unique<UpstreamCall>(
                                                      server_, state_, multi_.get(),
                                                      std::move(next.request), open != nullptr)});
    }
  }

  void AdvanceRunning() {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    std::map<CURL*, CURLcode> results;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      results.emplace(message->easy_handle, message->data.result);
    }
    running_.remove_if([&](Running& entry) {
      const auto result = results.find(entry.call->handle());
      return Advance(entry, result == results.end() ? std::nullopt : std::optional(result->second));
    });
  }

  // Returns whether it has ended.
  bool Advance(Running& entry, std::optional<CURLcode> result) {
    std::optional<Reply> reply;
    try {
      entry.caller.context.Check();
      reply = entry.call->Advance(result);
    } catch (...) {
      reply = Reply{.error = CurrentError()};
      if (const std::optional<hub::HttpFailure>& failure = entry.call->failure();
          failure && breaker_) {
        breaker_->Record(*failure, server_.CauseOf(*failure), entry.began, state_.heard);
      }
    }
    if (!reply) return false;
    const size_t cached_prompt_tokens = entry.call->cached_prompt_tokens();
    entry.call.reset();  // Closing the connection is what stops the server.
    Finish(entry.caller, std::move(*reply), cached_prompt_tokens);
    return true;
  }

  void Finish(const Caller& caller, Reply reply, size_t cached_prompt_tokens = 0) {
    {
      const MutexLock lock(mutex_);
      counts_.prompt_tokens += reply.prompt_tokens;
      counts_.cached_prompt_tokens += cached_prompt_tokens;
      counts_.output_tokens += reply.output_tokens;
    }
    caller.Answer(std::move(reply));
  }

  const UpstreamServer server_;
  const ListedModel model_;
  const size_t max_streams_;
  const hub::Multi multi_ = hub::MakeMulti();

  mutable Mutex mutex_;
  bool closed_ XIYI_GUARDED_BY(mutex_) = false;
  std::vector<Waiting> arrivals_ XIYI_GUARDED_BY(mutex_);
  Counts counts_ XIYI_GUARDED_BY(mutex_);

  // The thread's own. A call keeps its place while it pauses, which eases a busy server.
  scheduling::PriorityQueue<Waiting> waiting_;
  std::list<Running> running_;
  Clock::time_point next_sweep_;
  ServerState state_{model_.id};
  std::optional<CircuitBreaker> breaker_;
  std::thread thread_;
};

UpstreamGenerator::UpstreamGenerator(const TranslatorConfig& config,
                                     const hub::RetryPolicy& retries)
    : client_(std::make_unique<Client>(config, retries)) {}

UpstreamGenerator::UpstreamGenerator(const OptionalUpstream& upstream,
                                     const hub::RetryPolicy& retries)
    : client_(std::make_unique<Client>(upstream, retries)) {}

UpstreamGenerator::~UpstreamGenerator() = default;

const std::string& UpstreamGenerator::name() const { return client_->model().id; }

std::string UpstreamGenerator::root() const { return client_->model().root; }

size_t UpstreamGenerator::CountTokens(std::string_view text) const { return EstimateTokens(text); }

Counts UpstreamGenerator::counts() const { return client_->counts(); }

void UpstreamGenerator::Close() { client_->Close(); }

void UpstreamGenerator::Submit(Request request, Done done) {
  const Caller caller{std::move(done), request.context};
  std::optional<Error> refusal;
  try {
    Check(request.sampling);
    CheckRange("max_tokens", request.max_tokens, 1, SIZE_MAX);
    if (request.messages.empty()) {
      Invalid("an upstream server takes messages, and not token ids");
    }
    refusal = client_->Add(caller, std::move(request));
  } catch (...) {
    refusal = CurrentError();
  }
  if (refusal) caller.Answer({.error = std::move(refusal)});
}

}  // namespace xiyi::generation

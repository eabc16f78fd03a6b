#include "generation/upstream_generator.h"

#include <algorithm>
#include <cctype>
#include <list>
#include <map>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/json_string.h"
#include "base/mutex.h"
#include "generation/upstream_call.h"
#include "scheduling/priority.h"

namespace xiyi::generation {
namespace {

// How soon a flag, a deadline or the end of a pause is noticed.
constexpr std::chrono::milliseconds kTick{20};
constexpr std::chrono::milliseconds kIdleTick{60000};

std::vector<ListedModel> AskForModels(const UpstreamServer& server) {
  constexpr size_t kMostBytes = size_t{16} << 20;
  for (int attempts = 1;; ++attempts) {
    std::string answer;
    hub::Transfer transfer(server.RequestFor("/models", answer, kMostBytes), server.retry_policy());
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
};

Error Destroyed() { return {ErrorCode::kCancelled, "the translator is being destroyed"}; }

}  // namespace

class UpstreamGenerator::Client {
 public:
  Client(const TranslatorConfig& config, const hub::RetryPolicy& retries)
      : server_(config.upstream, config.upstream_key, retries),
        model_(ModelOf(server_, config)),
        max_streams_(config.max_streams) {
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
    while (running_.size() < max_streams_ && !waiting_.empty()) {
      Waiting next = waiting_.Take(waiting_.Next());
      running_.push_back({std::move(next.caller),
                          std::make_unique<UpstreamCall>(server_, model_.id, multi_.get(),
                                                         server_heard_, std::move(next.request))});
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
  Clock::time_point server_heard_;
  std::thread thread_;
};

UpstreamGenerator::UpstreamGenerator(const TranslatorConfig& config,
                                     const hub::RetryPolicy& retries)
    : client_(std::make_unique<Client>(config, retries)) {}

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
      Fail(ErrorCode::kInvalidArgument, "an upstream server takes messages, and not token ids");
    }
    refusal = client_->Add(caller, std::move(request));
  } catch (...) {
    refusal = CurrentError();
  }
  if (refusal) caller.Answer({.error = std::move(refusal)});
}

}  // namespace xiyi::generation

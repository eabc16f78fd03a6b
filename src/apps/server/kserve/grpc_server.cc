#include "apps/server/kserve/grpc_server.h"

#include <absl/log/globals.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "apps/server/http/encoding.h"
#include "apps/server/kserve/control.h"
#include "apps/server/kserve/inference.h"
#include "base/error.h"
#include "base/text/unicode.h"
#include "service/repository/tensors.h"

namespace xiyi::server {
namespace {

constexpr std::string_view kService = "/inference.GRPCInferenceService/";
// A stream's requests that are read and not yet answered. Beyond it the client has to wait.
constexpr size_t kMostUnanswered = 256;
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr int kMostCallsOnAConnection = 4096;

grpc::Status StatusOf(const Error& error) {
  using enum ErrorCode;
  // A status travels in a header, and clients refuse long ones.
  constexpr size_t kLongestMessage = 2000;
  static const std::map<ErrorCode, grpc::StatusCode> kCodes = {
      {kInvalidArgument, grpc::INVALID_ARGUMENT},
      {kModel, grpc::INVALID_ARGUMENT},
      {kLimitExceeded, grpc::INVALID_ARGUMENT},
      {kForbidden, grpc::PERMISSION_DENIED},
      {kNotFound, grpc::NOT_FOUND},
      {kOverloaded, grpc::UNAVAILABLE},
      {kUnavailable, grpc::UNAVAILABLE},
      {kCancelled, grpc::CANCELLED},
      {kUnsupported, grpc::UNIMPLEMENTED},
      {kDeadlineExceeded, grpc::DEADLINE_EXCEEDED}};
  const auto code = kCodes.find(error.code());
  const std::string_view message = error.what();
  return {code != kCodes.end() ? code->second : grpc::INTERNAL,
          text::ToValidUtf8(message.substr(0, kLongestMessage)) +
              (message.size() > kLongestMessage ? "…" : "")};
}

// From "ipv4:127.0.0.1:5000" or "ipv6:%5B::1%5D:5000".
std::string AddressOfPeer(std::string_view peer) {
  peer = peer.substr(0, peer.rfind(':'));
  std::string address = http::PercentDecode(peer.substr(peer.find(':') + 1));
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  return address;
}

class Call;

// One thread for all calls' deadlines, since an alarm for each would cost more than a small model's
// run. It sleeps until the earliest.
class Watchdog {
 public:
  using Entry = std::list<std::weak_ptr<Call>>::iterator;

  ~Watchdog() {
    const MutexLock lock(mutex_);
    ending_ = true;
    changed_.NotifyOne();
  }

  Entry Add(std::weak_ptr<Call> call) {
    const MutexLock lock(mutex_);
    return calls_.insert(calls_.end(), std::move(call));
  }
  void Remove(Entry entry) {
    const MutexLock lock(mutex_);
    calls_.erase(entry);
  }
  void WakeBy(Clock::time_point time) {
    if (time >= next_.load()) return;
    const MutexLock lock(mutex_);
    next_ = std::min(time, next_.load());
    changed_.NotifyOne();
  }

  // Once the server drains, the time by which replies that were under way must have been read.
  std::atomic<Clock::time_point> drain_deadline{kNever};

 private:
  void Run();

  Mutex mutex_;
  ConditionVariable changed_;
  std::list<std::weak_ptr<Call>> calls_ XIYI_GUARDED_BY(mutex_);
  bool ending_ XIYI_GUARDED_BY(mutex_) = false;
  std::atomic<Clock::time_point> next_{kNever};  // Changed under the lock.
  std::jthread thread_{[this] { Run(); }};
};

// One message and its answer.
struct StreamItem {
  explicit StreamItem(http::Quotas& shared)
      : admitted(shared.requests), memory(shared.request_bytes) {}

  Quota::Share admitted;
  Quota::Share memory;
  Clock::time_point received = Clock::now();
  grpc::ByteBuffer request;
  kserve::GrpcForm form;
  // These are used under the call's lock.
  Clock::time_point deadline = kNever;  // Set when `form` is complete.
  bool answered = false;
  grpc::ByteBuffer response;
  size_t response_bytes = 0;  // Counted as unread. 0 for an error.
  grpc::Status status;
};

// A call of any method. A unary one is a stream that ends after its first message.
class Call final : public grpc::ServerGenericBidiReactor {
 public:
  Call(const Services& services, Watchdog& watchdog, grpc::GenericCallbackServerContext& context)
      : services_(services),
        watchdog_(watchdog),
        self_(this),
        context_(&context),
        unread_(services.quotas) {
    const std::string_view path = context.method();
    const std::string_view method = path.starts_with(kService) ? path.substr(kService.size()) : "";
    control_ = kserve::ControlNamed(method);
    streamed_ = method == "ModelStreamInfer";
    const auto metadata = [&](const char* key) -> std::optional<std::string_view> {
      const auto found = context.client_metadata().find(key);
      if (found == context.client_metadata().end()) return std::nullopt;
      return std::string_view(found->second.data(), found->second.size());
    };
    const bool open =
        control_ == kserve::Control::kServerLive || control_ == kserve::Control::kServerReady;
    const std::optional<uint64_t> client = services.access.Authenticate(
        AddressOfPeer(context.peer()), metadata("authorization"), metadata("x-api-key"));
    client_ = client.value_or(0);
    const Clock::time_point due =
        streamed_ ? kNever : Clock::now() + services.quotas.limits.IdleTimeout();
    io_deadline_ = due;
    entry_ = watchdog.Add(self_);
    watchdog.WakeBy(due);
    if (!open && !client) {
      Finish({grpc::UNAUTHENTICATED, Access::kNeedsKey});
    } else if (!control_ && !streamed_ && method != "ModelInfer") {
      Finish(StatusOf({ErrorCode::kUnsupported, Formatted("{} is not supported by xiyi", path)}));
    } else {
      StartRead(&incoming_);
    }
  }

  // Cancels the call if its client is too slow, and answers the requests that are late.
  void Enforce(Clock::time_point now) {
    std::vector<std::shared_ptr<StreamItem>> late;
    bool slow = false;
    {
      const MutexLock lock(mutex_);
      const Clock::time_point due = IoDeadline();
      slow = now >= due;
      if (!slow) watchdog_.WakeBy(due);
      for (const std::shared_ptr<StreamItem>& item : items_) {
        if (item->answered) continue;
        now >= item->deadline ? late.push_back(item) : watchdog_.WakeBy(item->deadline);
      }
    }
    for (const auto& item : late) {
      Fail(*item, {ErrorCode::kDeadlineExceeded, "the request's deadline has passed"});
    }
    const std::scoped_lock alive(context_mutex_);
    if (slow && context_ != nullptr) context_->TryCancel();
  }

 private:
  Clock::time_point IoDeadline() const XIYI_REQUIRES(mutex_) {
    if (!writing_) return io_deadline_;
    return std::min(io_deadline_, std::max(write_began_ + services_.quotas.limits.client_timeout,
                                           watchdog_.drain_deadline.load()));
  }

  // Also when the call's deadline passes.
  void OnCancel() override { cancelled_ = true; }

  void OnDone() override {
    {
      const std::scoped_lock alive(context_mutex_);
      context_ = nullptr;
    }
    watchdog_.Remove(entry_);
    const std::shared_ptr<Call> last = std::move(self_);
    const MutexLock lock(mutex_);
    items_.clear();
  }

  void OnReadDone(bool ok) override {
    const std::shared_ptr<Call> self = self_;
    const auto item = std::make_shared<StreamItem>(services_.quotas);
    item->request.Swap(&incoming_);
    item->form.streamed = streamed_;
    {
      const MutexLock lock(mutex_);
      reading_ = false;
      if (!streamed_) io_deadline_ = kNever;
      input_ended_ = !ok || !streamed_;
      if (ok) items_.push_back(item);
    }
    Proceed();
    if (!ok) return;

    const bool changes = control_ && kserve::ChangesRepository(*control_);
    if (!item->admitted.Grow(1) && (!control_ || changes)) {
      return Fail(*item, {ErrorCode::kUnavailable, "the server is stopping"});
    }
    if (!item->memory.Grow(item->request.Length())) {
      return Fail(*item, {ErrorCode::kUnavailable, http::Quotas::kTooManyRequestBytes});
    }
    auto work = [self, item] { self->Handle(self, item); };
    if (changes) return services_.model_changes.Post(0, std::move(work));
    services_.executor.Dispatch(item->request.Length(), std::move(work));
  }

  void OnWriteDone(bool /*ok*/) override {
    const std::shared_ptr<Call> self = self_;
    {
      const MutexLock lock(mutex_);
      writing_ = false;
      io_deadline_ = kNever;
      unread_bytes_ -= items_.front()->response_bytes;
      std::ignore = unread_.Resize(unread_bytes_, client_);
      items_.pop_front();
    }
    Proceed();
  }

  // Decides under the lock, and acts without it, since gRPC may call back at once.
  void Proceed() {
    const MutexLock lock(mutex_);
    const bool read = !reading_ && !input_ended_ && items_.size() < kMostUnanswered;
    const bool write = !writing_ && !items_.empty() && items_.front()->answered;
    const bool finish = !writing_ && input_ended_ && items_.empty();
    const std::shared_ptr<StreamItem> first = write ? items_.front() : nullptr;
    reading_ = reading_ || read;
    writing_ = writing_ || write || finish;
    if (write || finish) {
      write_began_ = Clock::now();
      io_deadline_ =
          write_began_ + services_.quotas.limits.TimeFor(write ? first->response_bytes : 0);
      watchdog_.WakeBy(IoDeadline());
    }
    const MutexUnlock unlock(mutex_);
    if (read) StartRead(&incoming_);
    if (finish) {
      Finish(streamed_ ? grpc::Status::OK
                       : StatusOf({ErrorCode::kInvalidArgument, "the call has no message"}));
    } else if (write && streamed_) {
      StartWrite(&first->response);
    } else if (write && first->status.ok()) {
      StartWriteAndFinish(&first->response, {}, first->status);
    } else if (write) {
      Finish(first->status);
    }
  }

  void Answer(StreamItem& item, const std::string& message, grpc::Status status = {}) {
    const grpc::Slice slice(message);
    grpc::ByteBuffer buffer(&slice, 1);
    {
      const MutexLock lock(mutex_);
      if (item.answered) return;
      const size_t bytes = status.ok() ? message.size() : 0;
      if (!unread_.Resize(unread_bytes_ + bytes, client_)) {
        const MutexUnlock unlock(mutex_);
        return Fail(item, {ErrorCode::kUnavailable, http::Quotas::kTooManyReplyBytes});
      }
      unread_bytes_ += item.response_bytes = bytes;
      item.answered = true;
      item.response.Swap(&buffer);
      item.status = std::move(status);
    }
    services_.quotas.NoteFreed(item.memory.size());
    Proceed();
  }

  void Fail(StreamItem& item, const Error& error) {
    Answer(item, streamed_ ? kserve::WriteStreamedFailure(item.form, error) : "", StatusOf(error));
  }

  void Handle(const std::shared_ptr<Call>& self, const std::shared_ptr<StreamItem>& item) try {
    grpc::Slice slice;
    if (!item->request.TrySingleSlice(&slice).ok() &&
        !item->request.DumpToSingleSlice(&slice).ok()) {
      Invalid("the request's message cannot be read");
    }
    item->request.Clear();
    const std::string_view message(reinterpret_cast<const char*>(slice.begin()), slice.size());
    if (control_) {
      return Answer(
          *item, kserve::AnswerGrpc(*control_, message, services_.repository, services_.stopping));
    }
    kserve::InferRequest request = kserve::ReadGrpcInference(message, item->form);
    const auto model = services_.repository.Find(item->form.model, item->form.version);
    item->form.version = std::to_string(model->version());
    request.context.deadline = services_.Deadline(item->received, std::nullopt);
    request.context.cancelled = {self, &cancelled_};
    request.context.client = client_;
    if (request.context.deadline) {
      const MutexLock lock(mutex_);
      watchdog_.WakeBy(item->deadline = *request.context.deadline);
    }
    model->Infer(std::move(request), [self, item](OnnxOutcome outcome) {
      if (outcome.error) return self->Fail(*item, *outcome.error);
      const size_t bytes = kserve::RawSize(outcome.outputs);
      self->services_.executor.Dispatch(bytes, [self, item, outputs = std::move(outcome.outputs)] {
        self->SendOutputs(*item, outputs);
      });
    });
  } catch (...) {
    Fail(*item, CurrentError());
  }

  void SendOutputs(StreamItem& item, const std::vector<Tensor>& outputs) try {
    Answer(item, kserve::WriteGrpcOutputs(item.form, outputs));
  } catch (...) {
    Fail(item, CurrentError());
  }

  const Services& services_;
  Watchdog& watchdog_;
  Watchdog::Entry entry_;
  uint64_t client_ = 0;
  std::shared_ptr<Call> self_;  // Until gRPC is done with it.
  std::optional<kserve::Control> control_;
  bool streamed_ = false;
  std::atomic<bool> cancelled_ = false;
  grpc::ByteBuffer incoming_;

  // Recursive, since TryCancel may call OnDone, and so beyond the thread-safety analysis.
  std::recursive_mutex context_mutex_;
  grpc::GenericCallbackServerContext* context_;

  Mutex mutex_;
  std::deque<std::shared_ptr<StreamItem>> items_ XIYI_GUARDED_BY(mutex_);
  http::Quotas::Unread unread_ XIYI_GUARDED_BY(mutex_);
  size_t unread_bytes_ XIYI_GUARDED_BY(mutex_) = 0;
  bool reading_ XIYI_GUARDED_BY(mutex_) = true;
  bool writing_ XIYI_GUARDED_BY(mutex_) = false;  // Or finished.
  bool input_ended_ XIYI_GUARDED_BY(mutex_) = false;
  Clock::time_point write_began_ XIYI_GUARDED_BY(mutex_);
  // For the client to send its one request, or to read a reply.
  Clock::time_point io_deadline_ XIYI_GUARDED_BY(mutex_) = kNever;
};

void Watchdog::Run() {
  // Deadlines that are closer together share one pass over the calls.
  constexpr auto kResolution = std::chrono::milliseconds(10);
  const MutexLock lock(mutex_);
  for (Clock::time_point last; !ending_;) {
    if (const auto due = std::max(next_.load(), last + kResolution); Clock::now() < due) {
      if (due == kNever) changed_.Wait(mutex_);
      if (due != kNever) changed_.WaitUntil(mutex_, due);
      continue;
    }
    next_ = kNever;
    last = Clock::now();
    const std::vector<std::weak_ptr<Call>> calls(calls_.begin(), calls_.end());
    const MutexUnlock unlock(mutex_);
    for (const std::weak_ptr<Call>& weak : calls) {
      if (const std::shared_ptr<Call> call = weak.lock()) call->Enforce(last);
    }
  }
}

int WholeMilliseconds(Clock::duration time) {
  return static_cast<int>(std::min<int64_t>(time / std::chrono::milliseconds(1), INT_MAX));
}

}  // namespace

std::string Address(const std::string& host, uint16_t port) {
  return Formatted("{}:{}", host.find(':') != std::string::npos ? "[" + host + "]" : host, port);
}

struct GrpcServer::State final : grpc::CallbackGenericService {
  explicit State(const Services& shared) : services(shared) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new Call(services, watchdog, *context);
  }

  const Services& services;
  int port = 0;
  Watchdog watchdog;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(const Services& services, const std::string& host, uint16_t port)
    : state_(std::make_unique<State>(services)) {
  // Or any client could fill the log.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  grpc::EnableDefaultHealthCheckService(true);
  const http::Limits& limits = services.quotas.limits;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(Address(host, port), grpc::InsecureServerCredentials(), &state_->port)
      .RegisterCallbackGenericService(state_.get())
      .SetMaxReceiveMessageSize(static_cast<int>(std::min<size_t>(limits.max_body_bytes, INT_MAX)))
      .SetResourceQuota(grpc::ResourceQuota().Resize(
          std::max<size_t>(services.quotas.request_bytes.limit(), size_t{256} << 20)));
  for (const auto& [key, value] : std::initializer_list<std::pair<const char*, int>>{
           {GRPC_ARG_ALLOW_REUSEPORT, 0},
           {GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, static_cast<int>(limits.max_connections)},
           {GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsOnAConnection},
           {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, WholeMilliseconds(limits.client_timeout)},
           {GRPC_ARG_MAX_CONNECTION_IDLE_MS, WholeMilliseconds(limits.IdleTimeout())},
           {GRPC_ARG_KEEPALIVE_TIME_MS, WholeMilliseconds(limits.IdleTimeout())}}) {
    builder.AddChannelArgument(key, value);
  }
  state_->server = builder.BuildAndStart();
  if (!state_->server) {
    xiyi::Fail(ErrorCode::kNetwork, "cannot listen for gRPC on {}; is the port taken?",
               Address(host, port));
  }
}

GrpcServer::~GrpcServer() {
  // Time for clients to take the last answers, and to close streams that are idle.
  state_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
}

void GrpcServer::BeginDrain() {
  state_->watchdog.drain_deadline = Clock::now() + state_->services.quotas.limits.client_timeout;
  state_->watchdog.WakeBy(state_->watchdog.drain_deadline);
}

uint16_t GrpcServer::port() const { return static_cast<uint16_t>(state_->port); }

void GrpcServer::SetServing(bool serving) {
  state_->server->GetHealthCheckService()->SetServingStatus(serving);
}

}  // namespace xiyi::server

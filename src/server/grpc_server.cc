#include "server/grpc_server.h"

#include <absl/log/globals.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <mutex>
#include <thread>

#include "kserve/control.h"
#include "kserve/grpc_inference.h"
#include "kserve/raw_tensor.h"
#include "text/unicode.h"

namespace xiyi::server {
namespace {

using kserve::Failure;
using kserve::Refuse;

constexpr std::string_view kService = "/inference.GRPCInferenceService/";
// A stream's requests that are read and not yet answered. Beyond it the client has to wait.
constexpr size_t kMostUnanswered = 256;
constexpr auto kWatchInterval = std::chrono::milliseconds(10);
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr int kMostCallsOnAConnection = 4096;

grpc::Status StatusOf(const Failure& failure) {
  // A status travels in a header, and clients refuse long ones.
  constexpr size_t kLongestMessage = 2000;
  static const std::map<int, grpc::StatusCode> kCodes = {
      {400, grpc::INVALID_ARGUMENT}, {401, grpc::UNAUTHENTICATED}, {404, grpc::NOT_FOUND},
      {413, grpc::INVALID_ARGUMENT}, {429, grpc::UNAVAILABLE},     {499, grpc::CANCELLED},
      {501, grpc::UNIMPLEMENTED},    {503, grpc::UNAVAILABLE},     {504, grpc::DEADLINE_EXCEEDED}};
  const auto code = kCodes.find(failure.status());
  const std::string_view message = failure.what();
  return {code != kCodes.end() ? code->second : grpc::INTERNAL,
          text::ToValidUtf8(message.substr(0, kLongestMessage)) +
              (message.size() > kLongestMessage ? "…" : "")};
}

// One message and its answer.
struct Turn {
  explicit Turn(http::Admission& admission)
      : admitted(admission.requests), memory(admission.bytes) {}

  Quota::Share admitted;
  Quota::Share memory;
  Clock::time_point received = Clock::now();
  grpc::ByteBuffer request;
  kserve::GrpcForm form;
  // These are used under the call's lock.
  Clock::time_point deadline = kNever;  // Set when `form` is complete.
  bool answered = false;
  grpc::ByteBuffer response;
  grpc::Status status;
};

// A call of any method. A unary one is a stream that ends after its first message.
class Call final : public grpc::ServerGenericBidiReactor {
 public:
  Call(const Services& services, grpc::GenericCallbackServerContext& context)
      : services_(services), self_(this), context_(&context) {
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
    if (!open && !services.keys.Admit(metadata("authorization"), metadata("x-api-key"))) {
      Finish(StatusOf({401, std::string(ApiKeys::kRefusal)}));
    } else if (!control_ && !streamed_ && method != "ModelInfer") {
      Finish(StatusOf({501, Formatted("{} is not supported by xiyi", path)}));
    } else {
      if (!streamed_) patience_ends_ = Clock::now() + services.admission.limits.IdleTimeout();
      StartRead(&incoming_);
    }
  }

  // Only for its maker, since gRPC ends no call before that has returned it.
  std::weak_ptr<Call> Watch() const { return self_; }

  // Gives up on a client that is too slow, and answers the requests that are late.
  void Enforce(Clock::time_point now) {
    std::vector<std::shared_ptr<Turn>> late;
    Lock lock(mutex_);
    const bool slow = now >= patience_ends_;
    for (const std::shared_ptr<Turn>& turn : turns_) {
      if (!turn->answered && now >= turn->deadline) late.push_back(turn);
    }
    lock.unlock();
    for (const auto& turn : late) Fail(*turn, {504, "the request's deadline has passed"});
    const std::scoped_lock alive(context_mutex_);
    if (slow && context_ != nullptr) context_->TryCancel();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Also when the call's deadline passes.
  void OnCancel() override { cancelled_ = true; }

  void OnDone() override {
    {
      const std::scoped_lock alive(context_mutex_);
      context_ = nullptr;
    }
    Lock lock(mutex_);
    turns_.clear();
    const std::shared_ptr<Call> last = std::move(self_);
    lock.unlock();
  }

  void OnReadDone(bool ok) override {
    const std::shared_ptr<Call> self = self_;
    std::shared_ptr<Turn> turn;
    Lock lock(mutex_);
    reading_ = false;
    if (!streamed_) patience_ends_ = kNever;
    input_ended_ = !ok || !streamed_;
    if (ok) {
      turn = turns_.emplace_back(std::make_shared<Turn>(services_.admission));
      turn->request.Swap(&incoming_);
      turn->form.streamed = streamed_;
    }
    Proceed(std::move(lock));
    if (!ok) return;

    const bool changes = control_ && kserve::ChangesRepository(*control_);
    if (!turn->admitted.Grow(1) && (!control_ || changes)) {
      return Fail(*turn, {503, "the server is stopping"});
    }
    if (!turn->memory.Grow(turn->request.Length())) {
      return Fail(*turn, {503, "the server holds too many bytes of requests"});
    }
    auto work = [self, turn] { self->Handle(self, turn); };
    if (changes) return services_.model_changes.Post(std::move(work));
    services_.RunBySize(turn->request.Length(), std::move(work));
  }

  void OnWriteDone(bool /*ok*/) override {
    const std::shared_ptr<Call> self = self_;
    Lock lock(mutex_);
    writing_ = false;
    patience_ends_ = kNever;
    turns_.pop_front();
    Proceed(std::move(lock));
  }

  // Decides under the lock, and acts without it, since gRPC may call back at once.
  void Proceed(Lock lock) {
    const bool read = !reading_ && !input_ended_ && turns_.size() < kMostUnanswered;
    const bool write = !writing_ && !turns_.empty() && turns_.front()->answered;
    const bool finish = !writing_ && input_ended_ && turns_.empty();
    const std::shared_ptr<Turn> first = write ? turns_.front() : nullptr;
    reading_ = reading_ || read;
    writing_ = writing_ || write || finish;
    if (write) {
      patience_ends_ = Clock::now() + services_.admission.limits.TimeFor(first->response.Length());
    }
    lock.unlock();
    if (read) StartRead(&incoming_);
    if (finish) {
      Finish(streamed_ ? grpc::Status::OK : StatusOf({400, "the call has no message"}));
    } else if (write && streamed_) {
      StartWrite(&first->response);
    } else if (write && first->status.ok()) {
      StartWriteAndFinish(&first->response, {}, first->status);
    } else if (write) {
      Finish(first->status);
    }
  }

  void Answer(Turn& turn, const std::string& message, grpc::Status status = {}) {
    const grpc::Slice slice(message);
    grpc::ByteBuffer buffer(&slice, 1);
    Lock lock(mutex_);
    if (std::exchange(turn.answered, true)) return;
    turn.response.Swap(&buffer);
    turn.status = std::move(status);
    Proceed(std::move(lock));
  }

  void Fail(Turn& turn, const Failure& failure) {
    Answer(turn, streamed_ ? kserve::WriteStreamedFailure(turn.form, failure) : "",
           StatusOf(failure));
  }

  void Handle(const std::shared_ptr<Call>& self, const std::shared_ptr<Turn>& turn) try {
    grpc::Slice slice;
    if (!turn->request.TrySingleSlice(&slice).ok() &&
        !turn->request.DumpToSingleSlice(&slice).ok()) {
      Refuse(400, "the request's message cannot be read");
    }
    turn->request.Clear();
    const std::string_view message(reinterpret_cast<const char*>(slice.begin()), slice.size());
    if (control_) {
      return Answer(
          *turn, kserve::AnswerGrpc(*control_, message, services_.repository, services_.stopping));
    }
    kserve::InferRequest request = kserve::ReadGrpcInference(message, turn->form);
    const auto model = services_.repository.Find(turn->form.model, turn->form.version);
    turn->form.version = std::to_string(model->version());
    request.deadline = services_.Deadline(turn->received, std::nullopt);
    if (request.deadline) {
      const Lock lock(mutex_);
      turn->deadline = *request.deadline;
    }
    request.cancelled = {self, &cancelled_};
    model->Infer(std::move(request), [self, turn](OnnxOutcome outcome) {
      if (outcome.error) return self->Fail(*turn, Failure(*outcome.error));
      const size_t bytes = kserve::RawSize(outcome.outputs);
      self->services_.RunBySize(bytes, [self, turn, outputs = std::move(outcome.outputs)] {
        self->SendOutputs(*turn, outputs);
      });
    });
  } catch (...) {
    Fail(*turn, kserve::CurrentFailure());
  }

  void SendOutputs(Turn& turn, const std::vector<Tensor>& outputs) try {
    Answer(turn, kserve::WriteGrpcOutputs(turn.form, outputs));
  } catch (...) {
    Fail(turn, kserve::CurrentFailure());
  }

  const Services& services_;
  std::shared_ptr<Call> self_;  // Until gRPC is done with it.
  std::optional<kserve::Control> control_;
  bool streamed_ = false;
  std::atomic<bool> cancelled_ = false;
  grpc::ByteBuffer incoming_;

  std::recursive_mutex context_mutex_;
  grpc::GenericCallbackServerContext* context_;

  std::mutex mutex_;
  std::deque<std::shared_ptr<Turn>> turns_;
  bool reading_ = true;
  bool writing_ = false;  // Or finished.
  bool input_ended_ = false;
  Clock::time_point patience_ends_ = kNever;
};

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
    auto* call = new Call(services, *context);
    const std::scoped_lock lock(mutex);
    new_calls.push_back(call->Watch());
    return call;
  }

  // One thread for all calls, since an alarm for each would cost more than a small model's run.
  void WatchCalls(const std::stop_token& stop) {
    std::vector<std::weak_ptr<Call>> calls;
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(kWatchInterval);
      {
        const std::scoped_lock lock(mutex);
        std::ranges::move(new_calls, std::back_inserter(calls));
        new_calls.clear();
      }
      std::erase_if(calls, [now = Clock::now()](const std::weak_ptr<Call>& weak) {
        const std::shared_ptr<Call> call = weak.lock();
        if (call) call->Enforce(now);
        return !call;
      });
    }
  }

  const Services& services;
  int port = 0;
  std::mutex mutex;
  std::vector<std::weak_ptr<Call>> new_calls;
  std::unique_ptr<grpc::Server> server;
  std::jthread watcher{[this](const std::stop_token& stop) { WatchCalls(stop); }};
};

GrpcServer::GrpcServer(const Services& services, const std::string& host, uint16_t port)
    : state_(std::make_unique<State>(services)) {
  // Or any client could fill the log.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  grpc::EnableDefaultHealthCheckService(true);
  const http::Limits& limits = services.admission.limits;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(Address(host, port), grpc::InsecureServerCredentials(), &state_->port)
      .RegisterCallbackGenericService(state_.get())
      .SetMaxReceiveMessageSize(static_cast<int>(std::min<size_t>(limits.max_body_bytes, INT_MAX)))
      .SetResourceQuota(grpc::ResourceQuota().Resize(
          std::max<size_t>(services.admission.bytes.limit(), size_t{256} << 20)));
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

uint16_t GrpcServer::port() const { return static_cast<uint16_t>(state_->port); }

void GrpcServer::SetServing(bool serving) {
  state_->server->GetHealthCheckService()->SetServingStatus(serving);
}

}  // namespace xiyi::server

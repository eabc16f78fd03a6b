#include "apps/server/http/connection.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <string>
#include <string_view>

#include "apps/server/http/quotas.h"
#include "base/format.h"

namespace xiyi::http {
namespace {

// Server-sent events on their way from any thread to a connection. Their sender never waits.
class EventQueue {
 public:
  explicit EventQueue(Quotas& quotas) : limit_(quotas.limits.BacklogBytes()), unread_(quotas) {}

  // `data` is one line. Returns whether the connection must be told.
  bool Add(std::string_view data, uint64_t client) {
    const MutexLock lock(mutex_);
    if (ended_) return false;
    const size_t waiting = bytes_.size();
    begun_ = true;
    ended_ = overflowed_ = waiting > limit_ || !unread_.Resize(waiting + data.size(), client);
    if (!overflowed_) Append(data);
    return overflowed_ || waiting == 0;
  }

  // Adds the last, unless it is empty or there was no other, and returns whether there was. Later
  // ones are lost.
  bool End(std::string_view data) {
    const MutexLock lock(mutex_);
    if (!std::exchange(ended_, true) && begun_ && !data.empty()) Append(data);
    return begun_;
  }

  std::string Take() {
    const MutexLock lock(mutex_);
    std::ignore = unread_.Resize(0, 0);
    return std::exchange(bytes_, {});
  }

  bool overflowed() const {
    const MutexLock lock(mutex_);
    return overflowed_;
  }

 private:
  void Append(std::string_view data) XIYI_REQUIRES(mutex_) {
    bytes_.append("data: ").append(data).append("\n\n");
  }

  const size_t limit_;
  mutable Mutex mutex_;
  Quotas::Unread unread_ XIYI_GUARDED_BY(mutex_);
  std::string bytes_ XIYI_GUARDED_BY(mutex_);
  bool begun_ XIYI_GUARDED_BY(mutex_) = false;
  bool ended_ XIYI_GUARDED_BY(mutex_) = false;
  bool overflowed_ XIYI_GUARDED_BY(mutex_) = false;
};

namespace asio = boost::asio;
namespace beast = boost::beast::http;
using boost::system::error_code;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

constexpr size_t kReadBytes = 16 << 10;
constexpr size_t kWriteBytes = 1 << 20;
constexpr Clock::time_point kNever = Clock::time_point::max();

// One request at a time. A read is nearly always under way, also while the handler works: that is
// how a client that leaves is noticed, and it is the read for the next request too.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Site& site, size_t listener)
      : socket_(std::move(socket)),
        site_(site),
        limits_(site.quotas.limits),
        listener_(listener),
        accepted_(listener == 0 ? site.connections : site.side_connections),
        refusal_(site.refused),
        admitted_(site.quotas.requests),
        unread_(site.quotas),
        timer_(socket_.get_executor()) {}

  void Start() {
    error_code ignored;
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    std::ignore = socket_.non_blocking(true, ignored);
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    if (accepted_.Grow(1)) {
      ExpireAt(Clock::now() + limits_.client_timeout);
      Read();
    } else if (refusal_.Grow(1)) {
      Begin();
      Refuse(503, Formatted("there are {} connections already (--max-connections)",
                            limits_.max_connections));
    }
  }

 private:
  enum class State { kIdle, kReading, kWorking, kWriting, kClosing, kClosed };

  // A write that is under way.
  struct Sending {
    Clock::time_point end;
    Clock::time_point next_check{};
    Clock::time_point last_taken{};
    int buffered = -1;  // The system's unacknowledged bytes, if there was a check since this piece.
  };

  class OpenExchange final : public Exchange {
   public:
    explicit OpenExchange(Connection& connection)
        : Exchange(connection.site_.quotas),
          events(connection.site_.quotas),
          quotas_(connection.site_.quotas),
          connection_(connection.weak_from_this()),
          executor_(connection.socket_.get_executor()),
          number_(++connection.exchanges_) {}
    ~OpenExchange() override { quotas_.NoteFreed(memory.size()); }

    void Respond(Response response) override {
      IfAwaited([response = std::move(response)](Connection& connection) mutable {
        connection.Write(std::move(response));
      });
    }
    void SendEvent(std::string_view data) override {
      if (events.Add(data, request.client))
        IfAwaited([](Connection& connection) { connection.WriteEvents(); });
    }
    void SetDeadline(Clock::time_point deadline) override {
      IfAwaited([deadline](Connection& connection) {
        connection.deadline_ = deadline;
        connection.ExpireAsDue();
      });
    }

    EventQueue events;

   private:
    template <typename Action>
    void IfAwaited(Action action) {
      asio::dispatch(executor_,
                     [weak = connection_, number = number_, action = std::move(action)]() mutable {
                       const std::shared_ptr<Connection> connection = weak.lock();
                       if (connection && connection->state_ == State::kWorking &&
                           connection->exchanges_ == number) {
                         action(*connection);
                       }
                     });
    }

    Quotas& quotas_;
    std::weak_ptr<Connection> connection_;
    Executor executor_;
    uint64_t number_;
  };

  // The timer is only ever brought forward, so that a busy connection does not touch it.
  void ExpireAt(Clock::time_point expiry) {
    if (state_ == State::kClosed) return;
    expiry_ = expiry;
    if (armed_ && *armed_ <= expiry) return;
    armed_ = expiry;
    timer_.expires_at(expiry);
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (!error) self->OnTimer();
    });
  }

  // While a request is worked on or answered.
  void ExpireAsDue() {
    // A stall is found at most two checks late.
    constexpr int kChecksInATimeout = 16;
    if (const Clock::time_point now = Clock::now(); sending_ && sending_->next_check <= now) {
      sending_->next_check = now + limits_.client_timeout / kChecksInATimeout;
    }
    ExpireAt(std::min(state_ == State::kWorking ? deadline_ : kNever,
                      sending_ ? sending_->next_check : kNever));
  }

  // The system asks for more only when much of its buffer has gone, which may be megabytes. So a
  // slow client is told from a stalled one by what that buffer still holds.
  bool KeepsReading(Sending& sending) {
    const Clock::time_point now = Clock::now();
    int buffered = 0;
    ioctl(socket_.native_handle(), SIOCOUTQ, &buffered);
    if (std::exchange(sending.buffered, buffered) != buffered) sending.last_taken = now;
    return now < std::min(sending.end, sending.last_taken + limits_.client_timeout);
  }

  void OnTimer() {
    armed_.reset();
    if (state_ == State::kClosed) return;
    if (Clock::now() < expiry_) return ExpireAt(expiry_);
    if (state_ == State::kReading) return Refuse(408, "the request came too slowly");
    if (state_ == State::kWorking && Clock::now() >= deadline_) {
      return Write(exchange_->request.refusal(504, "the request's deadline has passed"));
    }
    if (sending_ && KeepsReading(*sending_)) return ExpireAsDue();
    Close();
  }

  void Read() {
    if (reading_ || input_ended_) return;
    reading_ = true;
    socket_.async_read_some(
        asio::buffer(chunk_),
        [self = shared_from_this()](error_code error, size_t size) { self->OnRead(error, size); });
  }

  void OnRead(error_code error, size_t size) {
    reading_ = false;
    input_ended_ = error.failed();
    if (state_ == State::kClosed || (input_ended_ && state_ == State::kWriting)) return;
    if (input_ended_) return Close();
    if (state_ == State::kClosing) return Read();
    unparsed_.append(chunk_.data(), size);
    Proceed();
  }

  void Proceed() {
    if (state_ == State::kIdle) {
      unparsed_.erase(0, unparsed_.find_first_not_of("\r\n"));
      if (!unparsed_.empty()) Begin();
    }
    if (state_ == State::kReading) Parse();
    if (state_ != State::kClosed && unparsed_.size() <= kMaxHeaderBytes) Read();
  }

  void Begin() {
    state_ = State::kReading;
    began_ = Clock::now();
    ExpireAt(began_ + limits_.client_timeout);
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(limits_.max_body_bytes);
    exchange_ = std::make_shared<OpenExchange>(*this);
    exchange_->request.listener = listener_;
    exchange_->request.received = began_;
    exchange_->request.admitted = admitted_.Grow(1);
    head_only_ = false;
    streaming_ = false;
    deadline_ = kNever;
  }

  void Parse() {
    error_code error;
    size_t used = 0;
    while (!error && !parser_->is_done() && used < unparsed_.size()) {
      const bool had_head = parser_->is_header_done();
      used += parser_->put(asio::buffer(unparsed_) + used, error);
      if (!error && !had_head && parser_->is_header_done() && !AcceptHead()) break;
    }
    unparsed_.erase(0, used);
    if (state_ != State::kReading) return;
    const bool incomplete = error == beast::error::need_more;
    if (error == beast::error::header_limit || (incomplete && unparsed_.size() > kMaxHeaderBytes)) {
      return Refuse(431, Formatted("the headers are longer than {} bytes", kMaxHeaderBytes));
    }
    if (error == beast::error::body_limit) {
      return Refuse(413, Formatted("the body is longer than {} bytes (--max-body-bytes)",
                                   limits_.max_body_bytes));
    }
    if (error && !incomplete) return Refuse(400, "this is not HTTP/1.1: " + error.message());

    std::string& body = parser_->get().body();
    const size_t more = body.size() - exchange_->memory.size();
    if (!exchange_->memory.Grow(more) ||
        (exchange_->request.unauthenticated && !exchange_->unauthenticated_memory.Grow(more))) {
      return Refuse(503, Quotas::kTooManyRequestBytes);
    }
    if (!parser_->is_done()) {
      return ExpireAt(
          std::min(began_ + limits_.TimeFor(body.size()), Clock::now() + limits_.client_timeout));
    }
    exchange_->request.body = std::move(body);
    exchange_->request.received = Clock::now();
    state_ = State::kWorking;
    keep_alive_ = parser_->keep_alive();
    ExpireAt(kNever);
    site_.handler->Handle(std::shared_ptr<Exchange>(exchange_));
  }

  bool AcceptHead() {
    const auto& head = parser_->get();
    Request& request = exchange_->request;
    head_only_ = head.method() == beast::verb::head;
    knows_chunks_ = head.version() >= 11;
    request.method = head_only_ ? "GET" : head.method_string();
    const std::string_view target = head.target();
    request.path = target.substr(0, target.find('?'));
    request.query = target.substr(std::min(request.path.size() + 1, target.size()));
    for (const auto& field : head) {
      request.headers.emplace_back(InLowerCase(field.name_string()), field.value());
    }
    request.id = IdOf(request);
    request.peer = peer_;

    if (std::optional<Response> refusal = site_.handler->Screen(request)) {
      keep_alive_ = parser_->is_done() && parser_->keep_alive();
      Write(std::move(*refusal));
      return false;
    }
    if (boost::beast::iequals(head[beast::field::expect], "100-continue") && !parser_->is_done()) {
      error_code ignored;  // A client that does not get it goes on after a moment.
      socket_.send(asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), 0, ignored);
    }
    return true;
  }

  // For a request that has not been read to its end, after which no other can be found.
  void Refuse(int status, std::string_view message) {
    keep_alive_ = false;
    Write(exchange_->request.refusal(status, message));
  }

  void Write(Response response) {
    state_ = State::kWriting;
    keep_alive_ = keep_alive_ && !site_.quotas.requests.closed();
    const Request& request = exchange_->request;
    const bool streamed = exchange_->events.End(response.body);
    // The side listeners have few connections, and must answer when the server is full.
    if (!streamed && listener_ == 0 && !unread_.Resize(response.body.size(), request.client)) {
      response = request.refusal(503, Quotas::kTooManyReplyBytes);
    }
    site_.handler->Observe(request, response.status);
    parser_.reset();
    if (streamed) return WriteEvents();
    response.headers.emplace_back("Content-Length", std::to_string(response.body.size()));
    head_ = HeadOf(response, request, keep_alive_);
    body_ = std::move(response.body);
    Send();
  }

  // Those that have come meanwhile go together, as one chunk.
  void WriteEvents() {
    if (exchange_->events.overflowed()) return Close();
    if (sending_) return ExpireAsDue();
    body_ = exchange_->events.Take();
    const bool last = state_ == State::kWriting;
    if (body_.empty() && !last) return ExpireAsDue();
    if (!unread_.Resize(body_.size(), exchange_->request.client)) return Close();
    head_.clear();
    if (!std::exchange(streaming_, true)) {
      // For HTTP/1.0, the end of the connection is the end of the body.
      keep_alive_ = keep_alive_ && knows_chunks_ && !site_.quotas.requests.closed();
      Response stream{200, "", "text/event-stream", {{"Cache-Control", "no-cache"}}};
      stream.headers.emplace_back("X-Accel-Buffering", "no");  // Or nginx holds events back.
      if (knows_chunks_) stream.headers.emplace_back("Transfer-Encoding", "chunked");
      head_ = HeadOf(stream, exchange_->request, keep_alive_);
    }
    if (knows_chunks_ && !head_only_) {
      if (!body_.empty()) {
        head_ += Formatted("{:x}\r\n", body_.size());
        body_ += "\r\n";
      }
      if (last) body_ += "0\r\n\r\n";
    }
    Send();
  }

  void Send() {
    if (state_ == State::kWriting) exchange_.reset();
    if (head_only_) body_.clear();
    const Clock::time_point end = Clock::now() + limits_.TimeFor(body_.size());
    sending_ = Sending{end};
    // Called before each piece.
    const auto next_piece = [this, end](error_code error, size_t) {
      sending_ = Sending{end};
      if (!error) ExpireAsDue();
      return error ? 0 : kWriteBytes;
    };
    asio::async_write(
        socket_, std::array{asio::buffer(head_), asio::buffer(body_)}, next_piece,
        [self = shared_from_this()](error_code error, size_t) { self->OnWritten(error); });
  }

  void OnWritten(error_code error) {
    std::string().swap(body_);
    std::ignore = unread_.Resize(0, 0);
    sending_.reset();
    if (exchange_ && !error) return WriteEvents();
    admitted_.Release();
    if (error || input_ended_ || state_ == State::kClosed) return Close();
    if (keep_alive_) {
      state_ = State::kIdle;
      ExpireAt(Clock::now() + limits_.IdleTimeout());
      return Proceed();
    }
    // Closing with input unread would reset the connection, and the client might lose the response.
    state_ = State::kClosing;
    std::ignore = socket_.shutdown(Socket::shutdown_send, error);
    ExpireAt(Clock::now() + limits_.client_timeout);
    Read();
  }

  void Close() {
    state_ = State::kClosed;
    if (exchange_) std::exchange(exchange_, nullptr)->abandoned = true;
    error_code ignored;
    std::ignore = socket_.close(ignored);
    timer_.cancel();
  }

  Socket socket_;
  Site& site_;
  const Limits& limits_;
  const size_t listener_;
  Quota::Share accepted_;
  Quota::Share refusal_;
  Quota::Share admitted_;
  Quotas::Unread unread_;
  std::string peer_;

  // Its wait also keeps the connection alive while no read is under way.
  Timer timer_;
  std::optional<Clock::time_point> armed_;
  Clock::time_point expiry_;

  State state_ = State::kIdle;
  bool reading_ = false;
  bool input_ended_ = false;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool knows_chunks_ = true;
  bool streaming_ = false;  // The head of a stream of events has been made.
  Clock::time_point deadline_ = kNever;
  std::optional<Sending> sending_;
  uint64_t exchanges_ = 0;
  Clock::time_point began_;
  std::optional<beast::request_parser<beast::string_body>> parser_;
  std::shared_ptr<OpenExchange> exchange_;
  std::string unparsed_;
  std::string head_;
  std::string body_;
  std::array<char, kReadBytes> chunk_;
};

}  // namespace

void Serve(Socket socket, Site& site, size_t listener) {
  std::make_shared<Connection>(std::move(socket), site, listener)->Start();
}

}  // namespace xiyi::http

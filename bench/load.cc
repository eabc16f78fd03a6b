// load --port PORT [--path ROUTE] --bodies FILE (--rate R | --concurrency N) [--seconds S]
//
// Posts the file's lines in turn to a server on 127.0.0.1, and prints a line of JSON. With --rate
// the loop is open: a request's time counts from when it was due, so a server that stalls cannot
// hide it by holding the generator up.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <charconv>
#include <chrono>
#include <cmath>
#include <deque>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <thread>

namespace xiyi {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

constexpr int kOk = 200;
// In place of a status.
constexpr int kUnanswered = 0;
constexpr int kBroken = 1;
constexpr size_t kReadBytes = 16384;
constexpr double kMostRequests = 1e7;
constexpr std::chrono::seconds kConnectTime{10};
constexpr std::chrono::milliseconds kAcceptTime{200};

struct Options {
  uint16_t port = 0;
  std::string path;
  std::string bodies;
  double rate = 0;
  size_t concurrency = 0;
  size_t connections = 256;
  double seconds = 5;
  double patience = 10;
  uint64_t seed = 0;
  bool samples = false;
  bool replies = false;
};

// Times are seconds from the start.
struct Request {
  double due = 0;
  double noticed = 0;
  double ended = 0;
  int status = kUnanswered;
  std::optional<double> server_ms = std::nullopt;
};

// Keeps the status and Server-Timing, and the body only if it is asked to.
class Reply : public http::basic_parser<false> {
 public:
  explicit Reply(bool keep_body) : keep_body_(keep_body) {
    eager(true);
    body_limit(boost::none);
  }

  int status = kBroken;
  std::optional<double> server_ms;
  std::string body;

 private:
  using Text = boost::beast::string_view;

  size_t Take(Text part) {
    if (keep_body_) body += part;
    return part.size();
  }

  void on_response_impl(int code, Text, int, error_code&) override { status = code; }

  void on_field_impl(http::field, Text name, Text value, error_code&) override {
    if (!boost::beast::iequals(name, "Server-Timing")) return;
    constexpr std::string_view kKey = "dur=";
    const size_t key = value.find(kKey);
    if (key == Text::npos) return;
    double number = 0;
    if (std::from_chars(value.begin() + key + kKey.size(), value.end(), number).ec == std::errc{}) {
      server_ms = number;
    }
  }

  size_t on_body_impl(Text part, error_code&) override { return Take(part); }
  size_t on_chunk_body_impl(uint64_t, Text part, error_code&) override { return Take(part); }
  void on_request_impl(http::verb, Text, Text, int, error_code&) override {}
  void on_trailer_field_impl(http::field, Text, Text, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  bool keep_body_;
};

std::vector<std::string> ReadMessages(const Options& options) {
  const std::string head = " HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(options.port) +
                           "\r\nContent-Type: application/json\r\nContent-Length: ";
  std::vector<std::string> messages;
  std::ifstream file(options.bodies);
  for (std::string body; std::getline(file, body);) {
    if (body.empty()) continue;
    std::string path = options.path;
    if (path.empty()) {
      path = body.substr(0, body.find(' '));
      body.erase(0, path.size() + 1);
    }
    messages.emplace_back("POST " + path)
        .append(head)
        .append(std::to_string(body.size()))
        .append("\r\n\r\n")
        .append(body);
  }
  if (messages.empty()) throw std::invalid_argument("there are no bodies in " + options.bodies);
  return messages;
}

// Poisson arrivals, given their number, are sorted uniform times. So even a short run has its rate.
std::vector<double> Arrivals(const Options& options) {
  if (options.concurrency > 0) return {};
  const double count = std::max(1.0, std::round(options.rate * options.seconds));
  if (count > kMostRequests) throw std::invalid_argument("--rate times --seconds is too large");
  std::mt19937_64 random(options.seed);
  std::uniform_real_distribution<double> uniform(0, options.seconds);
  std::vector<double> times(static_cast<size_t>(count));
  for (double& time : times) time = uniform(random);
  std::ranges::sort(times);
  return times;
}

Json Percentiles(std::vector<double> values) {
  if (values.empty()) return nullptr;
  std::ranges::sort(values);
  const auto at = [&](size_t per_mille) {
    return values[(values.size() * per_mille + 999) / 1000 - 1];
  };
  return {
      {"p50", at(500)}, {"p90", at(900)}, {"p99", at(990)}, {"p99.9", at(999)}, {"max", at(1000)}};
}

class Generator {
 public:
  explicit Generator(Options options)
      : options_(std::move(options)),
        messages_(ReadMessages(options_)),
        arrivals_(Arrivals(options_)) {}

  Json Run() {
    OpenPool();
    start_ = Clock::now();
    if (IsOpenLoop()) Arrive();
    for (size_t client = 0; client < options_.concurrency; ++client) requests_.emplace_back();
    Dispatch();
    context_.run_until(TimePoint(options_.seconds + options_.patience));
    return Report();
  }

 private:
  struct Connection {
    explicit Connection(asio::io_context& context) : socket(context.get_executor()) {}

    asio::basic_stream_socket<tcp, asio::io_context::executor_type> socket;
    boost::beast::flat_buffer buffer;
    std::optional<Reply> reply;
    size_t request = 0;
  };

  bool IsOpenLoop() const { return !arrivals_.empty(); }
  double Now() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  Clock::time_point TimePoint(double seconds) const {
    return start_ + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  // The arrivals repeat, uncounted, until the counted are answered. Otherwise the last would meet
  // an emptier server than the rest, or wait for a batch that never fills.
  double NextDue() const {
    const size_t round = requests_.size() / arrivals_.size();
    return static_cast<double>(round) * options_.seconds +
           arrivals_[requests_.size() % arrivals_.size()];
  }

  void Arrive() {
    if (counted_ended_ == arrivals_.size()) return;
    for (const double now = Now(); NextDue() <= now;) {
      requests_.push_back({.due = NextDue(), .noticed = now});
    }
    Dispatch();
    timer_.expires_at(TimePoint(NextDue()));
    timer_.async_wait([this](error_code) { Arrive(); });
  }

  void Dispatch() {
    while (sent_ < requests_.size() && !idle_.empty()) {
      Connection& connection = *idle_.back();
      idle_.pop_back();
      connection.request = sent_++;
      if (connection.socket.is_open()) {
        Write(connection);
      } else {
        Connect(connection, [this, &connection] { Write(connection); });
      }
    }
  }

  // Before the clock starts: a busy uvloop takes seconds to accept a connection.
  void OpenPool() {
    const size_t size = IsOpenLoop() ? options_.connections : options_.concurrency;
    while (connections_.size() < size) {
      Connection& connection = connections_.emplace_back(context_);
      Connect(connection, [this, &connection] { idle_.push_back(&connection); });
    }
    context_.run_for(kConnectTime);
    if (idle_.size() < size) throw std::runtime_error("the server takes too few connections");
    context_.restart();
    std::this_thread::sleep_for(kAcceptTime);
  }

  void Connect(Connection& connection, std::function<void()> then) {
    const tcp::endpoint server(asio::ip::address_v4::loopback(), options_.port);
    connection.socket.async_connect(
        server, [&connection, then = std::move(then)](error_code error) {
          if (error) throw std::runtime_error("cannot connect: " + error.message());
          connection.socket.set_option(tcp::no_delay(true));
          then();
        });
  }

  void Write(Connection& connection) {
    connection.reply.emplace(options_.replies);
    asio::async_write(connection.socket,
                      asio::buffer(messages_[connection.request % messages_.size()]),
                      [this, &connection](error_code error, size_t) {
                        error ? End(connection, false) : Read(connection);
                      });
  }

  void Read(Connection& connection) {
    connection.socket.async_read_some(connection.buffer.prepare(kReadBytes),
                                      [this, &connection](error_code error, size_t bytes) {
                                        error ? End(connection, false) : Parse(connection, bytes);
                                      });
  }

  void Parse(Connection& connection, size_t bytes) {
    connection.buffer.commit(bytes);
    error_code error;
    connection.buffer.consume(connection.reply->put(connection.buffer.data(), error));
    if (error && error != http::error::need_more) return End(connection, false);
    connection.reply->is_done() ? End(connection, true) : Read(connection);
  }

  void End(Connection& connection, bool answered) {
    const double now = Now();
    Request& request = requests_[connection.request];
    request.ended = now;
    request.status = answered ? connection.reply->status : kBroken;
    if (answered) request.server_ms = connection.reply->server_ms;
    if (options_.replies && (!IsOpenLoop() || connection.request < arrivals_.size())) {
      ++replies_[{connection.request % messages_.size(), request.status,
                  std::move(connection.reply->body)}];
    }
    if (!answered || !connection.reply->keep_alive()) {
      connection.socket.close();
      connection.buffer.clear();
    }
    idle_.push_back(&connection);

    if (!IsOpenLoop()) {
      if (now < options_.seconds) requests_.push_back({.due = now, .noticed = now});
    } else if (connection.request < arrivals_.size() && ++counted_ended_ == arrivals_.size()) {
      // What is under way is still awaited, so that the server is idle for the next run.
      timer_.cancel();
      requests_.resize(sent_);
    }
    Dispatch();
  }

  Json Report() {
    if (IsOpenLoop()) requests_.resize(arrivals_.size());
    const double now = Now();
    double seconds = options_.seconds;
    std::map<std::string, size_t> statuses;
    std::vector<double> latencies;
    std::vector<double> lateness;
    Json server_times = Json::array();
    for (const Request& request : requests_) {
      seconds = std::max(seconds, request.status == kUnanswered ? now : request.ended);
      ++statuses[request.status == kUnanswered ? "unanswered"
                 : request.status == kBroken   ? "broken"
                                               : std::to_string(request.status)];
      lateness.push_back((request.noticed - request.due) * 1000);
      if (request.status != kOk) continue;
      latencies.push_back((request.ended - request.due) * 1000);
      server_times.push_back(request.server_ms ? Json(*request.server_ms) : Json());
    }
    const auto count = static_cast<double>(requests_.size());
    Json report = {{"offered_rate", IsOpenLoop() ? Json(count / options_.seconds) : Json()},
                   {"achieved_rate", static_cast<double>(latencies.size()) / seconds},
                   {"seconds", seconds},
                   {"requests", requests_.size()},
                   {"statuses", statuses},
                   // These are of the replies with status 200 alone.
                   {"latency_ms", Percentiles(latencies)},
                   // The generator's own fault. It is part of the latency too.
                   {"lateness_ms", Percentiles(std::move(lateness))}};
    if (options_.samples) {
      report["samples"] = {{"latency_ms", latencies}, {"server_ms", server_times}};
    }
    for (const auto& [reply, times] : replies_) {
      const auto& [line, status, body] = reply;
      report["replies"].push_back(
          {{"line", line}, {"status", status}, {"body", body}, {"count", times}});
    }
    return report;
  }

  const Options options_;
  const std::vector<std::string> messages_;
  const std::vector<double> arrivals_;
  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};  // One thread needs no locks.
  asio::steady_timer timer_{context_};
  Clock::time_point start_;
  std::deque<Connection> connections_;
  std::vector<Connection*> idle_;
  // Those from `sent_` on wait for a connection.
  std::deque<Request> requests_;
  // How often each line got each status and body.
  std::map<std::tuple<size_t, int, std::string>, size_t> replies_;
  size_t sent_ = 0;
  size_t counted_ended_ = 0;
};

}  // namespace
}  // namespace xiyi

int main(int argc, char** argv) try {
  xiyi::Options options;
  CLI::App app("Posts JSON to a server on 127.0.0.1, and reports its rate and latency.");
  app.add_option("--port", options.port)->required();
  app.add_option("--path", options.path,
                 "The route. Without it, each line begins with its own and a space");
  app.add_option("--bodies", options.bodies, "A file with a body on each line")->required();
  CLI::App* loop = app.add_option_group("Loop")->require_option(1);
  loop->add_option("--rate", options.rate, "Open: Poisson arrivals a second")
      ->check(CLI::PositiveNumber);
  loop->add_option("--concurrency", options.concurrency, "Closed: clients that wait for replies")
      ->check(CLI::Range(1, 10'000));
  app.option_defaults()->always_capture_default();
  app.add_option("--seconds", options.seconds)->check(CLI::Range(0.001, 86'400.0));
  app.add_option("--patience", options.patience, "Further seconds for the last replies")
      ->check(CLI::Range(0.0, 86'400.0));
  app.add_option("--connections", options.connections, "Of an open loop. Beyond them requests wait")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--seed", options.seed, "Of the arrivals");
  app.add_flag("--samples", options.samples, "Adds each success's latency and Server-Timing");
  app.add_flag("--replies", options.replies,
               "Adds each distinct reply to each line, with its count");
  CLI11_PARSE(app, argc, argv);
  std::cout << xiyi::Generator(std::move(options)).Run() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

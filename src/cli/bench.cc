// `xiyi bench`: how fast a model does a task on this machine.
#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <fstream>
#include <numeric>

#include "base/arena.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/evaluate.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "xiyi/analyzer.h"

namespace xiyi::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostTexts = 10'000;
constexpr size_t kWarmUpRequests = 10;
constexpr size_t kBytesOfAShortText = 128;

constexpr std::string_view kSampleTask = "提取人名、地点和时间";
constexpr std::array<std::string_view, 4> kSampleTexts = {
    "上周五在杭州门店买的电饭煲内胆有划痕，店员小何答应换新，到现在还没有人联系我。",
    "请陈立在下周二之前把成都仓库的盘点结果发给财务部，有差异的条目单独列出来。",
    "今天下午三点左右，我在南京南站附近打的车绕了远路，多收了十八元，司机姓孙。",
    "会议决定十月中旬在武汉举办经销商大会，场地和住宿由市场部的林芳负责落实。"};

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// `key` is a line of /proc/self/status. getrusage would count the process that started this one.
double Megabytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kilobytes = 0; word == key && status >> kilobytes) return kilobytes * 1024 / 1e6;
  }
  return 0;
}

class Benchmark {
 public:
  explicit Benchmark(const Arguments& arguments)
      : arguments_(arguments),
        task_(arguments.HasTask()
                  ? ReadTask(arguments, arguments.multi ? TaskKind::kClassify : TaskKind::kExtract)
                  : Task::FromDescription(kSampleTask)),
        config_(ReadConfig(arguments)) {
    ReadTexts();
  }

  size_t faults() const { return faults_; }

  OrderedJson Run() {
    const Clock::time_point start = Clock::now();
    analyzer_ = SemanticAnalyzer(config_);
    const double loading = SecondsSince(start);
    analyzer_.Validate(task_, arguments_.options);
    const double first = WarmUp();

    const Statistics statistics = analyzer_.GetStatistics();
    const char* on_cpu = config_.precision == Precision::kInt8 ? "int8" : "fp32";
    OrderedJson report = {{"model", config_.model.empty() ? "default" : config_.model},
                          {"precision", statistics.device == "cpu" ? on_cpu : "fp16"},
                          {"device", statistics.device},
                          {"instruction_set", statistics.instruction_set},
                          {"threads", statistics.threads},
                          {"workers", statistics.workers},
                          {"texts", texts_.size()},
                          {"start_ms", {{"load", loading * 1000}, {"first_answer", first * 1000}}},
                          {"latency_ms", Latency()}};
    if (!arguments_.latency_only) report["throughput"] = Throughput();
    HideProgress();
    report["memory_mb"] = {{"resident", Megabytes("VmRSS:")}, {"peak", Megabytes("VmHWM:")}};
    report["faulty_rows"] = faults_;
    return report;
  }

 private:
  struct Text {
    std::string text;
    size_t line = 0;
    bool failed = false;
  };

  void ReadTexts() {
    if (arguments_.text) {
      texts_.push_back({*arguments_.text});
    } else if (arguments_.input.path.empty()) {
      for (const std::string_view text : kSampleTexts) texts_.push_back({std::string(text)});
    } else {
      const std::unique_ptr<rows::Reader> reader = OpenRows(arguments_.input);
      for (rows::Row row; reader->Next(row);) {
        if (texts_.size() == kMostTexts)
          return Tell(Formatted("only the first {} rows are used", kMostTexts));
        if (row.error.empty()) {
          texts_.push_back({std::move(row.text), row.line});
        } else {
          Fault(row.line, row.error);
        }
      }
    }
  }

  void Fault(size_t line, const std::string& reason) {
    if (++faults_ <= kMostNotes) Tell(line > 0 ? Formatted("line {}: {}", line, reason) : reason);
  }

  // The texts come round in turn, but for those that have failed.
  Text& NextText() {
    for (size_t tries = 0; tries < texts_.size(); ++tries) {
      Text& text = texts_[next_++ % texts_.size()];
      if (!text.failed) return text;
    }
    Fail(ErrorCode::kInvalidArgument, "there is no text that can be analysed");
  }

  bool Succeeded(Text& text, const Outcome& outcome) {
    if (outcome.error && !std::exchange(text.failed, true)) Fault(text.line, outcome.error->what());
    return !outcome.error;
  }

  // The seconds of the next request that succeeds.
  double TimeRequest() {
    for (;;) {
      Text& text = NextText();
      const Clock::time_point start = Clock::now();
      const Outcome outcome = analyzer_.Submit(text.text, task_, arguments_.options).get();
      if (const double seconds = SecondsSince(start); Succeeded(text, outcome)) return seconds;
    }
  }

  bool HasTime(std::string_view step, Clock::time_point start) const {
    const double fraction = SecondsSince(start) / arguments_.seconds;
    ShowProgress(step, std::min(fraction, 1.0));
    return fraction < 1;
  }

  // Returns the first request's seconds.
  double WarmUp() {
    const Clock::time_point start = Clock::now();
    const double first = TimeRequest();
    for (size_t done = 1; done < kWarmUpRequests && HasTime("warming up", start); ++done) {
      TimeRequest();
    }
    return first;
  }

  // Of one request at a time.
  OrderedJson Latency() {
    const Statistics before = analyzer_.GetStatistics();
    const Clock::time_point start = Clock::now();
    std::vector<double> times = {TimeRequest()};
    while (HasTime("latency", start)) times.push_back(TimeRequest());
    const Statistics after = analyzer_.GetStatistics();

    std::ranges::sort(times);
    const auto percentile = [&](size_t rank) {
      return times[CeilDiv(times.size() * rank, 100) - 1] * 1000;
    };
    const double total = std::reduce(times.begin(), times.end());
    const auto count = static_cast<double>(times.size());
    return {
        {"requests", times.size()},
        {"tokens_per_request", static_cast<double>(after.tokens - before.tokens) / count},
        {"p50", percentile(50)},
        {"p95", percentile(95)},
        {"p99", percentile(99)},
        {"mean", total / count * 1000},
        {"share_outside_encoder", 1 - (after.encoder_seconds - before.encoder_seconds) / total}};
  }

  // With enough waiting to keep every worker's batches full. The time runs until the last answer.
  OrderedJson Throughput() {
    const size_t most_rows = RowsInFlight(analyzer_, config_);
    const Statistics before = analyzer_.GetStatistics();
    std::deque<std::pair<Text*, std::future<Outcome>>> waiting;
    size_t bytes = 0;
    size_t submitted = 0;
    size_t answered = 0;
    const size_t fewest = 2 * before.workers;
    // Few long texts, or the last would end long after the time is up.
    const auto has_room = [&] {
      return waiting.size() < most_rows &&
             (bytes < most_rows * kBytesOfAShortText || waiting.size() < fewest);
    };
    const Clock::time_point start = Clock::now();
    for (;;) {
      while (has_room() && (submitted < fewest || HasTime("throughput", start))) {
        ++submitted;
        Text& text = NextText();
        bytes += text.text.size();
        waiting.emplace_back(&text, analyzer_.Submit(text.text, task_, arguments_.options));
      }
      if (waiting.empty()) break;
      auto& [text, outcome] = waiting.front();
      if (Succeeded(*text, outcome.get())) ++answered;
      bytes -= text->text.size();
      waiting.pop_front();
    }
    const double seconds = SecondsSince(start);
    const uint64_t tokens = analyzer_.GetStatistics().tokens - before.tokens;
    return {{"requests", answered},
            {"requests_per_second", static_cast<double>(answered) / seconds},
            {"tokens_per_second", static_cast<double>(tokens) / seconds}};
  }

  const Arguments& arguments_;
  const Task task_;
  const Config config_;
  SemanticAnalyzer analyzer_;
  std::vector<Text> texts_;
  size_t next_ = 0;
  size_t faults_ = 0;
};

std::string Describe(const OrderedJson& report) {
  const auto number = [&](const char* part, const char* key) {
    return report[part][key].get<double>();
  };
  const auto word = [&](const char* key) { return Printable(report[key].get<std::string>()); };
  std::string out =
      Formatted("model       {}, {}, {}\nthreads     {}, workers: {}\n", word("model"),
                word("precision"), word(report["device"] == "cpu" ? "instruction_set" : "device"),
                report["threads"].get<size_t>(), report["workers"].get<size_t>());
  out += Formatted("start       {:.1f} ms to load, {:.1f} ms for the first answer\n",
                   number("start_ms", "load"), number("start_ms", "first_answer"));
  out += Formatted("latency     p50 {:.1f} ms, p95 {:.1f} ms, p99 {:.1f} ms\n",
                   number("latency_ms", "p50"), number("latency_ms", "p95"),
                   number("latency_ms", "p99"));
  out += Formatted(
      "            of {:.0f} requests with {:.0f} tokens each; {:.1f}% outside the encoder\n",
      number("latency_ms", "requests"), number("latency_ms", "tokens_per_request"),
      100 * number("latency_ms", "share_outside_encoder"));
  if (report.contains("throughput")) {
    out += Formatted("throughput  {:.1f} requests and {:.0f} tokens a second\n",
                     number("throughput", "requests_per_second"),
                     number("throughput", "tokens_per_second"));
  }
  return out + Formatted("memory      {:.0f} MB, at most {:.0f} MB\n",
                         number("memory_mb", "resident"), number("memory_mb", "peak"));
}

}  // namespace

int Bench(const Arguments& arguments) {
  Benchmark benchmark(arguments);
  const OrderedJson report = benchmark.Run();
  Print(WantsPrettyReport(arguments) ? Describe(report) : ToJsonLine(report) + "\n");
  return benchmark.faults() == 0 ? 0 : kFailed;
}

}  // namespace xiyi::cli

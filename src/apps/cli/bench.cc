// `xiyi bench`: how fast a model does a task on this machine.
#include <algorithm>
#include <array>
#include <deque>
#include <fstream>
#include <numeric>

#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/output.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "base/arena.h"
#include "base/error.h"
#include "service/identity.h"

namespace xiyi::cli {
namespace {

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
  explicit Benchmark(CLI::App& command) : command_(command) {
    task_options_.AddTo(command, true).require_option(0, 1);
    input_.AddTo(command);
    AddReportFormat(command, format_);
    AddAnalysisOptions(command);
    for (const PredictionJob job :
         {PredictionJob::kClassify, PredictionJob::kRerank, PredictionJob::kEmbed}) {
      AddPredictOptions(command, job);
    }
    command.add_option("--seconds", seconds_, "Of each measurement. Default: 3")
        ->check(Within(0.01, 86'400.0));
    command.add_flag("--latency-only", latency_only_, "Leave out throughput");
  }

  int Run() {
    const Config config = ReadRunConfig(command_);
    const double load_ms =
        1000 * (NamesOwnModel(command_, config) ? LoadOwnModel(config) : LoadAnalyzer(config));
    const double first_ms = WarmUp() * 1000;

    const Statistics statistics = statistics_();
    const bool on_cpu = statistics.device == "cpu";
    const std::string model = config.model.empty() ? "default" : config.model;
    const char* precision = on_cpu ? service::NameOf(config.precision) : "fp16";
    json_ = {{"model", model},
             {"precision", precision},
             {"device", statistics.device},
             {"instruction_set", statistics.instruction_set},
             {"threads", statistics.threads},
             {"workers", statistics.workers},
             {"texts", texts_.size()},
             {"start_ms", {{"load", load_ms}, {"first_answer", first_ms}}}};
    table_ = Formatted(
        "model       {}, {}, {}\nthreads     {}, workers: {}\n"
        "start       {:.1f} ms to load, {:.1f} ms for the first answer\n",
        Printable(model), precision, on_cpu ? statistics.instruction_set : statistics.device,
        statistics.threads, statistics.workers, load_ms, first_ms);
    MeasureLatency();
    if (!latency_only_) MeasureThroughput();
    HideProgress();
    const double resident = Megabytes("VmRSS:");
    const double peak = Megabytes("VmHWM:");
    json_["memory_mb"] = {{"resident", resident}, {"peak", peak}};
    json_["faulty_rows"] = faults_.count();
    table_ += Formatted("memory      {:.0f} MB, at most {:.0f} MB\n", resident, peak);
    Print(WantsPrettyReport(format_) ? table_ : ToJsonLine(json_) + "\n");
    return faults_.count() == 0 ? 0 : kFailed;
  }

 private:
  struct Text {
    std::string text;
    size_t line = 0;
    std::optional<std::string> second{};
    bool failed = false;
  };
  // It is deferred, and waits for the request's end.
  using Failure = std::future<std::optional<Error>>;

  static Failure AwaitLater(auto answer) {
    return std::async(std::launch::deferred,
                      [own = std::move(answer)]() mutable { return own.get().error; });
  }

  // Both read the texts too, and return the seconds that the loading took.
  double LoadAnalyzer(const Config& config) {
    const Options options = ReadAnalysisOptions(command_);
    if (!task_options_.given()) task_options_.task = kSampleTask;
    const Task task = task_options_.Read(TaskKind::kExtract);
    ReadTexts();
    const auto [analyzer, seconds] = Load<service::AnalysisService>(config);
    submit_ = [analyzer, bound = analyzer->Bind(task, options)](const Text& text) {
      return AwaitLater(Submit(*analyzer, text.text, bound));
    };
    return seconds;
  }

  double LoadOwnModel(const Config& config) {
    const PredictOptions options = ReadPredictOptions(command_);
    const bool ranks = ReadTexts().is_query;
    const auto [model, seconds] = Load<service::PredictionService>(config);
    const PredictionJob job = ranks ? PredictionJob::kRerank : JobOf(model->info().kind);
    model->Validate(job, options);
    submit_ = [model, job, options](const Text& text) {
      return AwaitLater(Submit(*model, job, text.text, text.second, options));
    };
    return seconds;
  }

  template <typename Service>
  std::pair<std::shared_ptr<Service>, double> Load(const Config& config) {
    const Clock::time_point start = Clock::now();
    const auto loaded =
        std::make_shared<Service>(config, service::ServiceOptions{.texts_at_once = kRowsInFlight});
    statistics_ = [loaded] { return loaded->GetStatistics(); };
    texts_at_once_ = loaded->texts_at_once();
    return {loaded, SecondsSince(start)};
  }

  // Returns what was read with each.
  SecondText ReadTexts() {
    if (!input_.text && input_.file.path.empty()) {
      input_.text = kSampleTexts.front();
      input_.more_texts.assign(kSampleTexts.begin() + 1, kSampleTexts.end());
    }
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    SecondText second = SecondText::Read(command_, *reader);
    for (rows::Row row; reader->Next(row);) {
      if (texts_.size() == kMostTexts) {
        Tell(Formatted("only the first {} rows are used", kMostTexts));
        break;
      }
      try {
        if (!row.error.empty()) Invalid("{}", row.error);
        texts_.push_back({row.text, row.line, second.Of(row)});
      } catch (const Error& error) {
        faults_.Add(row.line, error.what());
      }
    }
    return second;
  }

  // Cycles through the texts, and skips those that have failed.
  Text& NextText() {
    for (size_t tries = 0; tries < texts_.size(); ++tries) {
      Text& text = texts_[next_++ % texts_.size()];
      if (!text.failed) return text;
    }
    Invalid("there is no text that can be analysed");
  }

  bool Succeeded(Text& text, const std::optional<Error>& error) {
    if (error && !std::exchange(text.failed, true)) faults_.Add(text.line, error->what());
    return !error;
  }

  // The seconds of the next request that succeeds.
  double TimeRequest() {
    for (;;) {
      Text& text = NextText();
      const Clock::time_point start = Clock::now();
      const std::optional<Error> error = submit_(text).get();
      if (const double seconds = SecondsSince(start); Succeeded(text, error)) return seconds;
    }
  }

  bool HasTime(std::string_view step, Clock::time_point start) const {
    const double fraction = SecondsSince(start) / seconds_;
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
  void MeasureLatency() {
    const Statistics before = statistics_();
    const Clock::time_point start = Clock::now();
    std::vector<double> times = {TimeRequest()};
    while (HasTime("latency", start)) times.push_back(TimeRequest());
    const Statistics after = statistics_();

    std::ranges::sort(times);
    const auto percentile = [&](size_t rank) {
      return times[CeilDiv(times.size() * rank, 100) - 1] * 1000;
    };
    const double total = std::reduce(times.begin(), times.end());
    const auto count = static_cast<double>(times.size());
    const double tokens = static_cast<double>(after.tokens - before.tokens) / count;
    const double outside = 1 - (after.encoder_seconds - before.encoder_seconds) / total;
    json_["latency_ms"] = {{"requests", times.size()},        {"tokens_per_request", tokens},
                           {"p50", percentile(50)},           {"p95", percentile(95)},
                           {"p99", percentile(99)},           {"mean", total / count * 1000},
                           {"share_outside_encoder", outside}};
    table_ += Formatted(
        "latency     p50 {:.1f} ms, p95 {:.1f} ms, p99 {:.1f} ms\n"
        "            of {} requests with {:.0f} tokens each; {:.1f}% outside the encoder\n",
        percentile(50), percentile(95), percentile(99), times.size(), tokens, 100 * outside);
  }

  // With enough waiting to keep every worker's batches full. The time runs until the last answer.
  void MeasureThroughput() {
    const size_t most_rows = texts_at_once_;
    const Statistics before = statistics_();
    std::deque<std::pair<Text*, Failure>> waiting;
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
        waiting.emplace_back(&text, submit_(text));
      }
      if (waiting.empty()) break;
      auto& [text, failure] = waiting.front();
      if (Succeeded(*text, failure.get())) ++answered;
      bytes -= text->text.size();
      waiting.pop_front();
    }
    const double seconds = SecondsSince(start);
    const double requests = static_cast<double>(answered) / seconds;
    const double tokens = static_cast<double>(statistics_().tokens - before.tokens) / seconds;
    json_["throughput"] = {
        {"requests", answered}, {"requests_per_second", requests}, {"tokens_per_second", tokens}};
    table_ +=
        Formatted("throughput  {:.1f} requests and {:.0f} tokens a second\n", requests, tokens);
  }

  CLI::App& command_;
  TaskOptions task_options_;
  Input input_;
  Format format_ = Format::kAuto;
  double seconds_ = 3;
  bool latency_only_ = false;

  std::function<Failure(const Text&)> submit_;
  std::function<Statistics()> statistics_;
  size_t texts_at_once_ = 0;
  std::vector<Text> texts_;
  size_t next_ = 0;
  RowMessages faults_;
  // The report, for a program and for a person.
  OrderedJson json_;
  std::string table_;
};

}  // namespace

Runner SetUpBench(CLI::App& command) { return SetUp<Benchmark>(command); }

}  // namespace xiyi::cli

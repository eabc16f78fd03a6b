// Sweeps an ONNX model's threads, instances and batch size, and writes the best configuration.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <latch>
#include <random>

#include "apps/cli/options.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/topology.h"
#include "service/admission.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/repository.h"
#include "service/repository/tensors.h"

namespace xiyi::cli {
namespace {

using inference::ModelConfig;
using Seconds = std::chrono::duration<double>;

struct TuneArguments {
  std::string model;
  double p99_ms = 10;
  double seconds = 1;
  size_t max_batch_size = 64;
  int64_t length = 128;
  std::string output;
  Format format = Format::kAuto;
};

struct Trial {
  double requests_per_second = 0;
  double p50_ms = 0;
  double p99_ms = 0;
};

struct Row {
  size_t threads;
  size_t instances;
  size_t batch_size;
  Trial trial;
};

// Sends its next request when the last is answered.
struct Client {
  void Send() {
    model.Submit({inputs}, [this, sent = Clock::now()](OnnxOutcome outcome) {
      const Clock::time_point now = Clock::now();
      times.push_back(Seconds(now - sent).count());
      error = std::move(outcome.error);
      error || now >= end ? finished.count_down() : Send();
    });
  }

  OnnxModel& model;
  const std::vector<Tensor>& inputs;
  Clock::time_point end;
  std::latch& finished;
  std::vector<double> times{};
  std::optional<Error> error{};
};

Trial Measure(OnnxModel& model, size_t count, const std::vector<Tensor>& inputs, Seconds time) {
  std::latch finished(static_cast<ptrdiff_t>(count));
  const Clock::time_point start = Clock::now();
  std::vector clients(
      count,
      Client{model, inputs, start + std::chrono::duration_cast<Clock::duration>(time), finished});
  for (Client& client : clients) client.Send();
  finished.wait();
  const Seconds elapsed = Clock::now() - start;

  std::vector<double> times;
  for (const Client& client : clients) {
    if (client.error) throw Error(*client.error);
    times.insert(times.end(), client.times.begin(), client.times.end());
  }
  std::ranges::sort(times);
  const auto percentile = [&](size_t rank) {
    return times[CeilDiv(times.size() * rank, 100) - 1] * 1000;
  };
  return {static_cast<double>(times.size()) / elapsed.count(), percentile(50), percentile(99)};
}

// Keeps as many of the same request in flight as fill every instance's batch, for about `time`.
Trial RunTrial(const std::string& path, const OnnxOptions& options,
               const std::vector<Tensor>& inputs, Seconds time) {
  OnnxModel model(path, options);
  const size_t clients = options.instances * std::max<size_t>(options.batching.max_batch_size, 1);
  Measure(model, clients, inputs, time / 10);
  return Measure(model, clients, inputs, time);
}

fs::path ConfigPathOf(const TuneArguments& tuning) {
  if (!tuning.output.empty()) return tuning.output;
  fs::path version = fs::absolute(tuning.model).lexically_normal().parent_path();
  if (version.filename() == "model.onnx") version = version.parent_path();
  const bool in_repository = kserve::ParseVersion(version.filename().native()).has_value();
  return (in_repository ? version.parent_path() : fs::path()) / "config.pbtxt";
}

// Powers of two, and `most` itself.
std::vector<size_t> Doublings(size_t most) {
  std::vector<size_t> sizes;
  for (size_t size = 1; size < most; size *= 2) sizes.push_back(size);
  sizes.push_back(most);
  return sizes;
}

// Zeros would let a tree or a sparse kernel take a short cut.
std::vector<Tensor> Inputs(const std::vector<TensorSpec>& specs, int64_t length) {
  std::vector<Tensor> inputs = kserve::SampleInputs(specs, 1, length, length);
  std::mt19937 random;
  for (Tensor& input : inputs) {
    if (input.type != DataType::kFp32 || input.name.find("mask") != std::string::npos) continue;
    std::generate_n(static_cast<float*>(kserve::Writable(input)), input.bytes / sizeof(float),
                    [&] { return std::uniform_real_distribution<float>()(random); });
  }
  return inputs;
}

std::vector<Row> Sweep(const TuneArguments& tuning, const ModelConfig& config,
                       const std::vector<Tensor>& inputs) {
  const size_t cores = ReadTopology().UsableCores();
  const bool batches = config.max_batch_size() > 0;
  OnnxOptions options = kserve::OptionsOf(config);
  options.queue_capacity = service::kMaxQueueCapacity;
  std::vector<Row> rows;
  for (const size_t threads : Doublings(cores)) {
    for (const size_t instances : Doublings(cores / threads)) {
      for (const size_t size : Doublings(batches ? tuning.max_batch_size : 1)) {
        if (instances * size > options.queue_capacity) break;
        ShowProgress(Formatted("threads {}, instances {}, batch {}", threads, instances, size),
                     static_cast<double>(threads - 1) / static_cast<double>(cores));
        options.threads = threads;
        options.instances = instances;
        options.batching = {batches ? size : 0};
        rows.push_back({threads, instances, size,
                        RunTrial(tuning.model, options, inputs, Seconds(tuning.seconds))});
        // By the median, which a passing stall does not move. Larger batches only take longer.
        if (rows.back().trial.p50_ms > tuning.p99_ms) break;
      }
    }
  }
  HideProgress();
  return rows;
}

std::string Table(const std::vector<Row>& rows, const Row* best, double budget, bool pretty) {
  std::string table = pretty ? "threads  instances  batch  requests/s    p50 ms    p99 ms\n" : "";
  for (const Row& row : rows) {
    const auto& [rate, p50, p99] = row.trial;
    const char* over = p99 > budget ? "  over budget" : "";
    table += pretty ? Formatted("{:7}  {:9}  {:5}  {:10.1f}  {:8.3f}  {:8.3f}{}\n", row.threads,
                                row.instances, row.batch_size, rate, p50, p99,
                                &row == best ? "  best" : over)
                    : Formatted(R"({{"threads":{},"instances":{},"batch_size":{},)"
                                R"("requests_per_second":{:.2f},"p50_ms":{:.4f},"p99_ms":{:.4f},)"
                                "\"best\":{}}}\n",
                                row.threads, row.instances, row.batch_size, rate, p50, p99,
                                &row == best);
  }
  return table;
}

void Apply(const Row& best, ModelConfig& config) {
  (*config.mutable_parameters())["intra_op_thread_count"].set_string_value(
      std::to_string(best.threads));
  for (auto& group : *config.mutable_instance_group()) group.clear_name();
  auto& groups = *config.mutable_instance_group();
  groups.erase(groups.begin() + 1, groups.end());
  groups[0].set_count(static_cast<int>(best.instances));
  if (config.max_batch_size() == 0) return;
  config.set_max_batch_size(static_cast<int>(best.batch_size));
  // As it was measured: what arrives during a batch makes the next.
  config.mutable_dynamic_batching()->clear_preferred_batch_size();
  config.mutable_dynamic_batching()->clear_max_queue_delay_microseconds();
  for (auto& sample : *config.mutable_model_warmup()) {
    sample.set_batch_size(std::min<uint32_t>(sample.batch_size(), best.batch_size));
  }
}

// A link stays a link, and a file keeps its permissions.
void Write(const fs::path& path, const ModelConfig& config) {
  fs::path target = fs::absolute(path);
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  AtomicFile file(target);
  if (struct stat old{}; stat(target.c_str(), &old) == 0) {
    // Only some users may give a file to its former owner.
    std::ignore = fchown(file.file().descriptor(), old.st_uid, old.st_gid);
    fs::permissions(file.file().path(), fs::status(target).permissions());
    // An earlier copy may be the only one that has the comments.
    std::string copy = path.string() + ".bak";
    for (size_t i = 2; fs::exists(copy); ++i) copy = Formatted("{}.bak{}", path.string(), i);
    fs::copy_file(path, copy);
  }
  file.file().Write(kserve::ConfigText(config));
  file.Commit();
}

int Tune(const TuneArguments& tuning) {
  const fs::path path = ConfigPathOf(tuning);
  const kserve::ConfigPointer config = kserve::ReadConfigFile(path);
  const fs::path file_name = fs::path(tuning.model).filename();
  if (file_name != "model.onnx") config->set_default_model_filename(file_name.string());
  const std::vector<Tensor> inputs =
      Inputs(kserve::CompleteFromFile(*config, tuning.model), tuning.length);

  const std::vector<Row> rows = Sweep(tuning, *config, inputs);
  const Row* best = nullptr;
  for (const Row& row : rows) {
    if (row.trial.p99_ms > tuning.p99_ms) continue;
    if (!best || row.trial.requests_per_second > best->trial.requests_per_second) best = &row;
  }
  Print(Table(rows, best, tuning.p99_ms, WantsPrettyReport(tuning.format)));
  if (best == nullptr) {
    Tell(Formatted("no setting has a p99 within the budget of {} ms (--p99)", tuning.p99_ms));
    return kFailed;
  }
  Apply(*best, *config);
  Write(path, *config);
  Tell("wrote " + path.string());
  return 0;
}

}  // namespace

Runner SetUpTune(CLI::App& command) {
  const auto tuning = std::make_shared<TuneArguments>();
  command.add_option("model", tuning->model, "An ONNX file")->required()->check(CLI::ExistingFile);
  command.add_option("--p99", tuning->p99_ms, "The budget, in milliseconds. Default: 10")
      ->check(Within(1e-6, 1e7));
  command.add_option("--seconds", tuning->seconds, "Of each measurement. Default: 1")
      ->check(Within(0.01, 3600.0));
  command.add_option("--max-batch-size", tuning->max_batch_size, "Default: 64")
      ->check(CLI::Range(1, 4096));
  command.add_option("--length", tuning->length, "For variable dimensions. Default: 128")
      ->check(CLI::Range(1, 1 << 20));
  command.add_option("--output", tuning->output, "Default: the model's config.pbtxt");
  AddReportFormat(command, tuning->format);
  return [tuning] { return Tune(*tuning); };
}

}  // namespace xiyi::cli

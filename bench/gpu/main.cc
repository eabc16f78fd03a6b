// Checks a GPU against the CPU, and then times the back end on it. See docs/configuration.md.
//
//   xiyi-gpu [check | quick | time] [CARD]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <future>
#include <map>

#include "gpu/checks.h"

namespace xiyi::testing {
namespace {

using Clock = std::chrono::steady_clock;
using DevicePointer = std::shared_ptr<gpu::Device>;

constexpr size_t kBatchTokens = 8192;
constexpr size_t kFeeders = 2;
constexpr std::chrono::milliseconds kEachMeasurement(300);

double Milliseconds(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Prints the worst finding of each name. `quick` takes only small shapes, for compute-sanitizer.
bool Check(const DevicePointer& device, bool quick) {
  const std::vector<size_t> short_ones = {2, 15, 16, 17, 63, 130};
  const std::vector<size_t> with_a_long_one = {16, 45, 600};
  std::vector<EncoderShape> shapes = SmallShapes();
  shapes.push_back({.layers = 2, .width = 1536, .ffn_width = 256, .heads = 24});
  if (!quick) {
    shapes.insert(shapes.end(),
                  {EncoderShape::DefaultExtractor(), EncoderShape::DefaultClassifier(),
                   EncoderShape::Rex(), EncoderShape::BertBase(), EncoderShape::MiniLm()});
  }
  std::map<std::string, Finding> worst;
  bool passed = true;
  for (const EncoderShape& shape : shapes) {
    SyntheticEncoder model(shape);
    const bool long_one = !quick && (shape.taps == 3 || shape.head_columns == 0);
    std::vector<Finding> findings =
        CheckCard(device, model, AwkwardBatch(model, long_one ? with_a_long_one : short_ones));
    if (!quick) findings.push_back(CheckBatchSizes(device, model, kBatchTokens));
    for (const Finding& finding : findings) {
      Finding& kept = worst.try_emplace(finding.what, finding).first->second;
      kept.error = std::max(kept.error, finding.error);
      if (finding.passed()) continue;
      passed = false;
      std::printf("FAILED at width %zu with %zu heads: %s errs by %.1e\n", shape.width, shape.heads,
                  finding.what.c_str(), finding.error);
    }
  }
  std::printf("%-34s %8s %8s\n", "Against fp32 on the CPU", "error", "limit");
  for (const auto& [what, finding] : worst) {
    std::printf("%-34s %8.1e %8.1e\n", what.c_str(), finding.error, finding.limit);
  }
  std::printf(passed ? "All checks passed.\n" : "SOME CHECKS FAILED.\n");
  return passed;
}

// Extraction and classification have four labels of five tokens. A BERT classifier reads only its
// first token's row, and an embedder all of them.
enum class Job { kExtract, kClassify, kFirstToken, kAllTokens };

// From token ids in the host's memory to rows of output there.
class Timer {
 public:
  Timer(const DevicePointer& device, const EncoderShape& shape)
      : model_(shape), worker_(device, kBatchTokens) {
    worker_.Load(model_.encoder, SyntheticEncoder::NameOf);
    while (feeders_.size() < kFeeders) feeders_.emplace_back(worker_).Prepare(model_.encoder);
  }

  void Time(const char* name, Job job, size_t tokens, size_t batch_size) {
    std::vector<nn::Sequence> sequences;
    while (sequences.size() < batch_size) sequences.push_back(Make(job, tokens));
    std::vector<const nn::Sequence*> batch;
    batch.reserve(batch_size);
    for (const nn::Sequence& sequence : sequences) batch.push_back(&sequence);

    std::vector<double> alone = Repeat(feeders_[0], batch);
    std::ranges::sort(alone);
    const Clock::time_point start = Clock::now();
    std::vector<std::future<std::vector<double>>> running;
    running.reserve(feeders_.size());
    for (gpu::Feeder& feeder : feeders_) {
      running.push_back(std::async(std::launch::async, [&] { return Repeat(feeder, batch); }));
    }
    size_t requests = 0;
    for (auto& times : running) requests += times.get().size() * batch_size;
    std::printf("%-10s %6zu %6zu %8.2f %8.2f %11.0f\n", name, tokens, batch_size,
                alone[alone.size() / 2], alone[alone.size() * 99 / 100],
                1000 * static_cast<double>(requests) / Milliseconds(start));
  }

 private:
  nn::Sequence Make(Job job, size_t tokens) {
    if (job == Job::kExtract) return model_.Extraction(4, 5, tokens - 21);
    if (job == Job::kClassify) return model_.Classification(4, 5, tokens - 20);
    return model_.Text(tokens, job == Job::kFirstToken ? 1 : tokens);
  }

  std::vector<double> Repeat(gpu::Feeder& feeder, std::span<const nn::Sequence* const> batch) {
    std::vector<double> times;
    for (const auto end = Clock::now() + kEachMeasurement; Clock::now() < end;) {
      const Clock::time_point start = Clock::now();
      feeder.Encode(model_.encoder, batch);
      times.push_back(Milliseconds(start));
    }
    return times;
  }

  SyntheticEncoder model_;
  gpu::Worker worker_;
  std::deque<gpu::Feeder> feeders_;
};

void Time(const DevicePointer& device) {
  std::printf("\nLatency is of one batch at a time; throughput is with %zu feeders.\n", kFeeders);
  std::printf("%-10s %6s %6s %8s %8s %11s\n", "", "tokens", "batch", "p50 ms", "p99 ms",
              "requests/s");
  const auto time = [&](const char* name, const EncoderShape& shape, Job job) {
    Timer timer(device, shape);
    for (const size_t size : {1, 16, 128}) timer.Time(name, job, 64, size);
    for (const size_t size : {1, 16}) timer.Time(name, job, 512, size);
  };
  time("extract", EncoderShape::DefaultExtractor(), Job::kExtract);
  time("classify", EncoderShape::DefaultClassifier(), Job::kClassify);
  // The heaviest: all 12 layers, a convolution, and the most to copy back.
  time("rex", EncoderShape::Rex(), Job::kExtract);
  time("bert-base", EncoderShape::BertBase(), Job::kFirstToken);
  time("minilm", EncoderShape::MiniLm(), Job::kAllTokens);
}

int Main(std::span<char*> arguments) {
  std::string_view only;
  if (!arguments.empty() && std::isalpha(arguments[0][0]) != 0) {
    only = arguments[0];
    arguments = arguments.subspan(1);
  }
  if (arguments.size() > 1 ||
      (!only.empty() && only != "check" && only != "quick" && only != "time") ||
      (!arguments.empty() && std::isdigit(arguments[0][0]) == 0)) {
    std::fputs("usage: bench/gpu/run [check | quick | time] [CARD]\n", stderr);
    return 2;
  }
  const int index = arguments.empty() ? 0 : std::stoi(arguments[0]);
  gpu::Card* card = nullptr;
  gpu::Status status;
  XiyiOpenCard2(index, &card, &status);
  if (!status.ok()) throw std::runtime_error(status.message.data());
  const auto device = std::make_shared<gpu::Device>(index, std::unique_ptr<gpu::Card>(card));

  std::printf("%s\n\n", device->name().c_str());
  if (only != "time" && !Check(device, only == "quick")) return 1;
  if (only.empty() || only == "time") Time(device);
  return 0;
}

}  // namespace
}  // namespace xiyi::testing

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return xiyi::testing::Main(std::span(argv, argc).subspan(1));
} catch (const std::exception& error) {
  std::fprintf(stderr, "xiyi-gpu: %s\n", error.what());
  return 1;
}

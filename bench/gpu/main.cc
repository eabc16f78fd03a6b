// Checks a GPU against the CPU, and then times the back end on it. See docs/configuration.md.
//
//   xiyi-gpu [check | time] [CARD]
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

constexpr size_t kBatchTokens = 16'384;
constexpr size_t kFeeders = 2;
constexpr std::chrono::milliseconds kEachMeasurement(700);

double Milliseconds(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Prints the worst finding of each name.
bool Check(const DevicePointer& device) {
  const std::vector<size_t> short_ones = {2, 15, 16, 17, 63, 130};
  const std::vector<size_t> with_a_long_one = {16, 45, 600};
  std::vector<EncoderShape> shapes = SmallShapes();
  shapes.push_back({.layers = 2, .width = 1536, .ffn_width = 256, .heads = 24});
  shapes.insert(shapes.end(), {EncoderShape::DefaultExtractor(), EncoderShape::DefaultClassifier(),
                               EncoderShape::Rex()});
  std::map<std::string, Finding> worst;
  bool passed = true;
  for (const EncoderShape& shape : shapes) {
    SyntheticEncoder model(shape);
    const auto batch = AwkwardBatch(model, shape.taps == 3 ? with_a_long_one : short_ones);
    for (const Finding& finding : CheckCard(device, model, batch)) {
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

// From token ids in the host's memory to rows of output there.
class Timer {
 public:
  Timer(const DevicePointer& device, const EncoderShape& shape)
      : model_(shape), worker_(device, kBatchTokens) {
    worker_.Load(model_.encoder, SyntheticEncoder::NameOf);
    while (feeders_.size() < kFeeders) feeders_.emplace_back(worker_).Prepare(model_.encoder);
  }

  // Four labels of five tokens, and a text.
  void Time(const char* name, bool classify, size_t tokens, size_t batch_size) {
    std::vector<nn::Sequence> sequences;
    while (sequences.size() < batch_size) {
      sequences.push_back(classify ? model_.Classification(4, 5, tokens - 20)
                                   : model_.Extraction(4, 5, tokens - 21));
    }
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
  Timer extractor(device, EncoderShape::DefaultExtractor());
  for (const size_t size : {1, 16, 128}) extractor.Time("extract", false, 64, size);
  Timer classifier(device, EncoderShape::DefaultClassifier());
  for (const size_t size : {1, 16, 128}) classifier.Time("classify", true, 64, size);
  // The heaviest: all 12 layers, a convolution, and the most to copy back.
  Timer rex(device, EncoderShape::Rex());
  for (const size_t size : {1, 4, 16, 32, 64, 128, 256}) rex.Time("rex", false, 64, size);
  for (const size_t size : {1, 16}) rex.Time("rex", false, 512, size);
}

int Main(std::span<char*> arguments) {
  std::string_view only;
  if (!arguments.empty() && std::isalpha(arguments[0][0]) != 0) {
    only = arguments[0];
    arguments = arguments.subspan(1);
  }
  if (arguments.size() > 1 || (!only.empty() && only != "check" && only != "time") ||
      (!arguments.empty() && std::isdigit(arguments[0][0]) == 0)) {
    std::fputs("usage: bench/gpu/run [check | time] [CARD]\n", stderr);
    return 2;
  }
  const int index = arguments.empty() ? 0 : std::stoi(arguments[0]);
  gpu::Card* card = nullptr;
  gpu::Status status;
  XiyiOpenCard1(index, &card, &status);
  if (!status.ok()) throw std::runtime_error(status.message.data());
  const auto device = std::make_shared<gpu::Device>(index, std::unique_ptr<gpu::Card>(card));

  std::printf("%s\n\n", device->name().c_str());
  if (only != "time" && !Check(device)) return 1;
  if (only != "check") Time(device);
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

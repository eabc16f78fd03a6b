#include "cli/trial.h"

#include <algorithm>
#include <latch>

#include "base/arena.h"

namespace xiyi::onnx {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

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

}  // namespace

Trial RunTrial(const std::string& path, const OnnxOptions& options,
               const std::vector<Tensor>& inputs, Seconds time) {
  OnnxModel model(path, options);
  const size_t clients = options.instances * std::max<size_t>(options.batching.max_batch_size, 1);
  Measure(model, clients, inputs, time / 10);
  return Measure(model, clients, inputs, time);
}

}  // namespace xiyi::onnx

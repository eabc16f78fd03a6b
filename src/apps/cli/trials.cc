#include "apps/cli/trials.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <latch>

#include "base/arena.h"
#include "base/format.h"
#include "base/topology.h"
#include "service/admission.h"

namespace xiyi::cli {
namespace {

// Sends its next request when the last is answered.
struct Client {
  void Send() {
    send([this, sent = Clock::now()](std::optional<Error> failure) {
      const Clock::time_point now = Clock::now();
      times.push_back(Seconds(now - sent).count());
      error = std::move(failure);
      error || now >= end ? finished.count_down() : Send();
    });
  }

  const SendRequest& send;
  Clock::time_point end;
  std::latch& finished;
  std::vector<double> times{};
  std::optional<Error> error{};
};

void Measure(const SendRequest& send, Seconds time, Trial& trial) {
  const size_t count = trial.instances * trial.batch_size;
  std::latch finished(static_cast<ptrdiff_t>(count));
  const Clock::time_point start = Clock::now();
  std::vector clients(
      count, Client{send, start + std::chrono::duration_cast<Clock::duration>(time), finished});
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
  trial.requests_per_second = static_cast<double>(times.size()) / elapsed.count();
  trial.p50_ms = percentile(50);
  trial.p99_ms = percentile(99);
}

// Powers of two, and `most` itself.
std::vector<size_t> Doublings(size_t most) {
  std::vector<size_t> sizes;
  for (size_t size = 1; size < most; size *= 2) sizes.push_back(size);
  sizes.push_back(most);
  return sizes;
}

std::string Table(std::span<const Trial> trials, const Trial* best, double budget, bool pretty) {
  std::string table = pretty ? "threads  instances  batch  requests/s    p50 ms    p99 ms\n" : "";
  for (const Trial& trial : trials) {
    const auto& [threads, instances, batch_size, rate, p50, p99] = trial;
    const char* over = p99 > budget ? "  over budget" : "";
    table += pretty
                 ? Formatted("{:7}  {:9}  {:5}  {:10.1f}  {:8.3f}  {:8.3f}{}\n", threads, instances,
                             batch_size, rate, p50, p99, &trial == best ? "  best" : over)
                 : Formatted(R"({{"threads":{},"instances":{},"batch_size":{},)"
                             R"("requests_per_second":{:.2f},"p50_ms":{:.4f},"p99_ms":{:.4f},)"
                             "\"best\":{}}}\n",
                             threads, instances, batch_size, rate, p50, p99, &trial == best);
  }
  return table;
}

}  // namespace

std::vector<Trial> Sweep(const TuneArguments& tuning, size_t max_batch_size,
                         const std::function<SendRequest(const Trial& setting)>& load) {
  const size_t cores = ReadTopology().UsableCores();
  std::vector<Trial> trials;
  for (const size_t threads : Doublings(cores)) {
    for (const size_t instances : Doublings(cores / threads)) {
      for (const size_t size : Doublings(max_batch_size)) {
        if (instances * size > service::kMaxQueueCapacity) break;
        ShowProgress(Formatted("threads {}, instances {}, batch {}", threads, instances, size),
                     static_cast<double>(threads - 1) / static_cast<double>(cores));
        Trial& trial = trials.emplace_back(threads, instances, size);
        const SendRequest send = load(trial);
        Measure(send, Seconds(tuning.seconds / 10), trial);  // To warm up.
        Measure(send, Seconds(tuning.seconds), trial);
        // By the median, which a passing stall does not move. Larger batches only take longer.
        if (trial.p50_ms > tuning.p99_ms) break;
      }
    }
  }
  HideProgress();
  return trials;
}

std::optional<Trial> ChooseTrial(const TuneArguments& tuning, std::span<const Trial> trials) {
  const Trial* best = nullptr;
  for (const Trial& trial : trials) {
    if (trial.p99_ms > tuning.p99_ms) continue;
    if (!best || trial.requests_per_second > best->requests_per_second) best = &trial;
  }
  Print(Table(trials, best, tuning.p99_ms, WantsPrettyReport(tuning.format)));
  if (best != nullptr) return *best;
  Tell(Formatted("no setting has a p99 within the budget of {} ms (--p99)", tuning.p99_ms));
  return std::nullopt;
}

void WriteTunedFile(const fs::path& path, std::string_view content) {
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
  file.file().Write(content);
  file.Commit();
  Tell("wrote " + path.string());
}

}  // namespace xiyi::cli

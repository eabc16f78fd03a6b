#include "service/readings.h"

#define XXH_INLINE_ALL
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "models/pack.h"
#include "service/call.h"

namespace xiyi::service {
namespace {

using learning::Reading;
using learning::SharedReading;

uint64_t ReadingKey(std::string_view text, uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

size_t FloatsIn(const Reading& reading) { return reading.logits.size() + reading.states.size(); }

// Fills in the readings that the pack has.
void LoadReadings(const fs::path& path, bool verify, std::span<const uint64_t> keys,
                  std::span<SharedReading> readings) try {
  const std::optional<models::Pack> pack = models::Pack::Open(path, verify);
  if (!pack) return;
  const auto stored = pack->Array<uint64_t>("keys");
  const auto logits = pack->Array<float>("logits");
  const auto states = pack->Array<float>("states");
  std::unordered_map<uint64_t, size_t> places;
  for (size_t i = 0; i < stored.size(); ++i) places[stored[i]] = i;
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto place = places.find(keys[i]);
    if (readings[i] || place == places.end()) continue;
    const auto row = [&](std::span<const float> all) {
      const size_t width = all.size() / stored.size();
      const std::span<const float> own = all.subspan(place->second * width, width);
      return std::vector(own.begin(), own.end());
    };
    readings[i] = std::make_shared<Reading>(row(logits), row(states));
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): what cannot be read is computed.
}

void StoreReadings(const fs::path& path, std::span<const uint64_t> keys,
                   std::span<const SharedReading> readings) try {
  // States tell something of the texts, which the cache's other users may not be allowed to read.
  CreateDirectories(path.parent_path());
  std::error_code refused;
  fs::permissions(path.parent_path(), fs::perms::owner_all, refused);
  if (refused) return;
  const FileLock lock(path);
  models::PackWriter writer(path);
  std::vector<uint64_t> stored;
  std::vector<float> logits;
  std::vector<float> states;
  for (size_t i = 0; i < keys.size(); ++i) {
    // All rows of the pack are of one size, and a blank text's reading is empty.
    if (!readings[i] || readings[i]->logits.empty()) continue;
    stored.push_back(keys[i]);
    logits.insert(logits.end(), readings[i]->logits.begin(), readings[i]->logits.end());
    states.insert(states.end(), readings[i]->states.begin(), readings[i]->states.end());
  }
  writer.Add("keys", stored);
  writer.Add("logits", logits);
  writer.Add("states", states);
  writer.Commit();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the cache may be read-only, or full.
}

}  // namespace

uint64_t Readings::SeedOf(const BoundTask& task) const {
  const std::string setting =
      Formatted("{} {} {} {}", learning::kReadingVersion, task.model_version,
                config_.classify_window, task.task.ToJson());
  return XXH3_64bits(setting.data(), setting.size());
}

SharedReading Readings::Recall(std::string_view text, uint64_t seed) {
  const uint64_t key = ReadingKey(text, seed);
  const MutexLock lock(mutex_);
  const auto known = recent_.find(key);
  return known != recent_.end() ? known->second : nullptr;
}

bool Readings::AreMadeFor(const BoundTask& task) {
  return task.task.kind() == TaskKind::kClassify &&
         std::holds_alternative<models::AdaptedModel>(task.model->weights);
}

void Readings::Submit(std::string_view text, const BoundTask& task, const CallContext& context,
                      const std::function<void(analysis::Engine::Read)>& done) {
  if (SharedReading known = Recall(text, task.readings_seed)) return done({std::move(known), {}});
  const uint64_t key = ReadingKey(text, task.readings_seed);
  engine_.SubmitReading(*task.model, text, task.task, context,
                        [this, key, done](analysis::Engine::Read read) {
                          if (!read.error) Remember({&key, 1}, {&read.reading, 1});
                          done(std::move(read));
                        });
}

std::vector<SharedReading> Readings::Of(std::span<const Example> rows, const BoundTask& task,
                                        const CallContext& context) {
  const uint64_t seed = SeedOf(task);
  std::vector<uint64_t> keys(rows.size());
  std::vector<SharedReading> readings(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    keys[i] = ReadingKey(rows[i].text, seed);
    readings[i] = Recall(rows[i].text, seed);
  }
  const auto missing = [&] { return std::ranges::count(readings, nullptr) > 0; };
  if (!missing()) return readings;

  // A pack is named by the files' paths and not their contents, so an edit replaces it.
  std::string files;
  for (const ExampleFile& file : task.options.examples.files()) {
    files += fs::absolute(file.path).string() + '\n';
  }
  const fs::path pack =
      files.empty() ? ""
                    : models::Cache(config_).PathOf(Formatted("examples-{}/readings", geteuid()),
                                                    {std::to_string(seed), files});
  if (!pack.empty()) LoadReadings(pack, config_.verify_cache, keys, readings);
  // What was read is kept as it goes, so that a call that is stopped or runs out of time is not in
  // vain. Each stretch is longer than the last, which keeps the writing linear.
  std::optional<Error> error;
  for (Clock::duration stretch = std::chrono::seconds(15); missing() && !error;
       stretch += stretch / 2) {
    error = Run(rows, task, context, Clock::now() + stretch, readings);
    if (!pack.empty()) StoreReadings(pack, keys, readings);
  }
  Remember(keys, readings);
  if (error && EndsCall(*error)) throw Error(*error);
  if (error) Fail(error->code(), "an example: {}", error->what());
  return readings;
}

std::optional<Error> Readings::Run(std::span<const Example> rows, const BoundTask& task,
                                   const CallContext& context, Clock::time_point until,
                                   std::span<SharedReading> readings) {
  // Enough to fill the batches, and few enough to let other requests by.
  const size_t at_once = 32 * engine_.batcher().workers();
  std::deque<std::pair<size_t, std::future<analysis::Engine::Read>>> running;
  std::optional<Error> error;
  size_t finished = rows.size() - std::ranges::count(readings, nullptr);
  const auto finish_first = [&] {
    const size_t row = running.front().first;
    analysis::Engine::Read read = running.front().second.get();
    running.pop_front();
    if (!error) error = std::move(read.error);
    readings[row] = std::move(read.reading);
    if (progress_) progress_("reading the examples", ++finished, rows.size());
  };
  for (size_t row = 0; row < rows.size() && !error && Clock::now() < until; ++row) {
    if (readings[row]) continue;
    auto [done, future] = Promise<analysis::Engine::Read>();
    engine_.SubmitReading(*task.model, rows[row].text, task.task, context, done);
    running.emplace_back(row, std::move(future));
    if (running.size() == at_once) finish_first();
  }
  // They borrow their texts, so all must end even after an error.
  while (!running.empty()) finish_first();
  return error;
}

void Readings::Remember(std::span<const uint64_t> keys, std::span<const SharedReading> readings) {
  // With the default model that is about 14,000 texts.
  constexpr size_t kMostFloats = (128 << 20) / sizeof(float);
  const MutexLock lock(mutex_);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!readings[i] || !recent_.emplace(keys[i], readings[i]).second) continue;
    ages_.push_back(keys[i]);
    floats_ += FloatsIn(*readings[i]);
    for (; floats_ > kMostFloats; ages_.pop_front()) {
      floats_ -= FloatsIn(*recent_.extract(ages_.front()).mapped());
    }
  }
}

}  // namespace xiyi::service

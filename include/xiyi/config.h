#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "xiyi/batching.h"
#include "xiyi/export.h"
#include "xiyi/progress.h"

namespace xiyi {

enum class Precision {
  kInt8,  // Several times faster, and nearly always the same answer.
  kFp32,  // The reference.
  kInt4,  // For a translator: most weights in 4 bits, and the arithmetic in 8.
};

// How the threads are shared out among workers, each of which runs one batch at a time.
enum class Goal {
  kLatency,     // Up to 8 threads compute each request together.
  kThroughput,  // Each thread has requests of its own, and never waits for another.
};

// A request past one of these fails with ErrorCode::kLimitExceeded, before the work is done.
struct Limits {
  size_t max_text_bytes = size_t{16} << 20;
  // At all levels of a task together.
  size_t max_labels = 1000;
  size_t max_depth = 8;
  // These two are per 1,000 characters of text, or part of it. The first counts the spans whose
  // children are looked for: each costs a pass, and they can multiply at every level of a schema.
  size_t max_fan_out = 1000;
  size_t max_spans = 20'000;
};

// How an analyzer is set up. The defaults suit most uses.
struct XIYI_API Config {
  // Reads a JSON object whose keys are the fields below, `limits` and `batching` being objects.
  // Relative paths start at the file's folder. Throws Error, for an unknown key too.
  static Config FromFile(const std::string& path);
  // Sets the fields that such an object names. Paths stay as they are given.
  void Apply(std::string_view json);

  // For an analyzer: "default" (or empty), "rex", or a folder that holds either. For a Predictor: a
  // folder, or a name on Hugging Face.
  std::string model;
  // An adapter file for the default model. Empty means the built-in one.
  std::string adapter;
  Precision precision = Precision::kInt8;
  // 0 means one for each physical core that affinity and the cgroup's quota allow.
  size_t threads = 0;
  Goal goal = Goal::kLatency;
  // Overrules `goal` unless it is 0. There are never more workers than threads.
  size_t workers = 0;
  // Several workers that fill all the allowed cores are each kept on cores of their own, within one
  // NUMA node unless there are fewer workers than nodes. Turn this off where other busy programs
  // share those cores.
  bool pin_threads = true;
  // "avx512_vnni", "avx_vnni", "avx2", "neon_dotprod" or "portable". Empty means $XIYI_ISA, or else
  // the fastest.
  std::string instruction_set;
  // For packed weights. Empty means $XIYI_CACHE_DIR, or else xiyi in the user's cache folder.
  std::string cache_dir;
  // Reads packed weights through to check them, even if nothing suggests damage.
  bool verify_cache = false;

  // Waiting requests join a batch up to this size. More raises throughput a little, and the time
  // that a new request may wait.
  size_t batch_tokens = 512;
  // Unfinished requests, at most 65,000. Beyond it Submit fails and the other calls wait.
  size_t queue_capacity = 4096;

  // The default model reads long text in windows of this many Chinese characters (three ASCII
  // characters count as one), and looks for this many labels at a time. It was trained on short
  // windows and few labels: more is faster, but finds less.
  size_t extract_window = 140;
  size_t classify_window = 400;
  size_t labels_per_pass = 40;
  // RexUniNLU looks for a span's children near it, not in the whole text. Then time grows with a
  // document's length and not with its square, but long texts' answers differ from upstream's.
  bool rex_children_near_parent = false;

  Limits limits;

  // Both are called while the model loads, on the loading thread.
  ProgressCallback on_progress;
  std::function<void(std::string_view message)> on_warning;

  // The defaults never make a request wait for company.
  Batching batching{};

  // "cpu" (or empty), "cuda", "cuda:N", or a list such as "cuda:0,1". A GPU computes in half
  // precision, and refuses Precision::kFp32. `workers` then counts the threads that feed the cards.
  std::string device{};
  // What `batch_tokens` is on the CPU. It is lowered if a card's memory runs out.
  size_t gpu_batch_tokens = 8192;

  // A file of named tasks, as a server's --tasks. It is read again when it changes.
  std::string tasks{};

  // An OpenAI-compatible server that gives a second opinion; see Options::ask_below. An empty
  // model means the server's first.
  std::string upstream{};
  std::string upstream_key{};
  std::string upstream_model{};

  // Of more sibling classes than this, the default model reads only this many of those nearest to
  // the text. 0 reads them all.
  size_t shortlist = 20;
};

}  // namespace xiyi

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "xiyi/config.h"

namespace xiyi {

// How each next token is chosen. The defaults take the likeliest.
struct Sampling {
  // What HY-MT's makers recommend.
  static Sampling Published(uint64_t seed = 0) { return {0.7F, 0.6F, 20, 1.05F, seed}; }

  float temperature = 0;  // 0 is greedy.
  float top_p = 1;
  size_t top_k = 0;  // 0 sets no limit.
  // Counts the prompt's tokens too, as transformers does.
  float repetition_penalty = 1;
  // The same seed gives the same text, whatever else is being translated.
  uint64_t seed = 0;
};

// How a translator is set up. The defaults suit most uses.
struct XIYI_API TranslatorConfig {
  // Sets the fields that a JSON object names. Throws Error, for an unknown key too.
  void Apply(std::string_view json);

  // A .gguf file, a folder, or a name on Hugging Face or after "modelscope:". A type such as
  // ":Q8_0" may follow a folder or name that has several GGUF files. Empty means Hy-MT2-1.8B. With
  // `upstream` it is the name that the server knows, and empty means the first that it lists.
  std::string model;
  // Whose prompts are used: "1.5", "2" or "3". Empty means by the model's name, or else "2".
  std::string generation;

  // The base URL of an OpenAI-compatible server, which then runs the model.
  std::string upstream;
  std::string upstream_key;

  // These are as in Config. Weights that are already in blocks stay as they are, unless the
  // precision is fp32. A GPU is an error: use `upstream` for that.
  Precision precision = Precision::kInt8;
  std::string device;
  size_t threads = 0;
  std::string instruction_set;
  std::string cache_dir;
  bool verify_cache = false;

  // The most passages that are translated at once, here or upstream.
  size_t max_streams = 16;
  // Of a step: one for each stream that is answering, and pieces of new prompts. More raises
  // throughput a little, and the pauses in a stream.
  size_t batch_tokens = 128;
  // The keys and values of all streams together. Streams wait for their share of it.
  size_t kv_cache_bytes = size_t{512} << 20;
  // Unfinished requests. Beyond it Submit fails and the other calls wait.
  size_t queue_capacity = 4096;

  // Longer text is split at sentences. 128 suits small devices.
  size_t passage_tokens = 256;
  size_t max_text_bytes = size_t{16} << 20;

  // Both are called while the model loads, on the loading thread. A licence that limits the
  // model's use is told as a warning, before anything is downloaded.
  ProgressCallback on_progress;
  std::function<void(std::string_view message)> on_warning;

  // A file of terms for every translation, read at the start. A call's own terms win. Columns that
  // are named for languages count only for those.
  std::string glossary{};

  // The most tokens that a stream guesses from its source, to be checked in one step. It changes no
  // output. 0 guesses none.
  size_t draft_tokens = 8;
};

}  // namespace xiyi

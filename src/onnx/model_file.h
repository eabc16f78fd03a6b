#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>
#include <optional>
#include <string_view>

#include "base/file.h"

namespace xiyi::onnx {

// Protobuf's limit.
inline constexpr size_t kMaxGraphBytes = (size_t{1} << 31) - 1;

// What a graph says that the runtime does not pass on.
struct GraphFacts {
  // For each output that was a ZipMap, the classes of its columns.
  std::map<std::string, std::vector<std::string>> classes;
  // The values that are a classifier's choice among its scores.
  std::set<std::string> labels;
  // Some of the strings that its operators know.
  std::vector<std::string> words;
};

// A model as the runtime is given it. It is all in memory, since the runtime would map external
// weights, and a mapped file that is overwritten changes the answers or kills the process.
struct ModelFile {
  // With a ZipMap's input in place of its output, and with no locale that the system lacks.
  std::string graph;
  // By location, as the graph has it.
  std::map<std::string, std::string> weights;
  GraphFacts facts;
};

// Throws Error(kModel).
ModelFile ReadModelFile(const fs::path& path);

// The place of one model's optimised graph. It is locked, against other processes too, for as long
// as this lives.
class GraphCache {
 public:
  // The optimised graph depends on `graph`, which was read from `model`, and on `settings`. Throws
  // Error(kIo) if the folder cannot be written.
  GraphCache(const std::string& cache_dir, const fs::path& model, std::string_view graph,
             std::string_view settings);

  const fs::path& path() const { return path_; }
  // None unless path() holds the whole of what was made from this graph.
  std::optional<std::string> Read() const;
  // Call it when path() has been written.
  void Seal() const;

 private:
  std::string Stamp(std::string_view optimised) const;

  fs::path path_;
  FileLock lock_;
  std::string source_;
};

}  // namespace xiyi::onnx

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace xiyi::onnx {

// Protobuf's limit.
inline constexpr size_t kMaxGraphBytes = (size_t{1} << 31) - 1;

// Facts about a graph that ONNX Runtime does not expose.
struct GraphFacts {
  // For each output that was a ZipMap, the classes of its columns.
  std::map<std::string, std::vector<std::string>> classes;
  // The names of the values that are a classifier's predicted label.
  std::set<std::string> labels;
  // A sample of the strings in its operators' attributes, for generating test inputs.
  std::vector<std::string> words;
};

// A model as the runtime is given it. It is all in memory, since the runtime would map external
// weights, and a mapped file that is overwritten changes the answers or kills the process.
struct ModelFile {
  // Edited so that a ZipMap outputs its input tensor, and no node needs a locale that is missing.
  std::string graph;
  // External weight files, by their location in the graph.
  std::map<std::string, std::string> weights;
  GraphFacts facts;
};

// Throws Error(kModel).
ModelFile ReadModelFile(const fs::path& path);

// The cache entry for one model's optimised graph. It is locked, against other processes too, for
// as long as this object lives.
class GraphCache {
 public:
  // The optimised graph depends on `graph`, which was read from `model`, and on `settings`. Throws
  // Error(kIo) if the folder cannot be written.
  GraphCache(const std::string& cache_dir, const fs::path& model, std::string_view graph,
             std::string_view settings);

  const fs::path& path() const { return path_; }
  // Returns nothing unless path() holds a complete graph that was optimised from this one.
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

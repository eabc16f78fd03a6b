#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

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

}  // namespace xiyi::onnx

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace xiyi::onnx {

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

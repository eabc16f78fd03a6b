#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace xiyi::onnx {

// The place of one model's optimised graph. It is locked, against other processes too, for as long
// as this lives.
class GraphCache {
 public:
  // `settings` are all else that the graph depends on. Throws Error(kIo) if the folder cannot be
  // written.
  GraphCache(const std::string& cache_dir, const fs::path& model, std::string_view settings);

  // A model that keeps weights in other files can change while its own file stays the same.
  bool Suits() const { return !has_external_weights_; }

  const fs::path& path() const { return path_; }
  // Whether path() holds the whole graph of the model as it is now.
  bool Sound() const;
  // Call it when path() has been written. It does nothing if the model has changed meanwhile.
  void Seal() const;

 private:
  std::string Stamp() const;

  fs::path model_;
  fs::path path_;
  FileLock lock_;
  std::string model_stamp_;
  std::string source_;
  bool has_external_weights_ = false;
};

}  // namespace xiyi::onnx

#pragma once

#include <string>
#include <vector>

#include "base/file_stamp.h"
#include "models/cache.h"
#include "models/checkpoint.h"
#include "xiyi/translator_config.h"

namespace xiyi::models {

inline constexpr std::string_view kDefaultDecoderName = "tencent/Hy-MT2-1.8B";

// A decoder's original files, downloaded if need be.
class DecoderSource {
 public:
  explicit DecoderSource(const TranslatorConfig& config);

  const std::string& name() const { return name_; }
  const fs::path& folder() const { return folder_; }
  // Differs whenever any of the files does.
  std::string Fingerprint(const Cache& cache);
  // Opens all the shards as one checkpoint.
  Checkpoint Open() const;
  // Throws if a file has changed since Fingerprint. Call it before committing a pack.
  void RequireUnchanged() const { stamps_.RequireUnchanged(); }

 private:
  std::string name_;
  fs::path folder_;
  std::vector<std::string> shards_;
  FileStamps stamps_;
};

}  // namespace xiyi::models

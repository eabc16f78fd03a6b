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
  // All its shards as one.
  Checkpoint Open() const;
  // Since Fingerprint. Call it before a pack is kept under that name.
  void RequireUnchanged() const { stamps_.RequireUnchanged(); }

 private:
  std::string name_;
  fs::path folder_;
  std::vector<std::string> shards_;
  FileStamps stamps_;
};

}  // namespace xiyi::models

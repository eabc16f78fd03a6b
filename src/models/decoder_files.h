#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file_stamp.h"
#include "models/decoder_source.h"
#include "models/pack.h"
#include "xiyi/translator_config.h"

namespace xiyi::models {

inline constexpr std::string_view kDefaultDecoderName = "tencent/Hy-MT2-1.8B";

// The files of the decoder that a configuration names: a GGUF file, or a folder with safetensors.
class DecoderFiles {
 public:
  // Downloads them if need be, and throws at once if they are of no model that xiyi runs.
  explicit DecoderFiles(const TranslatorConfig& config);

  const std::string& name() const { return name_; }
  // Further names that may tell which model it is, with the surest last and slashes between them.
  const std::string& aliases() const { return aliases_; }
  const DecoderSource& source() const { return source_; }

  // Differs whenever any of the files does.
  std::string Fingerprint(const Cache& cache) const;
  // Throws if a file has changed since it was opened. Call it before committing a pack.
  void RequireUnchanged() const { stamps_.RequireUnchanged(); }

 private:
  void OpenFolder(const fs::path& folder);
  void OpenFile(const fs::path& path);

  std::string name_;
  std::string aliases_;
  std::vector<std::pair<std::string, fs::path>> files_;  // With their names in the fingerprint.
  FileStamps stamps_;
  DecoderSource source_{};
};

// DecoderFiles::aliases for a model on disk. Empty for one on a hub, and for one that will not
// load.
std::string AliasesOnDisk(const std::string& model);

}  // namespace xiyi::models

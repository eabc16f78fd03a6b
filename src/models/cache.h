#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "models/pack.h"
#include "xiyi/config.h"

namespace xiyi::models {

// The folder of packs. Any file in it may be deleted at any time, and several processes may share
// it. Once it is filled it may be read-only.
class Cache {
 public:
  explicit Cache(const Config& config);

  // The path of the pack of this kind, named by a hash of the `facts` that it depends on.
  fs::path PathOf(std::string_view kind, std::initializer_list<std::string_view> facts) const;

  // Opens the pack, calling `build` first if it is missing or damaged.
  Pack Get(const fs::path& path, const std::function<void(PackWriter&)>& build) const;

  // A file's SHA-256, remembered for as long as the file stays untouched.
  std::string Sha256Of(const fs::path& file) const;

 private:
  fs::path folder_;
  bool verify_;
};

}  // namespace xiyi::models

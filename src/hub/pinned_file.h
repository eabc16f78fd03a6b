#pragma once

#include <cstdint>
#include <string>

namespace xiyi::hub {

// A file whose content is known before it is fetched.
struct PinnedFile {
  std::string name;
  std::string sha256;  // Lower case. Empty only if a hub lists none.
  uint64_t size;
  std::string git_hash{};  // What Hugging Face lists instead for a small file.

  // If it is empty, the size alone is checked.
  const std::string& hash() const { return sha256.empty() ? git_hash : sha256; }
};

}  // namespace xiyi::hub

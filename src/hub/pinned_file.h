#pragma once

#include <cstdint>
#include <string>

namespace xiyi::hub {

// A file whose content is known before it is fetched.
struct PinnedFile {
  std::string name;
  std::string
      sha256;  // Lower case. Empty only if a hub lists none; the size alone is then checked.
  uint64_t size;
};

}  // namespace xiyi::hub

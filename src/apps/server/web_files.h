#pragma once

#include <span>
#include <string_view>

namespace xiyi::server {

struct WebFile {
  std::string_view name;  // Its path within web/.
  std::string_view bytes;
};

// Those of web/, inside the binary.
std::span<const WebFile> WebFiles();

}  // namespace xiyi::server

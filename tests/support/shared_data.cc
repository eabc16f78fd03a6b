#include "support/shared_data.h"

#include <fstream>
#include <string>

namespace xiyi::testing {

std::filesystem::path SharedPath(std::string_view relative) {
  return std::filesystem::path(XIYI_SOURCE_DIR).parent_path() / "shared" / relative;
}

std::vector<OrderedJson> ReadJsonLines(const std::filesystem::path& path) {
  std::vector<OrderedJson> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    rows.push_back(ParseJson<OrderedJson>(line, path.string(), ErrorCode::kInvalidArgument));
  }
  EXPECT_FALSE(rows.empty()) << path;
  return rows;
}

}  // namespace xiyi::testing

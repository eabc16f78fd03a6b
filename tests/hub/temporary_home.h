#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/temporary_folder.h"

namespace xiyi::testing {

// For its lifetime: an empty HOME, both hubs at `endpoint`, and no other variable that bears on
// downloads. It then restores the whole environment, so a test may call setenv freely.
class TemporaryHome {
 public:
  explicit TemporaryHome(const std::string& endpoint);
  ~TemporaryHome();

  TemporaryHome(const TemporaryHome&) = delete;
  TemporaryHome& operator=(const TemporaryHome&) = delete;

  const std::filesystem::path& path() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
  std::map<std::string, std::string> saved_;
};

void SetVariable(const std::string& name, const std::string& value);

}  // namespace xiyi::testing

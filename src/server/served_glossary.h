#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "xiyi/glossary.h"

namespace xiyi::server {

// The file of --glossary, for requests in any languages. If its columns are named for languages,
// its terms count only for those.
class ServedGlossary {
 public:
  using Warn = std::function<void(std::string_view message)>;

  // An empty path means none. Throws if the file is of no use, and warns of each direction in which
  // it is not, as when two terms share a translation.
  ServedGlossary(const std::string& path, const Warn& warn);

  // The languages are as a request gives them.
  Glossary For(std::string_view source, std::string_view target) const;

 private:
  // By the codes of source and target. An empty source stands for any.
  std::map<std::pair<std::string, std::string>, Glossary> directions_;
  Glossary for_all_;
};

}  // namespace xiyi::server

#pragma once

#include <string_view>

namespace xiyi::markup {

// What the pages of a folder need of each other: the headings that they link to.
class Site {
 public:
  // Any file of the folder. It takes what it needs, and never throws for damaged content.
  void Add(std::string_view path, std::string_view bytes);
};

}  // namespace xiyi::markup

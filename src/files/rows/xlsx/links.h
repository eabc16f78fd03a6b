#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "files/rows/xlsx/archive.h"

// How the parts of a workbook or a Word document name each other.
namespace xiyi::rows::xlsx {

using Visitor = std::function<void(std::string_view name, const Attributes& attributes)>;

// For a part whose content is then held in memory, so it may have at most 4,000,000 elements.
void VisitElements(Archive& archive, const std::string& part, const Visitor& visitor);

struct Link {
  std::string type;  // The last word of its address, the same in the strict and the usual format.
  std::string part;
};
using Links = std::map<std::string, Link, std::less<>>;

// The part that lists the links from `part`, or from the package if that is empty.
std::string LinkListOf(const std::string& part);

// Those links, by id. Their list must exist.
Links ReadLinks(Archive& archive, const std::string& part);

// Empty if there is none. Some writers link to parts that they leave out.
std::string FindPart(const Archive& archive, const Links& links, std::string_view type);

// The workbook or the document that a package is. Empty if it has none.
std::string FindMainPart(Archive& archive);

}  // namespace xiyi::rows::xlsx

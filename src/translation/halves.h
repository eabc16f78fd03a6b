#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xiyi::translation {

// A passage's text in two, split near its middle after a sentence or else a clause, and never
// between a pair of tags. Empty if there is no such place.
std::vector<std::string> HalvesOf(std::string_view passage);

}  // namespace xiyi::translation

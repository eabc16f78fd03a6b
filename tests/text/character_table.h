#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace xiyi::text {

// A double array in which each node has a block of 256 units to itself.
inline std::string CharacterTable(const std::map<std::string, std::string>& rules) {
  std::vector<uint32_t> units(512);
  units[0] = 256 << 10;
  std::string replacements;
  for (const auto& [key, replacement] : rules) {
    size_t node = 0;
    for (const unsigned char byte : key) {
      node ^= (units[node] >> 10) ^ byte;
      if (units[node] != 0) continue;
      units[node] = byte | (node ^ units.size()) << 10;
      units.resize(units.size() + 256);
    }
    units[node] |= 0x100;
    units[node ^ (units[node] >> 10)] = replacements.size() | 1U << 31;
    replacements += replacement + '\0';
  }
  units.insert(units.begin(), units.size() * 4);
  return std::string(reinterpret_cast<const char*>(units.data()), units.size() * 4) + replacements;
}

}  // namespace xiyi::text

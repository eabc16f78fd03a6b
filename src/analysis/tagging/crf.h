#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace xiyi::tagging {

struct Path {
  std::vector<uint8_t> tags;
  float share;  // Of the paths that were drawn.
  float score;
};

// Draws `count` paths from a linear-chain CRF, and returns the different ones, the likeliest first.
// `scores` is [unit, tag], and `transitions` [from, to]. Tag 0 stands before and after the units.
// The same scores always give the same paths.
std::vector<Path> DrawPaths(std::span<const float> scores, std::span<const float> transitions,
                            size_t tags, size_t count);

}  // namespace xiyi::tagging

#pragma once

#include <span>
#include <string>
#include <vector>

namespace xiyi::analysis::heads {

// What a token classifier's label says of a word.
struct Tag {
  std::string type{};  // Empty outside any entity.
  bool begins = false;
  bool ends = false;
};

// Reads BIO, BIOES, BMES and BILOU, with "-" or "_" before the type. Any other label but "O" is a
// type by itself, and continues an entity of that type.
std::vector<Tag> ReadTags(std::span<const std::string> labels);

}  // namespace xiyi::analysis::heads

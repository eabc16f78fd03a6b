#pragma once

#include <array>
#include <cstdint>

#include "models/tokenizers/splitter.h"
#include "models/tokenizers/tables.h"

namespace xiyi::text::bpe {

// What ByteBpe::Compile writes: arrays in the order of ByteBpe::Tables' members.

inline constexpr int32_t kNoToken = -1;

struct Settings {
  std::array<int32_t, 256> id_of_byte{};
  int32_t unknown = kNoToken;  // Stands for a byte that has no token, which otherwise is dropped.
  uint16_t fuses_unknown = 0;
  uint8_t composes = 0;  // NFC.
  uint8_t adds_prefix_space = 0;
  uint32_t splits_before_prefix = 0;
};

// Sorted by the left token and then the right.
struct Merge {
  int32_t right;
  uint32_t rank;
  int32_t result;
};

struct AddedToken {
  Slice content;
  int32_t id;
  uint16_t special;
  uint8_t strips_left;
  uint8_t strips_right;
};

struct Split {
  Slice pattern;
  Splitter::Rule rule;
};

}  // namespace xiyi::text::bpe

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace xiyi::text::bpe {

// The Split pre-tokenizer of the `tokenizers` library. Safe from any thread.
class Splitter {
 public:
  // What becomes of a match.
  enum class Behavior : uint32_t {
    kIsolated,
    kRemoved,
    kMergedWithPrevious,
    kMergedWithNext,
    kContiguous,
  };

  struct Rule {
    Behavior behavior = Behavior::kIsolated;
    uint16_t inverted = 0;  // What lies between matches counts as the matches.
    uint16_t literal = 0;   // The pattern is no regular expression.
  };

  // Throws Error(kModel) for a pattern that cannot be compiled.
  Splitter(std::string_view pattern, Rule rule);

  // Appends the pieces of `text`, which is valid UTF-8. None is empty.
  void Split(std::string_view text, std::vector<std::string_view>& pieces) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  Rule rule_;
};

// What ByteBpe::Compile writes: arrays in the order of ByteBpe::Tables' members. Each is its size
// in bytes as a uint64_t, its elements, and zeros up to a multiple of 8.

inline constexpr int32_t kNoToken = -1;

struct Settings {
  std::array<int32_t, 256> id_of_byte{};
  int32_t unknown = kNoToken;  // Stands for a byte that has no token, which otherwise is dropped.
  uint16_t fuses_unknown = 0;
  uint8_t composes = 0;  // NFC.
  uint8_t adds_prefix_space = 0;
  uint32_t splits_before_prefix = 0;
};

// Part of the array of characters.
struct Slice {
  uint32_t begin = 0;
  uint32_t size = 0;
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

// NFC of valid UTF-8.
std::string Composed(std::string_view text);

}  // namespace xiyi::text::bpe

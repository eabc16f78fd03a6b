#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace xiyi::text {

// A tokenizer's pieces, as a trie of code points in one flat array that can be mapped from a file.
class Vocabulary {
 public:
  static constexpr uint32_t kRoot = 0;
  static constexpr int32_t kNoPiece = -1;

  // In breadth-first order, so a node's children end where the next node's begin.
  struct Node {
    char32_t code;
    uint32_t first_child;
    int32_t piece;
  };

  // A piece's id is its index. Empty pieces never match; of equal pieces the last does.
  static std::vector<Node> Build(std::span<const std::string> pieces);

  explicit Vocabulary(std::span<const Node> nodes) : nodes_(nodes) {}

  // Moves `node` along `code`. Returns false, and leaves it, if no piece goes on that way.
  bool Step(uint32_t& node, char32_t code) const;

  int32_t PieceAt(uint32_t node) const { return nodes_[node].piece; }

  // By id, whether a piece goes on past `node`. It ends with the last that does.
  std::vector<bool> PiecesBelow(uint32_t node) const;

 private:
  std::span<const Node> nodes_;
};

}  // namespace xiyi::text

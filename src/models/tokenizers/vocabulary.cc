#include "models/tokenizers/vocabulary.h"

#include <algorithm>
#include <utility>

#include "base/text/unicode.h"

namespace xiyi::text {

std::vector<Vocabulary::Node> Vocabulary::Build(std::span<const std::string> pieces) {
  std::vector<std::pair<std::u32string, int32_t>> sorted;
  for (size_t id = 0; id < pieces.size(); ++id) {
    std::u32string codes;
    for (size_t at = 0; at < pieces[id].size();) {
      const Character character = Decode(pieces[id], at);
      codes += character.code;
      at += character.size;
    }
    if (!codes.empty()) sorted.emplace_back(std::move(codes), id);
  }
  std::ranges::sort(sorted);

  // For each node, the sorted pieces that begin with its `depth` code points.
  struct Subtree {
    size_t begin, end, depth;
  };
  std::vector<Subtree> subtrees = {{0, sorted.size(), 0}};
  std::vector<Node> nodes = {{0, 0, kNoPiece}};
  for (size_t node = 0; node < nodes.size(); ++node) {
    auto [begin, end, depth] = subtrees[node];
    for (; begin < end && sorted[begin].first.size() == depth; ++begin) {
      nodes[node].piece = sorted[begin].second;
    }
    nodes[node].first_child = nodes.size();
    while (begin < end) {
      const size_t first = begin;
      const char32_t code = sorted[first].first[depth];
      while (begin < end && sorted[begin].first[depth] == code) ++begin;
      nodes.push_back({code, 0, kNoPiece});
      subtrees.push_back({first, begin, depth + 1});
    }
  }
  nodes.push_back({0, static_cast<uint32_t>(nodes.size()), kNoPiece});
  return nodes;
}

bool Vocabulary::Step(uint32_t& node, char32_t code) const {
  const Node* end = nodes_.data() + nodes_[node + 1].first_child;
  const Node* child = std::ranges::lower_bound(nodes_.data() + nodes_[node].first_child, end, code,
                                               {}, &Node::code);
  if (child == end || child->code != code) return false;
  node = child - nodes_.data();
  return true;
}

std::vector<bool> Vocabulary::PiecesBelow(uint32_t node) const {
  std::vector<bool> below;
  // The descendants at each depth lie side by side.
  for (uint32_t begin = node, end = node + 1; begin < end;) {
    begin = nodes_[begin].first_child;
    end = nodes_[end].first_child;
    for (const Node& descendant : nodes_.subspan(begin, end - begin)) {
      if (descendant.piece >= std::ssize(below)) below.resize(descendant.piece + 1);
      if (descendant.piece != kNoPiece) below[descendant.piece] = true;
    }
  }
  return below;
}

}  // namespace xiyi::text

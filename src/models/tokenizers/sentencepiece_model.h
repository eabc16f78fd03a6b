#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace xiyi::text {

// What transformers reads from a SentencePiece .model file. It borrows the file's bytes.
struct SentencePieceModel {
  struct Piece {
    std::string_view text;
    float score = 0;
    bool control = false;
    bool user_defined = false;
  };

  // Throws Error(kModel) if the file is damaged.
  explicit SentencePieceModel(std::string_view file);

  std::vector<Piece> pieces;
  uint64_t unknown_id = 0;
  std::string_view character_table;
};

}  // namespace xiyi::text

#include "models/tokenizers/sentencepiece_model.h"

#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/text/unicode.h"

// The file is a protocol buffer. Six fields are read here, which spares every program but the
// server from linking libprotobuf.
namespace xiyi::text {
namespace {

[[noreturn]] void FailDamagedModel() {
  Fail(ErrorCode::kModel, "the SentencePiece model is damaged");
}

uint64_t TakeVarint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  FailDamagedModel();
}

struct ProtoField {
  uint64_t number;
  uint64_t integer = 0;      // Of a varint.
  std::string_view bytes{};  // Of any other.
};

ProtoField TakeField(std::string_view& rest) {
  enum WireType { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  const uint64_t tag = TakeVarint(rest);
  const uint64_t type = tag % 8;
  if (type == kVarint) return {tag / 8, TakeVarint(rest)};
  if (type != kFixed64 && type != kSized && type != kFixed32) FailDamagedModel();
  const uint64_t size = type == kSized ? TakeVarint(rest) : type == kFixed64 ? 8 : 4;
  if (size > rest.size()) FailDamagedModel();
  const std::string_view bytes = rest.substr(0, size);
  rest.remove_prefix(size);
  return {tag / 8, 0, bytes};
}

// A field that is absent is empty and 0.
ProtoField FieldOf(std::string_view message, uint64_t number) {
  ProtoField found{number};
  while (!message.empty()) {
    if (const ProtoField field = TakeField(message); field.number == number) found = field;
  }
  return found;
}

SentencePieceModel::Piece PieceOf(std::string_view message) {
  enum { kText = 1, kScore = 2, kType = 3 };
  enum { kControl = 3, kUserDefined = 4 };
  const uint64_t type = FieldOf(message, kType).integer;
  SentencePieceModel::Piece piece{FieldOf(message, kText).bytes, 0, type == kControl,
                                  type == kUserDefined};
  const std::string_view score = FieldOf(message, kScore).bytes;
  if (score.size() == sizeof piece.score) std::memcpy(&piece.score, score.data(), score.size());
  if (!IsValidUtf8(piece.text) || !std::isfinite(piece.score)) FailDamagedModel();
  return piece;
}

}  // namespace

SentencePieceModel::SentencePieceModel(std::string_view file) {
  enum { kPiece = 1, kTrainerSpec = 2, kNormalizerSpec = 3 };
  enum { kPrecompiledCharsmap = 2, kUnknownId = 40 };
  bool whole = false;  // The normalizer comes after the pieces, so a file cut short lacks it.
  while (!file.empty()) {
    const ProtoField field = TakeField(file);
    if (field.number == kPiece) pieces.push_back(PieceOf(field.bytes));
    if (field.number == kTrainerSpec) unknown_id = FieldOf(field.bytes, kUnknownId).integer;
    if (field.number == kNormalizerSpec) {
      character_table = FieldOf(field.bytes, kPrecompiledCharsmap).bytes;
      whole = true;
    }
  }
  if (pieces.empty() || !whole) FailDamagedModel();
}

}  // namespace xiyi::text

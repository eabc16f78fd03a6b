#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizers/tokenizer.h"

namespace xiyi::text {

// Byte-level BPE, as a tokenizer.json describes it. Safe from any thread.
class ByteBpe : public Tokenizer {
 public:
  // Turns tokenizer.json into tables that are used in place. Throws Error(kModel), naming `file`
  // and whatever in it xiyi does not implement.
  static std::string Compile(std::string_view json, std::string_view file);
  // The same for two parts of the file alone, but it may also throw Json::exception.
  static std::string CompileModel(const nlohmann::json& pre_tokenizer, const nlohmann::json& model);

  // Borrows the tables, which are aligned to 8 bytes.
  explicit ByteBpe(std::string_view tables);

  // One more than the largest id.
  size_t size() const;

  // Adds no token of its own, and never reads a special one in the text.
  std::vector<Token> Encode(std::string_view text) const override;
  // The same without the offsets, which is faster.
  std::vector<int32_t> Ids(std::string_view text) const;
  // These may be part of a character. Empty for a special token, and for an id that has no token.
  std::string_view BytesOf(int32_t id) const;
  // Of an added token, special or not.
  std::optional<int32_t> IdOfAdded(std::string_view content) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace xiyi::text

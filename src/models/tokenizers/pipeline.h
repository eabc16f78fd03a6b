#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

#include "models/tokenizers/tokenizer.h"

namespace xiyi::text {

// A tokenizer as a tokenizer.json describes it: added tokens, a normalizer, a pre-tokenizer, a
// model (WordPiece, Unigram or byte-level BPE) and a post-processor. It gives the ids and offsets
// of the `tokenizers` library. Where those are trimmed, a token of spaces has an empty span, and
// one for a space that was added may begin after the next token does.
class Pipeline : public Tokenizer {
 public:
  // The ids around one text or two.
  struct Template {
    std::span<const int32_t> before;
    std::span<const int32_t> between;
    std::span<const int32_t> after;
    bool second_has_own_type = false;
  };

  // What transformers and sentence-transformers set outside the description.
  struct Options {
    bool lower_case = false;
    bool reads_special_tokens = true;
    bool gives_types = true;
  };

  // Makes tables that are used in place. Throws Error(kModel), naming whatever xiyi does not
  // implement, or Json::exception. An added token's id follows from its place, as in the library.
  static std::string Compile(const nlohmann::json& description, Options options);

  // Borrows the tables, which are aligned to 8 bytes.
  explicit Pipeline(std::string_view tables);

  // One more than the largest id.
  size_t size() const;
  Template framing() const;

  std::vector<Token> Encode(std::string_view text) const override;
  std::optional<bool> ContinuesWord(int32_t id) const override;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace xiyi::text

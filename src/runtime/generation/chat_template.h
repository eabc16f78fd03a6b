#pragma once

#include <span>
#include <vector>

#include "models/tokenizers/byte_bpe.h"
#include "runtime/generation/generator.h"

namespace xiyi::generation {

struct ChatFormat;

// Wraps chat messages in a model's special tokens. The format is detected from the vocabulary,
// since published templates are Jinja programs, and several runtimes have misread HY-MT's.
class ChatTemplate {
 public:
  // Borrows the tokenizer.
  ChatTemplate(const text::ByteBpe& tokenizer, std::span<const int32_t> end_tokens);

  // Returns the prompt's tokens, ending with the opening of the assistant's turn. Throws
  // Error(kModel) if the format is not known.
  std::vector<int32_t> Apply(std::span<const Message> messages) const;
  bool Ends(int32_t id) const;

 private:
  const text::ByteBpe& tokenizer_;
  const ChatFormat* format_ = nullptr;
  std::vector<int32_t> end_tokens_;
};

}  // namespace xiyi::generation

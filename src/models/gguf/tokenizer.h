#pragma once

#include <string>

#include "models/gguf/reader.h"

namespace xiyi::gguf {

inline constexpr const char* kTokensKey = "tokenizer.ggml.tokens";

// Throws Error(kModel) for a tokenizer of a kind that xiyi does not implement. It is quick.
void CheckTokenizer(const Reader& reader);

// The file's tokenizer, as text::ByteBpe's tables.
std::string CompileTokenizer(const Reader& reader);

}  // namespace xiyi::gguf

// GGUF files: the container, each tensor's blocks, the tokenizer and the decoder's settings.
#include "fuzz/fuzz.h"
#include "models/decoder_source.h"
#include "models/gguf/reader.h"
#include "models/gguf/tokenizer.h"
#include "models/tokenizers/byte_bpe.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  const auto reader = std::make_shared<const gguf::Reader>(bytes, "f");
  size_t total = 0;
  for (const auto& [name, tensor] : reader->tensors()) {
    total += tensor.rows * tensor.row_bytes;
    Require(total <= bytes.size());
    std::string row(tensor.row_bytes, '\0');
    reader->ReadRows(tensor, tensor.rows - 1, row);
    if (tensor.layout->bits == 0) continue;
    std::vector<kernels::Block> blocks(CeilDiv(tensor.shape.back(), kernels::kBlockInputs));
    ToBlocks(*tensor.layout, row, blocks);
    for (const uint8_t code : blocks.back().codes) Require(code >> tensor.layout->bits == 0);
  }
  const std::string tables = gguf::CompileTokenizer(*reader);
  for (const int32_t id : text::ByteBpe(tables).Ids("ab é<s> 1234商品")) {
    Require(static_cast<size_t>(id) < reader->Count(gguf::kTokensKey));
  }
  models::OpenGgufDecoder(reader);
}

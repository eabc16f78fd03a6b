#pragma once

#include "support/tiny_decoder.h"

namespace xiyi::testing {

// A decoder of width 256 in a GGUF file. Its matrices are seeded bytes, so that every bit of a
// block counts.
struct TinyGguf {
  struct Tensor {
    std::vector<uint64_t> shape;  // Slowest first.
    uint32_t type;
    std::string bytes;
  };

  // The matrices take the `types`, such as "Q4_K", in turn. A "llama" has a head of its own.
  TinyGguf(const std::string& architecture, const std::vector<std::string>& types);

  std::string Bytes() const;
  // Returns a configuration that loads it, with a cache beside it.
  TranslatorConfig Write(const std::filesystem::path& path) const;

  // The same model, with the weights that the format's definition gives those bytes.
  TinyDecoder model;
  uint32_t version = 3;
  Json keys;  // Numbers are written in 32 bits.
  std::map<std::string, Tensor> tensors;
};

}  // namespace xiyi::testing

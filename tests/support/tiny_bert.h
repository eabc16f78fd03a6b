#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/tiny_model.h"

namespace xiyi::testing {

// A user's own model with seeded weights, as transformers or sentence-transformers saves one. It is
// 64 wide, with 2 layers and 2 heads, and reads 64 tokens. Every type has a cased WordPiece
// tokenizer that knows ASCII, some English words and common Chinese characters.
struct TinyBert {
  enum class Kind {
    kClassifier,  // negative, neutral or positive.
    kMultiLabel,  // Any of billing, delivery, quality and service.
    kReranker,    // One logit.
    kTagger,      // O, B-PER, I-PER, B-LOC or I-LOC.
    kEmbedder,    // Mean pooling, normalised, with the prompts "query" and "passage".
  };

  // `model_type` is bert, roberta, xlm-roberta, ernie, distilbert or deberta-v2.
  explicit TinyBert(Kind kind, const std::string& model_type = "bert");

  // As TinyModel::Write.
  Config Write(const std::filesystem::path& folder) const;

  Json config;
  // An embedder's names lack the prefix, such as "bert.", that the others' encoders have.
  TinyTensors weights;
  std::string vocabulary;  // vocab.txt
  // The other files by their paths, such as tokenizer_config.json and 1_Pooling/config.json.
  std::map<std::string, Json> json_files;
};

}  // namespace xiyi::testing

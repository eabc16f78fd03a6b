#pragma once

#include <deque>
#include <string>
#include <vector>

#include "compute/nn/encoder.h"
#include "support/random.h"

// This file, plain_encoder.h and checks.h are also compiled by bench/gpu/run, with no library.
namespace xiyi::testing {

struct EncoderShape {
  static EncoderShape DefaultExtractor();
  static EncoderShape DefaultClassifier();
  static EncoderShape Rex();
  static EncoderShape BertBase();
  // all-MiniLM-L6-v2.
  static EncoderShape MiniLm();

  size_t layers = 3;
  size_t width = 64;
  size_t ffn_width = 128;
  size_t heads = 1;
  size_t reach = 48;  // 0 for plain attention.
  nn::Activation activation = nn::Activation::kGelu;
  size_t vocabulary = 200;
  bool half_embeddings = false;
  bool token_types = false;
  bool position_embeddings = false;
  size_t separate_layers = 0;
  size_t taps = 0;
  nn::Activation convolution_activation = nn::Activation::kGelu;
  bool head_norm = false;
  size_t head_columns = 64;
  nn::Activation head_activation = nn::Activation::kNone;
};

// An fp32 encoder with seeded weights.
class SyntheticEncoder {
 public:
  explicit SyntheticEncoder(const EncoderShape& shape);
  SyntheticEncoder(const SyntheticEncoder&) = delete;

  // For Worker::Load.
  static std::string NameOf(const void* weights);

  // Like an extraction's: labels that cannot see each other and whose positions restart, then a
  // text. Every token but the first gets a row.
  nn::Sequence Extraction(size_t labels, size_t label_tokens, size_t text_tokens);
  // Like a classification's: a text, then labels whose first tokens are at position 0 and get rows.
  nn::Sequence Classification(size_t labels, size_t label_tokens, size_t text_tokens);
  // Like a BERT's: all tokens see each other, and the first `outputs` get rows.
  nn::Sequence Text(size_t tokens, size_t outputs);
  // Positions, masks and outputs of no pattern at all.
  nn::Sequence Scattered(size_t tokens);

  nn::Encoder encoder;

 private:
  const float* Keep(size_t count, float deviation, float mean = 0);
  nn::Matrix MakeMatrix(size_t columns, size_t depth);
  nn::Norm MakeNorm();
  void MakeEmbeddings(const EncoderShape& shape);
  std::vector<int32_t> Ids(size_t count);

  const size_t vocabulary_;
  Random random_{7};
  std::deque<std::vector<float>> arrays_;
  std::vector<uint16_t> halves_;
};

}  // namespace xiyi::testing

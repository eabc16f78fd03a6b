#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/text/token.h"
#include "compute/nn/sequence.h"

// The sentences on which int8 is calibrated, and the others on which it is then checked.
namespace xiyi::models {

// How a model reads one text.
struct Framer {
  std::function<std::vector<text::Token>(std::string_view)> tokenize;
  std::vector<int32_t> before;
  std::vector<int32_t> after;
  size_t max_tokens = SIZE_MAX;
};

enum class Sentences {
  kChinese,    // To calibrate a model for Chinese.
  kBilingual,  // To calibrate any other.
  kCheck,
};

// Every token is an output. But for kChinese, a language that the model cannot read is left out.
std::vector<nn::Sequence> BuiltInSequences(Sentences sentences, const Framer& framer);

}  // namespace xiyi::models

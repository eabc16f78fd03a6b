#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/learning/ngrams.h"
#include "compute/kernels/kernels.h"
#include "models/model.h"

namespace xiyi::analysis::adapted {

// How well a text's words match the wordings of sibling classes, without the network. The network
// never lets the text see a class, and so often misses a word that names one.
class NameEvidence {
 public:
  struct Name {
    std::string wording;
    std::span<const int32_t> ids;
  };

  NameEvidence(const models::WordVectors& vectors, const kernels::Kernels& kernels,
               std::span<const Name> names);

  // A logit for each name. Their mean is 0, so they favour no class over a catch-all.
  std::vector<float> Of(std::string_view text, std::span<const int32_t> ids) const;

 private:
  struct Word {
    std::span<const float> vector;
    float weight;  // A name's add up to 1.
  };

  NameEvidence(const models::WordVectors& vectors, const kernels::Kernels& kernels,
               std::span<const Name> names, std::span<const std::string> normalised);

  const models::WordVectors& vectors_;
  const kernels::Kernels& kernels_;
  learning::Vocabulary vocabulary_;
  learning::InvertedIndex ngrams_;
  std::vector<std::vector<Word>> words_;
  std::vector<std::vector<float>> means_;  // Of each name's words, with length 1.
};

}  // namespace xiyi::analysis::adapted

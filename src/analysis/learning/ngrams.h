#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// A text's wording as TF-IDF of its terms and their pairs. A term is a Chinese character or a mark,
// or a run of letters or of digits, so no dictionary is needed.
namespace xiyi::learning {

// In compatibility form and without letter case, so that Ａ, A and a are one.
std::string Normalised(std::string_view text);

struct Weighted {
  uint32_t index;
  float weight;
};
// By rising index.
using SparseVector = std::vector<Weighted>;

float Dot(const SparseVector& a, const SparseVector& b);

class Ngrams {
 public:
  // Both take normalised texts.
  explicit Ngrams(std::span<const std::string> texts);
  // Of length 1, counting the n-grams that the texts lacked, which are then left out.
  SparseVector Of(std::string_view text) const;

  size_t size() const { return idf_.size(); }

 private:
  std::unordered_map<uint64_t, uint32_t> indices_;
  std::vector<float> idf_;
  float unseen_idf_;
};

}  // namespace xiyi::learning

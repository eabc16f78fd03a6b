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

// Without the spaces at its ends, or the apostrophe with which a sheet keeps it from being a
// formula.
std::string_view Bare(std::string_view text);
// Bare, in compatibility form and without letter case, so that Ａ, A and a are one.
std::string Normalised(std::string_view text);

// Of the n-grams that either of two texts has, the share that both have, from 0 to 1 (Dice).
float SharedNgrams(std::string_view first, std::string_view second);

struct Weighted {
  uint32_t index;
  float weight;
};
using SparseVector = std::vector<Weighted>;

class Vocabulary {
 public:
  // Keeps the `most` n-grams that most of the texts have. All texts are normalised ones.
  Vocabulary(std::span<const std::string> texts, size_t most);

  // Of length 1, counting the n-grams that it lacks, which are then left out.
  SparseVector Of(std::string_view text) const;

  size_t size() const { return idf_.size(); }
  float idf(uint32_t index) const { return idf_[index]; }

 private:
  std::unordered_map<uint64_t, uint32_t> indices_;
  std::vector<float> idf_;
  float unseen_idf_;
};

// Finds a vector's products with many others, in time that grows with the n-grams that they share.
class InvertedIndex {
 public:
  explicit InvertedIndex(size_t vocabulary) : postings_(vocabulary) {}

  void Add(const SparseVector& vector);
  // One for each vector added.
  std::vector<float> Products(const SparseVector& vector) const;

 private:
  std::vector<SparseVector> postings_;
  uint32_t size_ = 0;
};

}  // namespace xiyi::learning

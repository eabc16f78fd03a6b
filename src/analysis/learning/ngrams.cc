#include "analysis/learning/ngrams.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "base/text/unicode.h"
#include "files/rows/layout.h"

namespace xiyi::learning {
namespace {

enum class Run { kNone, kLetters, kDigits };

// Han and other scripts without spaces have no letter case.
Run RunOf(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  if (category == UTF8PROC_CATEGORY_LL) return Run::kLetters;
  return category == UTF8PROC_CATEGORY_ND ? Run::kDigits : Run::kNone;
}

struct Ngram {
  uint64_t hash;
  bool is_pair;
};

std::vector<Ngram> NgramsOf(std::string_view text) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  std::vector<Ngram> ngrams;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const text::Character first = text::Decode(text, at);
    at += first.size;
    if (text::IsSpace(first.code)) continue;
    const Run run = RunOf(first.code);
    while (run != Run::kNone && at < text.size() && RunOf(text::Decode(text, at).code) == run) {
      at += text::Decode(text, at).size;
    }
    ngrams.push_back({std::hash<std::string_view>()(text.substr(begin, at - begin)), false});
  }
  for (size_t i = 1, terms = ngrams.size(); i < terms; ++i) {
    ngrams.push_back({ngrams[i - 1].hash * kOdd + ngrams[i].hash, true});
  }
  return ngrams;
}

// Calls visit(ngram, count) once for each n-gram of the text.
template <typename Visit>
void CountNgrams(std::string_view text, const Visit& visit) {
  std::vector<Ngram> ngrams = NgramsOf(text);
  std::ranges::sort(ngrams, {}, &Ngram::hash);
  for (size_t first = 0, end = 0; first < ngrams.size(); first = end) {
    while (end < ngrams.size() && ngrams[end].hash == ngrams[first].hash) ++end;
    visit(ngrams[first], end - first);
  }
}

}  // namespace

std::string_view Bare(std::string_view text) {
  const std::string_view trimmed = text::Trim(text);
  if (!trimmed.starts_with('\'')) return trimmed;
  return rows::CouldBeFormula(trimmed.substr(1)) ? text::Trim(trimmed.substr(1)) : trimmed;
}

std::string Normalised(std::string_view text) {
  const std::string valid = text::ToValidUtf8(Bare(text));
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()),
                   static_cast<utf8proc_ssize_t>(valid.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                                  UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  return {mapped, mapped + size};
}

float SharedNgrams(std::string_view first, std::string_view second) {
  std::vector<uint64_t> hashes;
  for (const std::string_view text : {first, second}) {
    CountNgrams(text, [&](const Ngram& ngram, size_t /*count*/) { hashes.push_back(ngram.hash); });
  }
  std::ranges::sort(hashes);
  const auto both = static_cast<float>(std::ranges::unique(hashes).size());
  return hashes.empty() ? 0 : 2 * both / static_cast<float>(hashes.size());
}

Vocabulary::Vocabulary(std::span<const std::string> texts, size_t most) {
  std::unordered_map<uint64_t, uint32_t> counts;
  for (const std::string& text : texts) {
    CountNgrams(text, [&](const Ngram& ngram, size_t /*count*/) { ++counts[ngram.hash]; });
  }
  std::vector<std::pair<uint32_t, uint64_t>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [hash, count] : counts) ranked.emplace_back(count, hash);
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min(ranked.size(), most));

  const auto idf = [&](uint32_t count) {
    return 1 + std::log(static_cast<float>(1 + texts.size()) / static_cast<float>(1 + count));
  };
  for (const auto& [count, hash] : ranked) {
    indices_.emplace(hash, idf_.size());
    idf_.push_back(idf(count));
  }
  unseen_idf_ = idf(0);
}

SparseVector Vocabulary::Of(std::string_view text) const {
  // Most pairs are rare only because they straddle two words.
  constexpr float kPairWeight = 0.7F;
  SparseVector vector;
  float squares = 0;
  CountNgrams(text, [&](const Ngram& ngram, size_t count) {
    const auto known = indices_.find(ngram.hash);
    const float weight = (1 + std::log(static_cast<float>(count))) *
                         (known == indices_.end() ? unseen_idf_ : idf_[known->second]) *
                         (ngram.is_pair ? kPairWeight : 1);
    squares += weight * weight;
    if (known != indices_.end()) vector.push_back({known->second, weight});
  });
  for (Weighted& entry : vector) entry.weight /= std::sqrt(squares);
  return vector;
}

void InvertedIndex::Add(const SparseVector& vector) {
  for (const auto [index, weight] : vector) postings_[index].push_back({size_, weight});
  ++size_;
}

std::vector<float> InvertedIndex::Products(const SparseVector& vector) const {
  std::vector<float> products(size_);
  for (const auto [index, weight] : vector) {
    for (const Weighted& posting : postings_[index]) {
      products[posting.index] += weight * posting.weight;
    }
  }
  return products;
}

}  // namespace xiyi::learning
